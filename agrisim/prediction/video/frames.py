"""A recording's best frames as a folder of photos. Needs no PyTorch."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from agrisim.datasets.codec import encode_png
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.output import claim_file
from agrisim.io.recordings import name_of, open_recording
from agrisim.io.shots import Recording
from agrisim.learn.pictures import picture_of
from agrisim.prediction.video.ground import Ground
from agrisim.prediction.video.motion import Corners, shrunk_grey

_CANDIDATES = 8  # Frames looked at for each that is wanted.
_LEAST_APART = 0.4  # Of the frame's short side.
_LEAST_SHARPNESS = 0.4  # Of the median.


class Frames(NamedTuple):
    photos: list[Path]
    """Those of the first band."""
    notes: list[str]


class _Candidate(NamedTuple):
    number: int
    sharpness: float
    stretch: int
    centre: np.ndarray
    """In short sides of the frame."""

    def distance(self, other: "_Candidate") -> float:
        """Up to 1, from where they share little or no ground."""
        return min(1, math.dist(self.centre, other.centre)) if self.stretch == other.stretch else 1


def write_frames(
    path: Path, folder: Path, count: int, topic: str | None = None, name: str | None = None
) -> Frames:
    """Write up to `count` sharp frames, spread over the ground covered, as `BAND/NAME_FRAME.png`.

    Recordings of different names can share a folder. No file with other contents is replaced.
    """
    if count < 1:
        raise AgrisimError("`count=` must be 1 or more")
    recording, photos = open_recording(path, topic), []
    chosen = _spread(_candidates(recording, _CANDIDATES * count), count)
    for shot in recording.shots(chosen.__contains__):
        file = f"{name or name_of(path)}_{shot.number:06d}.png"
        for band, pixels in shot.bands.items():
            _write_once(folder / band / file, encode_png(pixels))
        photos.append(folder / recording.bands[0] / file)
    return Frames(photos, recording.notes)


def _write_once(path: Path, content: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == content):
        with claim_file(path) as file:
            file.write(content)


def _candidates(recording: Recording, count: int) -> list[_Candidate]:
    ground, every, found = Ground(), max(1, recording.length // count), []
    for shot in recording.shots(lambda number: number % every == 0):
        picture = picture_of(Frame(shot.bands), recording.bands[0])
        place = ground.place(Corners.of(picture))
        centre = place.centre / min(picture.shape[:2])
        found.append(_Candidate(shot.number, _sharpness(picture), place.keyframe.stretch, centre))
    return found


def _sharpness(picture: np.ndarray) -> float:
    """The fine detail in the direction that has least, since motion blurs only one."""
    grey = shrunk_grey(picture)
    return min(float(np.abs(cv2.Sobel(grey, cv2.CV_32F, *order)).mean()) for order in ((2, 0), (0, 2)))


def _spread(candidates: list[_Candidate], count: int) -> set[int]:
    """The sharpest of each equal part of the way, unless its ground has been chosen already."""
    least = _LEAST_SHARPNESS * np.median([candidate.sharpness for candidate in candidates])
    sharp = [candidate for candidate in candidates if candidate.sharpness >= least]
    views, travelled = sharp[:1], [0]  # A stop, or ground passed again, adds nothing to the way.
    for candidate in sharp[1:]:
        if min(map(candidate.distance, views)) >= _LEAST_APART:
            views.append(candidate)
        travelled.append(int(np.argmin([candidate.distance(view) for view in views])))
    parts = np.array(travelled) * min(count, len(views)) // len(views)
    chosen: dict[int, _Candidate] = {}
    for part, candidate in sorted(
        zip(parts.tolist(), sharp, strict=True), key=lambda pair: -pair[1].sharpness
    ):
        if part not in chosen and all(candidate.distance(other) >= _LEAST_APART for other in chosen.values()):
            chosen[part] = candidate
    return {candidate.number for candidate in chosen.values()}
