"""Reading the maps that `learn.stems` describes: peaks are stems, and each cell of a plant votes for one."""

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from agrisim.learn.networks.base import STEM_STRIDE
from agrisim.learn.stems import OFFSET_UNIT

# Lengths are in the pixels that the network sees.
_LEAST_PEAK = 0.15
_PEAK_CELLS = 5  # A peak is the highest in a square of this side.
_REACH, _REACH_PER_PIXEL = 12.0, 0.5  # How far a vote may miss its stem: further, the further it points.


def cell_of(where: np.ndarray, shape: tuple[int, ...], zoom: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The flat index in the stem maps of each of these pixels of the frame."""
    columns, rows = (
        ((np.arange(side) + 0.5) * (factor / STEM_STRIDE)).astype(np.int32)
        for side, factor in zip(shape[::-1], zoom, strict=True)
    )
    return (rows[:, None] * np.int32(maps.shape[2]) + columns).ravel()[where]


def by_votes(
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
