"""Training batches. Batch n depends only on the job and n, so a resumed run sees what it would have seen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import fingerprint
from agrisim.datasets.read.rendered import RenderedLabel
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.images import decode
from agrisim.io.threads import map_in_threads
from agrisim.learn.augment import WorkingFrame, crop_example, whole_example
from agrisim.learn.inputs import FrameSource, WorkingImage, resize_label
from agrisim.learn.job import Job
from agrisim.learn.loose import loosen
from agrisim.learn.model import Model
from agrisim.learn.plants import find_plants
from agrisim.learn.stems import PlantMap, crop_targets

_CACHE_BYTES = 1 << 30  # For each source.
_WINDOW = 128
_LEAST_USES = 4  # Crops taken from a frame, on average, to repay decoding it.
_AHEAD = 4


class Batch(NamedTuple):
    images: np.ndarray
    """N×H×W×C float32."""
    labels: np.ndarray
    """N×H×W uint8."""
    stems: np.ndarray | None = None
    """N×4×h×w as `learn.stems` describes them, if any frame's plants are known."""


class _Frames:
    """Picks and caches the frames of one source.

    Crops come from a window that slides once through the shuffled source, so that each frame is decoded
    about once and memory stays bounded. Whole frames are taken in turn, each once in an epoch.
    """

    def __init__(self, job: Job, number: int, share: float, seen: set[str]) -> None:
        self._job, self._number, self._seen = job, number, seen
        self.source: FrameSource = job.feeds[number].source
        self._native_mm = self.source.mm_per_pixel
        self._reads_plants = job.reads_plants(self.source)
        self._teacher: Model | None = None
        self._cache: dict[int, WorkingFrame] = {}
        self._order = self._shuffled(0)
        self._epoch = 0
        example = self.get(int(self._order[0]))
        self.channels = example.image.shape[2]
        self.has_plants = example.plants is not None
        label_bytes = example.label.size * (3 if job.config.learns_stems else 1)
        self._room = max(8, _CACHE_BYTES // (example.image.nbytes + label_bytes))
        draws = job.config.steps * job.config.batch * share
        self._used = min(len(self.source), max(_WINDOW, int(draws / _LEAST_USES)))
        self._window = min(self._used, _WINDOW, self._room)

    def learn_from(self, teacher: Model) -> None:
        self._teacher = teacher
        self._cache = {index: frame for index, frame in self._cache.items() if frame.plants}

    def _shuffled(self, epoch: int) -> np.ndarray:
        return np.random.default_rng([self._job.seed, 1, self._number, epoch]).permutation(len(self.source))

    def in_window(self, step: int, rng: np.random.Generator) -> WorkingFrame:
        start = 0 if self._window == self._used else step * self._used // self._job.config.steps
        if len(self._cache) > self._window:
            window = set(self._order[np.arange(start, start + self._window) % self._used].tolist())
            self._cache = {index: frame for index, frame in self._cache.items() if index in window}
        return self.get(int(self._order[(start + rng.integers(self._window)) % self._used]))

    def in_turn(self, draw: int) -> WorkingFrame:
        epoch, place = divmod(draw, len(self.source))
        if epoch != self._epoch:
            self._epoch, self._order = epoch, self._shuffled(epoch)
        if len(self._cache) > self._room:
            self._cache.popitem()
        return self.get(int(self._order[place]))

    def get(self, index: int) -> WorkingFrame:
        if index not in self._cache:
            self._cache[index] = self._prepare(index)
        return self._cache[index]

    def _prepare(self, index: int) -> WorkingFrame:
        inputs = self._job.inputs
        frame = self.source.load(index, inputs.bands)
        image, classes = inputs.prepare(frame, self._native_mm), self._job.classes
        self._seen.add(fingerprint(image.pixels))
        label = resize_label(frame.label, (image.pixels.shape[1], image.pixels.shape[0]))
        if self._job.loosens(self.source):
            label = loosen(label, classes)
        working = WorkingFrame.of(image, label, len(classes), inputs.bands[0] == "rgb", self.source.synthetic)
        return replace(working, plants=self._plants(index, frame, image, label))

    def _plants(self, index: int, frame: Frame, image: WorkingImage, label: np.ndarray) -> PlantMap | None:
        """At working scale: the source's own, or else those that the teacher finds within the label."""
        if self._reads_plants:
            assert isinstance(self.source, Dataset)
            sample = self.source.samples[index]
            assert isinstance(sample.annotation, RenderedLabel) and sample.annotation.instance_file
            frame = Frame(
                {"plant": decode(sample.annotation.instance_file).pixels[..., 0]}, sample.metadata()
            )
        if self._job.config.learns_stems and "plant" in frame.layers and "plants" in frame.meta:
            return PlantMap.of_rendered(frame).resized((label.shape[1], label.shape[0])).within(label)
        if self._teacher is None:
            return None
        image = replace(image, shape=label.shape, valid=None)
        found = find_plants(self._teacher.maps(image), image, self._teacher.classes, label)
        return PlantMap(
            found.ids.astype(np.uint16), np.pad(found.stems, ((1, 0), (0, 0)), constant_values=np.nan)
        )


class Batches:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.seen: set[str] = set()  # Fingerprints of the frames decoded so far.
        shares = np.array([feed.share for feed in job.feeds])
        self._shares = shares / shares.sum()
        self._sources = [_Frames(job, number, share, self.seen) for number, share in enumerate(self._shares)]
        self.channels = self._sources[0].channels
        self.teaches_stems = any(frames.has_plants for frames in self._sources)

    def learn_from(self, teacher: Model) -> None:
        """From now on this model, which must not change, finds the plants of frames that have masks alone."""
        for frames in self._sources:
            frames.learn_from(teacher)

    def class_pixels(self) -> np.ndarray:
        """How much of the training data each class covers."""
        total = np.zeros(len(self._job.classes))
        for frames, share in zip(self._sources, self._shares, strict=True):
            for draw in range(len(frames.source)):
                counts = np.bincount(frames.in_turn(draw).label.ravel(), minlength=len(total))
                total += counts[: len(total)] * share / len(frames.source)
        return total

    def _draws_before(self, step: int) -> np.ndarray:
        """How many examples each source has given, as near its share as whole numbers allow."""
        left, share_left, draws = step * self._job.config.batch, 1.0, []
        for share in self._shares[:-1]:
            draws.append(round(left * min(1.0, share / share_left)))
            left, share_left = left - draws[-1], share_left - share
        return np.array([*draws, left])

    def make(self, step: int) -> Batch:
        rng = np.random.default_rng([self._job.seed, 0, step])
        config = self._job.config
        examples, plants = [], []
        for frames, *draws in zip(
            self._sources, self._draws_before(step), self._draws_before(step + 1), strict=True
        ):
            for draw in range(*draws):
                frame = frames.in_turn(draw) if config.frame_size else frames.in_window(step, rng)
                if frame.image.shape[2] != self.channels:
                    raise AgrisimError(
                        f"{frames.source.name} has {frame.image.shape[2]} channels where others have "
                        f"{self.channels}: train on one camera's bands"
                    )
                examples.append(
                    whole_example(frame, rng) if config.frame_size else crop_example(frame, config, rng)
                )
                plants.append(frame.plants)
        images, labels, matrices = zip(*examples, strict=True)
        stems = np.stack(list(map(crop_targets, plants, matrices, labels))) if any(plants) else None
        return Batch(np.stack(images), np.stack(labels), stems)

    def stream(self, steps: range) -> Iterator[Batch]:
        """Made a few steps ahead, on one background thread."""
        return map_in_threads(self.make, steps, _AHEAD, threads=1)
