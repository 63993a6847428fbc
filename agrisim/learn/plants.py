"""Single plants, from a network's maps: each pixel of a plant votes for the stem that it belongs to."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit, softmax

from agrisim.classes import Classes
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.maps import Maps
from agrisim.learn.networks.base import STEM_STRIDE
from agrisim.learn.stems import OFFSET_UNIT

# Lengths and areas are in the pixels that the network sees.
_LEAST_PEAK = 0.15
_PEAK_CELLS = 5  # A peak is the highest in a square of this side.
_REACH, _REACH_PER_PIXEL = 12.0, 0.5  # How far a vote may miss its stem: further, the further it points.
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
    covered = (roles == 1) | (roles == 2)
    where = np.flatnonzero(covered)
    zoom = np.divide(image.pixels.shape[1::-1], label.shape[::-1])
    if maps.stems is None:
        owner, stems = _blobs(roles, where)
        peaks, least = np.ones(len(stems)), np.full(len(stems), _LEAST_AREA)
    else:
        weed = roles.ravel()[where] == 2
        owner, stems, peaks = _by_votes(
            maps.stems, _cell_of(where, label.shape, zoom, maps.stems), weed, exact
        )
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


def _blobs(roles: np.ndarray, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which connected patch of one role each of these pixels is in, and the patches' centres."""
    owner, centres = np.zeros(len(where), np.int32), np.zeros((0, 2))
    for role in (1, 2):
        _, blobs, _, own = cv2.connectedComponentsWithStats((roles == role).view(np.uint8))
        blob = blobs.ravel()[where]
        owner = np.where(blob > 0, blob - 1 + len(centres), owner)
        centres = np.vstack([centres, own[1:]])
    return owner, centres


def _cell_of(where: np.ndarray, shape: tuple[int, ...], zoom: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The flat index in the stem maps of each of these pixels of the frame."""
    columns, rows = (
        ((np.arange(side) + 0.5) * (factor / STEM_STRIDE)).astype(np.int32)
        for side, factor in zip(shape[::-1], zoom, strict=True)
    )
    return (rows[:, None] * np.int32(maps.shape[2]) + columns).ravel()[where]


def _by_votes(
    maps: np.ndarray, cell: np.ndarray, weed: np.ndarray, exact: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's plant, and each plant's stem and peak, which is 0 if only its votes show where it is."""
    voter = 2 * cell + weed  # A cell votes once for each role in it.
    pixels = np.bincount(voter, minlength=2 * maps[0].size)
    voters = np.flatnonzero(pixels)
    weight, role = pixels[voters], voters % 2
    row, column = np.divmod(voters // 2, maps.shape[2])
    offsets = maps[1:, row, column].T * OFFSET_UNIT
    votes = _centres(row, column) + offsets
    stems, peaks = _peaks(maps)
    missed, plant = KDTree(stems).query(votes)
    lost = missed > _REACH + _REACH_PER_PIXEL * np.hypot(*offsets.T)
    if exact:
        tally = np.bincount(2 * plant + role, weight * ~lost, 2 * len(stems) + 2).reshape(-1, 2)
        lost |= tally.argmax(1)[plant] != role
    group, centres = _gather(votes[lost], weight[lost], role[lost] * exact, maps.shape[1:])
    plant[lost] = len(stems) + group
    pixels[voters] = plant
    return pixels[voter], np.vstack([stems, centres]), np.concatenate([peaks, np.zeros(len(centres))])


def _centres(row: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.column_stack([column, row]) * STEM_STRIDE + (STEM_STRIDE - 1) / 2


def _peaks(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the bump has its tops, and how high they are."""
    bump = expit(maps[0])
    tops = (bump >= cv2.dilate(bump, np.ones((_PEAK_CELLS,) * 2, np.uint8))) & (bump > _LEAST_PEAK)
    row, column = np.nonzero(tops)
    # Equal tops side by side are one.
    _, first = np.unique(cv2.connectedComponents(tops.view(np.uint8))[1][tops], return_index=True)
    row, column = row[first], column[first]
    around, steps = np.pad(bump, 1), [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    heights = np.array([around[row + 1 + y, column + 1 + x] for y, x in steps])
    shift = heights.T @ np.array(steps)[:, ::-1] / heights.sum(0)[:, None]
    return _centres(row, column) + shift * STEM_STRIDE, bump[row, column]


def _gather(
    votes: np.ndarray, weight: np.ndarray, role: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Votes that found no peak make plants of their own: one wherever they fall together."""
    border = 32
    size = np.add(shape[::-1], 2 * border)
    column, row = np.clip(votes // STEM_STRIDE + border, 0, size - 1).astype(np.intp).T
    hit = np.zeros(size[::-1], np.uint8)
    hit[row, column] = 1
    patches = cv2.connectedComponents(cv2.dilate(hit, np.ones((3, 3), np.uint8)))[1]
    _, group = np.unique(2 * patches[row, column] + role, return_inverse=True)
    sums = np.column_stack([np.bincount(group, weight * axis) for axis in votes.T])
    return group, sums / np.bincount(group, weight)[:, None]


def _certainty(maps: Maps, ids: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """The mean probability of each plant's class over its pixels."""
    working = cv2.resize(ids, maps.margins.shape[:0:-1], interpolation=cv2.INTER_NEAREST_EXACT)
    row, column = np.nonzero(working > 0)
    plant = working[row, column] - 1
    chances = softmax(np.pad(maps.margins[:, row, column], ((1, 0), (0, 0))), 0)
    total = np.bincount(plant, chances[kind[plant], np.arange(len(plant))], len(kind))
    return total / np.maximum(np.bincount(plant, minlength=len(kind)), 1)
