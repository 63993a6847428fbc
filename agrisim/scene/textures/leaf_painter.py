"""Paints a leaf's outline, veins, puckers and blemishes from its shape's numbers."""

import cv2
import numpy as np

from agrisim.recipe.species import LeafShape
from agrisim.scene.textures.sprite import Sprite, blotches, encode_gain, encode_relief

INTACT, DAMAGED = 5, 2
_FINER = 2
# Gains on the spectrum in red, green, blue and NIR.
_VEIN = np.array([3.3, 2.3, 3.6, 1.1])
_PETIOLE = np.array([2.2, 1.6, 1.5, 1.05])
_MARGIN, _MARGIN_WIDTH = np.array([0.6, 0.27, 0.7, 0.8]), 0.02
_BLUSH = np.array([0.8, 0.35, 0.75, 0.75])
_SCAR = np.array([3.8, 1.7, 3.8, 0.85])


def paint_leaves(shape: LeafShape) -> list[Sprite]:
    """Intact leaves, then damaged ones."""
    return [
        _paint(
            shape, np.random.default_rng([number, shape.pixels, round(shape.width * 1000)]), number >= INTACT
        )
        for number in range(INTACT + DAMAGED)
    ]


def sprite_size(shape: LeafShape) -> tuple[int, int]:
    """Rows and columns."""
    return shape.pixels, int(shape.pixels * max(shape.width, shape.stalk) * 1.2) + 4


