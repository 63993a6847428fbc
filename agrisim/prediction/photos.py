"""Masks, plants and overlays for unlabelled photos."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from agrisim.datasets.read.leaks import fingerprint
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.io.images import DamagedImage
from agrisim.io.threads import map_in_threads
from agrisim.learn.devices import keep_freed_memory
from agrisim.learn.maps import Maps
from agrisim.learn.model import Model
from agrisim.learn.pictures import picture_of
from agrisim.learn.resolutions import Resolutions
from agrisim.prediction.folder import claim_predictions
from agrisim.prediction.orthomosaic import MapResult
from agrisim.prediction.photo_files import Photo, PhotoFiles
from agrisim.prediction.video.run import RecordingResult


@dataclass
class Predictions:
    """What `predict` did."""

    masks: dict[str, Path] = field(default_factory=dict)
    """The mask of each photo and map, by its name."""
    kept: int = 0
    """How many of the photos' an earlier run had written."""
    skipped: list[str] = field(default_factory=list)
    """For each file that could not be read, why."""
    plants: int = 0
    """How many rows `plants.csv` has."""
    recordings: list[RecordingResult] = field(default_factory=list)
    maps: list[MapResult] = field(default_factory=list)


def predict(
    model: Model,
    samples: Sequence[Sample],
    out: Path,
    mm_per_pixel: float | None = None,
    overwrite: bool = False,
    tick: Callable[[int], None] = lambda _: None,
    *,
    instances: str | None = None,
    confidence: bool = False,
) -> Predictions:
    """Write what `out` lacks. `overwrite` replaces another model's results; `instances` is coco or yolo."""
    result, extras = Predictions(), extras_of(instances, confidence)
    with predicting(model, samples, out, mm_per_pixel, overwrite, extras, result) as files:
        write_photos(model, samples, files, mm_per_pixel, overwrite, tick, result)
    return result


def extras_of(instances: str | None, confidence: bool) -> set[str]:
    if instances is not None and instances.casefold() not in ("coco", "yolo"):
        raise AgrisimError(f"`instances=` takes coco or yolo, not {instances!r}")
    return {extra.casefold() for extra in (instances, "confidence" * confidence) if extra}


@contextmanager
def predicting(
    model: Model,
    samples: Sequence[Sample] | None,
    out: Path,
    mm_per_pixel: float | None,
    overwrite: bool,
    extras: set[str],
    result: Predictions,
) -> Iterator[PhotoFiles]:
    """Holds `out` as `claim_predictions` does, and at the end writes the files that all its results share."""
    keep_freed_memory()
    with claim_predictions(out, model, samples, mm_per_pixel, overwrite) as output:
        files = PhotoFiles(output, model, extras)
        try:
            yield files
        finally:  # A run that is stopped lists what it has finished.
            result.plants = files.write_shared()
    if result.skipped and not (result.masks or result.recordings):
        raise AgrisimError(result.skipped[0])


def write_photos(
    model: Model,
    samples: Sequence[Sample],
    files: PhotoFiles,
    mm_per_pixel: float | None,
    overwrite: bool,
    tick: Callable[[int], None],
    result: Predictions,
) -> None:
    native, wanted = Resolutions(samples, mm_per_pixel), []
    for sample in samples:
        if mask := files.earlier_mask(sample, overwrite):
            result.masks[sample.name] = mask
        else:
            wanted.append(sample)
    result.kept, skipped_before = len(result.masks), len(result.skipped)

    def read(sample: Sample) -> Photo | DamagedImage:
        try:
            frame = sample.load_bands(model.bands)
        except DamagedImage as error:
            return error
        band, image = model.bands[0], model.inputs.prepare(frame, native.of(sample))
        return Photo(sample, picture_of(frame, band), fingerprint(frame.layers[band]), image)

    def mapped() -> Iterator[tuple[Photo, Maps]]:
        for photo in map_in_threads(read, wanted, 1):
            if isinstance(photo, DamagedImage):
                result.skipped.append(str(photo))
            else:
                yield photo, model.maps(photo.image)

    # While the network has one image, the next is decoded and the last encoded.
    with closing(map_in_threads(lambda found: files.write(*found), mapped(), 1, threads=1)) as written:
        for name, mask in written:
            result.masks[name] = mask
            tick(len(result.masks) + len(result.skipped) - skipped_before)
