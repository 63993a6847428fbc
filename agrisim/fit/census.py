"""The plants of each photo, counted and measured. Lengths are shares of a photo's long side."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from agrisim.fit.vegetation import disc
from agrisim.frame import CROP, WEED

_LEAST_AREA = 12  # pixels
_FRAGMENT = 0.2  # of a typical crop plant's area
_MOST_STEMS = 400


@dataclass(frozen=True)
class Labels:
    """What one photo shows."""

    label: np.ndarray
    """H×W: 0 soil, 1 crop, 2 weed. Anything else counts as soil."""
    ids: np.ndarray | None = None
    """H×W, with a number for each plant and 0 for none. Without it, plants that touch count as one."""
    stems: np.ndarray | None = None
    """Row k is x and y of plant k + 1, in pixels."""


@dataclass(frozen=True)
class Census:
    """Of one photo. What it does not show is NaN."""

    ground: float
    crop_cover: float
    crop_area: float
    """Of a typical plant."""
    leaf_width: float
    gaps: np.ndarray
    """Between neighbouring crop plants."""
    weed_areas: np.ndarray


def _plants(labels: Labels, kind: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their areas in pixels, where they stand, and whether the image's edge cuts them."""
    mask, ids = labels.label == kind, labels.ids
    if ids is None:
        ids = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), disc(2)))[1]
    y, x = np.nonzero(mask & (ids > 0))
    plant = ids[y, x].astype(np.intp)
    areas = np.bincount(plant, minlength=1)
    present = np.flatnonzero(areas >= _LEAST_AREA)
    if labels.ids is not None:  # A plant is of the class that most of it has.
        present = present[2 * areas[present] > np.bincount(ids[ids > 0], minlength=1)[present]]
    if labels.stems is None:
        places = (
            np.column_stack([np.bincount(plant, axis)[present] for axis in (x, y)]) / areas[present, None]
        )
    else:
        places = labels.stems[present - 1]
    on_edge = (np.minimum(x, y) == 0) | (x == mask.shape[1] - 1) | (y == mask.shape[0] - 1)
    return areas[present], places, np.isin(present, plant[on_edge])


def _typical(areas: np.ndarray) -> float:
    """A median in which fragments count little."""
    areas = np.sort(areas)
    weights = np.cumsum(np.sqrt(areas))
    return float(areas[np.searchsorted(weights, weights[-1] / 2)]) if len(areas) else np.nan


def take_census(labels: Labels) -> Census:
    side, crop = max(labels.label.shape), (labels.label == CROP).view(np.uint8)
    areas, places, cut = _plants(labels, CROP)
    grown = areas >= _FRAGMENT * _typical(areas)
    area = _typical(areas[~cut] if (grown & ~cut).any() else areas)
    stems = places[grown][np.argsort(places[grown, 0])[:_MOST_STEMS]]
    # The shortest tree through the stems runs along the rows, with one step from each to the next.
    gaps = minimum_spanning_tree(squareform(pdist(stems))).data if len(stems) > 1 else np.zeros(0)
    depth = cv2.distanceTransform(crop, cv2.DIST_L2, 5)[crop > 0].clip(max=side)
    return Census(
        crop.size / side**2,
        float(crop.mean()),
        area / side**2,
        4 * (float(depth.mean()) - 0.5) / side if len(areas) else np.nan,
        gaps / side,
        _plants(labels, WEED)[0] / side**2,
    )
