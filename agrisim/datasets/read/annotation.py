"""What every kind of label offers, be it a mask, a rendered layer or outlines in a file."""

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from agrisim.class_choice import ClassChoice, PlantKind, class_of
from agrisim.classes import IGNORE, SKY, Classes
from agrisim.errors import AgrisimError

SOIL_KIND, IGNORED_KIND = PlantKind("soil", "soil"), PlantKind("ignore", "ignore")

Shape2D = tuple[int, int]  # height, width


class Stem(NamedTuple):
    """Where a plant leaves the ground, in pixels of the upright image. Pixel centres are whole numbers."""

    x: float
    y: float
    role: str | None
    """Crop or weed; None if the file does not tell."""
    name: str


class Labelling(NamedTuple):
    """A label as its file has it."""

    label: np.ndarray
    instances: np.ndarray | None = None
    """A number for each plant; 0 is none."""
    orientation: int | None = 1
    """The file's own EXIF turn, not yet applied. None where the format is upright by definition."""


class Annotation(ABC):
    """One frame's label. It is decoded only when asked for."""

    file: Path

    @abstractmethod
    def with_choice(self, choice: ClassChoice) -> Self:
        """With the meanings that the user gave to its values or names."""

    @abstractmethod
    def kinds(self) -> set[PlantKind]:
        """All that it may hold."""

    @abstractmethod
    def read(self, shape: Shape2D, classes: Classes, instances: bool = False) -> Labelling:
        """`shape` is that of the upright image, for formats that store no size."""

    @abstractmethod
    def digest(self) -> str:
        """Changes with the content and with what it is taken to mean."""

    @abstractmethod
    def meanings(self) -> list[str]:
        """For the user, such as `1=crop`."""

    def stems(self, shape: Shape2D) -> list[Stem] | None:
        return None

    def images(self) -> list[Path]:
        """Its files that are decoded as images."""
        return []


class UnknownNames(AgrisimError):
    def __init__(self, file: Path, names: list[str]) -> None:
        self.file, self.names = file, names
        listed = ", ".join(repr(name[:60]) for name in names[:12]) + " and more" * (len(names) > 12)
        # A name is matched by its letters, so it can be typed without what would break the text apart.
        typed = re.sub(r"\W+", " ", names[0][:60]).strip() or "other"
        super().__init__(
            f"say whether each of {listed} in {file} is crop, weed, soil or ignore, "
            f'as in `classes="{typed}=crop{",other=weed" * (len(names) > 1)}"`'
        )


def value_of(kind: PlantKind, classes: Classes) -> int:
    if is_plant(kind):
        return class_of(kind, classes)
    return IGNORE if kind.role == "ignore" else classes.sky * (kind.species == SKY)


def is_plant(kind: PlantKind) -> bool:
    return kind.role in ("crop", "weed")
