"""What a user may choose about a map."""

import math
from dataclasses import dataclass

from agrisim.errors import AgrisimError

_SMALLEST_CELL, _LARGEST_CELL = 0.05, 1000


@dataclass(frozen=True)
class MapOptions:
    cell: float = 0.5
    """The side of the grid's cells in metres. Half a metre is the usual spacing of a boom's nozzles."""
    threshold: float = 0.1
    """A cell is sprayed if weeds cover more than this percentage of it: by default, about one seedling."""
    resolution: float | None = None
    """The millimetres per pixel at which the network sees the map, if not those that suit the model."""
    overwrite: bool = False
    """Replace the results of another map of the same name."""

    def __post_init__(self) -> None:
        if not _SMALLEST_CELL <= self.cell <= _LARGEST_CELL:
            raise AgrisimError(f"`cell=` is in metres, from {_SMALLEST_CELL} to {_LARGEST_CELL}")
        if not 0 <= self.threshold < 100:
            raise AgrisimError("`threshold=` is a percentage of weed cover, from 0 to below 100")
        if self.resolution is not None and not 0 < self.resolution < math.inf:
            raise AgrisimError("`resolution=` must be above zero")
