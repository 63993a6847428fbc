"""Finding crop rows in plant masks. One weedy photo proves little, so the evidence of all is pooled.

Lengths are shares of a photo's long side. An angle is `camera.heading`: degrees that rows lean to the right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from agrisim.fit.vegetation import disc
from agrisim.frame import CROP, WEED

_CELLS = 160  # along the long side
_ANGLES = np.arange(-90, 90, 2.0)
_ROW_REACH = 0.055  # from its row, within which a crop plant's centre lies
_SWAY = 8.0  # degrees that a photo may turn from the common direction
_MOST_IN_ONE_ROW = 0.72
_CERTAIN = 3.0  # standard errors, over photos
_FAINTEST_ALIGNMENT, _FAINTEST_ECHO = 0.15, 0.07


@dataclass(frozen=True)
class RowPattern:
    """What could not be found is None."""

    angle: float | None = None
    sway: float = 0.0
    spacing: float | None = None


class Stand:
    """Where a photo's plants are, coarsely, with a large plant counting little more than a small one."""

    def __init__(self, plants: np.ndarray) -> None:
        self._shape = plants.shape
        size = [max(round(side * _CELLS / max(plants.shape)), 1) for side in plants.shape[::-1]]
        cover = cv2.resize(plants * np.uint8(255), size, interpolation=cv2.INTER_AREA) / np.float32(255)
        self._cover = cover.ravel()
        nearby = cv2.GaussianBlur(cover, (0, 0), 2.5)
        typical = float((cover * nearby).sum() / max(cover.sum(), 1e-6))
        # Specks fade, and the middle of a large weed is capped.
        weight = cover * nearby / (nearby**2 + (0.6 * typical) ** 2 + 1e-9)
        weight -= weight.mean()
        self._weight = (weight / max(float(weight.std()), 1e-9)).ravel()
        self._y, self._x = (np.indices(cover.shape) + 0.5 - np.reshape(cover.shape, (2, 1, 1)) / 2).reshape(
            2, -1
        )
        self.alignment = np.array([np.square(self.profile(angle)).sum() for angle in _ANGLES])
        self.alignment = self.alignment / max(self.alignment.mean(), 1e-9) - 1

    def _across(self, angle: float) -> np.ndarray:
        return _across(self._x, self._y, angle)

    def profile(self, angle: float) -> np.ndarray:
        """How crowded each line at this angle is, from `_CELLS` left of the centre to as far right."""
        line = (self._across(angle) + _CELLS).astype(np.intp)
        sums = np.bincount(line, self._weight, 2 * _CELLS)
        crowding = sums / np.sqrt(np.bincount(line, minlength=2 * _CELLS) + _CELLS / 8)
        return _smooth(crowding, 1.5) - _smooth(crowding, 12)

    def angle(self, common: float | None) -> float:
        away = 0 if common is None else _turn_between(_ANGLES, common) / _SWAY
        return float(_ANGLES[np.argmax(self.alignment - 0.3 * np.square(away))])

    def lines(self, angle: float, spacing: float | None) -> list[float]:
        """Where the rows cross, in cells from the centre. Perspective moves each a little off the comb."""
        profile, places = self.profile(angle), np.arange(2 * _CELLS) + 0.5 - _CELLS
        if spacing is None:
            return [float(places[profile.argmax()])]
        step = spacing * _CELLS
        teeth = [np.arange(start, _CELLS, step) for start in np.arange(0, step) - _CELLS]
        comb = max(teeth, key=lambda comb: np.interp(comb, places, profile).sum())
        near = [np.flatnonzero(np.abs(places - tooth) <= max(0.08 * step, 1)) for tooth in comb]
        return [float(places[cells[profile[cells].argmax()]]) for cells in near]

    def share_in_one_row(self, angle: float, spacing: float) -> float:
        across = np.bincount((self._across(angle) + _CELLS).astype(np.intp), self._cover, 2 * _CELLS)
        return float(np.convolve(across, np.ones(round(spacing * _CELLS))).max() / max(across.sum(), 1e-9))

    def distance_to_row(self, x: np.ndarray, y: np.ndarray, rows: RowPattern) -> np.ndarray:
        """Of points given in pixels."""
        angle, (height, width) = self.angle(rows.angle), self._shape
        across = _across(x - width / 2, y - height / 2, angle) / max(self._shape)
        return np.abs(across[:, None] - np.array(self.lines(angle, rows.spacing)) / _CELLS).min(1)


