"""The scale at which a network sees a map."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from agrisim.errors import AgrisimError
from agrisim.learn.inputs import resize

FINEST, COARSEST = 0.4, 2.0  # The mm per pixel that suit a model which has no resolution of its own.
_TOLERATED = 2  # Times a model's own mm per pixel.
_MOST_ENLARGED, _MOST_SHRUNK = 4, 6
_SLACK = 1.02  # A projection alone stretches a pixel a little.


def suited_resolution(own: float, trained: float | None) -> tuple[float, list[str]]:
    """The mm per pixel at which a model should see images of their `own`, and a warning if one is due."""
    suited = trained or min(max(own, FINEST), COARSEST)
    limit = trained * _TOLERATED if trained else COARSEST
    coarse = (
        f"{own:.3g} mm per pixel is too coarse for the model, which needs {limit:.2g} or less: "
        "expect missed seedlings and wrong counts, and fly lower if you can"
    )
    # Enlarging it further would take hours, and show no plant.
    return suited if own <= suited * _MOST_ENLARGED * _SLACK else own, [coarse] * (own > limit * _SLACK)


@dataclass(frozen=True)
class Scale:
    """A whole number of the map's pixels makes each unit, so windows of units are resampled alike."""

    unit: int
    """A unit's side in the network's pixels."""
    native: tuple[int, int]
    """Its height and width in the map's."""
    mm_per_pixel: float
    """Of the network's pixels."""
    notes: tuple[str, ...] = ()

    @classmethod
    def choose(cls, mm: np.ndarray, unit: int, trained: float | None, given: float | None = None) -> Self:
        """For pixels of this height and width, and a model that was `trained` at that resolution."""
        own = math.sqrt(mm.prod())
        suited, notes = suited_resolution(own, trained)
        wanted = given or suited
        if not 1 / _MOST_SHRUNK / _SLACK <= own / wanted <= _MOST_ENLARGED * _SLACK:
            raise AgrisimError(
                f"at {own:.3g} mm per pixel, it cannot be resized to {wanted:.3g}: "
                f"give a `resolution=` from {own / _MOST_ENLARGED:.3g} to {own * _MOST_SHRUNK:.3g}"
            )
        factors = wanted / mm
        if (np.abs(np.log(factors)) < math.log(_SLACK)).all():
            factors = np.ones(2)
        rows, columns = (max(1, round(unit * factor)) for factor in factors)
        working = own * math.sqrt(rows * columns) / unit
        return cls(unit, (rows, columns), working, tuple(notes))

    def resized(self, pixels: np.ndarray) -> np.ndarray:
        """H×W×C of the map, from a unit's corner on. It is padded to whole units if it must be resampled."""
        if self.native == (self.unit, self.unit):
            return pixels
        padding = [(0, -side % unit) for side, unit in zip(pixels.shape[:2], self.native, strict=True)]
        if any(after for _, after in padding):
            pixels = np.pad(pixels, [*padding, (0, 0)], "edge")
        height, width = (
            side // unit * self.unit for side, unit in zip(pixels.shape, self.native, strict=False)
        )
        how = cv2.INTER_AREA if min(self.native) >= self.unit else cv2.INTER_LINEAR
        return resize(pixels, (width, height), how)
