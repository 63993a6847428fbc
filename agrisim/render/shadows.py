"""The two maps of what plants keep from the ground and from each other: the source's light and the sky's."""

import math

import cv2
import numpy as np

from agrisim.recipe.settings import Light
from agrisim.render.cards import QUAD, Cards
from agrisim.render.distant import Distant, Leaves
from agrisim.render.gpu import Gpu
from agrisim.scene.cards import MESH
from agrisim.scene.equipment import shade_outlines
from agrisim.scene.layout import Layout, towards_light
from agrisim.scene.scene import Scene
from agrisim.scene.view import View, plane_rotation

_COVER_SIDE = 192
_TALL = 10  # the cards' heights squared and summed, over the ground's area
_SHADE_SIDE = 256
_HOLLOWS = 0.02  # metres; shadows are looked up this far below level ground
_WARP = 2  # camera heights, over which the texels under an oblique view double in width
_SHADE_HEIGHT = 0.7  # metres, of the things that cast shade from out of view


def casts_shadows(light: Light) -> bool:
    return light.diffuse <= 0.97 and light.shadows > 0


def draw_ground_maps(
    gpu: Gpu, batch: Cards, distant: Distant, scene: Scene, layout: Layout, needed: bool
) -> None:
    """Unless they are `needed`, the maps are only put in place for the programs that name them."""
    view, side = layout.view, _COVER_SIDE * (2 if layout.view.oblique or layout.far else 1)
    if not view.oblique and (batch.heights**2).sum() > _TALL * view.ground_area:
        side //= 2  # Blots this many and this wide leave no detail.
    space, box, texel = _square_around(view, _under(layout), side)
    gpu.values |= {"cover_space": space, "cover_box": box, "cover_texel": texel}
    cover = gpu.values["cover_map"] = gpu.target(f"cover_{side}", (side, side), 2, smooth=True)
    _draw_shadows(gpu, batch, distant, scene, layout, needed and casts_shadows(scene.light))
    if needed:
        gpu.start([cover], blend="add").clear()
        if distant.leaves:
            cover.write(_cover_of(distant.leaves, view, space, box, texel, side))
        batch.draw("cover", "cover", finest=QUAD)


def _cover_of(
    leaves: Leaves, view: View, space: np.ndarray, box: np.ndarray, texel: float, side: int
) -> np.ndarray:
    """Impostors are too many for a blot each, so they are counted into the map, which is then blurred."""
    places, spread = leaves.places @ space[:, :2].T + space[:, 2], np.ones(len(leaves.places))
    if view.oblique:
        spread += np.hypot(*places.T)
        places = _warped(places) * box[:2] + box[2:]
    column, row = (places * side + 1).clip(0, side + 1).astype(int).T
    cover = leaves.areas / ((texel * spread) ** 2 * spread * box[:2].min() / box[:2].max())
    sums = [
        np.bincount(row * (side + 2) + column, part, (side + 2) ** 2)
        for part in (cover, cover * leaves.heights)
    ]
    counted = np.stack(sums, 1, dtype=np.float32).reshape(side + 2, side + 2, 2)[1:-1, 1:-1]
    blur = 0.4 * leaves.mean((0.5 * leaves.radii + 1.3 * leaves.heights) / spread**1.5) / texel
    return cv2.GaussianBlur(counted, (0, 0), min(max(blur, 0.7), 8))


def _under(layout: Layout) -> np.ndarray:
    """Points around the ground in view."""
    view = layout.view
    if view.oblique:  # Tall plants show from ground that does not.
        return np.vstack([view.ground_within(1e4), view.position])
    return view.footprint + layout.surface.deepest / view.height * (view.footprint - view.position)


