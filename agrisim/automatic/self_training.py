"""The training runs of `auto`."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agrisim.datasets.read import Dataset
from agrisim.frame import Frame
from agrisim.io.cache import digest
from agrisim.learn.config import TrainingConfig
from agrisim.learn.inputs import FrameSource, Inputs
from agrisim.learn.job import Feed, Job, fine_tuning
from agrisim.learn.model import Model
from agrisim.learn.photos import unlabelled_origin
from agrisim.origin import Origin

_ENCODER_RATE = 0.3  # More than usual: it is the encoder that has never seen a photo.


@dataclass(frozen=True)
class WithLabels:
    """Photos with labels of any size that are held in memory, as a `FrameSource`."""

    photos: Dataset
    labels: Sequence[np.ndarray]
    synthetic = False
    name = "the photos, model-labelled"
    mm_per_pixel = None

    def __len__(self) -> int:
        return len(self.photos)

    @property
    def long_side(self) -> int:
        return self.photos.long_side

    @cached_property
    def origin(self) -> Origin:
        return unlabelled_origin(self.photos)

    def identity(self, bands: tuple[str, ...]) -> str:
        labels = [hashlib.sha256(label.tobytes()).hexdigest() for label in self.labels]
        return digest([self.photos.identity(bands), labels])

    def load(self, index: int, bands: tuple[str, ...]) -> Frame:
        frame = self.photos.samples[index].load_bands(bands)
        frame.layers["label"] = self.labels[index]
        return frame


def going_on_from(
    start: Model,
    inputs: Inputs,
    shares: Sequence[tuple[FrameSource | None, float]],
    steps: int,
    seed: int,
    loose_labels: bool = False,
) -> Job:
    """A run on those of the sources that have frames, each filling its share of the batches."""
    feeds = tuple(Feed(source, share) for source, share in shares if source and share)
    frames = sum(len(feed.source) for feed in feeds)
    config = fine_tuning(
        replace(TrainingConfig.preset("quick"), network=start.network, encoder_rate=_ENCODER_RATE).for_frames(
            frames, steps
        )
    )
    return Job(feeds, inputs, config, seed, loose_labels, init=start)
