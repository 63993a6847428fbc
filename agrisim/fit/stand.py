"""The settings of the crop and the weeds, from the census."""

import math
from collections.abc import Sequence

import numpy as np

from agrisim.fit.census import Census
from agrisim.fit.geometry import LIMITS, Known, around
from agrisim.fit.growth_chart import GrowthChart
from agrisim.fit.parameters import stage_parameter
from agrisim.fit.scale import Judged, typical_gap
from agrisim.fit.start import Changes, log_even
from agrisim.scene.traits import leaf_area

_FEWEST_WEEDS = 10
_DENSEST_WEEDS = 800.0
_SMALLEST_WEEDS, _SIZEABLE_WEEDS = 0.03, 0.3  # of a crop plant's leaf area
_HIDDEN = 1.35  # A rendered weed has this many times the leaf area that shows.
_AREA_SPREAD = 2.5  # `weeds.stage_spread` scatters the logarithm of a weed's area this many times as much.


def spread(values: Sequence[float] | np.ndarray) -> np.ndarray:
    """How far the logarithm goes below and above its median, but for a stray photo."""
    logs = np.log(values)
    return np.abs(np.quantile(logs, (0.08, 0.92)) - np.median(logs))


def widened(value: float, reach: np.ndarray | float, low: float = 0, high: float = math.inf) -> list[float]:
    return np.clip(value * np.exp(np.multiply(reach, (-1, 1))), low, high).tolist()


def set_sowing(
    changes: Changes, known: Known, photos: Sequence[Census], rows: float | None, footprint: float
) -> None:
    species = known.species
    for key, name, share, usual in (
        ("crop.row_spacing", "row_spacing", rows or np.nan, species.row_spacing),
        ("crop.spacing", "plant_spacing", typical_gap(photos) if photos else np.nan, species.spacing),
    ):
        if given := getattr(known, name):
            changes.give(key, around(given, 0.06, name))
        elif 0.5 < share * footprint / usual < 2.5:  # Further off, it is more likely a mistake.
            changes.narrow(key, *around(share * footprint, 0.15, name), "measured, at that scale")


def crop_leaves(photos: Sequence[Census], chart: GrowthChart, judged: Judged) -> list[float]:
    """The youngest and oldest crop. The range of heights accounts for the rest of what photos differ by."""
    doubt = math.hypot(0.3, min(judged.area_doubt, 0.35))
    reach = np.hypot(doubt, 0.8 * spread([photo.crop_area for photo in photos]))
    return [chart.leaves_at(end) for end in widened(judged.area, reach)]


def set_crop(changes: Changes, known: Known, leaves: Sequence[float]) -> None:
    low, high = known.species.stage_at(leaves).clip(*LIMITS["stage"]).tolist()
    changes.narrow("crop.stage", low, high, "measured", stage_parameter(known.species).between)


def set_weeds(
    changes: Changes, known: Known, photos: Sequence[Census], footprint: float, leaves: float
) -> None:
    """`leaves` is the crop's age. Weeds hide and touch, so the margins lean to more and smaller ones."""
    counts = np.array([len(photo.weed_areas) for photo in photos])
    if counts.sum() < _FEWEST_WEEDS:  # A net must still learn what a weed is.
        return
    ground = np.array([photo.ground for photo in photos]) * footprint**2
    # The more ground weeds cover, the more of them touch and count as one.
    covers = np.array([photo.weed_areas.sum() / photo.ground for photo in photos])
    clumps = np.minimum(np.exp(2.5 * covers), 2)
    densities = (counts + 0.5) * clumps / ground
    # Part of what photos differ by is chance, which rendered frames have too.
    between = np.sqrt(np.maximum(spread(densities) ** 2 - 2 / np.mean(counts + 0.5), 0))
    reach = np.maximum(between + np.array((0.1, 0.35)), (0.45, 0.6))
    density = widened(float(np.median(densities)), reach, 0.3, _DENSEST_WEEDS)
    changes.narrow("weeds.per_m2", density[0], density[1], "counted", log_even)
    if changes.start["weeds.stage"] is not None:
        return
    areas = [photo.weed_areas * footprint**2 / clump for photo, clump in zip(photos, clumps, strict=True)]
    crop_area = leaf_area(known.crop_name, leaves) * changes.start.typical("crop.size") ** 2
    pooled = np.concatenate(areas)
    scatter = float(np.clip(np.log(pooled).std() / _AREA_SPREAD, 0.3, 0.6))
    changes.narrow("weeds.stage_spread", scatter - 0.1, scatter + 0.05, "measured")
    # The median that gives the right cover at this scatter.
    median = _HIDDEN * pooled.mean() / math.exp((_AREA_SPREAD * (scatter - 0.025)) ** 2 / 2)
    reach = np.hypot((0.6, 0.5), 0.7 * spread([own.mean() for own in areas if len(own) >= 3] or [1]))
    low, high = widened(float(median / crop_area), reach, _SMALLEST_WEEDS, 30)
    # Large weeds are the ones that get taken for crop, and the ones that a net must learn from.
    changes.narrow("weeds.leaf_area", low, max(high, _SIZEABLE_WEEDS), "measured", log_even, doubtful=True)
    cover = float(np.quantile(covers, 0.9))
    low, high = np.clip((1.5 * cover, 3 * cover), (0.06, 0.15), 2).tolist()
    changes.narrow("weeds.cover", low, high, "measured", doubtful=True)
