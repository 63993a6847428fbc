"""Reading the maps that `learn.stems` describes: peaks are stems, and each cell of a plant votes for one."""

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from agrisim.learn.maps import OFFSET_UNIT, STEM_STRIDE

# Lengths and areas are in the pixels that the network sees.
_LEAST_PEAK = 0.18
_PEAK_CELLS = 5  # A peak is the highest in a square of this side.
_REACH, _REACH_PER_PIXEL = 12.0, 0.5  # How far a vote may miss its stem: further, the further it points.
_FOLLOWED = 0.7  # The share of a second step that a vote takes.
_LEAST_FILL = 2  # Of a cell that votes for no peak. Scattered specks must not add up to a plant.
# Two stems are one if nearer than this share of the side of a square with both plants' area. The share falls
# with the lower peak's height, so that plants of which the network is sure stay apart.
_JOINING, _JOINING_WITHOUT_PEAK, _FIRM_PEAK = 0.8, 1.4, 0.5
_JOINING_ROUNDS = 8
_MOST_JOINED_AREA = 10_000  # More does not widen the reach, or one plant would take a closed canopy.


def cell_of(where: np.ndarray, shape: tuple[int, ...], zoom: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The flat index in the stem maps of each of these pixels of the frame."""
    columns, rows = (
        ((np.arange(side) + 0.5) * (factor / STEM_STRIDE)).astype(np.int32)
        for side, factor in zip(shape[::-1], zoom, strict=True)
    )
    return (rows[:, None] * np.int32(maps.shape[2]) + columns).ravel()[where]


def by_votes(
    maps: np.ndarray, cell: np.ndarray, weed: np.ndarray, pixel_area: float, exact: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's plant or −1, and each plant's stem and peak, which is 0 if only votes show where it is.

    Args:
        cell, weed: For each pixel of a plant, its cell and whether it is of a weed.
        pixel_area: Of such a pixel, in the network's.
        exact: Whether `weed` is the truth, so that no plant may be both crop and weed.
    """
    voter = 2 * cell + weed  # A cell votes once for each role in it.
    pixels = np.bincount(voter, minlength=2 * maps[0].size)
    voters = np.flatnonzero(pixels)
    weight, role = pixels[voters] * pixel_area, voters % 2
    row, column = np.divmod(voters // 2, maps.shape[2])
    offsets = maps[1:, row, column].T * OFFSET_UNIT
    votes = _followed(_centres(row, column) + offsets, maps)

    stems, peaks = _peaks(maps)
    missed, plant = KDTree(stems).query(votes)
    lost = missed > _REACH + _REACH_PER_PIXEL * np.hypot(*offsets.T)
    if exact:
        lost |= _areas(plant, role, weight * ~lost, len(stems) + 1).argmax(1)[plant] != role
    group, centres = _gather(votes[lost], weight[lost], role[lost] * exact, maps.shape[1:])
    plant[lost] = len(stems) + group
    stems, peaks = np.vstack([stems, centres]), np.concatenate([peaks, np.zeros(len(centres))])

    inside = ((stems >= 0) & (stems < np.multiply(maps.shape[:0:-1], STEM_STRIDE))).all(1)
    heights = np.where(inside, peaks, _LEAST_PEAK)  # Out of view, a stem can have no peak.
    plant = _join(stems, heights, _areas(plant, role, weight, len(stems)), exact)[plant]
    # The fainter a peak, the more the votes that fall near it have a say in where the stem is.
    pull = weight / (STEM_STRIDE + np.hypot(*(votes - stems[plant]).T))
    say = np.clip(1 - peaks / _FIRM_PEAK, 0, 1)[:, None]
    stems += say * (_means(plant, votes, pull, len(stems)) - stems)
    pixels[voters] = np.where(lost & (weight < _LEAST_FILL) & (not exact), -1, plant)
    return pixels[voter], stems, peaks


def _areas(plant: np.ndarray, role: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    """Of crop and of weed in each plant."""
    return np.bincount(2 * plant + role, weight, 2 * count).reshape(-1, 2)


def _means(group: np.ndarray, points: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    sums = np.column_stack([np.bincount(group, weight * axis, count) for axis in points.T])
    return sums / np.maximum(np.bincount(group, weight, count), 1e-9)[:, None]


def _centres(row: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.column_stack([column, row]) * STEM_STRIDE + (STEM_STRIDE - 1) / 2


def _followed(votes: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """A long leaf points short of its stem, and the cell that it points at knows the rest of the way."""
    cells = np.floor((votes + 0.5) / STEM_STRIDE).astype(np.intp)
    inside = ((cells >= 0) & (cells < maps.shape[:0:-1])).all(1)
    column, row = cells[inside].T
    further = votes.copy()
    further[inside] += _FOLLOWED * OFFSET_UNIT * maps[1:, row, column].T
    return further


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
    return group, _means(group, votes, weight, group.max(initial=-1) + 1)


def _join(stems: np.ndarray, peaks: np.ndarray, areas: np.ndarray, exact: bool) -> np.ndarray:
    """The plant that each is a part of. A large plant has several faint peaks, and the highest takes all."""
    whole = np.arange(len(stems))
    for _ in range(_JOINING_ROUNDS):
        size, role = areas.sum(1), areas.argmax(1)
        live = np.flatnonzero(size)
        if len(live) < 2:
            break
        apart, near = KDTree(stems[live]).query(stems[live], range(2, min(len(live), 5) + 1))
        own, other = live[:, None], live[near]
        lower = np.minimum(peaks[own], peaks[other])
        share = np.where(lower > 0, _JOINING * np.maximum(1 - lower / _FIRM_PEAK, 0.1), _JOINING_WITHOUT_PEAK)
        gap = apart / (share * np.sqrt(np.minimum(size[own] + size[other], _MOST_JOINED_AREA)))
        unlike = role[own] != role[other]
        gap[unlike] = np.inf if exact else 2 * gap[unlike]
        # Only those that choose each other join, so that no chain runs along a row.
        each, chosen = np.arange(len(stems)), np.arange(len(stems))
        chosen[live] = np.where(gap.min(1) < 1, other[np.arange(len(live)), gap.argmin(1)], live)
        weaker = (peaks < peaks[chosen]) | ((peaks == peaks[chosen]) & (size < size[chosen]))
        taken = np.flatnonzero((chosen[chosen] == each) & weaker)
        if not len(taken):
            break
        areas[chosen[taken]] += areas[taken]
        areas[taken], each[taken] = 0, chosen[taken]
        whole = each[whole]
    return whole
