"""The user's photos, on which an int8 graph is calibrated and judged."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from agrisim.classes import Classes
from agrisim.datasets.read import Dataset, open_dataset
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.learn.inputs import stack_bands
from agrisim.learn.metrics import ScoreAccumulator
from agrisim.learn.model import Model
from agrisim.learn.onnx_fixed import as_input
from agrisim.learn.photos import open_photos, unlabelled_origin
from agrisim.wording import counted

_MOST_PHOTOS = 24


class Calibration:
    """Some of the photos, each as a batch of one. Without a `size`, the commonest is taken."""

    def __init__(
        self, path: Path, model: Model, size: tuple[int, int] | None, dtype: type, say: Callable[..., None]
    ) -> None:
        self._bands = model.bands
        photos = _labelled_if_any(open_photos(path, model.bands, say), model.bands).spread(_MOST_PHOTOS)
        kinds = [
            (pixels.shape[1::-1], pixels.shape[2], pixels.dtype)
            for pixels in map(self._pixels, photos.samples)
        ]
        self.size = size or Counter(kind[0] for kind in kinds).most_common(1)[0][0]
        wanted = (self.size, model.channels, np.dtype(dtype))
        self._photos = photos.keep(
            [s for s, kind in zip(photos.samples, kinds, strict=True) if kind == wanted]
        )
        if not self._photos:
            ours, theirs = (f"{w}×{h}×{c} of {8 * t.itemsize} bits" for (w, h), c, t in (wanted, kinds[0]))
            raise AgrisimError(
                f"the export takes {ours}, but {photos.samples[0].image} is {theirs}: "
                "give that camera's photos"
            )
        self.labelled = photos.samples[0].annotation is not None
        self.origin = self._photos.origin if self.labelled else unlabelled_origin(self._photos)
        count = counted(len(self._photos), "labelled photo" if self.labelled else "photo")
        say("Calibrating int8 on {} of {}×{}".format(count, *self.size))

    def _pixels(self, sample: Sample) -> np.ndarray:
        return stack_bands(sample.load_bands(self._bands), self._bands)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (as_input(self._pixels(sample)) for sample in self._photos.samples)

    def plant_iou(
        self, found: Iterable[np.ndarray], expected: Iterable[np.ndarray], classes: Classes
    ) -> float:
        """Of a label for each photo: against the photos' own if they have them, or else those `expected`."""
        if self.labelled:
            expected = (sample.load(self._bands).label for sample in self._photos.samples)
        scores = ScoreAccumulator(self._photos.classes if self.labelled else classes, classes)
        for truth, label in zip(expected, found, strict=True):
            scores.add("", truth, label)
        return scores.scores()["pooled"]["iou"]["plants"] or 0.0


def _labelled_if_any(photos: Dataset, bands: tuple[str, ...]) -> Dataset:
    with suppress(AgrisimError):  # There are no labels, or none whose meaning is plain.
        labelled, files = open_dataset(photos.root), {sample.image for sample in photos.samples}
        if kept := [sample for sample in labelled.samples if sample.image in files]:
            return labelled.keep(kept).with_bands(bands).readable(bands)
    return photos
