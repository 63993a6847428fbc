"""The sky and the haze."""

import math
from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np

from agrisim.recipe.camera import Band
from agrisim.render.gpu import Gpu
from agrisim.scene.keyed_random import key_of
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics
from agrisim.scene.view import View

_CONTRAST_LOST = 3.9  # An object's contrast is down to 2 % at the visibility.
_HORIZON = 500  # metres to the woods, for a camera on the ground
_HAZE_FROM = 50  # metres of camera height


def is_hazy(view: View) -> bool:
    return view.oblique or (view.height > _HAZE_FROM and not view.orthographic)


def sky_values(scene: Scene, view: View, bands: Sequence[Band], optics: BandOptics) -> dict[str, Any]:
    """Like the ground's, this light is 1 on level white ground."""
    sky, diffuse = scene.sky, scene.light.diffuse
    clouds = float(np.interp(diffuse, (0.1, 0.3, 0.9), (0, 0.4, 1))) if sky.clouds is None else sky.clouds
    scattering = (550 / np.array([band.centre for band in bands])) ** 2.3
    blue = optics.fill / max(diffuse, 1e-3) * scattering * 0.24
    horizon = _HORIZON + 60 * view.height
    cloud = 0.6 * (optics.fill + optics.source)
    return {
        "zenith_light": blue,
        "haze_light": (0.5 * blue + 0.55 * cloud) * (1 - clouds) + 0.85 * cloud * clouds,
        "haze_density": _CONTRAST_LOST / sky.visibility,
        "horizon": horizon,
        "cloud_light": cloud,
        "glow_light": optics.source,
        "wood_light": 0.45 * optics.leaf,
        "clouds": clouds,
        "trees": math.radians(sky.trees) * _HORIZON / horizon,
        "sky_key": key_of(scene.seed, "sky") % 2**32,
    }


def rows_of(view: View, marked: np.ndarray) -> tuple[int, int, int, int]:
    """The box of the image around the marked ones of `view.descents`: x, y, width and height."""
    rows = np.flatnonzero(marked.any(1))
    if not len(rows):
        return 0, 0, 0, 0
    top, bottom = np.clip([rows[0] - 1, rows[-1] + 1], 0, len(marked) - 1) / (len(marked) - 1) * view.size[1]
    return 0, int(top), view.size[0], math.ceil(bottom) - int(top)


def draw_sky(gpu: Gpu, view: View, target: moderngl.Texture, defines: str = "") -> None:
    """Where neither the ground nor a card is."""
    depth, box = gpu.values["depth_buffer"], rows_of(view, view.descents < 0.01)
    gpu.fill("geometry/rays.vert", "geometry/sky.frag", [target], "", defines, depth, box=box)


def sky_layer(gpu: Gpu, view: View, label: np.ndarray) -> np.ndarray:
    if not view.sees_horizon:
        return np.zeros_like(label)
    mask = gpu.target("sky_mask", view.size, dtype="f1")
    gpu.start([mask]).clear()
    draw_sky(gpu, view, mask, "#define MASK")
    return gpu.read(mask) * (label == 0)
