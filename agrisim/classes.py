"""The classes of a label image. Datasets, models and exports carry them as data."""

import colorsys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from agrisim.errors import AgrisimError, suggest
from agrisim.frame import CLASSES, CROP, PALETTE, SKY_COLOUR

ROLES = CLASSES
MOST_CLASSES = 200
IGNORE = 255  # A pixel that counts neither in the loss nor in a score.
SKY = "sky"  # A layer, and on request a class whose role is soil.


@dataclass(frozen=True)
class LabelClass:
    name: str
    role: str
    """Soil, crop or weed: what a weeder does with it, and where it counts in plant IoU."""


@dataclass(frozen=True)
class Classes:
    """A label's value indexes these. The first is soil."""

    members: tuple[LabelClass, ...] = tuple(LabelClass(role, role) for role in ROLES)

    def __post_init__(self) -> None:
        for member in self.members:
            if member.role not in ROLES:
                raise AgrisimError(f"'{member.role}' is no role; {suggest(str(member.role), ROLES)}")
        if not 2 <= len(self) <= MOST_CLASSES or self.members[0].role != "soil":
            raise AgrisimError(f"there must be 2 to {MOST_CLASSES} classes, and soil comes first")
        if len(set(self.names)) < len(self):
            raise AgrisimError(f"a class is named twice in {', '.join(self.names)}")

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[LabelClass]:
        return iter(self.members)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(member.name for member in self)

    @property
    def sky(self) -> int:
        """The sky's value, which is soil's unless it has a class of its own."""
        return self.names.index(SKY) if LabelClass(SKY, "soil") in self.members else 0

    @property
    def roles(self) -> np.ndarray:
        """A table of 256 that turns a label into 0 soil, 1 crop and 2 weed, and leaves other values."""
        table = np.arange(256, dtype=np.uint8)
        table[: len(self)] = [ROLES.index(member.role) for member in self]
        return table

    @property
    def palette(self) -> np.ndarray:
        """The first class of each role has the role's colour. Further crops are cool, and weeds warm."""
        roles = self.roles[: len(self)]
        colours = PALETTE[roles]
        for index, role in enumerate(roles):
            if earlier := np.count_nonzero(roles[:index] == role):
                hue = (0.42 if role == CROP else 0.76) + (0.28 if role == CROP else 0.4) * (
                    earlier * 0.618 % 1
                )
                colours[index] = np.multiply(colorsys.hsv_to_rgb(hue % 1, min(role, 1), 0.9), 255)
        if self.sky:
            colours[self.sky] = SKY_COLOUR
        return colours

    def to_json(self) -> list[dict[str, str]]:
        return [{"name": member.name, "role": member.role} for member in self]

    @classmethod
    def from_json(cls, entries: Iterable[str | Mapping[str, Any]]) -> Self:
        """A bare name, as format 1 stores it, is its own role."""
        pairs = ((e, e) if isinstance(e, str) else (e["name"], e["role"]) for e in entries)
        return cls(tuple(LabelClass(str(name), role) for name, role in pairs))
