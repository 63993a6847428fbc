"""The camera and the light as the shaders take them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from agrisim.recipe.camera import Band, Camera
from agrisim.recipe.settings import Light
from agrisim.render.ground_map import is_mapped, mesh_range
from agrisim.render.sky import is_hazy
from agrisim.scene.detail import is_distant
from agrisim.scene.layout import Layout, towards_light
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import SURFACE_REFLECTANCE, BandOptics
from agrisim.scene.view import View

_HIGHEST = 30  # metres above and below the ground that an orthographic camera sees
_TEXTURE_BANDS = np.array([640, 545, 460, 790])  # nm; a band borrows the nearest channel's pattern


def band_groups(camera: Camera) -> list[dict[str, Band]]:
    """Bands in fours, as they are drawn. The first is always red, green, blue and NIR."""
    spec, others = camera.spec, camera.all_bands
    first = {"rgb.r": spec.red, "rgb.g": spec.green, "rgb.b": spec.blue, "nir": others.pop("nir", spec.red)}
    names = list(others)
    return [first, *({name: others[name] for name in names[at : at + 4]} for at in range(0, len(names), 4))]


def four_bands(group: dict[str, Band]) -> list[Band]:
    return (list(group.values()) * 4)[:4]


def camera_values(view: View) -> dict[str, Any]:
    lens = view.lens
    k1, k2, p1, p2, k3, k4, k5, k6 = (*lens.distortion, 0, 0, 0, 0)[:8]
    size = np.array(view.size)
    return {
        "camera_position": view.position,
        "camera_rotation": view.rotation,
        "intrinsics": np.r_[
            2 * np.array([lens.fx, lens.fy]) / size, (2 * np.array([lens.cx, lens.cy]) + 1) / size - 1
        ],
        "radial_above": (k1, k2, k3),
        "radial_below": (k4, k5, k6),
        "tangential": (p1, p2),
        "fisheye_terms": (k1, k2, p1, p2),
        "fisheye_limit": lens.fisheye_limit if view.fisheye else 0.0,
        "nearest": 0.02 * view.height,
        "depth_range": (view.height, _HIGHEST + np.hypot(*view.slope) * view.finest * np.hypot(*size)),
        "corner_radius": view.corner_radius,
        "image_size": size,
    }


def defines(scene: Scene, layout: Layout) -> str:
    """What the frame's shaders are compiled for, so that a plain view pays for nothing else."""
    view, surface = layout.view, layout.surface
    features = {
        view.lens.projection.upper(): True,
        "OBLIQUE": view.oblique,
        "DISTANT": is_distant(view),
        "HAZE": is_hazy(view),
        "TERRAIN": not surface.level,
        "RIDGES": bool(surface.terrain.ridges or surface.terrain.beds),
        "MAPPED": is_mapped(scene, layout),
        "NEAR_GROUND": bool(mesh_range(scene, layout)),
    }
    return "\n".join(f"#define {name}" for name, used in features.items() if used)


def screen_grid(view: View) -> tuple[int, int]:
    """The more a lens bends the image, the more quads follow it. Each costs time at its diagonal."""
    lens = view.lens
    bend = abs(math.hypot(lens.width / lens.fx, lens.height / lens.fy) / 2 - view.corner_radius / 1.01)
    side = 64 if view.fisheye else 32 if bend > 0.025 and not view.orthographic else 8
    return side, side


def light_values(light: Light) -> dict[str, Any]:
    to_source, softness = towards_light(light), math.tan(math.radians(light.softness))
    level = max(math.hypot(*to_source[:2]), 1e-3)
    return {
        "to_source": to_source,
        "fill_lean": 0.7 * to_source[:2] / level,
        "source_bearing": to_source[:2] / level,
        # The soil's march reads only a few heights, which understates its horizon.
        "source_slope": 0.75 * to_source[2] / level,
        "horizon_sharpness": level / to_source[2] / (0.3 + 4 * softness),
        "shadow_strength": light.shadows,
        "contact_strength": light.contact,
    }


def band_values(bands: Sequence[Band], optics: BandOptics, light: Light, first_group: bool) -> dict[str, Any]:
    centres = np.array([band.centre for band in bands])
    nearest = np.arange(4) if first_group else np.abs(centres[:, None] - _TEXTURE_BANDS).argmin(1)
    return {
        "source_light": optics.source / towards_light(light)[2],
        "fill_light": optics.fill,
        "soil_reflectance": optics.soil,
        "dry_reflectance": optics.soil,
        "pale_reflectance": optics.dried_soil,
        "gravel_reflectance": optics.gravel,
        "damp_reflectance": optics.damp_soil,
        "hue_shift": np.interp(centres, (450, 540, 620, 850), (-0.45, 0, 0.25, 0.2)),
        "leaf_transmittance": optics.leaf_transmittance,
        "surface_reflectance": SURFACE_REFLECTANCE,
        "texture_to_bands": np.eye(4)[nearest],
    }
