"""Masks, plants and an overlay video for one recording.

It is read twice. Only at its end is it known which tracks are plants, and of what class, so the table of
sightings and the overlay are made in a second pass, which needs no network.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np

from agrisim.datasets.codec import decode_layer, encode_png
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.bag_storage import files_of
from agrisim.io.cache import digest, file_digest
from agrisim.io.output import OutputFolder
from agrisim.io.recordings import name_of, open_recording
from agrisim.io.shots import Recording, Shot
from agrisim.io.tables import encode_rows
from agrisim.io.threads import map_in_threads
from agrisim.io.video import write_video
from agrisim.learn.devices import keep_freed_memory
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.maps import Maps
from agrisim.learn.model import Model
from agrisim.learn.pictures import label_palette, picture_of
from agrisim.learn.plants import plants_of
from agrisim.prediction.plant_table import COLUMNS, plant_row
from agrisim.prediction.video.files import RecordingFiles, frame_name
from agrisim.prediction.video.ground import Ground
from agrisim.prediction.video.overlay import annotated
from agrisim.prediction.video.tracker import Tracker
from agrisim.prediction.video.tracks import Sighting, Track, sightings_of
from agrisim.wording import counted

SIGHTING_COLUMNS = ("frame", "time", "plant", *COLUMNS[1:])


@dataclass(frozen=True)
class VideoOptions:
    every: int = 1
    """Use one frame in so many."""
    topic: str | None = None
    """A bag's image topic, or one for each band, as in rgb=/a,nir=/b."""
    mm_per_pixel: float | None = None
    overwrite: bool = False
    """Replace the results of another recording of this name, or of another `every` or `topic`."""

    def __post_init__(self) -> None:
        if not isinstance(self.every, int) or self.every < 1:
            raise AgrisimError("`every=` must be a whole number from 1")


@dataclass
class RecordingResult:
    name: str
    frames: int
    """How many were used."""
    rows: list[list[Any]]
    """For `plants.csv`: each plant at its best sighting. The plant with id 1 comes first."""
    crops: int
    weeds: int
    notes: list[str]
    kept: bool = False
    """Whether an earlier run had written it all."""

    def describe(self) -> str:
        plants = f"{counted(self.crops, 'crop plant')} and {counted(self.weeds, 'weed')}"
        return f"{self.name}: {plants} in {counted(self.frames, 'frame')}"


def predict_recording(
    model: Model,
    path: Path,
    output: OutputFolder,
    options: VideoOptions | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    name: str | None = None,
) -> RecordingResult:
    """Write `mask/NAME/`, `overlay/NAME.mp4` and `tracks/NAME.csv`, unless an earlier run has.

    `progress` is told the frames done and the total. `name` may have folders, and is the file's by default.
    """
    options, name = options or VideoOptions(), name or name_of(path)
    recording, files = open_recording(path, options.topic), RecordingFiles(output, name)
    recording.require(model.bands)
    contents = digest([file_digest(file) for file in files_of(path)])
    source = {"recording": contents, "every": options.every, "topic": options.topic}
    if earlier := files.earlier_result(source, options.overwrite):
        return replace(RecordingResult(**earlier), kept=True)
    files.begin(source)
    keep_freed_memory()
    job, film = _Job(model, recording, options, output, files), output.scratch / "overlay.mp4"
    with (output.scratch / "sightings.jsonl").open("w+", encoding="ascii") as spool:
        frames = job.track(spool, progress)
        plants, classes = job.tracker.plants(), model.classes
        spool.seek(0)
        with output.open(files.sightings) as table:
            write_video(film, job.review(spool, plants, table), recording.rate / options.every)
    (output.root / files.overlay).parent.mkdir(parents=True, exist_ok=True)
    film.replace(output.root / files.overlay)
    rows = [[frame_name(name, plant.best.frame), *plant_row(classes, *plant.best[1:])] for plant in plants]
    roles = Counter(classes.members[plant.kind].role for plant in plants)
    notes = [*recording.notes, *_tracking_notes(path, job.tracker.ground, options.every)]
    result = RecordingResult(name, frames, rows, roles["crop"], roles["weed"], notes)
    files.finish(source, asdict(result))
    return result


def _tracking_notes(path: Path, ground: Ground, every: int) -> Iterator[str]:
    if ground.breaks:
        yield (
            f"{path} has {counted(ground.breaks, 'frame')} with no ground in common with the one before, "
            "where plants may be counted twice" + ": try a smaller `every=`" * (every > 1)
        )
    if ground.unplaced:
        yield f"{path} has {counted(ground.unplaced, 'frame')} blurred or covered, whose plants got no ids"


class _Job:
    """The two passes. The first spools a line for each frame, with its sightings and their tracks."""

    def __init__(
        self,
        model: Model,
        recording: Recording,
        options: VideoOptions,
        output: OutputFolder,
        files: RecordingFiles,
    ) -> None:
        self._model, self._recording, self._options = model, recording, options
        self._output, self._files, self.tracker = output, files, Tracker()

    def _shots(self) -> Iterator[Shot]:
        return self._recording.shots(lambda number: number % self._options.every == 0)

    def _picture(self, shot: Shot) -> np.ndarray:
        return picture_of(Frame(shot.bands), self._recording.bands[0])

    def _mapped(self, shot: Shot) -> tuple[Shot, WorkingImage, Maps]:
        image = self._model.inputs.prepare(shot.frame(), self._options.mm_per_pixel)
        return shot, image, self._model.maps(image)

    def _follow(self, shot: Shot, image: WorkingImage, maps: Maps) -> str:
        label, classes = maps.label(image), self._model.classes
        self._output.write(self._files.mask(shot.number), encode_png(label, label_palette(label, classes)))
        plants = plants_of(maps, image, classes, label)
        serials = self.tracker.add(shot.number, self._picture(shot), plants)
        return json.dumps(list(zip(serials, sightings_of(shot.number, plants), strict=True))) + "\n"

    def track(self, spool: TextIO, progress: Callable[[int, int], None]) -> int:
        done, total = 0, -(-self._recording.length // self._options.every)
        # While the network has one frame, the last is tracked.
        lines = map_in_threads(
            lambda found: self._follow(*found), map(self._mapped, self._shots()), 1, threads=1
        )
        with closing(lines):
            for done, line in enumerate(lines, 1):
                spool.write(line)
                progress(done, max(done, total))
        return done

    def review(self, spool: Iterable[str], plants: list[Track], table: BinaryIO) -> Iterator[np.ndarray]:
        """Write the table of sightings, and yield the overlay's frames."""
        classes, ids = self._model.classes, {plant.serial: n for n, plant in enumerate(plants, 1)}
        table.write(encode_rows([SIGHTING_COLUMNS]))
        # The shots come first, so that the recording is read to its end and its notes are whole.
        for shot, line in zip(self._shots(), spool, strict=False):
            seen = [(ids.get(serial), Sighting(*values)) for serial, values in json.loads(line)]
            when = shot.number, round(shot.time, 4)
            table.write(encode_rows([*when, n, *plant_row(classes, *s[1:])] for n, s in seen))
            voted = [(n, sighting._replace(kind=plants[n - 1].kind)) for n, sighting in seen if n]
            label = decode_layer(self._output.root / self._files.mask(shot.number))
            yield annotated(self._picture(shot), label, voted, classes)
