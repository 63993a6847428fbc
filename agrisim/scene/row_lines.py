"""Where the crop rows run, on the ground and in the image."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agrisim.frame import CLASSES, CROP
from agrisim.scene.field_map import ENDLESS
from agrisim.scene.plantings import EndlessRows, Planting, Row
from agrisim.scene.view import Bounds, View

_POINTS, _TRIALS = 17, 49
_LEAST_GAP = 2  # pixels between rows that are listed

Height = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Line(NamedTuple):
    start: Sequence[float]
    end: Sequence[float]
    facts: dict[str, Any]


def describe_rows(plantings: Sequence[Planting], view: View, height: Height) -> list[dict[str, Any]]:
    """The part of each row that is in the frame."""
    lines = [line for number, planting in enumerate(plantings) for line in _lines(planting, number, view)]
    if not lines:
        return []
    start, end = np.array([line.start for line in lines]), np.array([line.end for line in lines])
    length = np.linalg.norm(end - start, axis=1, keepdims=True)
    direction = (end - start) / length
    # Even steps in the angle from the camera are nearly even in the image, also towards the horizon.
    abreast = ((view.position[:2] - start) * direction).sum(1, keepdims=True)
    nearest = start + abreast * direction
    aside = np.linalg.norm(nearest - view.position[:2], axis=1, keepdims=True)
    distance = np.hypot(aside, 10 * length if view.orthographic else view.height)

    def trace(rows: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        along = distance[rows] * np.tan(angles)
        x, y = (nearest[rows, axis, None] + direction[rows, axis, None] * along for axis in (0, 1))
        points = np.stack([x, y, height(x, y)], -1)
        pixels = view.project(points.reshape(-1, 3)).reshape(*x.shape, 2)
        across, down = (
            abs(pixels[..., axis] - (side - 1) / 2) <= side / 2 for axis, side in enumerate(view.size)
        )
        return points, pixels, across & down & (view.depth(points) > 0)

    rows, shares = np.arange(len(lines)), np.linspace(0, 1, _TRIALS)
    low, high = np.arctan(-abreast / distance), np.arctan((length - abreast) / distance)
    inside = trace(rows, low + (high - low) * shares)[2]
    rows = np.flatnonzero(inside.any(1))
    if not len(rows):
        return []
    # The frame's edge lies within one step outward of the first and of the last point inside.
    low, span, inside = low[rows], (high - low)[rows], inside[rows]
    ends = np.stack([inside.argmax(1), _TRIALS - 1 - inside[:, ::-1].argmax(1)], 1)
    finer = ((ends[..., None] + np.outer([-1, 1], shares)) / (_TRIALS - 1)).clip(0, 1).reshape(len(rows), -1)
    finer = np.where(trace(rows, low + span * finer)[2], finer, finer[:, :1])
    first, last = finer.min(1, keepdims=True), finer.max(1, keepdims=True)
    points, pixels, _ = trace(rows, low + span * (first + (last - first) * np.linspace(0, 1, _POINTS)))
    return [
        lines[row].facts | {"world": world, "pixel": pixel}
        for row, world, pixel in zip(rows, points.round(5).tolist(), pixels.round(2).tolist(), strict=True)
    ]


def _lines(planting: Planting, index: int, view: View) -> Iterator[_Line]:
    if not isinstance(planting, Row | EndlessRows) or planting.condition.gaps == 1:
        return
    label = planting.label if isinstance(planting, Row) else CROP
    facts: dict[str, Any] = {"planting": index, "number": 0, "headland": False}
    facts |= {"species": Path(planting.species[0]).stem, "class": CLASSES[label]}
    spacing = planting.condition.between_rows
    farthest = view.lens.fx * spacing / _LEAST_GAP
    bounds = view.bounds_within(farthest)
    if isinstance(planting, Row):
        start, step = np.array(planting.start), np.subtract(planting.end, planting.start)
        if step.any():
            shares = ((bounds.corners[:, :2] - start) @ step / (step @ step)).clip(0, 1)
            if np.ptp(shares):
                yield _Line(start + shares.min() * step, start + shares.max() * step, facts)
        return

    # To the side, rows close up sooner, as they are seen at a slant.
    field, sideways = planting.field, math.sqrt(max(view.height * (farthest - view.height), 0))
    if view.orthographic:
        sideways = ENDLESS * (spacing >= _LEAST_GAP * view.finest)
    near = Bounds(*view.position[:2], *view.position[:2]).grown(sideways)
    side, end = field.half_size
    x0, y0, x1, y1 = max(bounds.x0, -side), max(bounds.y0, -end), min(bounds.x1, side), min(bounds.y1, end)

    def places(low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        offset = planting.offset
        numbers = np.arange(math.ceil((low - offset) / spacing), math.floor((high - offset) / spacing) + 1)
        return numbers, numbers * spacing + offset

    if (bottom := max(y0, -field.body_end)) < (top := min(y1, field.body_end)):
        numbers, across = places(max(x0, near.x0), min(x1, near.x1))
        sown = ~field.is_driven(across, 0 * across)
        for number, x in zip(numbers[sown].tolist(), across[sown].tolist(), strict=True):
            yield _Line((x, bottom), (x, top), facts | {"number": number})
    if field.plan.headland and x0 < x1:
        numbers, along = places(max(y0, near.y0), min(y1, near.y1))
        between_wheels = np.full(len(along), field.wheelings.centre if field.wheelings else 0)
        sown = (abs(along) > field.body_end) & ~field.is_driven(between_wheels, along)
        for number, y in zip(numbers[sown].tolist(), along[sown].tolist(), strict=True):
            yield _Line((x0, y), (x1, y), facts | {"number": number, "headland": True})
