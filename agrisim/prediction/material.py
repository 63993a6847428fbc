"""What there is to predict at a path: photos, recordings and maps."""

import functools
import importlib.util
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agrisim.datasets.read import Dataset, find_images
from agrisim.datasets.read.recordings import find_recordings
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError, blaming
from agrisim.extras import require
from agrisim.frame import Frame
from agrisim.io.images import DamagedImage, image_size
from agrisim.io.orthomosaic import open_orthomosaic
from agrisim.io.recordings import open_recording
from agrisim.io.shots import DamagedRecording, Recording
from agrisim.prediction.orthomosaic.tiles import FEW_MAPS, LONGEST_TILE
from agrisim.prediction.sources import Sources
from agrisim.wording import counted


@dataclass
class Material:
    """All that has these bands."""

    bands: tuple[str, ...]
    photos: Sequence[Sample] = ()
    recordings: dict[str, Recording] = field(default_factory=dict)
    maps: Sequence[Sample] = ()
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """For each file that is damaged, why."""

    def __len__(self) -> int:
        return len(self.photos) + len(self.recordings) + len(self.maps)

    def frames(self, count: int) -> Iterator[tuple[Sample | None, Frame]]:
        """Up to so many from all over the photos and recordings, each with its photo if it is one."""
        films = list(self.recordings.values())
        of_films = max(count // 2, count - len(self.photos)) if films else 0
        wanted = count - of_films
        step = max(1, len(self.photos) // max(1, wanted))
        # The photos in between stand in for damaged ones.
        order = (sample for first in range(step) for sample in self.photos[first::step])
        yield from islice(self._readable(order), wanted)
        films = films[:: -(-len(films) // of_films)] if of_films else []
        for film in films:
            with suppress(DamagedRecording):
                yield from ((None, frame) for frame in _frames_of(film, of_films // len(films)))

    def _readable(self, samples: Iterator[Sample]) -> Iterator[tuple[Sample, Frame]]:
        for sample in samples:
            with suppress(DamagedImage):
                yield sample, sample.load_bands(self.bands)


def _frames_of(recording: Recording, count: int) -> Iterator[Frame]:
    step = max(1, recording.length // count)
    with closing(recording.shots(lambda number: number % step == step // 2)) as shots:
        yield from (shot.frame() for shot in islice(shots, count))


def material_at(
    images: Dataset | Path, out: Path, topic: str | None, small_maps: bool | None
) -> Callable[[tuple[str, ...]], Material]:
    """A function that gives what has some bands, and refuses if nothing has.

    `small_maps` says whether a small GeoTIFF is a map or a photo. None leaves that to how many there are.
    """
    paths, among_images = ({}, True) if isinstance(images, Dataset) else find_recordings(images)
    recordings, damaged = {}, []
    for name, path in paths.items():
        try:
            recordings[name] = open_recording(path, topic)
        except DamagedRecording as fault:
            damaged.append(fault)

    @functools.cache
    def with_bands(bands: tuple[str, ...]) -> Material:
        found, samples = Material(bands, skipped=list(map(str, damaged))), list[Sample]()
        lacking: list[AgrisimError] = []
        for name, recording in recordings.items():
            try:
                recording.require(bands)
                found.recordings[name] = recording
            except AgrisimError as fault:
                lacking.append(fault)
        try:
            if isinstance(images, Dataset):
                samples += images.with_bands(bands).samples
            elif among_images or not paths:
                samples += find_images(images, bands, found.notes.append, set(paths.values()))
        except AgrisimError as fault:
            lacking.append(fault)
        maps = _maps_among(samples, bands, out, small_maps)
        found.photos = [sample for sample in samples if sample.name not in maps]
        found.maps = [sample for sample in maps.values() if _can_map(sample.image, bands, found.skipped)]
        if not found:
            raise lacking[0] if lacking else AgrisimError(found.skipped[0])
        found.notes += [f"{counted(len(lacking), 'input')} left out: {fault}" for fault in lacking[:1]]
        return found

    return with_bands


def _maps_among(
    samples: list[Sample], bands: tuple[str, ...], out: Path, small_maps: bool | None
) -> dict[str, Sample]:
    """A small one stays what an earlier run into `out` took it for, so that no plant is listed twice."""
    placed = [s for s in samples if _is_one_file(s, bands) and s.georeference()]
    small = {s.name for s in placed if max(image_size(s.image, 2**63)) <= LONGEST_TILE}
    small_maps = len(small) <= FEW_MAPS if small_maps is None else small_maps
    as_photos: Container[str] = Sources(out) if small and out.is_dir() else ()
    can_map = importlib.util.find_spec("rasterio") is not None
    return {
        s.name: s
        for s in placed
        if s.name not in small
        or (out / "map" / s.name / "summary.json").is_file()
        or (small_maps and can_map and s.name not in as_photos)
    }


def _is_one_file(sample: Sample, bands: tuple[str, ...]) -> bool:
    return not sample.channels and all(set(sample.files_of(band)) == {sample.image} for band in bands)


def _can_map(path: Path, bands: tuple[str, ...], skipped: list[str]) -> bool:
    with blaming(f"{path} is an orthomosaic"):
        require("maps", "rasterio", "shapefile")
    try:
        with open_orthomosaic(path) as mosaic:
            mosaic.channels(bands)
    except DamagedImage as fault:
        skipped.append(str(fault))
        return False
    return True
