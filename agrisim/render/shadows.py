"""The two maps of what plants keep from the ground and from each other: the source's light and the sky's."""

import math

import numpy as np

from agrisim.recipe.settings import Light
from agrisim.render.cards import Cards
from agrisim.render.gpu import Gpu
from agrisim.scene.layout import towards_light
from agrisim.scene.view import View, plane_rotation

_COVER_SIDE = 192
_HOLLOWS = 0.02  # metres; shadows are looked up this far below level ground


def shadow_taps(light: Light) -> int:
    """Reads of the shadow map for each pixel."""
    if light.diffuse > 0.97 or not light.shadows:
        return 0
    return 2 if light.softness < 2 else 5


def draw_ground_maps(gpu: Gpu, batch: Cards, view: View, light: Light, needed: bool) -> None:
    """Unless they are `needed`, the maps are only put in place for the programs that name them."""
    cards, to_source = batch.cards, towards_light(light)
    ray = -to_source / to_source[2]  # for a metre of drop
    tallest = float((cards["origin"][:, 2] + cards["length"] * 1.2).max(initial=0.01))
    area = cards["length"] * cards["breadth"] + 1e-12
    canopy = max(float(np.average(batch.heights, weights=area)) if len(cards) else 0, 0.004)
    # Visible leaves stand over ground that lies outside the view, along the source's rays.
    beyond = view.footprint - to_source * min(2.5 * canopy, tallest) / max(to_source[2], 0.25)
    side = max(view.lens.width, view.lens.height, 256)
    shadow_space, shadow_texel = _square_around(view, np.vstack([view.footprint, beyond]), side)
    cover_space, cover_texel = _square_around(view, view.footprint, _COVER_SIDE)
    to_ground = np.array([[1, 0, ray[0], 0], [0, 1, ray[1], 0], [0, 0, 0, 1]])
    gpu.values |= {
        "canopy_height": canopy,
        "shadow_space": np.vstack([shadow_space @ to_ground, [0, 0, -0.8 / tallest, 0.9]]),
        "shadow_scale": 1 / (side * shadow_texel),
        "shadow_texel": shadow_texel,
        "cover_space": cover_space,
        "cover_texel": cover_texel,
    }
    shadows = gpu.target("shadow_map", (side, side), dtype="depth")
    cover = gpu.target("cover_map", (_COVER_SIDE, _COVER_SIDE), 2, smooth=True)
    if needed and shadow_taps(light):
        gpu.start([], shadows).clear()
        blurred = batch.radii + gpu.values["penumbra"] * canopy + 3 * shadow_texel + _HOLLOWS
        cast = ray * (batch.middles[:, 2] + blurred)[:, None]
        batch.draw("shadow", "outline", only=view.sees(batch.middles, blurred, cast))
    if needed:
        gpu.start([cover], adding=True).clear()
        batch.draw("cover", "cover", grid=(1, 1))


def _square_around(view: View, points: np.ndarray, texels: int) -> tuple[np.ndarray, float]:
    """The matrix from the ground to a square around the points, turned with the image, and its texel size."""
    turn = plane_rotation(math.atan2(view.rotation[1, 0], view.rotation[0, 0]))
    turned = points[:, :2] @ turn.T
    side = float(np.ptp(turned, axis=0).max())
    return np.column_stack([turn, -turned.min(0)]) / side, side / texels
