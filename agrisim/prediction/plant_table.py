"""`plants.csv`: a row for each plant, with its stem."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from agrisim.classes import Classes
from agrisim.io.tables import encode_rows

PLANT_TABLE = "plants.csv"
COLUMNS = ("image", "class", "x", "y", "area", "confidence")


def plant_row(classes: Classes, kind: int, x: float, y: float, area: int, confidence: float) -> list[Any]:
    """The `COLUMNS` after `image`, as JSON values."""
    return [classes.members[kind].name, round(x, 1), round(y, 1), area, round(confidence, 3)]


def plant_rows(
    classes: Classes, kind: np.ndarray, stems: np.ndarray, area: np.ndarray, confidence: np.ndarray
) -> list[list[Any]]:
    columns = (column.tolist() for column in (kind, *stems.T, area, confidence))
    return [plant_row(classes, *values) for values in zip(*columns, strict=True)]


def write_table(file: BinaryIO, rows: Iterable[Sequence[Any]]) -> int:
    """Returns how many rows there were. They need not fit in memory."""
    file.write(encode_rows([COLUMNS]))
    count, rest = 0, iter(rows)
    while some := list(islice(rest, 4096)):
        file.write(encode_rows(some))
        count += len(some)
    return count


def read_rows(path: Path) -> Iterator[list[Any]]:
    """For another table. The numbers are no text there, or a minus would be taken for a formula."""
    with path.open(newline="", encoding="utf-8") as file:
        for name, kind, x, y, area, confidence in islice(csv.reader(file), 1, None):
            yield [name, kind, float(x), float(y), int(area), float(confidence)]
