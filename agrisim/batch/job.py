"""What to render, and where to."""

import hashlib
import json
import os
import platform
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import agrisim
from agrisim.batch.messages import Task
from agrisim.datasets.files import META
from agrisim.datasets.manifest import IMAGE_FORMATS, MOST_FRAMES, Manifest
from agrisim.datasets.writer import DatasetWriter, Files, encode_frame
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.recipe import Recipe, files
from agrisim.resources import SHADERS

if TYPE_CHECKING:
    from agrisim.render.renderer import Renderer


_FINE_JPEG = 95  # for a sensor that has no JPEG of its own


@cache
def generator_version() -> str:
    """The release and a hash of the code and assets that decide pixels, which in a checkout may change."""
    package = Path(agrisim.__file__).parent
    sources = [path for part in ("recipe", "scene", "render") for path in (package / part).rglob("[!.]*.py")]
    sources += [
        path for path in SHADERS.rglob("[!.]*") if path.suffix in (".glsl", ".vert", ".frag", ".geom")
    ]
    texts = [*sorted(path.read_text(encoding="utf-8") for path in sources), files.shipped_digest()]
    return f"{agrisim.__version__}+{hashlib.sha256(''.join(texts).encode()).hexdigest()[:10]}"


def _jpeg_quality(sensor: dict[str, float]) -> int:
    quality = 100 + (sensor["jpeg"] - 100) * sensor["processing"]
    return int(quality) if quality < 100 else _FINE_JPEG


@dataclass(frozen=True)
class RenderJob:
    recipe: Recipe
    out: Path
    frames: int
    seed: int
    layers: tuple[str, ...]
    device: int | None
    shard: tuple[int, int]  # I of N
    image_format: str = "png"
    token: str = field(default_factory=lambda: os.urandom(8).hex())  # tells this run from any other
    generator: str = field(default_factory=lambda: generator_version())

    def __post_init__(self) -> None:
        if not 1 <= self.frames <= MOST_FRAMES:
            raise AgrisimError(f"`n=` must be between 1 and {MOST_FRAMES:,}, not {self.frames}")
        if not 0 <= self.seed < 2**63:
            raise AgrisimError(f"`seed=` must be between 0 and 2^63 - 1, not {self.seed}")
        if not 0 <= self.shard[0] <= self.shard[1] or self.shard[1] < 1:
            raise AgrisimError("`shard=` I of N needs I between 0 and N, and N of 1 or more")
        if not self.layers:
            raise AgrisimError(f"`layers=` names no layer: choose from {', '.join(self.recipe.layers)}")
        self.recipe.check_layers(self.layers)
        if self.image_format not in IMAGE_FORMATS:
            raise AgrisimError(f"`image_format=` is png or jpg, not '{self.image_format}'")
        if self.image_format == "jpg" and self.recipe.draw().sensor.bits != 8:
            raise AgrisimError('a JPEG holds 8 bits: set sensor.bits to 8, or use `image_format="png"`')

    @property
    def indices(self) -> range:
        """Shard N/N is shard 0/N, so job arrays that count from 0 or from 1 both cover every frame."""
        number, count = self.shard
        return range(number % count, self.frames, count)

    @property
    def writer(self) -> DatasetWriter:
        return DatasetWriter(self.out, f"shard-{self.indices.start}-of-{self.indices.step}", self.token)

    def draw(self, renderer: "Renderer", task: Task) -> Frame:
        if generator_version() != self.generator:
            raise AgrisimError("agrisim was changed after this run had loaded it: start the run again")
        layers = [part for part in task.parts if part != META] or ["label"]
        scene = self.recipe.scene(self.seed, task.frame)
        if self.image_format == "png":
            return renderer.render(scene, layers, describe=META in task.parts)
        # The sensor's JPEG is left to `finish`, so that the image is encoded once.
        frame = renderer.render(
            replace(scene, sensor=scene.sensor.replace(jpeg=100)), layers, META in task.parts
        )
        frame.meta["sensor"]["jpeg"] = scene.sensor.jpeg
        return frame

    def finish(self, task: Task, frame: Frame) -> Files | None:
        """Writes the frame's files, or returns them for the run to write.

        A worker cannot write before the run has claimed the folder, which it does once a first frame has
        shown that the job works and fits the disk. One on another machine may never see the folder.
        """
        quality = _jpeg_quality(frame.meta["sensor"]) if self.image_format == "jpg" else None
        encoded = encode_frame(frame, task.parts, quality)
        try:
            self.writer.write(task.frame, encoded)
        except OSError:
            return encoded
        return None

    def manifest(self) -> Manifest:
        recipe = files.relative(self.recipe.to_dict(), self.out)
        return Manifest(
            format=IMAGE_FORMATS[self.image_format],
            image_format=self.image_format,
            seed=self.seed,
            fingerprint=self.recipe.fingerprint(),
            generator=self.generator,
            size=self.recipe.size,
            layers=dict.fromkeys(self.layers, self.frames),
            frames_per_field=self.recipe.frames_per_field,
            bands=self.recipe.bands,
            versions={
                "agrisim": agrisim.__version__,
                "numpy": np.__version__,
                "python": platform.python_version(),
            },
            origin=self.recipe.origin,
            listed=0,
            recipe=json.loads(json.dumps(recipe)),  # as it will read back
        )
