"""`plants.csv`: a row for each plant, with its stem."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from agrisim.classes import Classes
from agrisim.learn.plants import Plants

PLANT_TABLE = "plants.csv"
COLUMNS = ("image", "class", "x", "y", "area", "confidence")


def plant_rows(plants: Plants, classes: Classes) -> list[list[Any]]:
    """The `COLUMNS` after `image`, as JSON values."""
    names = classes.names
    columns = (plants.kind, plants.stems, plants.area, plants.confidence)
    return [
        [names[kind], round(x, 1), round(y, 1), area, round(confidence, 3)]
        for kind, (x, y), area, confidence in zip(*(column.tolist() for column in columns), strict=True)
    ]


def encode_rows(rows: Iterable[Sequence[Any]]) -> bytes:
    """Lines of CSV in UTF-8. A spreadsheet would run text that starts like a formula, so that gets a `'`."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{v}" if isinstance(v, str) and v.startswith(tuple("=+-@\t\r")) else v for v in row]
        for row in rows
    )
    return text.getvalue().encode(errors="backslashreplace")
