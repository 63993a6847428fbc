"""Paints stones, straw, litter, stems, and the flat pictures of whole weeds."""

from collections.abc import Sequence

import cv2
import numpy as np

from agrisim.scene.textures.leaf_painter import INTACT
from agrisim.scene.textures.sprite import Sprite, blotches, encode_gain, encode_relief
from agrisim.scene.view import plane_rotation

_SIDE = 64
PLANE_SIDE = 128


def _square() -> tuple[np.ndarray, ...]:
    axis = (np.arange(_SIDE) + 0.5) / _SIDE * 2 - 1
    return tuple(np.meshgrid(axis, axis))


def _tinted(rng: np.random.Generator, shade: np.ndarray, spread: float, rust: float = 0) -> np.ndarray:
    hue = rng.normal(0, spread) * np.array([0.7, 0, -1, 0.6]) + rng.normal(0, spread, 4) * (0.3, 0.3, 0.3, 1)
    hue += rust * np.array([0.25, -0.3, -0.4, 0.35])
    infrared = 0.7 * shade + 0.06 * blotches(rng, shade.shape, 8)
    return encode_gain(np.exp(np.dstack([shade, shade, shade, infrared]) + hue))


def _rust(rng: np.random.Generator) -> float:
    return max(rng.uniform(-1.5, 1), 0)


def paint_stone(rng: np.random.Generator) -> Sprite:
    x, y = _square()
    angles = (np.arange(8) + rng.uniform(-0.45, 0.45, 8)) * np.pi / 4
    faces = np.array([np.maximum(x * np.cos(a) + y * np.sin(a), 0) / rng.uniform(0.55, 0.9) for a in angles])
    sharpness = rng.choice([3, 6, 14])
    radius = np.maximum((faces**sharpness).sum(0) ** (1 / sharpness), np.hypot(x, y) * 1.08)
    height = 20 * np.sqrt(np.clip(1.08 - radius**2, 0, None)) + 0.8 * blotches(rng, x.shape, 9)
    buried = blotches(rng, x.shape, 22) + 2.5 * radius > rng.uniform(2.3, 4.5)
    shade = (
        rng.uniform(0.08, 0.35) * blotches(rng, x.shape, 14)
        + 0.08 * blotches(rng, x.shape, 3)
        - 0.4 * radius**4
    )
    return Sprite(_tinted(rng, shade, 0.13, _rust(rng)), encode_relief((radius < 1) & ~buried, height))


def paint_straw(rng: np.random.Generator) -> Sprite:
    x, y = _square()
    fibres = blotches(rng, x.shape, 7)[:1]
    width = 0.8 + rng.uniform(0, 0.15) * y + rng.uniform(0.02, 0.14) * blotches(rng, x.shape, 14)
    width *= 1 - rng.uniform(0, 0.7) * y**2
    solid = (np.abs(x) < np.minimum(width, 0.96)) & (np.abs(y) < 0.88 + 0.04 * fibres)
    shade = 0.12 * fibres + rng.uniform(0.08, 0.3) * blotches(rng, x.shape, 24)
    return Sprite(
        _tinted(rng, shade, 0.14, _rust(rng)), encode_relief(solid, 16 * np.sqrt(1.1 - x**2) + 0.6 * fibres)
    )


def paint_litter(rng: np.random.Generator) -> Sprite:
    x, y = _square()
    solid = np.zeros(x.shape, bool)
    for _ in range(rng.integers(2, 6)):
        along, across = np.tensordot(plane_rotation(rng.uniform(0, 7)), [x, y], 1) - rng.uniform(
            -0.35, 0.35, (2, 1, 1)
        )
        solid |= np.hypot(along / rng.uniform(0.3, 0.55), across / rng.uniform(0.1, 0.26)) < 1
    shade = 0.3 * blotches(rng, x.shape, 16)
    return Sprite(_tinted(rng, shade, 0.08), encode_relief(solid, 3 * blotches(rng, x.shape, 18)))


def paint_stem(rng: np.random.Generator) -> Sprite:
    x, _ = _square()
    return Sprite(_tinted(rng, 0 * x, 0.05), encode_relief(np.abs(x) < 0.9, 20 * np.sqrt(1.1 - x**2)))


def paint_weed_plane(rng: np.random.Generator, leaves: Sequence[Sprite]) -> Sprite:
    """A rosette of one species' leaves, seen from above."""
    colour = np.full((PLANE_SIDE, PLANE_SIDE, 4), 128, np.uint8)
    solid = np.zeros(colour.shape[:2], bool)
    count = rng.integers(2, 9)
    for number in range(count):
        leaf = leaves[int(rng.integers(INTACT))]
        rows, columns = leaf.colour.shape[:2]
        scale = PLANE_SIDE * 0.48 / rows * (1 - 0.6 * number / count) * rng.uniform(0.8, 1)
        turn = cv2.getRotationMatrix2D((columns / 2, rows), number * (137.5 if count > 2 else 175), scale)
        turn[:, 2] += (PLANE_SIDE / 2 - columns / 2, PLANE_SIDE / 2 - rows)
        covered = cv2.warpAffine(leaf.relief[..., 2], turn, solid.shape) >= 128
        shaded = cv2.warpAffine(
            leaf.colour, turn, solid.shape, borderMode=cv2.BORDER_REPLICATE
        ) * rng.uniform(0.85, 1)
        colour[covered] = shaded[covered]
        solid |= covered
    return Sprite(colour, encode_relief(solid))
