"""Recordings and orthomosaics as a folder of photos, for `fit` and `auto`. Needs no PyTorch."""

import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from agrisim.datasets.read.recordings import find_recordings
from agrisim.errors import AgrisimError
from agrisim.io.bag_storage import files_of
from agrisim.io.cache import file_digest
from agrisim.io.output import claim_folder
from agrisim.io.shots import DamagedRecording
from agrisim.prediction.orthomosaic import is_orthomosaic, write_tiles
from agrisim.prediction.video.frames import write_frames

_RECORD = "taken.json"  # Written last.


def as_photos(
    path: Path, folder: Path, count: int, topic: str | None, say: Callable[[str], object]
) -> tuple[Path, float | None]:
    """A folder of photos, and their mm per pixel if it is known.

    Of a recording, a folder of only recordings or an orthomosaic, about `count` frames or tiles are written
    into `folder`, unless an earlier call has done so. Any other `path` is returned as it is.
    """
    recordings, among_images = find_recordings(path)
    is_map = path.is_file() and is_orthomosaic(path)
    if topic is not None and (among_images or not recordings):
        raise AgrisimError(f"`topic=` is only for ROS bags, and {path} is none: leave it out")
    if among_images or not (recordings or is_map):
        return path, None
    files = [path] if is_map else [file for own in recordings.values() for file in files_of(own)]
    settings = {"input": list(map(file_digest, files)), "count": count, "topic": topic}
    # A call that failed, as for want of a topic, has left nothing worth keeping.
    overwrite = None if (folder / _RECORD).exists() else True
    with claim_folder(folder, "auto", settings, overwrite=overwrite) as output:
        if not output.has(_RECORD):
            notes: list[str] = []
            staging, mm_per_pixel = output.scratch / "photos", None
            if is_map:
                mm_per_pixel = write_tiles(path, staging, count, say=notes.append)
            else:
                notes = _write_frames(recordings, staging, count, topic)
            for band in list(staging.iterdir()):
                shutil.rmtree(folder / band.name, ignore_errors=True)  # Of a run that was killed here.
                band.rename(folder / band.name)
            output.write(_RECORD, json.dumps({"mm_per_pixel": mm_per_pixel, "notes": notes}).encode())
        record = json.loads((folder / _RECORD).read_bytes())
    for note in record["notes"]:
        say(note)
    return folder, record["mm_per_pixel"]


def _write_frames(recordings: Mapping[str, Path], folder: Path, count: int, topic: str | None) -> list[str]:
    """An equal share from each, or one from each of an even spread. Returns notes."""
    chosen = list(recordings.items())[:: max(1, len(recordings) // max(1, count))]
    notes, faults = [], []
    for name, path in chosen:
        try:
            notes += write_frames(path, folder, -(-count // len(chosen)), topic, name).notes
        except DamagedRecording as fault:
            faults.append(fault)
    if len(faults) == len(chosen):
        raise faults[0]
    return [*notes, *map(str, faults)]
