"""ROS bags as recordings: which topic is which band, and which messages make one frame."""

import functools
import itertools
import math
import re
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from agrisim.errors import AgrisimError, blaming
from agrisim.io.bag_storage import Storage
from agrisim.io.ros_images import pixels_of
from agrisim.io.shots import Bands, DamagedRecording, Recording
from agrisim.wording import counted

_MOST_APART = 0.05  # Seconds between the bands of one frame.
_SURVEYED = 10  # Messages that tell a topic's colour and rate.


class _Image(NamedTuple):
    time: float
    message: Any


_NEVER = _Image(math.inf, None)


class Bag(Recording):
    def __init__(self, path: Path, topic: str | None = None) -> None:
        super().__init__(path)
        self._storage = Storage(path)
        self._topics = self._chosen(topic)
        lead = next(iter(self._topics.values()))
        first = list(itertools.islice(self._images(lead), _SURVEYED))
        if "" in self._topics:
            decoded = (self._pixels(lead, image) for image in first)
            grey = next((pixels.ndim == 2 for pixels in decoded if pixels is not None), False)
            self._topics = {"nir" if grey else "rgb": lead}
            if grey:
                self._notes["grey"] = f"is grey, and taken as NIR: name another band as in red={lead}"
        gaps = [b.time - a.time for a, b in itertools.pairwise(first) if b.time > a.time]
        self.bands, self.length = tuple(self._topics), self._storage.counts[lead]
        self.rate = 1 / statistics.median(gaps or [1])

    def _chosen(self, text: str | None) -> dict[str, str]:
        """Topics by band, with `rgb` first. A topic that was given no band has the key ""."""
        counts = self._storage.counts
        if not counts:
            raise DamagedRecording(f"{self.path} has no sensor_msgs Image or CompressedImage: remove it")
        listed = ", ".join(f"{name} ({counted(count, 'frame')})" for name, count in sorted(counts.items()))
        if not text:
            if len(counts) > 1:
                raise AgrisimError(
                    f"{self.path} has the image topics {listed}: "
                    "give `topic=` one, or one for each band as in rgb=/a,nir=/b"
                )
            return {"": next(iter(counts))}
        parts = [part.rpartition("=") for part in text.split(",")]
        named = {band.strip().lower(): name.strip() for band, _, name in parts}
        if len(named) < len(parts) or not all(re.fullmatch(r"\w+", b) for b in named if b or len(named) > 1):
            raise AgrisimError("give `topic=` one topic, or one for each band as in rgb=/a,nir=/b")
        known = {name.strip("/"): name for name in counts}
        for name in named.values():
            if name.strip("/") not in known:
                raise AgrisimError(f"{self.path} has no images on {name}: give `topic=` one of {listed}")
        return {band: known[named[band].strip("/")] for band in sorted(named, key=lambda b: (b != "rgb", b))}

    def _images(self, topic: str) -> Iterator[_Image]:
        for stored in self._storage.messages(topic):
            message = self._storage.parsed(stored)
            stamp = message and message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            yield _Image(stamp or stored.received / 1e9, message)  # Some drivers leave the stamp at zero.

    def _pixels(self, topic: str, image: _Image) -> np.ndarray | None:
        with blaming(f"{self.path}, {topic}"):
            return image.message and pixels_of(image.message)

    def _decode(self, images: list[_Image]) -> Bands | None:
        bands = {}
        for (band, topic), image in zip(self._topics.items(), images, strict=True):
            if (pixels := self._pixels(topic, image)) is None:
                return None
            if band == "rgb" and pixels.ndim == 2:
                raise AgrisimError(f"{self.path}: {topic} is grey, so give `topic=` another band for it")
            # Drivers also publish one band as three equal channels.
            bands[band] = (
                cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim > 2 and band != "rgb" else pixels
            )
        return bands

    def _frames(self) -> Iterator[tuple[int, float, Callable[[], Bands | None]]]:
        lead, *others = self._topics.values()
        partners = [_Nearest(self._images(topic)) for topic in others]
        most_apart, total, unpaired = min(_MOST_APART, 0.5 / self.rate), 0, 0
        for total, image in enumerate(self._images(lead), 1):
            images = [image, *(partner.to(image.time) for partner in partners)]
            if all(abs(other.time - image.time) <= most_apart for other in images):
                yield total - 1, image.time, functools.partial(self._decode, images)
            else:
                unpaired += 1
        lacking = f"no {' or '.join(self.bands[1:])} image stamped within {1000 * most_apart:.0f} ms"
        if unpaired and unpaired == total:
            raise AgrisimError(
                f"{self.path} has {lacking} of any on {lead}: give `topic=` synchronised cameras"
            )
        if unpaired:
            self._notes["unpaired"] = f"has {counted(unpaired, 'frame')} with {lacking}, left out"
        if self._storage.damaged:
            self._notes["cut"] = f"is damaged or cut off: {counted(total, 'frame')} could be read"


class _Nearest:
    """Walks through one topic, keeping up with another."""

    def __init__(self, images: Iterator[_Image]) -> None:
        self._images = (image for image in images if image.message)
        self._current, self._next = next(self._images, _NEVER), next(self._images, _NEVER)

    def to(self, time: float) -> _Image:
        while self._next is not _NEVER and self._next.time - time <= abs(self._current.time - time):
            self._current, self._next = self._next, next(self._images, _NEVER)
        return self._current
