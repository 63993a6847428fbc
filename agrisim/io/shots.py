"""What a video file and a bag have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.bands import RGB
from agrisim.io.images import DamagedImage
from agrisim.wording import counted

Bands = dict[str, np.ndarray]


class DamagedRecording(DamagedImage):
    """Nothing of this recording can be read. A run over many may go on without it."""


@dataclass(frozen=True)
class Shot:
    """One frame of a recording."""

    number: int
    """Counts from 0."""
    time: float
    """Seconds from the start of a video, or a message's own time stamp."""
    bands: Bands
    """Upright, 8 or 16 bits: H×W×3 for `rgb`, otherwise H×W."""

    def frame(self) -> Frame:
        """With red, green and blue as bands of their own too."""
        colours = {band: self.bands["rgb"][..., i] for i, band in enumerate(RGB) if "rgb" in self.bands}
        return Frame(colours | self.bands)


class Recording(ABC):
    bands: tuple[str, ...]
    length: int
    """How many frames it claims to have."""
    rate: float
    """Frames a second."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._notes: dict[str, str] = {}

    @property
    def notes(self) -> list[str]:
        """A line for each kind of trouble met so far."""
        return [f"{self.path} {note}" for note in self._notes.values()]

    def require(self, bands: Sequence[str]) -> None:
        """Refuse a model's bands, unless `Shot.frame` gives them."""
        for band in bands:
            if band not in self.bands and not (band in RGB and "rgb" in self.bands):
                raise AgrisimError(
                    f"{self.path} has no {band} band, which the model needs: use a model of "
                    f"{'+'.join(self.bands)}, or name a bag's bands with `topic=`, as in {band}=/camera"
                )

    @abstractmethod
    def _frames(self) -> Iterator[tuple[int, float, Callable[[], Bands | None]]]:
        """Each frame's number and time, and a function that decodes it until the next is taken."""

    def shots(self, wanted: Callable[[int], bool] = lambda number: True) -> Generator[Shot, None, None]:
        """From the start, the frames whose numbers are wanted. All have the size of the first."""
        size, read, unusable = None, 0, 0
        for number, time, decode in self._frames():
            if not wanted(number):
                continue
            bands = decode() or {}
            sizes = list(dict.fromkeys(band.shape[1::-1] for band in bands.values()))
            if len(sizes) > 1 and not size:
                listed = " and ".join("{}×{}".format(*own) for own in sizes)
                raise AgrisimError(
                    f"{self.path} has bands of {listed} pixels: give aligned bands of one size"
                )
            size = size or next(iter(sizes), None)
            if sizes == [size]:
                read += 1
                yield Shot(number, time, bands)
            else:
                unusable += 1
                self._notes["unusable"] = (
                    f"has {counted(unusable, 'frame')} damaged or of another size, left out"
                )
        if not read:
            raise DamagedRecording(f"{self.path} has no frame that can be read: replace or remove it")
