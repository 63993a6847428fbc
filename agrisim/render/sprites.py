"""Pictures of the models that impostors share, drawn for each frame in its own light."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from agrisim.frame import CROP
from agrisim.render.cards import Cards
from agrisim.render.gpu import Gpu
from agrisim.render.materials import Material, Pass, compose_materials
from agrisim.scene.cards import midrib_at
from agrisim.scene.detail import SPRITES
from agrisim.scene.layout import Layout, towards_light
from agrisim.scene.plantings import EndlessRows
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics
from agrisim.scene.textures.levels import with_levels

_LEAST_SIDE, _LEVELS = 16, 5
_MARGIN = 1.25  # Around the plant, so that the smaller copies do not bleed into each other.
_TOP = 0.3  # of a plant's height
_DEFINES = "#define ORTHOGRAPHIC\n#define SPRITES"
_PASSES = (
    Pass("sprite_form", Material("vec4 material(Surface s) { return vec4(s.normal, s.depth); }", 4)),
    Pass("sprite_colour", Material("vec4 material(Surface s) { return s.reflectance; }", 4)),
)


class Seats(NamedTuple):
    """What each sprite shows and where it lies in the sheet."""

    middles: np.ndarray
    half_sides: np.ndarray
    """Metres."""
    corners: np.ndarray
    sides: np.ndarray
    """Texels, as are the corners."""
    sheet: tuple[int, int]


def seat(models: np.ndarray, layout: Layout) -> Seats:
    """From the models' cards, which are dressed and sorted by model."""
    owner = models["plant"]
    points = np.stack([midrib_at(models, share) for share in (0.0, 0.6, 1.0)])
    points[..., 2] = np.maximum(points[..., 2], 0)
    low, high = np.zeros((2, len(layout.impostors.models), 3))
    np.minimum.at(low, owner, points.min(0))
    np.maximum.at(high, owner, points.max(0))
    middles, radii = (low + high) / 2, np.full(len(low), 1e-3)
    reach = np.linalg.norm(points - middles[owner], axis=2) + np.outer((0, 0.35, 0.05), models["breadth"])
    np.maximum.at(radii, owner, reach.max(0))

    view, (_, _, sprite, scale, _) = layout.view, layout.impostors
    if view.oblique:
        pixels, count = np.zeros(len(radii)), len(layout.far)
        np.maximum.at(
            pixels,
            sprite[:count],
            scale[:count] / view.pixel_size(layout.stems[layout.far.start : layout.far.stop]),
        )
        wanted, largest = 1.8 * radii * pixels, min(layout.detail.impostor_pixels, SPRITES[-1])
    else:  # whichever plants show, so that the tiles of a map agree
        wanted, largest = 3 * radii / view.finest, SPRITES[-1]
    sides = 2 ** np.ceil(np.log2(wanted.clip(_LEAST_SIDE, largest))).astype(int)
    # Largest first along a Z-order curve, on which squares of falling size leave no gaps.
    order, units = np.argsort(-sides, kind="stable"), (sides // _LEAST_SIDE) ** 2
    starts = np.empty_like(units)
    starts[order] = np.cumsum(units[order]) - units[order]
    bits = np.arange(12)
    corners = (
        np.stack([(starts[:, None] >> 2 * bits + axis & 1) @ (1 << bits) for axis in (0, 1)], 1) * _LEAST_SIDE
    )
    width, height = 128 * np.ceil((corners + sides[:, None]).max(0) / 128).astype(int)
    return Seats(middles, _MARGIN * radii, corners, sides, (int(width), int(height)))


class Sprites:
    def __init__(self, gpu: Gpu, cards: Cards) -> None:
        self._gpu, self._cards = gpu, cards

    def draw_outlines(self, scene: Scene, layout: Layout, textures_from: Cards) -> None:
        gpu, cards, impostors = self._gpu, self._cards, layout.impostors
        cards.dress(layout.model_cards, layout.species, textures_from)
        self.seats = seats = seat(cards.cards, layout)
        owner, texel = cards.cards["plant"], 2 * seats.half_sides / seats.sides
        cards.arrange(texel[owner], (), np.ones(len(owner), bool))

        heading = np.array(
            [-math.sin(math.radians(layout.view.heading)), math.cos(math.radians(layout.view.heading))]
        )
        tilt = impostors.tilts[owner]
        source, sky = _self_shade(scene, layout, cards, seats)
        self._seen = np.column_stack([-np.outer(np.sin(tilt), heading), np.cos(tilt), source])
        middles = (2 * seats.corners + seats.sides[:, None]) / seats.sheet - 1
        cells = np.column_stack([middles, seats.sides[:, None] / seats.sheet])
        cards.load_seats(seats.middles[owner], seats.half_sides[owner], cells[owner], tilt, sky)
        gpu.values["camera_heading"] = heading
        with gpu.compiling_for(_DEFINES):
            depth = gpu.target("sprite_depth", seats.sheet, dtype="depth")
            gpu.start([], depth).clear()
            gpu.start([gpu.target("sprite_cards", seats.sheet, 4, "i4")], depth)
            cards.draw("card_map", "card_map")
        solid = np.frombuffer(depth.read(), np.float32).reshape(seats.sheet[::-1]) < 1
        solid = solid.view(np.uint8)
        gpu.target("sprite_solid", seats.sheet, dtype="f1").write(solid)
        boxes = np.array([cv2.boundingRect(part) for part in self._parts(solid)])
        boxes[:, 2:] += boxes[:, :2]
        self.outlines = 2 * boxes / seats.sides[:, None] - 1
        """The box around what is solid in each sprite, from -1 to 1."""
        self._upload("sheet_cover", solid * np.uint16(65535), "nu2")
        self.areas = self._sums(solid, seats.sides)[:, 0] * texel**2
        """Square metres of each sprite's outline."""
        # Of a canopy at a grazing angle, only the tops show.
        tops = boxes[:, 1] + np.ceil(_TOP * (boxes[:, 3] - boxes[:, 1])).astype(int)
        self._shown_rows = np.where(impostors.tilts > 1, tops, seats.sides).clip(1)
        self._texels = self._sums(solid, self._shown_rows)[:, 0]

    def draw_colours(self, optics: BandOptics, first_group: bool, radiance: Pass | None) -> np.ndarray:
        """In the current bands. Returns the mean light of what a canopy shows of each sprite."""
        gpu, passes = (
            self._gpu,
            (*_PASSES, Pass("sprite_light", radiance.material, radiance.dtype)) if radiance else _PASSES,
        )
        self._cards.load_colours(optics, first_group, self._seen)
        targets = [gpu.target(one.name, self.seats.sheet, 4, one.dtype) for one in passes]
        gpu.start(targets[-1:]).clear()
        with gpu.compiling_for(_DEFINES):
            self._cards.shade(
                "sprite_cards", "sprite_depth", targets, compose_materials(passes), "", not first_group
            )
        if not radiance:
            return np.zeros((len(self.areas), 4))
        picture = gpu.read(targets[-1], 4)
        self._upload("sheet_light", picture, radiance.dtype)
        return (
            self._sums(picture, self._shown_rows)
            / (65535 if radiance.dtype == "nu2" else 1)
            / np.maximum(self._texels, 1)[:, None]
        )

    def _parts(self, sheet: np.ndarray) -> list[np.ndarray]:
        boxes = zip(self.seats.corners.tolist(), self.seats.sides.tolist(), strict=True)
        return [sheet[y : y + side, x : x + side] for (x, y), side in boxes]

    def _sums(self, sheet: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.array(
            [cv2.sumElems(part[:end]) for part, end in zip(self._parts(sheet), rows, strict=True)]
        )

    def _upload(self, name: str, picture: np.ndarray, dtype: str) -> None:
        image = with_levels(picture, _LEVELS, 0)
        channels = image.shape[2] if image.ndim == 3 else 1
        self._gpu.target(name, image.shape[1::-1], channels, dtype, smooth=True).write(image)


def _self_shade(scene: Scene, layout: Layout, cards: Cards, seats: Seats) -> tuple[np.ndarray, np.ndarray]:
    """The shares of the source and of the sky that reach each card, past its plant and the crop around."""
    models, owner = layout.impostors.models, cards.cards["plant"]
    leaves = 0.35 * cards.cards["length"] * cards.cards["breadth"]
    own = np.bincount(owner, leaves, len(models)) / (math.pi * (0.7 * seats.half_sides / _MARGIN) ** 2)
    pairs = zip(scene.plantings, layout.detail.stands, strict=True)
    crops = [stand for planting, stand in pairs if isinstance(planting, EndlessRows)]
    closure = sum(stand.leaf_area * stand.per_m2 for stand in crops)
    over = 1 - (cards.heights / (2 * seats.middles[owner, 2] + 1e-4)).clip(0, 1)
    is_crop = models["label"][owner] == CROP
    above = np.where(is_crop, over * np.maximum(own[owner], closure), over * own[owner] + 0.7 * closure)
    lit = np.exp(-0.2 * above / max(towards_light(scene.light)[2], 0.2))
    # In a sharp light, a leaf is mostly either in the sun or in the shade.
    sharp = ((lit - cards.cards["pick"] * 7 % 1) * 2 + 0.5).clip(0, 1)
    lit += (sharp - lit) * 4 * lit * (1 - lit) / (1 + scene.light.softness / 8)
    return 1 - scene.light.shadows * (1 - lit), np.exp(-0.9 * scene.light.contact * above)
