"""The frames to export, and what a format has to provide."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from agrisim.class_choice import PlantKind, class_of
from agrisim.classes import SKY, Classes
from agrisim.datasets.codec import as_8_bits, decode_layer
from agrisim.datasets.files import META, find_file
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.relabel import mark_sky, relabel
from agrisim.errors import AgrisimError


@dataclass(frozen=True)
class Source:
    """One stored frame."""

    root: Path
    manifest: Manifest
    index: int
    split: str
    name: str  # the file stem, unique in the export
    number: int  # from 1, unique in the export

    def read(self, layer: str) -> np.ndarray:
        return decode_layer(self._path(layer), self.manifest.size)

    def has(self, layer: str) -> bool:
        return find_file(self.root, layer, self.index) is not None

    def far_canopy(self, ids: np.ndarray) -> np.ndarray:
        """The label, where plants are too far away to be told apart. `ids` is the `plant` layer."""
        return self.read("label") * (ids == 0) if self.has("label") else np.zeros(ids.shape, np.uint8)

    def meta(self) -> dict[str, Any]:
        return json.loads(self._path(META).read_bytes())

    def plants(self) -> list[dict[str, Any]]:
        return self.meta()["plants"]

    def by_plant(self, value: Callable[[dict[str, Any]], int]) -> np.ndarray:
        """A table from the `plant` layer's ids to an 8-bit value for each plant. Soil gets 0."""
        plants = self.plants()
        table = np.zeros(max((plant["id"] for plant in plants), default=0) + 1, np.uint8)
        table[[plant["id"] for plant in plants]] = [value(plant) for plant in plants]
        return table

    def copy_image(self, layer: str, folder: Path, allow_jpeg: bool = True) -> Path:
        """A copy, not a link, since some trainers rewrite their images in place."""
        suffix, content = as_8_bits(self._path(layer), self.manifest.size, allow_jpeg)
        path = folder / (self.name + suffix)
        path.write_bytes(content)
        return path

    def _path(self, part: str) -> Path:
        if path := find_file(self.root, part, self.index):
            return path
        raise ValueError(f"its {part} file is missing")


@dataclass(frozen=True)
class Options:
    classes: Classes
    polygons: bool
    min_area: int
    amodal: bool = False


class Format:
    """Writes into `staging`, whose contents move to `out` once they are complete."""

    layers: ClassVar[tuple[str, ...]]

    def __init__(self, staging: Path, out: Path, options: Options, further_bands: list[str]) -> None:
        self.staging, self.out, self.options, self.further_bands = staging, out, options, further_bands
        self.classes = options.classes
        self.notes: list[str] = []
        self._class_of = cache(lambda kind: class_of(kind, options.classes))

    def class_of(self, plant: dict[str, Any]) -> int:
        """The label value of an entry of a frame's `plants`."""
        return self._class_of(PlantKind.from_meta(plant))

    def label(self, source: Source) -> np.ndarray:
        """The frame's label in the chosen classes."""
        if self.classes == source.manifest.label_classes:
            return source.read("label")
        meta = source.meta()
        plants = {plant["id"]: PlantKind.from_meta(plant) for plant in meta["plants"]}
        label = relabel(source.read("label"), plants, self.classes, lambda: source.read("plant"))
        if not (self.classes.sky and meta.get("sees_horizon")):
            return label
        if not source.has(SKY):
            command = source.manifest.render_command(source.root, [SKY])
            raise AgrisimError(f"{source.root} lacks sky files that `classes=` needs; run: {command}")
        return mark_sky(label, source.read(SKY), self.classes.sky)

    def folders(self) -> Iterator[str]:
        raise NotImplementedError

    def convert(self, source: Source) -> Any:
        """Write one frame's own files. Runs on many threads at once."""
        raise NotImplementedError

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        """Take what `convert` returned, in order, and write the files that frames share."""
        for _ in converted:
            pass
