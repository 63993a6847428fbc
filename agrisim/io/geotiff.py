"""Where a GeoTIFF lies on the ground, and masks that lie in the same place."""

import io
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from agrisim.io.images import NO_DATA_TAG, DamagedImage, is_tiff, open_tiff

_SCALE, _TIEPOINT, _TRANSFORM, _KEYS = 33550, 33922, 34264, 34735
_TAG_TYPES = {_SCALE: "d", _TIEPOINT: "d", _TRANSFORM: "d", _KEYS: "H", 34736: "d", 34737: "s"}
_MODEL_KEY, _GEOGRAPHIC_KEY, _PROJECTED_KEY, _UNIT_KEY = 1024, 2048, 3072, 3076
_GEOGRAPHIC, _USER_DEFINED, _WEB_MERCATOR = 2, 32767, 3857
_METRES_PER_UNIT = {9002: 0.3048, 9003: 1200 / 3937}
_TILE = 256
NO_DATA = 255  # in a mask
EARTH_RADIUS = 6_378_137.0  # metres


@dataclass(frozen=True)
class Georeference:
    transform: tuple[float, ...]
    """(a, b, c, d, e, f): the map's x = a column + b row + c, and its y = d column + e row + f."""
    epsg: int | None
    mm_per_pixel: float
    tags: tuple[tuple[int, Any], ...]
    """The file's own GeoTIFF tags, so that a copy loses nothing of them."""

    def to_map(self, column: float, row: float) -> tuple[float, float]:
        a, b, c, d, e, f = self.transform
        return a * column + b * row + c, d * column + e * row + f


def read_georeference(path: Path) -> Georeference | None:
    """None for any file but a GeoTIFF."""
    if not is_tiff(path):
        return None
    with open_tiff(path) as tiff:
        tags = {code: tiff.pages.first.tags.valueof(code) for code in _TAG_TYPES}
        if tags[_TRANSFORM]:
            a, b, _, c, d, e, _, f = tags[_TRANSFORM][:8]
        elif tags[_SCALE] and tags[_TIEPOINT]:
            (column, row, _, x, y), (a, height) = tags[_TIEPOINT][:5], tags[_SCALE][:2]
            b, c, d, e, f = 0, x - column * a, 0, -height, y + row * height
        else:
            return None
        entries = np.reshape(tags[_KEYS] or (), (-1, 4))[1:].tolist()
    keys = {key: value for key, place, _, value in entries if place == 0}
    geographic = keys.get(_MODEL_KEY) == _GEOGRAPHIC
    epsg = keys.get(_GEOGRAPHIC_KEY if geographic else _PROJECTED_KEY, _USER_DEFINED)
    if geographic:
        metres = math.radians(EARTH_RADIUS) * math.sqrt(abs(math.cos(math.radians(f))))
    elif epsg == _WEB_MERCATOR:  # Its metres are true only at the equator.
        metres = 1 / math.cosh(min(abs(f) / EARTH_RADIUS, math.pi))
    else:
        metres = _METRES_PER_UNIT.get(keys.get(_UNIT_KEY, 0), 1)
    millimetres = 1000 * metres * math.sqrt(abs(a * e - b * d))
    if not (keys and 0 < millimetres < math.inf):  # Without keys, the unit is unknown.
        return None
    kept = tuple((code, value) for code, value in tags.items() if value)
    return Georeference((a, b, c, d, e, f), None if epsg == _USER_DEFINED else epsg, millimetres, kept)


def is_orthomosaic(path: Path) -> bool:
    """Whether it is a georeferenced TIFF, by its header. A damaged file is named when it is loaded."""
    try:
        return read_georeference(path) is not None
    except DamagedImage:
        return False


def encode_mask(label: np.ndarray, palette: np.ndarray, georeference: Georeference) -> bytes:
    """A GeoTIFF of an H×W label in the colours of an N×3 palette. The value 255 is no data."""
    file = io.BytesIO()
    write_mask(file, label.shape, lambda rows, columns: label[rows, columns], palette, georeference)
    return file.getvalue()


def write_mask(
    file: BinaryIO,
    shape: tuple[int, ...],
    part: Callable[[slice, slice], np.ndarray | None],
    palette: np.ndarray,
    georeference: Georeference,
) -> None:
    """As `encode_mask`, tile by tile. `part` gives these rows and columns of the label, None if empty."""
    import tifffile

    def compressed(label: np.ndarray) -> bytes:
        tile = np.full((_TILE, _TILE), NO_DATA, np.uint8)
        tile[: label.shape[0], : label.shape[1]] = label
        return zlib.compress(tile.data)

    def tiles() -> Iterator[bytes]:
        empty = compressed(np.zeros((0, 0), np.uint8))
        rows, columns = ([slice(i, min(i + _TILE, side)) for i in range(0, side, _TILE)] for side in shape)
        for label in (part(row, column) for row in rows for column in columns):
            yield empty if label is None else compressed(label)

    colours = np.zeros((3, 256), np.uint16)
    colours[:, : len(palette)] = palette.T * np.uint16(257)
    tags = [
        (code, _TAG_TYPES[code], len(value), value.encode() if isinstance(value, str) else value, True)
        for code, value in georeference.tags
    ]
    tifffile.imwrite(
        file,
        tiles(),
        shape=shape,
        dtype=np.uint8,
        bigtiff=math.prod(shape) >= 2**32,
        photometric="palette",
        colormap=colours,
        compression="zlib",
        tile=(_TILE, _TILE),
        metadata=None,
        extratags=[*tags, (NO_DATA_TAG, "s", 0, str(NO_DATA), True)],
    )