def _across(x: np.ndarray, y: np.ndarray, angle: float) -> np.ndarray:
    return x * math.cos(math.radians(angle)) + y * math.sin(math.radians(angle))


def _smooth(values: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(values[None], (0, 0), deviation, sigmaY=0.01)[0]


def _turn_between(angles: np.ndarray, other: float) -> np.ndarray:
    return (angles - other + 90) % 180 - 90


def _certainty(values: np.ndarray) -> np.ndarray:
    """Of each column's mean being above zero. A few photos can agree by chance, hence the floor."""
    return values.mean(0) * math.sqrt(len(values)) / np.hypot(values.std(0), 0.5 * values.std() + 1e-9)


def _period(profiles: Sequence[np.ndarray], shortest: float, longest: float) -> float | None:
    """The shortest distance at which the profiles clearly repeat."""
    echoes = np.array([np.correlate(one, one, "full")[len(one) - 1 :] for one in profiles])
    first, last = round(shortest * _CELLS), round(max(longest, 2 * shortest) * _CELLS)
    echoes = (echoes / np.maximum(echoes[:, :1], 1e-9))[:, first:last]
    mean = _smooth(echoes.mean(0), 1)
    peaks = 1 + np.flatnonzero((mean[1:-1] > mean[:-2]) & (mean[1:-1] >= mean[2:]))
    peaks = peaks[mean[peaks] > max(0.6 * mean[peaks].max(initial=0), _FAINTEST_ECHO)]
    if not (_certainty(echoes)[peaks] > _CERTAIN).any():
        return None
    before, top, after = mean[peaks[0] - 1 : peaks[0] + 2]
    return float(first + peaks[0] + 0.5 * (before - after) / (before - 2 * top + after)) / _CELLS


def find_rows(stands: Sequence[Stand], crop: Sequence[Stand] = ()) -> RowPattern:
    """`crop` has the crop alone of each of these stands, if they hold weeds too."""
    # Rows give a sharp peak. Patchy weeds give a broad one, along the frame's diagonal.
    alignment = np.array([stand.alignment for stand in stands])
    alignment -= np.maximum(np.roll(alignment, 7, 1), np.roll(alignment, -7, 1))
    best = int(alignment.mean(0).argmax())
    clear = _certainty(alignment)[best] > _CERTAIN and alignment[:, best].mean() > _FAINTEST_ALIGNMENT
    common = float(_ANGLES[best]) if clear else None
    angles = [stand.angle(common) for stand in stands]
    spacing = _period([stand.profile(angle) for stand, angle in zip(stands, angles, strict=True)], 0.04, 0.9)
    if spacing:
        # The leaves to either side of a single row repeat too.
        pairs = zip(crop or stands, angles, strict=True)
        shares = [stand.share_in_one_row(angle, spacing) for stand, angle in pairs]
        spacing = spacing if np.quantile(shares, 0.3) < _MOST_IN_ONE_ROW else None
    if common is None:
        return RowPattern(None, 0.0, spacing)
    turns = _turn_between(np.array(angles), common)
    return RowPattern(common + float(turns.mean()), float(turns.std()), spacing)


def label_by_rows(plants: np.ndarray, rows: RowPattern) -> np.ndarray:
    """A rough label for a mask of plants: those on a row are taken for crop, and the others for weeds."""
    stand, reach = Stand(plants), min(_ROW_REACH, 0.15 * (rows.spacing or 1))
    _, patches, boxes, centres = cv2.connectedComponentsWithStats(cv2.dilate(plants, disc(1)))
    y, x = np.nonzero(plants)
    patch = patches[y, x].astype(np.intp)
    on_row = (stand.distance_to_row(centres[:, 0], centres[:, 1], rows) < reach)[patch]
    # Where plants have grown together, a patch's centre says nothing.
    merged = np.hypot(boxes[:, 2], boxes[:, 3])[patch] > 10 * reach * max(plants.shape)
    on_row[merged] = stand.distance_to_row(x[merged], y[merged], rows) < 3 * reach
    label = np.zeros_like(plants)
    label[y, x] = np.where(on_row, CROP, WEED)
    return label
