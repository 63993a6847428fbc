"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any


def encode_rows(rows: Iterable[Sequence[Any]]) -> bytes:
    """Lines of CSV in UTF-8. A spreadsheet would run text that starts like a formula, so that gets a `'`."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{v}" if isinstance(v, str) and v.startswith(tuple("=+-@\t\r")) else v for v in row]
        for row in rows
    )
    return text.getvalue().encode(errors="backslashreplace")
