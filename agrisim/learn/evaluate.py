"""Scoring a model, or anything else that labels frames."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from agrisim.classes import Classes
from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import Fingerprints, fingerprint
from agrisim.datasets.read.named_splits import SPLIT_FOLDERS
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.threads import map_in_threads
from agrisim.learn.inputs import FrameSource, classes_of, stack_bands
from agrisim.learn.metrics import ScoreAccumulator
from agrisim.learn.plant_metrics import Guess, PlantScores
from agrisim.learn.resolutions import Resolutions
from agrisim.origin import Origin


class Segmenter(Protocol):
    """One that knows single plants also has `guess`, which takes what `segment` does and gives a `Guess`."""

    classes: Classes
    origin: Origin

    @property
    def bands(self) -> tuple[str, ...]: ...

    @property
    def seen(self) -> list[str]:
        """Fingerprints of the frames it learned from, rendered ones too."""

    def segment(self, frame: Frame, native_mm: float | None) -> np.ndarray:
        """The label of a frame of this ground resolution, at the frame's size."""


class _Familiar:
    """The frames that a model learned from, and the real photos that went into its data in any way."""

    def __init__(self, model: Segmenter) -> None:
        self._model = model
        self._seen, self._photos = Fingerprints(model.seen), Fingerprints(model.origin.photos)

    def load(self, source: FrameSource, index: int) -> tuple[Frame, bool]:
        """A frame, and whether it is one of those."""
        frame = source.load(index, self._model.bands)
        listed = self._model.origin.photos and isinstance(source, Dataset)
        if listed and source.samples[index].fingerprint() in self._photos:  # type: ignore[attr-defined]
            return frame, True
        return frame, fingerprint(stack_bands(frame, self._model.bands)) in self._seen


def evaluate(
    model: Segmenter,
    sources: Sequence[FrameSource],
    allow_seen: bool = False,
    tick: Callable[[int], None] = lambda _: None,
    stem_distance: float | None = None,
) -> dict[str, Any]:
    """Scores at the labels' own resolution. A frame that went into the model is refused.

    With a `stem_distance`, single plants are scored too, where a dataset has their stems or instances.
    """
    plants = PlantScores(stem_distance, classes_of(sources[0]), model.classes) if stem_distance else None
    accumulator = ScoreAccumulator(classes_of(sources[0]), model.classes)
    familiar, seen_frames = _Familiar(model), 0
    for source in sources:
        samples = source.samples if isinstance(source, Dataset) else ()
        native = Resolutions(samples, source.mm_per_pixel)
        loading = map_in_threads(partial(familiar.load, source), range(len(source)), 1, threads=1)
        for index, (frame, seen) in enumerate(loading):
            name = frame.meta.get("name", str(index))
            if seen and not allow_seen:
                raise AgrisimError(
                    f"the model was trained on {name} of {source.name}, on a copy of it, or on frames "
                    "made from it: test on other images (`allow_seen=True` scores it anyway)"
                )
            seen_frames += seen
            native_mm = native.of(samples[index]) if samples else native.given
            if plants and samples:
                predicted = _score_plants(plants, model, samples[index], frame, native_mm)
            else:
                predicted = model.segment(frame, native_mm)
            accumulator.add(name, frame.label, predicted)
            tick(len(accumulator.names))
    return (
        accumulator.scores() | (plants.scores() if plants else {}) | {"images_seen_in_training": seen_frames}
    )


def _score_plants(
    scores: PlantScores, model: Segmenter, sample: Sample, frame: Frame, native_mm: float | None
) -> np.ndarray:
    """Returns the predicted label, so that the network runs once."""
    stems, instances = sample.stems(), sample.instances()
    if stems is None and instances is None:
        return model.segment(frame, native_mm)
    guess = (
        model.guess(frame, native_mm) if hasattr(model, "guess") else Guess(model.segment(frame, native_mm))
    )
    scores.add(frame.label, stems, instances, guess)
    return guess.label


def frames_to_score(model: Segmenter, dataset: Dataset, split: str | None) -> tuple[str, Dataset]:
    """By default the dataset's most held-back split.

    One without splits is scored whole, unless the model was trained on it: then on its test block.
    """
    if split is None and not dataset.splits:
        familiar, some = _Familiar(model), dataset.with_bands(model.bands).spread(32).readable(model.bands)
        known = model.seen or model.origin.photos
        split = "test" if known and any(familiar.load(some, i)[1] for i in range(len(some))) else "all"
    split = (split or list(dataset.splits)[-1]).casefold()
    if split != "all":
        dataset, split = dataset.with_splits(), SPLIT_FOLDERS.get(split, split)
        if split not in dataset.splits:
            raise AgrisimError(
                f"{dataset.root} has no labelled '{split}' split: choose {', '.join(dataset.splits)} or all"
            )
        dataset = dataset.split(split)
    return split, dataset.with_bands(model.bands).readable(model.bands)
