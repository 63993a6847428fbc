"""The two maps of what plants keep from the ground and from each other: the source's light and the sky's."""

import math

import cv2
import numpy as np

from agrisim.recipe.settings import Light
from agrisim.render.cards import QUAD, Cards
from agrisim.render.gpu import Gpu
from agrisim.scene.cards import MESH
from agrisim.scene.equipment import shade_outlines
from agrisim.scene.layout import towards_light
from agrisim.scene.scene import Scene
from agrisim.scene.view import View, plane_rotation

_COVER_SIDE = 192
_SHADE_SIDE = 256
_HOLLOWS = 0.02  # metres; shadows are looked up this far below level ground
_SHADE_HEIGHT = 0.7  # metres, of the things that cast shade from out of view


def casts_shadows(light: Light) -> bool:
    return light.diffuse <= 0.97 and light.shadows > 0


def draw_ground_maps(gpu: Gpu, batch: Cards, view: View, scene: Scene, needed: bool) -> None:
    """Unless they are `needed`, the maps are only put in place for the programs that name them."""
    gpu.values["cover_space"], gpu.values["cover_texel"] = _square_around(view, view.footprint, _COVER_SIDE)
    cover = gpu.target("cover_map", (_COVER_SIDE, _COVER_SIDE), 2, smooth=True)
    _draw_shadows(gpu, batch, view, scene, needed and casts_shadows(scene.light))
    if needed:
        gpu.start([cover], adding=True).clear()
        batch.draw("cover", "cover", finest=QUAD)


def _draw_shadows(gpu: Gpu, batch: Cards, view: View, scene: Scene, needed: bool) -> None:
    cards, to_source = batch.cards, towards_light(scene.light)
    ray = -to_source / to_source[2]  # for a metre of drop
    tallest = float((cards["origin"][:, 2] + cards["length"] * 1.2).max(initial=0.01))
    area = cards["length"] * cards["breadth"] * ((cards["plant"] >= 0) | (cards["sheet"] != MESH)) + 1e-12
    canopy = max(float(np.average(batch.heights, weights=area)) if len(cards) else 0, 0.004)
    # Visible leaves stand over ground that lies outside the view, along the source's rays.
    beyond = view.footprint - to_source * min(2.5 * canopy, tallest) / max(to_source[2], 0.25)
    finest = max(int(0.8 * max(view.size)), 256)
    space, texel = _square_around(view, np.vstack([view.footprint, beyond]), finest)
    # The softer the shadows, the coarser the map. A penumbra's radius spans about three of its texels.
    penumbra = math.tan(math.radians(scene.light.softness)) / to_source[2] ** 1.5  # for a metre of height
    coarser = 2 ** min(round(math.log2(max(penumbra * canopy / texel / 3, 1))), 4)
    half_side = max(finest // coarser // 2, 16)
    texel *= finest / (2 * half_side)
    to_ground = np.array([[1, 0, ray[0], 0], [0, 1, ray[1], 0], [0, 0, 0, 1]])
    gpu.values |= {
        "shadow_space": np.vstack([space @ to_ground, [0, 0, -0.8 / tallest, 0.9]]),
        "shadow_bias": texel * to_source[2] ** 0.5,
        "depth_texel": 0.5 / half_side,
    }
    # Each size keeps its own targets, as making them anew is slow.
    shadows = gpu.values["shadow_map"] = gpu.target(f"shadows_{coarser}", (half_side,) * 2, 4, "f1", True)
    if not needed:
        return
    depths = gpu.values["shadow_depths"] = gpu.target(
        f"depths_{coarser}", (2 * half_side,) * 2, dtype="depth"
    )
    gpu.start([], depths).clear()
    blurred = batch.radii + 5 * texel + _HOLLOWS
    cast = ray * (batch.middles[:, 2] + blurred)[:, None]
    casters = view.sees(batch.middles, blurred, cast) & (cards["length"] > 2 * texel)
    batch.draw("shadow", "outline", only=casters)
    window = f"#define SIDE {2 if coarser == 1 else 4}"
    gpu.fill("common/screen.vert", "geometry/shadow_filter.frag", [shadows], defines=window)

    if outlines := shade_outlines(scene.equipment, scene.seed, view):
        blur = penumbra * _SHADE_HEIGHT / 2 / (2 * half_side * texel) * _SHADE_SIDE
        gpu.values["shade_picture"] = picture = gpu.upload(_shade_picture(outlines, space, blur))
        picture.repeat_x = picture.repeat_y = False
        gpu.fill("common/screen.vert", "geometry/shadow_shade.frag", [shadows], adding=True)
        picture.release()


def _shade_picture(outlines: list[np.ndarray], space: np.ndarray, blur: float) -> np.ndarray:
    """Polygons on the ground as they lie in the shadow map, blurred by a deviation in texels."""
    picture = np.zeros((_SHADE_SIDE, _SHADE_SIDE), np.uint8)
    for outline in outlines:
        corners = (outline @ space[:, :2].T + space[:, 2]) * _SHADE_SIDE
        cv2.fillPoly(picture, [(16 * corners).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    width = 2 * round(min(2.4 * blur, 40)) + 3
    return cv2.stackBlur(picture, (width, width))


def _square_around(view: View, points: np.ndarray, texels: int) -> tuple[np.ndarray, float]:
    """The matrix from the ground to a square around the points, turned with the image, and its texel size."""
    turn = plane_rotation(math.atan2(view.rotation[1, 0], view.rotation[0, 0]))
    turned = points[:, :2] @ turn.T
    side = float(np.ptp(turned, axis=0).max())
    return np.column_stack([turn, -turned.min(0)]) / side, side / texels
