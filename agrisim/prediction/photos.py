"""Masks, plants and overlays for unlabelled photos."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agrisim.datasets.read.leaks import fingerprint
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.io.images import DamagedImage
from agrisim.io.output import claim_folder
from agrisim.io.threads import map_in_threads
from agrisim.learn.devices import keep_freed_memory
from agrisim.learn.maps import Maps
from agrisim.learn.model import Model
from agrisim.learn.pictures import picture_of
from agrisim.learn.resolutions import Resolutions
from agrisim.prediction.photo_files import Photo, PhotoFiles


@dataclass
class Predictions:
    """What `predict` did."""

    masks: dict[str, Path] = field(default_factory=dict)
    """Each image's mask, by the image's name."""
    kept: int = 0
    """How many of those an earlier run had written."""
    skipped: list[str] = field(default_factory=list)
    """For each image that could not be read, why."""
    plants: int = 0
    """How many rows `plants.csv` has."""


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
    if instances is not None and instances.casefold() not in ("coco", "yolo"):
        raise AgrisimError(f"`instances=` takes coco or yolo, not {instances!r}")
    extras = {extra.casefold() for extra in (instances, "confidence" * confidence) if extra}
    inputs, native, result = model.inputs, Resolutions(samples, mm_per_pixel), Predictions()
    settings = {
        "model": model.digest(),
        "scale": [
            inputs.long_side,
            inputs.mm_per_pixel,
            inputs.zoom(native.rendered),
            inputs.zoom(native.given),
        ],
        "classes": model.classes.to_json(),
    }
    keep_freed_memory()

    def read(sample: Sample) -> Photo | DamagedImage:
        try:
            frame = sample.load_bands(model.bands)
        except DamagedImage as error:
            return error
        band, image = model.bands[0], inputs.prepare(frame, native.of(sample))
        return Photo(sample, picture_of(frame, band), fingerprint(frame.layers[band]), image)

    with claim_folder(out, "predict", settings, origin=model.origin, overwrite=overwrite) as output:
        files = PhotoFiles(output, model, extras)
        wanted = []
        for sample in samples:
            if mask := files.earlier_mask(sample, overwrite):
                result.masks[sample.name] = mask
            else:
                wanted.append(sample)
        result.kept = len(result.masks)

        def mapped() -> Iterator[tuple[Photo, Maps]]:
            for photo in map_in_threads(read, wanted, 1):
                if isinstance(photo, DamagedImage):
                    result.skipped.append(str(photo))
                else:
                    yield photo, model.maps(photo.image)

        # While the network has one image, the next is decoded and the last encoded.
        written = map_in_threads(lambda found: files.write(*found), mapped(), 1, threads=1)
        try:
            for name, mask in written:
                result.masks[name] = mask
                tick(len(result.masks) + len(result.skipped))
        finally:  # A run that is stopped lists what it has finished.
            written.close()
            result.plants = files.write_shared()
    if result.skipped and not result.masks:
        raise AgrisimError(result.skipped[0])
    return result
