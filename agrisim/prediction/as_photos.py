"""Recordings and orthomosaics as a folder of photos, to fit to or learn from. Needs no PyTorch."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from agrisim.datasets.read.listing import prune
from agrisim.datasets.read.recordings import find_recordings
from agrisim.errors import AgrisimError
from agrisim.io.bag_storage import files_of
from agrisim.io.cache import file_digest
from agrisim.io.find import TIFF, walk
from agrisim.io.geotiff import is_orthomosaic
from agrisim.io.images import image_size
from agrisim.io.output import claim_folder
from agrisim.io.shots import DamagedRecording
from agrisim.prediction.orthomosaic.tiles import FEW_MAPS, LONGEST_TILE, write_tiles
from agrisim.prediction.video.frames import write_frames
from agrisim.wording import counted

_RECORD = "taken.json"  # Written last.
_LONGEST_PHOTO = 6144


def as_photos(
    path: Path, folder: Path, count: int, topic: str | None, say: Callable[[str], object]
) -> tuple[Path, float | None]:
    """A folder of photos, and their mm per pixel if it is known.

    Of a recording, a folder of only recordings or a lone orthomosaic, about `count` frames or tiles are
    written into `folder`, unless an earlier call has done so. Any other `path` is returned as it is.
    """
    recordings, among_images = find_recordings(path)
    if among_images and (only := _only_map_in(path)):
        path, among_images, recordings = only, False, {}
    is_map = path.is_file() and is_orthomosaic(path)
    if topic is not None and (among_images or not recordings):
        raise AgrisimError(f"`topic=` is only for ROS bags, and {path} is none: leave it out")
    if among_images and recordings:
        say(f"{counted(len(recordings), 'recording')} among the photos left out, such as {min(recordings)}")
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


@contextmanager
def passing_photos(
    path: Path, count: int, topic: str | None, say: Callable[[str], object]
) -> Iterator[tuple[Path, float | None]]:
    """As `as_photos`, in a folder that is then removed. Errors name what the user gave, and not that."""
    with TemporaryDirectory(prefix="agrisim-") as folder:
        try:
            yield as_photos(path, Path(folder), count, topic, say)
        except AgrisimError as error:
            error.args = (str(error).replace(folder, str(path)),)
            raise


def _only_map_in(folder: Path) -> Path | None:
    """Refuses a map among other images, where it would be shrunk as one photo."""
    images = []
    for inner, contents in walk(folder):
        prune(inner, contents)
        images += contents.images
    tiffs = (image for image in images if image.suffix.lower() in TIFF)
    sides = {image: max(image_size(image, 2**63)) for image in tiffs if is_orthomosaic(image)}
    if len(images) == len(sides) == 1:
        return images[0]
    # Many GeoTIFFs that are no larger than a camera's photos serve as such.
    largest = max(sides, key=sides.__getitem__, default=None)
    if largest and sides[largest] > (LONGEST_TILE if len(sides) <= FEW_MAPS else _LONGEST_PHOTO):
        raise AgrisimError(
            f"{largest} is an orthomosaic among other images: give that file alone, or move it away"
        )
    return None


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
