"""`sources.jsonl`: a line for each image that `predict` has finished, since photos' names repeat.

A line is written after the image's files. It says what they were made from and holds the image's plants, so
that the files which images share can be written again whole.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

SOURCES = "sources.jsonl"


class Sources:
    """The last line of each name counts. Only the lines' places are kept in memory."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / SOURCES
        self._places: dict[str, int] = {}
        self.extras: set[str] = set()
        """What any image has besides its mask, overlay and plants."""
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, KeyError, TypeError):  # A killed run may leave half a line.
                    entry = json.loads(line)
                    if entry["source"] and entry["mask"]:
                        self._places[entry["name"]] = file.tell() - len(line)
                        self.extras.update(entry.get("extras", ()))

    def get(self, name: str) -> dict[str, Any]:
        """Empty if there is no line."""
        if name not in self._places:
            return {}
        with self._path.open("rb") as file:
            file.seek(self._places[name])
            return json.loads(file.readline())

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.get, sorted(self._places))

    def add(self, entry: dict[str, Any]) -> None:
        with self._path.open("ab") as file:
            file.write(b"\n" * (file.tell() > 0))
            place = file.tell()
            file.write(json.dumps(entry, separators=(",", ":")).encode())
        self._places[entry["name"]] = place