def _paint(shape: LeafShape, rng: np.random.Generator, damaged: bool) -> Sprite:
    rows, columns = (side * _FINER for side in sprite_size(shape))
    size = (rows, columns)
    # In leaf lengths: x across from the midrib, y from the base to the tip.
    x, y = np.meshgrid(
        (np.arange(columns) + 0.5 - columns / 2) / rows, (1 - (np.arange(rows) + 0.5) / rows) * 1.02
    )
    x = x + 0.012 * shape.width * np.sin(y * rng.uniform(4, 8) + rng.uniform(0, 7))
    petiole = shape.petiole * rng.uniform(0.8, 1.2)
    along = (y - petiole) / (1 - petiole)
    across = np.abs(x) / (shape.width / 2)
    stalk = shape.stalk / 2 * np.interp(y, (0, 0.1, petiole + 0.11, 1), (1.35, 1, 1, 0.25))

    edge = _half_width(shape, rng, along, np.sign(x), across)
    blade = _threads(shape, rng, size, petiole) if shape.threads else across < edge
    solid = blade | ((np.abs(x) < stalk) & (along < 0.9))

    wander = blotches(rng, size, rows / 8)
    phase = (
        (along - 1.05 * np.abs(x) ** 0.85 + 0.02 * wander) * (shape.veins + 1)
        + np.sign(x) * 0.2
        + rng.random()
    )
    between = np.abs(np.sin(np.pi * phase))
    midrib = np.exp(-((x / np.clip(stalk * 0.62, 1.2 / rows, 0.014)) ** 2)) * np.clip(1.15 - along, 0, 1)
    veins = np.exp(-((between / 0.16) ** 2)) * np.clip(1.1 - across, 0, 1) * bool(shape.veins)

    inland = np.clip(np.abs(x) / 0.035, 0, 1)
    ripple = np.sin(along * rng.uniform(18, 30) + np.sign(x) * 2 + wander) * np.clip(across, 0, 1.1) ** 2
    bulges = (
        0.0035 * between**0.7 * bool(shape.veins)
        + 0.0075 * np.sqrt(0.1 + blotches(rng, size, rows / 20) ** 2) ** 0.8
    )
    height = inland * (
        shape.pucker * bulges
        + 0.007 * shape.ruffle * ripple
        + (0.003 + 0.004 * min(shape.pucker, 1)) * wander
    )
    height += 0.05 * shape.width * (inland**0.8 * 0.35 - np.clip(across, 0, 1.2) ** 3 * rng.uniform(0, 1))

    mottle = 0.07 * blotches(rng, size, rows / 5) + 0.04 * blotches(rng, size, rows / 40)
    gain = np.exp(np.dstack([1.4 * mottle, mottle, 0.6 * mottle, 0.025 * blotches(rng, size, rows / 10)]))
    gain *= _blend(_VEIN, shape.midrib * np.maximum(midrib, 0.4 * veins))
    gain *= _blend(_PETIOLE, np.clip(0.6 - along * 6, 0, 1) * (1 - shape.midrib * midrib))
    inset = cv2.distanceTransform(solid.astype(np.uint8), cv2.DIST_L2, 3) / rows
    margin = np.exp(-((inset / _MARGIN_WIDTH / max(shape.margin, 1)) ** 2)) * np.clip(
        0.85 + 0.25 * wander, 0, 1
    )
    gain *= _blend(_MARGIN, margin * min(shape.margin, 1))
    gain *= _blend(_BLUSH, shape.blush * rng.uniform(0.4, 1) * np.clip(1.5 - y / (petiole + 0.06), 0, 1))
    if damaged:
        bites = (
            blotches(rng, size, rows / 13)
            + 0.5 * blotches(rng, size, rows / 4)
            - 2 * midrib
            - 3 * (along < 0.1)
        )
        solid &= bites < 1.9
        spots = np.maximum(bites - 1.45, blotches(rng, size, rows / 30) - 2.2)
        gain *= _blend(_SCAR, np.clip(np.maximum(spots * 2.5, (along - rng.uniform(0.85, 1.05)) * 8), 0, 1))

    def shrink(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, (columns // _FINER, rows // _FINER), interpolation=cv2.INTER_AREA)

    return Sprite(encode_gain(shrink(gain)), encode_relief(solid, shrink(height) * shape.pixels, _FINER))


def _blend(gain: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return 1 + (gain - 1) * amount[..., None]


def _half_width(
    shape: LeafShape, rng: np.random.Generator, along: np.ndarray, side: np.ndarray, across: np.ndarray
) -> np.ndarray:
    widest = np.clip(shape.widest + rng.uniform(-0.06, 0.06), 0.08, 0.92)
    tip = shape.tip * rng.uniform(0.85, 1.2)
    s = np.clip(along, 0, 1)
    upper = np.clip(1 - ((s - widest) / (1 - widest)) ** 2, 0, 1) ** tip
    # A broad base is round; a long one runs down into the petiole.
    lower = np.sin(np.pi / 2 * np.minimum(s / widest, 1)) ** (0.45 + 1.3 * widest)
    lower = np.maximum(
        lower, 0.26 * np.exp(np.minimum(along - 0.1, 0) / shape.wings) * (along > -0.9 * shape.petiole)
    )
    width = np.where(s < widest, lower, upper) * (1 + side * rng.uniform(-0.07, 0.07))

    def waves(count: float) -> np.ndarray:
        return (
            (along - 0.04 * across) * count
            + side * rng.random()
            + 0.25 * np.sin(along * 9 + rng.uniform(0, 7))
        )

    if shape.teeth:
        width *= 1 - shape.tooth_depth * np.abs(waves(shape.teeth) % 1 * 2 - 1) ** 1.3 * np.clip(
            (1 - s) * 6, 0, 1
        )
    width *= 1 + 0.2 * shape.spines * (np.abs(waves(23) % 1 * 2 - 1) ** 2 - 0.4)
    return width * (
        1 + 0.035 * shape.ruffle * (np.sin(waves(4) * 2 * np.pi) + 0.6 * np.sin(waves(9) * 2 * np.pi))
    )


def _threads(shape: LeafShape, rng: np.random.Generator, size: tuple[int, int], petiole: float) -> np.ndarray:
    canvas = np.zeros(size, np.uint8)
    rows, columns = size

    def thread(start: np.ndarray, angle: float, length: float, forks: int) -> None:
        step = length * np.array([np.sin(angle), -np.cos(angle)])
        ends = [tuple(point.round().astype(int).tolist()) for point in (start, start + step)]
        cv2.line(canvas, ends[0], ends[1], 1, max(round(shape.stalk * rows * 0.8), 2))
        for fork in range(forks):
            thread(start + step * (fork + 1) / (forks + 1.5), angle + 0.8 * (-1) ** fork, length * 0.36, 0)

    for place in np.linspace(0.08, 0.8, shape.threads):
        for side in (-1, 1):
            start = np.array([columns / 2, rows * (1 - petiole) * (1 - place + rng.uniform(-0.03, 0.03))])
            length = (
                shape.width * rows * 0.55 * (1 - 1.3 * (place - shape.widest) ** 2) * rng.uniform(0.75, 1)
            )
            thread(start, side * rng.uniform(0.75, 1.1), length, 3 * (shape.threads > 3))
    return canvas > 0