def _draw_shadows(
    gpu: Gpu, batch: Cards, distant: Distant, scene: Scene, layout: Layout, needed: bool
) -> None:
    cards, view, to_source, deepest = (
        batch.cards,
        layout.view,
        towards_light(scene.light),
        layout.surface.deepest,
    )
    rise = max(to_source[2] - view.slope @ to_source[:2], 0.05)
    ray = -to_source / rise  # for a metre of drop towards the ground
    tallest = float((cards["origin"][:, 2] - cards["floor"] + cards["length"] * 1.2).max(initial=0.01))
    area = cards["length"] * cards["breadth"] * ((cards["plant"] >= 0) | (cards["sheet"] != MESH)) + 1e-12
    canopy = max(float(np.average(batch.heights, weights=area)) if len(cards) else 0, 0.004)
    if distant.leaves and not view.oblique:
        canopy = distant.leaves.mean(distant.leaves.heights)
        tallest = max(tallest, 2 * canopy)
    # Visible leaves stand over ground that lies outside the view, along the source's rays.
    under = _under(layout)
    beyond = under - to_source * min(2.5 * canopy, tallest) / max(rise, 0.25)
    finest = max(int((1 if view.oblique or layout.far else 0.8) * max(view.size)), 256)
    space, box, texel = _square_around(view, np.vstack([under, beyond]), finest)
    # The softer the shadows, the coarser the map. A penumbra's radius spans about three of its texels.
    penumbra = math.tan(math.radians(scene.light.softness)) / to_source[2] ** 1.5  # for a metre of height
    coarser = 2 ** min(round(math.log2(max(penumbra * canopy / texel / 3 / (1 + view.oblique), 1))), 4)
    half_side = max(finest // coarser // 2, 16)
    texel *= finest / (2 * half_side)
    over_plane = np.r_[-view.slope, 1, 0]
    to_ground = np.eye(4)[[0, 1, 3]] + np.outer((ray[0], ray[1], 0), over_plane)
    to_depth = (0, 0, 0, 0.9) - 0.8 / (tallest + deepest) * (over_plane + np.array([0, 0, 0, deepest]))
    gpu.values |= {
        "shadow_space": np.vstack([space @ to_ground, to_depth]),
        "shadow_box": box,
        "shadow_bias": texel * to_source[2] ** 0.5,
        "shadow_texel": 2 * texel,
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
    texels = texel * (1 + view.oblique * view.distance(batch.middles) / (_WARP * view.height))
    blurred = batch.radii + 5 * texels + _HOLLOWS
    cast = ray * (batch.middles[:, 2] - cards["floor"] + blurred)[:, None]
    casters = view.sees(batch.middles, blurred, cast) & (cards["length"] > 2 * texels)
    batch.draw("shadow", "outline", only=casters)
    window = f"#define SIDE {2 if coarser == 1 else 4}"
    gpu.fill("common/screen.vert", "geometry/shadow_filter.frag", [shadows], defines=window)
    gpu.start([shadows], blend="over")
    distant.draw_impostors("impostor_shadow", "impostor_shadow")

    if outlines := shade_outlines(scene.equipment, scene.seed, view):
        blur = penumbra * _SHADE_HEIGHT / 2 / (2 * half_side * texel) * _SHADE_SIDE
        gpu.values["shade_picture"] = picture = gpu.upload(
            _shade_picture(outlines, space, box if view.oblique else None, blur)
        )
        picture.repeat_x = picture.repeat_y = False
        gpu.fill("common/screen.vert", "geometry/shadow_shade.frag", [shadows], blend="add")
        picture.release()


def _shade_picture(
    outlines: list[np.ndarray], space: np.ndarray, box: np.ndarray | None, blur: float
) -> np.ndarray:
    """Polygons on the ground as they lie in the shadow map, blurred by a deviation in texels."""
    picture = np.zeros((_SHADE_SIDE, _SHADE_SIDE), np.uint8)
    for outline in outlines:
        corners = outline @ space[:, :2].T + space[:, 2]
        if box is not None:  # The warp bends its edges.
            corners = np.linspace(corners, np.roll(corners, -1, 0), 24, axis=1).reshape(-1, 2)
            corners = _warped(corners) * box[:2] + box[2:]
        cv2.fillPoly(picture, [(16 * _SHADE_SIDE * corners).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    width = 2 * round(min(2.4 * blur, 40)) + 3
    return cv2.stackBlur(picture, (width, width))


def _warped(points: np.ndarray) -> np.ndarray:
    return points / (1 + np.linalg.norm(points, axis=1, keepdims=True))


def _square_around(view: View, points: np.ndarray, texels: int) -> tuple[np.ndarray, np.ndarray, float]:
    """A map around the points, turned with the image, as shaders/common/ground_maps.glsl takes it.

    Returns the matrix from the ground, the scale and offset after the warp, and the finest texel's size.
    """
    if view.oblique:
        turn = plane_rotation(math.radians(view.heading)) / (_WARP * view.height)
        warped = _warped((points - view.position)[:, :2] @ turn.T)
        low, sides = warped.min(0) - 0.04, np.ptp(warped, axis=0) + 0.08
        texel = _WARP * view.height * sides.max() / texels
        return np.column_stack([turn, -turn @ view.position[:2]]), np.r_[1 / sides, -low / sides], texel
    turn = plane_rotation(math.atan2(view.rotation[1, 0], view.rotation[0, 0]))
    turned = points[:, :2] @ turn.T
    side = float(np.ptp(turned, axis=0).max())
    return np.column_stack([turn, -turned.min(0)]) / side, np.array([1, 1, 0, 0]), side / texels
