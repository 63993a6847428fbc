"""A rendered frame's label in any classes, from what its metadata says of each plant."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from agrisim.class_choice import ClassChoice, PlantKind, class_of
from agrisim.classes import ROLES, SKY, Classes
from agrisim.datasets.files import find_file
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.read.annotation import IGNORE, Labelling, Shape2D
from agrisim.datasets.read.masks import Mask
from agrisim.datasets.read.text import expecting, parse_json, read_bytes
from agrisim.datasets.relabel import mark_sky, relabel
from agrisim.errors import AgrisimError
from agrisim.io.cache import file_digest
from agrisim.io.images import decode


@dataclass(frozen=True)
class RenderedLabel(Mask):
    meta: Path | None = None
    by_plant: bool = False
    """Whether classes finer than crop and weed are wanted."""
    ignores_sky: bool = False

    def with_choice(self, choice: ClassChoice) -> Self:
        """Its values mean what they were rendered as, whatever is said about masks."""
        return replace(self, by_plant=not choice.is_by_role, ignores_sky=choice.ignores_sky)

    def _metadata(self, to_tell: str) -> Any:
        if not self.meta or not self.meta.is_file():
            raise AgrisimError(f"{self.file} has no file in meta/ to tell its {to_tell}: run `agrisim check`")
        return parse_json(read_bytes(self.meta), self.meta)

    def _plants(self) -> dict[int, PlantKind]:
        meta = self._metadata("species")
        with expecting("metadata", str(self.meta)):
            return {int(plant["id"]): PlantKind.from_meta(plant) for plant in meta["plants"]}

    def kinds(self) -> set[PlantKind]:
        return set(self._plants().values()) if self.by_plant else super().kinds()

    def read(self, shape: Shape2D, classes: Classes, instances: bool = False) -> Labelling:
        labelling = super().read(shape, Classes(), instances)
        label = self._by_plant(labelling.label, classes) if self.by_plant else labelling.label
        if (self.ignores_sky or classes.sky) and (sky := self._sky(label.shape)) is not None:
            label = mark_sky(label, sky, IGNORE if self.ignores_sky else classes.sky)
        return labelling._replace(label=label)

    def _by_plant(self, label: np.ndarray, classes: Classes) -> np.ndarray:
        plants = self._plants()
        by_role = {(kind.role, class_of(kind, classes)) for kind in set(plants.values())}
        if self.instance_file is None and len(dict(by_role)) == len(by_role):  # None need telling apart.
            return np.array([0, *(dict(by_role).get(role, IGNORE) for role in ROLES[1:])], np.uint8)[label]
        purpose = ", ".join(classes.names[1:])
        return relabel(
            label, plants, classes, lambda: self._layer("plant", self.instance_file, label.shape, purpose)
        )

    def _sky(self, shape: tuple[int, ...]) -> np.ndarray | None:
        file = find_file(self.file.parents[1], SKY, int(self.file.stem))
        if file is None and not self._metadata("view").get("sees_horizon"):
            return None
        return self._layer(SKY, file, shape, "telling sky from soil")

    def _layer(self, name: str, file: Path | None, shape: tuple[int, ...], purpose: str) -> np.ndarray:
        root = self.file.parents[1]
        if file is None:
            command = Manifest.load(root).render_command(root, [name])
            raise AgrisimError(f"{root} needs its {name} layer for {purpose}; run: {command}")
        pixels = decode(file).pixels[..., 0]
        if pixels.shape != shape:
            raise AgrisimError(f"{file} is not the size of its label: run `agrisim check`")
        return pixels

    def digest(self) -> str:
        return (
            super().digest()
            + (file_digest(self.meta) if self.by_plant and self.meta else "")
            + SKY * self.ignores_sky
        )

    def meanings(self) -> list[str]:
        return (["by plant"] if self.by_plant else super().meanings()) + ["sky=ignore"] * self.ignores_sky
