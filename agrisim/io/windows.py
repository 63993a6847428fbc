"""Rectangles of a raster that is too large to take whole."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item")


class Window(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, rows: int, columns: int) -> "Window":
        return Window(self.top - rows, self.left - columns, self.bottom + rows, self.right + columns)

    def within(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def slices(self, outer: "Window") -> tuple[slice, slice]:
        """Where it lies in an array of `outer`."""
        top, left = self.top - outer.top, self.left - outer.left
        return slice(top, top + self.shape[0]), slice(left, left + self.shape[1])

    def split(self, rows: int, columns: int) -> Iterator["Window"]:
        """Row by row, into windows of this size, or less at the edges."""
        for top in range(self.top, self.bottom, rows):
            for left in range(self.left, self.right, columns):
                yield Window(top, left, min(top + rows, self.bottom), min(left + columns, self.right))


def spread(items: Sequence[Item]) -> list[Item]:
    """In an order of which every beginning is evenly spread over them all."""
    return [items[i] for i in np.argsort(np.arange(1, len(items) + 1) * (math.sqrt(5) - 1) / 2 % 1)]
