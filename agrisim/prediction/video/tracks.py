"""One plant over many frames: the evidence that it exists, its class, and its best sighting."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from agrisim.learn.plants import Plants

_LEAST_SHARE = 0.35  # Of the frames that show its place, those in which a plant must be found.
_LEAST_EVIDENCE = 0.3  # Its sightings' summed confidence. A stone or a leaf's tip is faint, and seldom seen.
_HOPELESS = 40  # Misses, beyond two for each sighting, after which a flicker is forgotten.


class Sighting(NamedTuple):
    frame: int
    kind: int
    x: float
    y: float
    area: int
    confidence: float


def sightings_of(frame: int, plants: "Plants") -> list[Sighting]:
    columns = (plants.kind, *plants.stems.T, plants.area, plants.confidence)
    return [Sighting(frame, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]


@dataclass(eq=False)
class Track:
    """Evidence is weighted, since the frames of a stop all say the same."""

    serial: int
    stem: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """In the pixels of the keyframe that holds the track."""
    area: int = 0
    whole: bool = False
    """Whether the last sighting was clear of the frame's edges."""
    sightings: int = 0
    misses: int = 0
    seen: float = 0.0
    missed: float = 0.0
    evidence: float = 0.0
    rooted: bool = False
    """Whether its stem has been in view."""
    votes: dict[int, float] = field(default_factory=dict)
    best_by_kind: dict[int, tuple[float, Sighting]] = field(default_factory=dict)

    def see(self, sighting: Sighting, weight: float, quality: float) -> None:
        self.sightings, self.seen, self.area = self.sightings + 1, self.seen + weight, sighting.area
        self.evidence += weight * sighting.confidence
        self.votes[sighting.kind] = self.votes.get(sighting.kind, 0) + weight * quality
        if quality > self.best_by_kind.get(sighting.kind, (-1,))[0]:
            self.best_by_kind[sighting.kind] = quality, sighting

    def miss(self, weight: float) -> None:
        self.misses, self.missed = self.misses + 1, self.missed + weight

    @property
    def kind(self) -> int:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def best(self) -> Sighting:
        return self.best_by_kind[self.kind][1]

    @property
    def counts(self) -> bool:
        """One sighting is enough only where there was hardly a second chance."""
        repeated = self.sightings > 1 or self.misses < 2
        steady = self.seen >= _LEAST_SHARE * (self.seen + self.missed)
        return self.rooted and repeated and steady and self.evidence >= _LEAST_EVIDENCE

    @property
    def hopeless(self) -> bool:
        return not self.counts and self.misses > _HOPELESS + 2 * self.sightings
