"""Random numbers that belong to a thing, not to the order of drawing.

A plant's key fixes all its numbers, so any part of an endless field can be grown alone.
"""

import functools
import hashlib

import numpy as np
from numpy.typing import ArrayLike

BELL_REACH = 6**0.5
_GOLDEN = 0x9E3779B97F4A7C15
# As arrays, which NumPy takes up faster than scalars.
_STEP, _ONE, _MIX_1, _MIX_2, _BY_30, _BY_27, _BY_31 = (
    np.array(value, np.uint64) for value in (_GOLDEN, 1, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 30, 27, 31)
)


def key_of(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b("/".join(map(str, parts)).encode(), digest_size=8).digest())


_salt_of = functools.cache(key_of)


def _scramble(keys: np.ndarray) -> np.ndarray:
    """SplitMix64's output function, in place."""
    keys ^= keys >> _BY_30
    keys *= _MIX_1
    keys ^= keys >> _BY_27
    keys *= _MIX_2
    keys ^= keys >> _BY_31
    return keys


def child_keys(parent: int | np.ndarray, *indices: np.ndarray) -> np.ndarray:
    """The indices are broadcast one by one, so a grid's keys are cheapest from its axes."""
    keys = np.atleast_1d(np.asarray(parent, np.uint64))
    for index in indices:
        keys = _scramble(keys ^ (index.astype(np.int64, copy=False).view(np.uint64) * _STEP + _ONE))
    return keys


class KeyedRandom:
    """Each call gives one new number for every key."""

    def __init__(self, keys: np.ndarray, purpose: str) -> None:
        self._keys = keys
        self._salt = _salt_of(purpose)

    def _words(self) -> np.ndarray:
        """Two of 32 bits for each key."""
        self._salt = (self._salt + _GOLDEN) % 2**64
        return _scramble(self._keys + np.uint64(self._salt)).view(np.uint32)

    def uniform(self, low: float | np.ndarray = 0.0, high: float | np.ndarray = 1.0) -> np.ndarray:
        return self._words()[::2] * ((high - low) * 2.0**-32) + low

    def bell(self, deviation: ArrayLike = 1.0) -> np.ndarray:
        """Centred on 0 and within `BELL_REACH` deviations of it."""
        words = self._words().astype(float)
        return (words[::2] - words[1::2]) * (BELL_REACH * 2.0**-32) * deviation

    def factor(self, spread: ArrayLike) -> np.ndarray:
        return np.exp(self.bell(spread))

    def chance(self, probability: ArrayLike) -> np.ndarray:
        return self._words()[::2] * 2.0**-32 < probability


def smooth_noise(key: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Value noise from 0 to 1, with features about one unit wide."""
    column, row = np.floor(x), np.floor(y)
    across, along = (part * part * (3 - 2 * part) for part in (x - column, y - row))
    a, b, c, d = _corner_values(key, column, row)
    return (a + (b - a) * across) * (1 - along) + (c + (d - c) * across) * along


def _corner_values(key: int, column: np.ndarray, row: np.ndarray) -> list[np.ndarray]:
    if column.size > 500:
        left, bottom = column.min(), row.min()
        width, height = column.max() - left + 2, row.max() - bottom + 2
        if width * height < 2 * column.size:  # Many points share each corner, which is then hashed once.
            grid = child_keys(key, left + np.arange(width), bottom + np.arange(height)[:, None]).ravel()
            values, first = grid * 2.0**-64, ((row - bottom) * width + (column - left)).astype(np.intp)
            return [values[int(step) :].take(first) for step in (0, 1, width, width + 1)]
    corners = child_keys(key, np.stack([column, column + 1]), np.stack([row, row + 1])[:, None])
    return list(corners.reshape(4, *column.shape) * 2.0**-64)


def ranks(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For parents with these numbers of children: each child's parent, and its number among its siblings."""
    counts = counts.astype(np.int64)
    parent = np.repeat(np.arange(len(counts)), counts)
    return parent, np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]
