"""The ground that a photo covers and the crop's age, weighed together.

Large plants may be old or near. The width of their leaves, the distances between them and the share of the
ground that they cover tell which. Each clue can be far off, so none can overrule all the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agrisim.fit.census import Census
from agrisim.fit.growth_chart import GrowthChart

COARSEST_VIEW = 8.0  # metres along the long side
_FOOTPRINTS = np.geomspace(0.06, COARSEST_VIEW, 200)
_CLUMPED = 1.4  # plants in a patch
_LARGER = 1.15  # A typical pixel shows a plant that is larger than the median one.
_LEAF_HEIGHT = 0.35  # of a plant's length. Leaves are nearer to the camera than the ground is
LOWEST_CAMERA = 0.45


@dataclass(frozen=True)
class Sowing:
    """What is expected of the field before any photo is seen."""

    row_spacing: float
    spacing: float
    size: float
    leaves: float | None
    footprint: float | None
    usual_footprint: float = 0.8


@dataclass(frozen=True)
class Judged:
    footprint: float
    footprint_doubt: float
    """The deviation of its logarithm."""
    area: float
    """Square metres that a crop plant of size 1 shows at the crop's age."""
    area_doubt: float
    crowded: bool
    """Whether the plants touch, so that the gaps seen are not their spacing."""


def _misfit(
    seen: float | np.ndarray, expected: float | np.ndarray, deviation: float | np.ndarray
) -> np.ndarray:
    """The negative log-likelihood under Student's t, or 0 for what was not seen."""
    return np.nan_to_num(
        2.5 * np.log1p(np.square(np.log(seen / expected) / deviation) / 4) + np.log(deviation)
    )


def _moments(values: np.ndarray, misfit: np.ndarray) -> tuple[float, float]:
    """The median, and the deviation of the logarithm."""
    chances = np.exp(misfit.min() - misfit)
    low, middle, high = np.interp(
        (0.16, 0.5, 0.84), (chances.cumsum() - chances / 2) / chances.sum(), np.log(values)
    )
    return float(np.exp(middle)), float(high - low) / 2


def typical_gap(photos: Sequence[Census]) -> float:
    gaps = np.concatenate([photo.gaps for photo in photos])
    # Missing plants and the steps between rows only lengthen gaps.
    return float(np.quantile(gaps, 0.4)) if len(gaps) >= 5 else np.nan


def judge(photos: Sequence[Census], rows: float | None, chart: GrowthChart, sowing: Sowing) -> Judged:
    """Of photos that show the crop. `rows` is their spacing as a share of the long side."""
    footprint = (np.array([sowing.footprint]) if sowing.footprint else _FOOTPRINTS)[:, None]
    nearness = 1 / (1 - _LEAF_HEIGHT * chart.length / np.maximum(footprint, LOWEST_CAMERA)).clip(0.6)
    zoom = sowing.size * nearness / footprint
    area, width, cover = (
        float(np.median([getattr(photo, name) for photo in photos]))
        for name in ("crop_area", "leaf_width", "crop_cover")
    )
    # Plants that touch are seen as one.
    overlap = np.maximum(chart.length * sowing.size / sowing.spacing - 1, 0)
    crowding = np.minimum(2.2 * chart.area * sowing.size**2 / sowing.spacing**2 + 0.25 * overlap, 2.3)
    clump, blur = np.exp(crowding), 0.3 * crowding
    leafage = chart.area * zoom**2
    per_plant = sowing.spacing * np.minimum(sowing.row_spacing, footprint) / footprint**2
    misfit = (
        _misfit(area, _LARGER * leafage * clump, 0.25 + blur)
        + _misfit(width, chart.leaf_width * zoom, 0.2)
        + _misfit(cover, -np.expm1(-0.9 * leafage / per_plant), 0.5)
        + _misfit(footprint, sowing.usual_footprint, 0.8)
    )
    if sowing.leaves is None:
        misfit += _misfit(chart.leaves + 2, 5, 0.45)
    else:
        misfit += np.square(np.log((chart.leaves + 2) / (sowing.leaves + 2)) / 0.04)
    if rows:
        # In a close view, the plants of one row can pass for rows.
        as_rows, as_plants = (
            _misfit(rows * footprint, one, 0.15) for one in (sowing.row_spacing, sowing.spacing)
        )
        misfit += np.minimum(as_rows, as_plants + 1.5)
    misfit += _misfit(typical_gap(photos) * footprint, sowing.spacing * clump**0.7, 0.25 + blur)
    best = misfit.min()
    found, doubt = _moments(footprint[:, 0], -np.log(np.exp(best - misfit).sum(1) + 1e-300))
    at_that_scale = misfit[np.abs(np.log(footprint[:, 0] / found)).argmin()]
    own, area_doubt = _moments(chart.area, at_that_scale)
    # Plants that are seen as one leave gaps of two spacings or more.
    told_apart = 1 / _CLUMPED < typical_gap(photos) * found / sowing.spacing < _CLUMPED
    crowded = bool(np.interp(own, chart.area, clump) > _CLUMPED) and not told_apart
    return Judged(found, doubt, own, area_doubt, crowded)
