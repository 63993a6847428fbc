"""The plants of each photo, counted and measured. Lengths are shares of a photo's long side."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from agrisim.fit.vegetation import disc
from agrisim.frame import CROP, WEED
from agrisim.learn.scale import leaf_width

_LEAST_AREA = 12  # pixels
_FRAGMENT = 0.2  # of a typical crop plant's area
_MOST_STEMS = 400


@dataclass(frozen=True)
class Labels:
    """What one photo shows."""

    label: np.ndarray
    """H×W: 0 soil, 1 crop, 2 weed. Anything else counts as soil."""
    ids: np.ndarray | None = None
    """H×W, with a number for each plant and 0 for none. Plants that touch still count as one."""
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


def _patches(labels: Labels, mask: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The plant of each of these pixels. `ids` joins parts but splits none: nets take forks for stems."""
    count, patches = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), disc(2)))
    patch = patches[y, x]
    if labels.ids is None:
        return patch
    own = labels.ids[y, x].astype(np.intp)
    size = count + own.max(initial=0) + 1
    links = coo_array((own > 0, (patch, count + own)), (size, size)).tocsr()
    links.eliminate_zeros()
    return connected_components(links, directed=False)[1][patch]


def _plants(labels: Labels, kind: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their areas in pixels, where they stand, and whether the image's edge cuts them."""
    y, x = np.nonzero(mask := labels.label == kind)
    plant, places = _patches(labels, mask, y, x), np.column_stack([x, y]).astype(np.float32)
    on_edge = (np.minimum(x, y) == 0) | (x == mask.shape[1] - 1) | (y == mask.shape[0] - 1)
    if labels.ids is not None and labels.stems is not None:
        own = labels.ids[y, x]
        places[own > 0] = labels.stems[own[own > 0] - 1]
    areas = np.bincount(plant, minlength=1)
    present = np.flatnonzero(areas >= _LEAST_AREA)
    sums = np.column_stack([np.bincount(plant, axis, 1)[present] for axis in places.T])
    return areas[present], sums / areas[present, None], np.isin(present, plant[on_edge])


def _typical(areas: np.ndarray) -> float:
    """Of the plant that a typical pixel shows, so that fragments and false alarms count little."""
    areas = np.sort(areas)
    return float(areas[np.searchsorted(areas.cumsum(), 0.4 * areas.sum())]) if len(areas) else np.nan


def take_census(labels: Labels) -> Census:
    side, crop = max(labels.label.shape), (labels.label == CROP).view(np.uint8)
    areas, places, cut = _plants(labels, CROP)
    grown = areas >= _FRAGMENT * _typical(areas)
    area = float(np.fmax(_typical(areas[~cut]), _typical(areas)))  # A cut plant is at least that large.
    stems = places[grown][np.argsort(places[grown, 0])[:_MOST_STEMS]]
    # The shortest tree through the stems runs along the rows, with one step from each to the next.
    gaps = minimum_spanning_tree(squareform(pdist(stems))).data if len(stems) > 1 else np.zeros(0)
    return Census(
        crop.size / side**2,
        float(crop.mean()),
        area / side**2,
        leaf_width(crop) / side if len(areas) else np.nan,
        gaps / side,
        _plants(labels, WEED)[0] / side**2,
    )
