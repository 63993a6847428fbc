"""Single plants, from a network's maps: each pixel of a plant votes for the stem that it belongs to."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from agrisim.classes import Classes
from agrisim.frame import CROP, WEED
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.maps import Maps
from agrisim.learn.patches import patches
from agrisim.learn.votes import by_votes, cell_of

# Areas are in the pixels that the network sees.
_LEAST_AREA = 12
_LEAST_AREA_WITHOUT_PEAK = 64
_NO_PEAK = 0.1  # Stands in for the peak's height in the confidence.


@dataclass(frozen=True)
class Plants:
    """The plants of one image. Row k of each array is about the plant whose id is k + 1."""

    ids: np.ndarray
    """H×W integers, 0 for none."""
    kind: np.ndarray
    """Class indices."""
    stems: np.ndarray
    """N×2: x and y, where pixel centres are whole numbers. A stem may lie outside the image."""
    area: np.ndarray
    """In pixels."""
    confidence: np.ndarray
    """From 0 to 1: that there is a stem here, and of this class."""

    def __len__(self) -> int:
        return len(self.kind)


def find_plants(maps: Maps, image: WorkingImage, classes: Classes, label: np.ndarray | None = None) -> Plants:
    """At the frame's own size. A true `label` replaces the predicted one, and keeps crop and weed apart."""
    return plants_of(maps, image, classes, maps.label(image) if label is None else label, label is not None)


def plants_of(
    maps: Maps, image: WorkingImage, classes: Classes, label: np.ndarray, exact: bool = False
) -> Plants:
    """As `find_plants`, for a caller that has the predicted label already."""
    roles = cv2.LUT(label, classes.roles)
    covered = (roles == CROP) | (roles == WEED)
    where = np.flatnonzero(covered)
    zoom = np.divide(image.pixels.shape[1::-1], label.shape[::-1])
    if maps.stems is None:
        found, stems, _ = patches(roles)
        owner = found.ravel()[where] - 1
        peaks, least = np.ones(len(stems)), np.full(len(stems), _LEAST_AREA)
    else:
        weed = roles.ravel()[where] == WEED
        owner, stems, peaks = by_votes(maps.stems, cell_of(where, label.shape, zoom, maps.stems), weed, exact)
        stems = (stems + 0.5) / zoom - 0.5
        least = np.where(peaks > 0, _LEAST_AREA, _LEAST_AREA_WITHOUT_PEAK)
    area = np.bincount(owner, minlength=len(stems))
    kept = area * zoom.prod() >= least
    number = (kept * np.cumsum(kept)).astype(np.int32)[owner]
    ids = np.zeros(label.shape, np.int32)
    ids.ravel()[where] = number
    count = int(kept.sum())
    shares = np.bincount(number * len(classes) + label.ravel()[where], minlength=(count + 1) * len(classes))
    kind = shares.reshape(-1, len(classes))[1:].argmax(1)
    confidence = _certainty(maps, ids, kind) * np.maximum(peaks[kept], _NO_PEAK)
    return Plants(ids, kind, stems[kept].astype(np.float32), area[kept], confidence.astype(np.float32))


def _certainty(maps: Maps, ids: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """The mean probability of each plant's class over its pixels."""
    working = cv2.resize(ids, maps.margins.shape[:0:-1], interpolation=cv2.INTER_NEAREST_EXACT)
    row, column = np.nonzero(working > 0)
    plant = working[row, column] - 1
    chances = softmax(np.pad(maps.margins[:, row, column], ((1, 0), (0, 0))), 0)
    total = np.bincount(plant, chances[kind[plant], np.arange(len(plant))], len(kind))
    return total / np.maximum(np.bincount(plant, minlength=len(kind)), 1)
