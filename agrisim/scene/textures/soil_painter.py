"""Builds the soil's height tiles by dropping rough clods on one another. The tiles wrap around."""

from typing import NamedTuple

import cv2
import numpy as np

from agrisim.scene.textures.sprite import blotches

_CRACK_REACH = 12  # texels of distance that the 8 bits span
_CRACK_WANDER = ((70, 6), (20, 2.2), (7, 0.7))  # the width of each bend and its depth, in texels


class Tile(NamedTuple):
    side: int
    """Texels. The fine tiles are small, so that they stay in the processor's cache."""
    clods: tuple[tuple[int, float, float], ...]
    """How many, and their least and greatest radius in texels, in the order that they fall."""
    depth: float
    """Texels of height that the 8 bits span."""


TILES = {
    "clods": Tile(1024, ((260, 14, 34), (2200, 3, 8), (620, 8, 18), (230, 14, 36), (900, 2.5, 8)), depth=78),
    "crumbs": Tile(512, ((5500, 1.5, 3.5), (1100, 3, 7), (200, 6, 13), (1700, 1.3, 4)), depth=26),
    "grain": Tile(256, ((4000, 1.2, 3), (330, 3, 6), (20, 6, 9), (1500, 1, 3)), depth=22),
    "lumps": Tile(1024, ((130, 15, 37), (420, 7, 16)), depth=44),
}


def paint_tile(name: str) -> np.ndarray:
    """8-bit height, openness to the sky, and a random level for each clod.

    In place of that level, `lumps` has the distance to the nearest crack of the crust.
    """
    tile = TILES[name]
    rng = np.random.default_rng(list(name.encode()))
    shape = (tile.side, tile.side)
    height, level = np.zeros(shape), np.full(shape, 0.4)
    knobs = 0.7 * blotches(rng, shape, 15) + 0.55 * blotches(rng, shape, 6) + 0.25 * blotches(rng, shape, 3)
    for count, least, greatest in tile.clods:
        for radius in least * (greatest / least) ** (rng.random(count) ** 1.5):
            _drop(rng, height, level, knobs, radius, rests=name != "lumps")
    height += 0.4 * knobs * np.clip(height / 12, 0.6, 1)
    height = np.clip(height - np.quantile(height, 0.002), 0, tile.depth)

    hollow = sum(np.maximum(_blur(height, reach) - height, 0) / reach for reach in (1.5, 5, 14))
    third = _crack_distance(rng, tile.side) / _CRACK_REACH if name == "lumps" else level
    maps = np.dstack([height / tile.depth, 1 / (1 + 0.9 * hollow + 0.7 * hollow**2), third])
    return np.clip(maps * 255 + 0.5, 0, 255).astype(np.uint8)


def paint_mottle() -> np.ndarray:
    """In place of the grain, for soil so far away that no clod shows."""
    rng, shape = np.random.default_rng(0), (TILES["grain"].side,) * 2
    height, tone = (
        sum(size**power * blotches(rng, shape, size) for size in (1.5, 4, 11)) for power in (0.4, -0.2)
    )
    return (
        np.dstack([0.08 + 0.015 * height, 0.85 + 0.03 * height, 0.5 + 0.13 * tone]).clip(0, 1) * 255
    ).astype(np.uint8)


def _drop(
    rng: np.random.Generator,
    height: np.ndarray,
    level: np.ndarray,
    knobs: np.ndarray,
    radius: float,
    rests: bool,
) -> None:
    offsets = np.arange(-int(radius * 1.7) - 1, int(radius * 1.7) + 2)
    side = len(height)
    row, column = rng.integers(side, size=2)
    window = np.ix_((row + offsets) % side, (column + offsets) % side)
    x, y = offsets[None] / radius, offsets[:, None] / radius
    # Broken faces all round and on top make a clod angular.
    angles = ((np.arange(6) + rng.uniform(-0.4, 0.4, 6)) * np.pi / 3 + rng.uniform(0, 7))[:, None, None]
    outward = (x * np.cos(angles) + y * np.sin(angles)) / rng.uniform(0.55, 1.15, (6, 1, 1))
    distance = 0.85 * outward.max(0) + 0.15 * np.hypot(x, y) + 0.06 * knobs[window]
    inside = distance < 1
    below = height[window]
    dome = np.sqrt(np.clip(1 - np.abs(distance) ** 2.4, 0, 1))
    facets = (rng.uniform(0.75, 1.3, (6, 1, 1)) - rng.uniform(0.25, 1, (6, 1, 1)) * outward).min(0)
    top = radius * (0.1 + np.minimum(dome, facets) * rng.uniform(0.55, 1))
    if rests:
        top += np.quantile(below[inside], 0.35)
    shows = inside & (top > below)
    height[window] = np.where(shows, top, below)
    level[window] = np.where(shows, rng.random(), level[window])


def _blur(image: np.ndarray, deviation: float) -> np.ndarray:
    margin = int(4 * deviation) + 1
    return cv2.GaussianBlur(np.pad(image, margin, "wrap"), (0, 0), deviation)[margin:-margin, margin:-margin]


def _crack_distance(rng: np.random.Generator, side: int) -> np.ndarray:
    """In texels. Minor cracks count as further away, so that they open later and peter out."""
    shape = (side, side)
    major = _border_distance(rng, side, 130) + np.maximum(0.5 + 0.45 * blotches(rng, shape, 70), 0)
    minor = _border_distance(rng, side, 600) + np.maximum(1.3 + 0.6 * blotches(rng, shape, 60), 0.7)
    return np.minimum(major, minor) + 0.2 * blotches(rng, shape, 6)


def _border_distance(rng: np.random.Generator, side: int, cells: int) -> np.ndarray:
    """Texels to the jagged borders between the cells around some scattered points."""
    shape, margin = (side, side), 256
    empty = np.ones(shape, np.uint8)
    empty[tuple(rng.integers(side, size=(2, cells)))] = 0
    wide = np.pad(empty, margin, "wrap")
    nearest = cv2.distanceTransformWithLabels(wide, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    borders = (nearest != np.roll(nearest, 1, 0)) | (nearest != np.roll(nearest, 1, 1))
    distance = cv2.distanceTransform((~borders).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    down, across = (
        place + margin + sum(amount * blotches(rng, shape, size) for size, amount in _CRACK_WANDER)
        for place in np.mgrid[:side, :side]
    )
    return cv2.remap(distance, across.astype(np.float32), down.astype(np.float32), cv2.INTER_LINEAR)
