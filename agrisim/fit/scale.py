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
_CLOSEST_SINGLE_PLANTS = 0.08  # metres. In a closer stand, what repeats along a row is clumps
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


def _misfit(
    seen: float | np.ndarray, expected: float | np.ndarray, deviation: float | np.ndarray
) -> np.ndarray:
    """The negative log-likelihood under Student's t, or 0 for what was not seen."""
    return np.nan_to_num(
        2.5 * np.log1p(np.square(np.log(seen / expected) / deviation) / 4) + np.log(deviation)
    )


def _moments(values: np.ndarray, misfit: np.ndarray) -> tuple[float, float]:
    chances = np.exp(misfit.min() - misfit)
    mean = np.average(np.log(values), weights=chances)
    return float(np.exp(mean)), float(np.average(np.square(np.log(values) - mean), weights=chances) ** 0.5)


def typical_gap(photos: Sequence[Census]) -> float:
    gaps = np.concatenate([photo.gaps for photo in photos])
    # Missing plants and the steps between rows only lengthen gaps.
    return float(np.quantile(gaps, 0.4)) if len(gaps) >= 5 else np.nan


def judge(
    photos: Sequence[Census], rows: float | None, chart: GrowthChart, sowing: Sowing, single_plants: bool
) -> Judged:
    """Of photos that show the crop. `rows` is their spacing as a share of the long side."""
    footprint = (np.array([sowing.footprint]) if sowing.footprint else _FOOTPRINTS)[:, None]
    nearness = 1 / (1 - _LEAF_HEIGHT * chart.length / np.maximum(footprint, LOWEST_CAMERA)).clip(0.6)
    zoom = sowing.size * nearness / footprint
    area, width, cover = (
        float(np.median([getattr(photo, name) for photo in photos]))
        for name in ("crop_area", "leaf_width", "crop_cover")
    )
    apart = single_plants | (1.3 * sowing.size * chart.length < sowing.spacing)
    leafage = chart.area * zoom**2
    per_plant = sowing.spacing * np.minimum(sowing.row_spacing, footprint) / footprint**2
    misfit = (
        _misfit(area, leafage, np.where(apart, 0.25, 0.8))
        + _misfit(width, chart.leaf_width * zoom, 0.2)
        + _misfit(cover, -np.expm1(-0.9 * leafage / per_plant), 0.6)
        + _misfit(footprint, sowing.usual_footprint, 0.8)
    )
    if sowing.leaves is None:
        misfit += _misfit(chart.leaves + 2, 5, 0.45)
    else:
        misfit += np.square(np.log((chart.leaves + 2) / (sowing.leaves + 2)) / 0.04)
    if rows:
        misfit += _misfit(rows * footprint, sowing.row_spacing, 0.15)
    if sowing.spacing >= _CLOSEST_SINGLE_PLANTS or single_plants:
        misfit += _misfit(typical_gap(photos) * footprint, sowing.spacing, 0.25)
    best = misfit.min()
    found, doubt = _moments(footprint[:, 0], -np.log(np.exp(best - misfit).sum(1) + 1e-300))
    at_that_scale = misfit[np.abs(np.log(footprint[:, 0] / found)).argmin()]
    return Judged(found, doubt, *_moments(chart.area, at_that_scale))
