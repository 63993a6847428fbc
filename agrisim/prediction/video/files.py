"""The files of one recording in a folder of predictions."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agrisim.errors import AgrisimError
from agrisim.io.output import OutputFolder

_TRACKS = "tracks"


def frame_name(name: str, number: int) -> str:
    return f"{name}/{number:06d}"


class RecordingFiles:
    """`tracks/NAME.json` says what the others were made from, and gets the result once they are complete."""

    def __init__(self, output: OutputFolder, name: str) -> None:
        self._output, self._name = output, name
        self._record, self._masks = f"{_TRACKS}/{name}.json", output.root / "mask" / name
        self.sightings, self.overlay = f"{_TRACKS}/{name}.csv", f"overlay/{name}.mp4"

    def mask(self, number: int) -> str:
        return f"mask/{frame_name(self._name, number)}.png"

    def _existing_masks(self) -> Iterator[Path]:
        return (path for path in self._masks.glob("*.png") if re.fullmatch(r"\d{6,}", path.stem))

    def earlier_result(self, source: dict[str, Any], overwrite: bool) -> dict[str, Any] | None:
        """If an earlier run finished the same job. Refuses to go on where that would replace another's."""
        record = _read(self._output.root / self._record)
        if not record and next(self._existing_masks(), None):
            raise AgrisimError(f"{self._masks} holds the masks of photos: give `out=` another folder")
        if not record or not self._output.has(self._record):
            return None
        if record["source"] == source:
            complete = all(map(self._output.has, (self.sightings, self.overlay)))
            return record["result"] if complete and self._masks.is_dir() else None
        if record["result"] and not overwrite:
            key = next(key for key, value in source.items() if record["source"].get(key) != value)
            what = "recording" if key == "recording" else f"`{key}=`"
            raise AgrisimError(
                f"{self._masks} is of another {what}: give `out=` another folder, or add `overwrite=True`"
            )
        return None

    def begin(self, source: dict[str, Any]) -> None:
        """Remove an earlier run's files, whose frames may be others."""
        self.finish(source, None)
        for path in [
            *self._existing_masks(),
            *(self._output.root / n for n in (self.sightings, self.overlay)),
        ]:
            path.unlink(missing_ok=True)

    def finish(self, source: dict[str, Any], result: dict[str, Any] | None) -> None:
        self._output.write(self._record, json.dumps({"source": source, "result": result}).encode())


def _read(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        record = json.loads(path.read_bytes())
        return {"source": dict(record["source"]), "result": record["result"]}
    return {}


def recorded_plants(output: OutputFolder) -> Iterator[list[Any]]:
    """The rows for `plants.csv` of every finished recording in the folder."""
    for path in sorted((output.root / _TRACKS).rglob("*.json")):
        if output.has(path.relative_to(output.root)) and (result := _read(path).get("result")):
            yield from result["rows"]
