"""Replacing the crops of a real frame, and its labels with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from agrisim.augment.painter import Painter
from agrisim.augment.patches import as_condition, cut, from_tones, soil_level, to_side, to_tones, turned
from agrisim.augment.plants import Plant
from agrisim.augment.shapes import Shapes
from agrisim.errors import AgrisimError
from agrisim.frame import CROP, SOIL

Square = tuple[int, int, int]  # Left, top and side.

_DONORS = 24
_GRAIN = 1 / 12  # Of a patch's side. Soil detail finer than this comes from the frame, not the generator.


@dataclass(frozen=True, eq=False)
class _Site:
    """What is known of a plant before any replacement is drawn. Masks cover the window."""

    plant: Plant
    rim: int  # Around the patch, so that what a label misses at the leaf tips can be erased too.
    slack: int  # How far a label's edge may be off.
    window: Square
    own: np.ndarray
    erased: np.ndarray


class Composer:
    """Makes variants of one frame. Without `shapes`, plants keep their outline and change in style."""

    def __init__(
        self,
        image: np.ndarray,
        label: np.ndarray,
        plants: list[Plant],
        painter: Painter,
        shapes: Shapes | None,
    ) -> None:
        if image.shape[2] != painter.gans.channels:
            raise AgrisimError(
                f"the GANs paint {painter.gans.channels} channels but the frame has {image.shape[2]}: "
                "train them on this camera's frames"
            )
        self._image, self._label, self._painter, self._shapes = image, label, painter, shapes
        self._level = soil_level(image, label)
        self._sites = [self._survey(plant) for plant in plants]
        patches = [to_tones(to_side(cut(image, plant.square), painter.side), self._level) for plant in plants]
        self._soil_styles = list(painter.styles_of(np.stack(patches))) if patches else []

    @property
    def windows(self) -> list[Square]:
        """No pixel outside these changes."""
        return [site.window for site in self._sites]

    def _survey(self, plant: Plant) -> _Site:
        side = plant.square[2]
        slack, search = 2 + side // 64, side // 3
        wide = _widened(plant.square, search)
        old = _with_unlabelled_parts(
            np.pad(plant.mask(), search), cut(self._image, wide), cut(self._label, wide) == SOIL
        )
        found = np.argwhere(old)
        rim = 2 * slack + int(max(0, search - found.min(), found.max() + 1 - search - side))
        old = cut(np.pad(old, rim), (search, search, side + 2 * rim))
        own = np.pad(plant.mask(), rim).view(bool)
        return _Site(plant, rim, slack, _widened(plant.square, rim), own, _grown(old, slack))

    def compose(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        image, label = self._image.copy(), self._label.copy()
        sites, painter = self._sites, self._painter
        shapes = self._draw_shapes(rng)
        covers = [_cover(site, shape, rng) for site, shape in zip(sites, shapes, strict=True)]
        styles = painter.random_styles(len(sites), rng)
        # Every old plant goes before any new one comes, or erasing one would cut into its new neighbour.
        for site in sites:
            label[site.plant.pixels[:, 1], site.plant.pixels[:, 0]] = SOIL
        crops = []
        for site, cover, crop_style, soil_style in zip(sites, covers, styles, self._soil_styles, strict=True):
            remaining = cut(label, site.window)
            wanted = np.where(cover > 0.5, CROP, remaining)[site.rim : -site.rim, site.rim : -site.rim]
            chosen = np.stack([crop_style, soil_style] if self._shapes else [crop_style])
            crop, *soil = (
                self._at_full_size(tones, site)
                for tones in painter.paint(as_condition(wanted, painter.side), chosen)
            )
            crops.append(crop * np.array(painter.gans.record.crop_gain or 1, np.float32))
            if soil:
                self._erase(image, site, soil[0], remaining == SOIL, cover, rng)
        for site, cover, crop in zip(sites, covers, crops, strict=True):
            _blend(image, site.window, crop, cover)
            frame, patch = _overlap(site.window, label.shape)
            label[frame][cover[patch] > 0.5] = CROP
        return image, label

    def _draw_shapes(self, rng: np.random.Generator) -> Sequence[np.ndarray | None]:
        """The stoutest outline goes to the stoutest plant: a seedling's would make a blob of a large one."""
        if not self._shapes or not self._sites:
            return [None] * len(self._sites)
        shapes = sorted(self._shapes.draw(len(self._sites), rng), key=lambda shape: float(shape.mean()))
        bulks = [len(site.plant.pixels) / site.plant.radius**2 for site in self._sites]
        return [shapes[rank] for rank in np.argsort(np.argsort(bulks))]

    def _at_full_size(self, tones: np.ndarray, site: _Site) -> np.ndarray:
        pixels = to_side(from_tones(tones, self._level), site.plant.square[2])
        return cut(pixels, _widened((0, 0, len(pixels)), site.rim))

    def _erase(
        self,
        image: np.ndarray,
        site: _Site,
        painted: np.ndarray,
        soil: np.ndarray,
        cover: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Covers the old plant with generated soil, matched to the soil around it. Weeds stay."""
        grain = _GRAIN * site.plant.square[2]
        real = cut(self._image, site.window).astype(np.float32)
        around = (cut(self._label, site.window) == SOIL) & ~site.erased.view(bool)
        bare = soil & ~_grown((cover > 0.5).view(np.uint8), site.slack).view(bool)
        base = _smoothed(painted, bare, grain)
        base += _smoothed(real - base, around, grain)
        alpha = np.maximum(cv2.blur(site.erased.astype(np.float32), (site.slack | 1,) * 2) * 1.5, site.own)
        filling = base * self._soil_grain(site, grain, rng)
        if around[::2, ::2].any():  # Sunlit crumbs from a shadow's edge would otherwise glare.
            filling = np.minimum(filling, np.quantile(real[::2, ::2][around[::2, ::2]], 0.99, axis=0))
        _blend(image, site.window, filling, alpha.clip(0, 1) * soil)

    def _soil_grain(self, site: _Site, grain: float, rng: np.random.Generator) -> np.ndarray:
        """The fine relief of the barest soil nearby, as a factor.

        Generated soil is smoother than the real soil beside it, and would show the old plant's outline.
        """
        left, top, side = site.window
        farthest = np.maximum(np.array(self._label.shape[::-1]) - side, 0)
        corners = np.add((left, top), rng.integers(-3 * side, 3 * side, (_DONORS, 2))).clip(0, farthest)
        rows, columns = np.argwhere(site.erased)[::5].T
        height, width = self._label.shape
        beneath = self._label[(corners[:, 1:] + rows) % height, (corners[:, :1] + columns) % width]
        x, y = corners[np.count_nonzero(beneath, axis=1).argmin()]
        pixels = cut(self._image, (x, y, side)).astype(np.float32)
        plants = _grown((cut(self._label, (x, y, side)) != SOIL).view(np.uint8), 2 + side // 64).view(bool)
        relief = pixels / np.maximum(_smoothed(pixels, ~plants, grain), 1)
        relief[plants] = 1
        return relief


def _cover(site: _Site, shape: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """How much of each pixel of the window the new plant covers. Its label is where that exceeds a half."""
    if shape is None:
        mask = site.own
    else:
        shape = turned(shape[:: rng.choice((-1, 1))], rng.uniform(0, 360))
        mask = np.pad(to_side(shape[..., None], site.plant.square[2])[..., 0] > 0.5, site.rim)
    soft = cv2.GaussianBlur(mask.astype(np.float32), (5, 5), 0.8)
    if shape is None:  # Reaches a little past the label, over the edge of the old leaves.
        return np.where(mask, 1, np.minimum(2 * soft, 0.5))
    return soft


def _with_unlabelled_parts(own: np.ndarray, pixels: np.ndarray, soil: np.ndarray) -> np.ndarray:
    """Adds what touches the plant and has its colour, though the label calls it soil."""
    if not soil.any():
        return own.copy()
    values = pixels.astype(np.float32) + 1
    colours = values / np.einsum("hwc->hw", values)[..., None]
    plant, ground = colours[own.view(bool)].mean(0), colours[soil][::7].mean(0)
    alike = (colours @ (plant - ground) > (0.4 * plant + 0.6 * ground) @ (plant - ground)) & soil
    alike = cv2.morphologyEx(alike.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    pieces = np.asarray(cv2.connectedComponents(_grown(alike | own, 1))[1], np.int32)
    return (np.isin(pieces, np.unique(pieces[own.view(bool)])) & (alike > 0)) | own


def _widened(square: Square, by: int) -> Square:
    return square[0] - by, square[1] - by, square[2] + 2 * by


def _grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2))


def _smoothed(pixels: np.ndarray, known: np.ndarray, reach: float) -> np.ndarray:
    """A blur of the known pixels alone, which carries them across the others."""
    coarse = max(2, round(2 * len(pixels) / reach))
    weights = known[..., None].astype(np.float32)
    total, weight = (to_side(layer, coarse) for layer in (pixels * weights, weights))
    # A trace of the overall mean fills holes that the blur does not reach into.
    total = np.atleast_3d(cv2.GaussianBlur(total, (0, 0), 2)) + 0.01 * total.mean((0, 1))
    weight = np.atleast_3d(cv2.GaussianBlur(weight, (0, 0), 2)) + 0.01 * weight.mean()
    return to_side(total / np.maximum(weight, 1e-9), len(pixels))


def _overlap(square: Square, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The part of a square that is in the frame: where it lies in the frame, and in the square."""
    left, top, side = square
    y0, y1, x0, x1 = max(0, top), min(shape[0], top + side), max(0, left), min(shape[1], left + side)
    return np.s_[y0:y1, x0:x1], np.s_[y0 - top : y1 - top, x0 - left : x1 - left]


def _blend(image: np.ndarray, square: Square, pixels: np.ndarray, alpha: np.ndarray) -> None:
    frame, patch = _overlap(square, image.shape)
    where = alpha[patch] > 0
    share, old = alpha[patch][where][:, None], image[frame][where]
    new = pixels[patch][where].clip(0, np.iinfo(image.dtype).max)
    image[frame][where] = np.rint(old + share * (new - old))
