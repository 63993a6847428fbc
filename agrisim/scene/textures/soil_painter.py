"""Builds the soil's height tiles by dropping rough clods on one another. The tiles wrap around."""

from typing import NamedTuple

import cv2
import numpy as np

from agrisim.scene.textures.sprite import blotches

SIDE = 1024


class Tile(NamedTuple):
    clods: tuple[tuple[int, float, float], ...]
    """How many, and their least and greatest radius in texels, in the order that they fall."""
    depth: float
    """Texels of height that the 8 bits span."""


TILES = {
    "clods": Tile(((700, 9, 22), (4000, 2, 5), (1500, 5, 11), (330, 9, 21), (2500, 1.8, 5)), depth=48),
    "crumbs": Tile(((20000, 1.1, 2.6), (7000, 2, 4.5), (2000, 4, 9), (9000, 1.1, 2.6)), depth=20),
    "lumps": Tile(((130, 14, 34), (420, 7, 15)), depth=40),
}


def paint_tile(name: str) -> np.ndarray:
    """8-bit height, openness to the sky, and each clod's tone or, for `lumps`, the crust's cracks."""
    tile = TILES[name]
    rng = np.random.default_rng(list(name.encode()))
    shape = (SIDE, SIDE)
    height, tone = np.zeros(shape), np.zeros(shape)
    knobs = 0.7 * blotches(rng, shape, 9) + 0.55 * blotches(rng, shape, 4)
    for count, least, greatest in tile.clods:
        for radius in least * (greatest / least) ** (rng.random(count) ** 1.5):
            _drop(rng, height, tone, knobs, radius, rests=name != "lumps")
    height += (0.45 * knobs + 0.15 * blotches(rng, shape, 2)) * np.clip(height / 8, 0, 1)
    height = np.clip(height - np.quantile(height, 0.002), 0, tile.depth)

    hollow = sum(np.maximum(_blur(height, reach) - height, 0) / reach for reach in (1.5, 4, 10))
    third = _cracks(rng) if name == "lumps" else 0.5 + 0.12 * tone + 0.06 * blotches(rng, shape, 2.5)
    maps = np.dstack([height / tile.depth, 1 / (1 + 1.1 * hollow), third])
    return np.clip(maps * 255 + 0.5, 0, 255).astype(np.uint8)


def _drop(
    rng: np.random.Generator,
    height: np.ndarray,
    tone: np.ndarray,
    knobs: np.ndarray,
    radius: float,
    rests: bool,
) -> None:
    offsets = np.arange(-int(radius * 1.5) - 1, int(radius * 1.5) + 2)
    row, column = rng.integers(SIDE, size=2)
    window = np.ix_((row + offsets) % SIDE, (column + offsets) % SIDE)
    x, y = offsets[None] / radius, offsets[:, None] / radius
    # Broken faces all round make a clod angular.
    angles = ((np.arange(6) + rng.uniform(-0.4, 0.4, 6)) * np.pi / 3 + rng.uniform(0, 7))[:, None, None]
    faces = ((x * np.cos(angles) + y * np.sin(angles)) / rng.uniform(0.6, 1.15, (6, 1, 1))).max(0)
    distance = 0.7 * faces + 0.3 * np.hypot(x, y) + 0.075 * knobs[window]
    inside = distance < 1
    below = height[window]
    slant = rng.normal(0, 0.2) * x + rng.normal(0, 0.2) * y
    dome = np.sqrt(np.clip(1 - np.abs(distance) ** 2.6, 0, 1)) * rng.uniform(0.55, 0.95) * (1 + slant)
    top = radius * dome + (np.quantile(below[inside], 0.3) + 0.05 * radius if rests else 0)
    shows = inside & (top > below)
    height[window] = np.where(shows, top, below)
    tone[window] = np.where(shows, rng.normal(), tone[window])


def _blur(image: np.ndarray, deviation: float) -> np.ndarray:
    margin = int(4 * deviation) + 1
    return cv2.GaussianBlur(np.pad(image, margin, "wrap"), (0, 0), deviation)[margin:-margin, margin:-margin]


def _cracks(rng: np.random.Generator) -> np.ndarray:
    """Where the two nearest of some scattered points are equally near."""
    places = np.dstack([*np.mgrid[:SIDE, :SIDE]]).astype(np.float32)
    for axis in range(2):
        places[..., axis] += 4 * blotches(rng, (SIDE, SIDE), 40) + 1.1 * blotches(rng, (SIDE, SIDE), 7)
    nearest, second = np.full((2, SIDE, SIDE), np.inf, np.float32)
    for point in rng.uniform(0, SIDE, (260, 2)).astype(np.float32):
        apart = np.abs(places - point)
        distance = cv2.magnitude(*cv2.split(np.minimum(apart, np.abs(SIDE - apart))))
        nearest, second = np.minimum(nearest, distance), np.minimum(second, np.maximum(nearest, distance))
    width = np.clip(1.3 + 0.9 * blotches(rng, (SIDE, SIDE), 70), 0.01, None)
    return np.exp(-(((second - nearest) / width) ** 2)) * np.clip(width, 0, 1)
