"""Rendering on demand for training, with nothing on disk."""

import functools
import itertools
import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import torch
from torch import distributed
from torch.utils.data import IterableDataset, get_worker_info

from agrisim.batch.job import generator_version
from agrisim.batch.producer import FrameProducer
from agrisim.class_choice import ClassChoice, PlantKind
from agrisim.classes import IGNORE, SKY, Classes
from agrisim.datasets.relabel import mark_sky, relabel
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.bands import RGB
from agrisim.recipe import Recipe
from agrisim.recipe.camera import ID_LAYERS
from agrisim.recipe.flora import species_file
from agrisim.recipe.values import extremes
from agrisim.render.devices import shared_devices
from agrisim.render.renderer import Renderer
from agrisim.scene.view import View

MOST_WORKERS = 256
# Far beyond any stored dataset, so that a stream never trains on the test frames of its recipe.
_FIRST_FIELD = 2**32


def to_tensors(frame: Frame) -> dict[str, Any]:
    """Images become C×H×W floats from 0 to 1, ids H×W int64, and the frame's number `index`."""
    item = {"index": frame.meta["index"]}
    for name, layer in frame.layers.items():
        if name in ID_LAYERS:
            item[name] = torch.from_numpy(layer.astype(np.int64))
        else:
            planes = np.atleast_3d(layer).transpose(2, 0, 1).astype(np.float32, order="C")
            planes /= np.iinfo(layer.dtype).max if layer.dtype.kind == "u" else 1
            item[name] = torch.from_numpy(planes)
    return item


class FieldStream(IterableDataset):
    """Frames that never repeat, across epochs, loader workers and distributed ranks.

    An epoch is `frames` frames on each rank, or endless. Each loader worker renders in a fresh process,
    because OpenGL does not survive the fork that starts it.
    """

    def __init__(
        self,
        recipe: Recipe | str = "default",
        frames: int | None = None,
        *,
        seed: int = 0,
        layers: Sequence[str] | None = None,
        transform: Callable[[Frame], Any] = to_tensors,
        device: int | None = None,
    ) -> None:
        recipe = Recipe.preset(recipe) if isinstance(recipe, str) else recipe
        recipe.check_layers(layers := tuple(layers or recipe.default_layers))
        if frames is not None and frames < 1:
            raise AgrisimError(f"frames must be 1 or more, not {frames}")
        self._producer, self._frames, self._transform = FrameProducer(recipe, seed, layers), frames, transform
        self._devices = shared_devices(device)
        self._place = _rank_and_ranks()
        # Workers get a copy of the dataset each epoch; only shared memory remembers where they stopped.
        self._served = torch.zeros(MOST_WORKERS, dtype=torch.int64).share_memory_()

    def __len__(self) -> int:
        if self._frames is None:
            raise TypeError("an endless stream has no length")
        return self._frames

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker knows nothing of the process group.
        return {**vars(self), "_place": max(self._place, _rank_and_ranks())}

    def __iter__(self) -> Iterator[Any]:
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        if workers > MOST_WORKERS:
            raise AgrisimError(f"a stream takes at most {MOST_WORKERS} loader workers")
        rank, ranks = max(self._place, _rank_and_ranks())
        per_field = self._producer.recipe.frames_per_field

        def index_of(number: int) -> int:
            field, shot = divmod(number, per_field)
            return (_FIRST_FIELD + (field * MOST_WORKERS + worker) * ranks + rank) * per_field + shot

        share = None if self._frames is None else len(range(worker, self._frames, workers))
        indices = map(index_of, itertools.islice(itertools.count(int(self._served[worker])), share))
        device = self._devices[int(os.environ.get("LOCAL_RANK", rank)) % len(self._devices)]
        peers = workers * int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        with closing(self._producer.frames(indices, device, peers)) as frames:
            for frame in frames:
                self._served[worker] += 1
                yield self._transform(frame)


def _rank_and_ranks() -> tuple[int, int]:
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


class RenderedFrames:
    """A recipe as a source of frames for agrisim's own trainer."""

    synthetic = True

    def __init__(
        self,
        recipe: Recipe,
        frames: int,
        seed: int,
        classes: str | Classes | None = None,
        ignore: str | None = None,
    ) -> None:
        choice = ClassChoice.parse(classes).ignoring(ignore)
        if choice.by == "species":
            raise AgrisimError(
                "classes by species follow from a stored dataset: render one, or name the classes"
            )
        stand = recipe.to_dict()["crop"]
        self.crop = stand["species"]
        rows = recipe.to_dict()["field"]["rows"] or ()
        named = [stand["species"], stand["intercrop"], *(row.get("species") for row in rows)]
        sown = (name for node in named for name in extremes("species", node) if name)
        self.classes = choice.classes_for(
            {PlantKind("crop", species_file(name).stem) for name in sown} if choice.by else ()
        )
        self._sky = IGNORE if choice.ignores_sky else self.classes.sky
        self.name = "frames rendered on demand"
        self.long_side = max(recipe.size)
        self.origin = recipe.origin
        self._recipe, self._frames, self._seed = recipe, frames, seed
        self._first = _FIRST_FIELD * recipe.frames_per_field
        cameras = (
            recipe.draw(seed, self._first + index).camera for index in range(0, frames, 1 + frames // 32)
        )
        self.resolutions = [1000 * View(camera).metres_per_pixel for camera in cameras]
        self.mm_per_pixel = statistics.median(self.resolutions)

    def __len__(self) -> int:
        return self._frames

    def _layers(self, bands: tuple[str, ...]) -> list[str]:
        """A camera without a red, green or blue band of its own has it in `rgb`."""
        own = self._recipe.default_layers
        return list(dict.fromkeys("rgb" if band in RGB and band not in own else band for band in bands))

    def identity(self, bands: tuple[str, ...]) -> str:
        self._recipe.check_layers(self._layers(bands))
        return (
            f"{self._recipe.fingerprint()} {generator_version()} {self._seed} {self._frames}"
            + " no sky" * (self._sky == IGNORE)
        )

    def load(self, index: int, bands: tuple[str, ...]) -> Frame:
        scene = self._recipe.scene(self._seed, self._first + index)
        layers = [*self._layers(bands), "plant", "label", *[SKY] * bool(self._sky)]
        frame = self._renderer.render(scene, layers)
        for band in set(bands) - set(layers):
            frame.layers[band] = np.ascontiguousarray(frame.rgb[..., RGB.index(band)])
        if self.classes != Classes():
            plants = {plant["id"]: PlantKind.from_meta(plant) for plant in frame.meta["plants"]}
            frame.layers["label"] = relabel(frame.label, plants, self.classes, lambda: frame.plant)
        if self._sky:
            frame.layers["label"] = mark_sky(frame.label, frame.sky, self._sky)
        return frame

    @functools.cached_property
    def _renderer(self) -> Renderer:
        return Renderer()
