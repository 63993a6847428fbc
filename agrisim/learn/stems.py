"""What a network learns about single plants: where the stems are, and which stem each pixel belongs to.

Its stem maps have one cell for each square of `STEM_STRIDE` pixels, and three channels: the logit that a
stem is here, and x and y from the cell's centre to its own plant's stem, in units of `OFFSET_UNIT` pixels.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from agrisim.datasets.read import IGNORE
from agrisim.frame import SOIL, Frame
from agrisim.learn.inputs import resize_label
from agrisim.learn.maps import OFFSET_UNIT, STEM_STRIDE

_SPREAD = 6.0  # Pixels: the deviation of the bump around a stem.
UNKNOWN = -1.0
"""In place of the bump, where nothing is known of stems."""
_LEAST_CELLS = 2  # Of a plant in view. Less than that says nothing of where its stem is.


@dataclass(frozen=True)
class PlantMap:
    """Which plant each pixel shows, and where that plant leaves the ground."""

    ids: np.ndarray
    """H×W uint16, 0 for none."""
    stems: np.ndarray
    """x and y by id, where pixel centres are whole numbers. NaN if unknown."""

    @classmethod
    def of_rendered(cls, frame: Frame) -> Self:
        ids = frame.layers["plant"]
        stems = np.full((int(ids.max()) + 1, 2), np.nan, np.float32)
        for plant in frame.meta["plants"]:
            if plant["id"] < len(stems):
                stems[plant["id"]] = plant["stem"]["pixel"]
        if len(stems) > 2**16:  # A survey numbers the plants of its whole field.
            seen = np.union1d(ids, [0])
            ids, stems = np.searchsorted(seen, ids), stems[seen]
        return cls(ids.astype(np.uint16, copy=False), stems)

    def resized(self, size: tuple[int, int]) -> "PlantMap":
        factors = np.divide(size, self.ids.shape[::-1], dtype=np.float32)
        return PlantMap(resize_label(self.ids, size), (self.stems + 0.5) * factors - 0.5)

    def within(self, label: np.ndarray) -> "PlantMap":
        """Without what this label calls soil."""
        return PlantMap(np.where(label == SOIL, 0, self.ids), self.stems)

    def cell_ids(self, matrix: np.ndarray, side: int) -> np.ndarray:
        """The id at each cell's centre, in the square crop to which this affine matrix maps the frame."""
        cells = (side // STEM_STRIDE,) * 2
        return cv2.warpAffine(self.ids, _to_cells(matrix), cells, flags=cv2.INTER_NEAREST)

    def targets(self, matrix: np.ndarray, side: int) -> np.ndarray:
        """4×h×w for that crop: a bump that is 1 at each stem, the two offsets, and the offsets' weight."""
        ids = self.cell_ids(matrix, side)
        stems = cv2.transform(self.stems[None], _to_cells(matrix))[0]
        y, x = np.indices(ids.shape, np.float32)
        cells = np.bincount(ids.ravel(), minlength=len(stems))
        bump = np.zeros(ids.shape, np.float32)
        inside = (np.abs(stems - (len(ids) - 1) / 2) < len(ids) / 2).all(1)
        for column, row in stems[inside & (cells >= _LEAST_CELLS)].round():
            apart = ((x - column) ** 2 + (y - row) ** 2) * (STEM_STRIDE / _SPREAD) ** 2
            np.maximum(bump, np.exp(-apart / 2), out=bump)
        offsets = (stems[ids].transpose(2, 0, 1) - [x, y]) * (STEM_STRIDE / OFFSET_UNIT)
        # A far stem need only be found roughly, and a large plant must not drown out the seedlings.
        weight = 1 / (0.5 + np.hypot(*offsets)) / np.maximum(cells[ids], 1) ** 0.25
        return np.nan_to_num(np.stack([bump, *offsets, weight])).astype(np.float32)


def crop_targets(plants: PlantMap | None, matrix: np.ndarray | None, label: np.ndarray) -> np.ndarray:
    """`PlantMap.targets` for the crop with this label. Where that is ignored, a stem may be missing."""
    if plants is None or matrix is None:
        targets = np.zeros((4, *(side // STEM_STRIDE for side in label.shape)), np.float32)
        targets[0] = UNKNOWN
        return targets
    targets, middle = plants.targets(matrix, len(label)), np.s_[STEM_STRIDE // 2 :: STEM_STRIDE]
    targets[0, (label[middle, middle] == IGNORE) & (targets[0] < 1)] = UNKNOWN
    return targets


def _to_cells(matrix: np.ndarray) -> np.ndarray:
    return (matrix - [0, 0, (STEM_STRIDE - 1) / 2]) / STEM_STRIDE


def stem_loss(maps: Tensor, targets: Tensor) -> Tensor:
    """CenterNet's focal loss on the bumps (Zhou et al. 2019), plus the offsets' weighted absolute error."""
    logit, offsets = maps[:, 0].float(), maps[:, 1:].float()
    bump, weight = targets[:, 0], targets[:, 3]
    p, peaks = logit.sigmoid(), bump == 1
    missed = (1 - p).square() * F.softplus(-logit)
    invented = (bump != UNKNOWN) * (1 - bump) ** 4 * p.square() * F.softplus(logit)
    found = torch.where(peaks, missed, invented).sum() / peaks.sum().clamp(min=len(maps))
    pointed = ((offsets - targets[:, 1:3]).abs().sum(1) * weight).sum() / weight.sum().clamp(min=1)
    return found / 10 + pointed / 4
