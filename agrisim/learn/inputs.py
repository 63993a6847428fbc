"""What the network sees: which bands, at what scale, normalised how."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Protocol, Self

import cv2
import numpy as np

from agrisim.classes import Classes
from agrisim.errors import AgrisimError
from agrisim.frame import Frame

if TYPE_CHECKING:
    from agrisim.learn.config import TrainingConfig

MOST_WORKING_PIXELS = 170_000_000
LEAST_DEVIATION = 1e-4  # Of full scale. Keeps a blank band from dividing by zero.
GAIN = 2.0  # ImageNet's photos have a deviation of about half their mean.
_SHRUNK_SIDE = 1024
_LONGEST_KEPT = 1400  # Shrinking such frames would save little, and blur thin seedlings.

Normalisation = Literal["gain", "standard", "fixed"]
"""`gain` divides each band by its mean, so that colours keep their ratios. `standard` standardises each
channel, as the quick models of format 1 do. `fixed` maps the full scale to about ±1, as Bonnet does."""


class FrameSource(Protocol):
    """Where training frames come from: a dataset on disk, or anything that makes frame `index` on demand.

    It may also have `classes`, if they are not soil, crop and weed, an `origin`, a `crop`, which
    names the species for which the built-in model starts, and the `resolutions` of some frames.
    """

    @property
    def name(self) -> str: ...

    @property
    def synthetic(self) -> bool: ...

    @property
    def long_side(self) -> int: ...

    @property
    def mm_per_pixel(self) -> float | None:
        """Typical of the frames, which may vary around it."""

    def __len__(self) -> int: ...

    def identity(self, bands: tuple[str, ...]) -> str:
        """Equal for two sources only if they give the same frames."""

    def load(self, index: int, bands: tuple[str, ...]) -> Frame:
        """These bands and `label`. Training calls this from one background thread.

        With a `plant` layer and `meta["plants"]`, each with its `id` and `stem.pixel`, it teaches stems too.
        """


def classes_of(source: FrameSource) -> Classes:
    return getattr(source, "classes", Classes())


def parse_bands(text: str | Sequence[str]) -> tuple[str, ...]:
    text = text if isinstance(text, str) else ",".join(text)
    names = re.split(r"[,+\s]+", text.casefold().replace("rgbn", "rgb,nir"))
    bands = tuple(sorted(set(filter(None, names)), key=lambda band: (band != "rgb", band)))
    if not bands:
        raise AgrisimError("no bands given: write `bands=` as rgb or rgb,nir")
    return bands


def stack_bands(frame: Frame, bands: tuple[str, ...]) -> np.ndarray:
    """H×W×C, in 16 bits if any band is."""
    layers = [np.atleast_3d(frame.layers[band]) for band in bands]
    if len({layer.dtype for layer in layers}) > 1:
        layers = [layer if layer.dtype == np.uint16 else layer * np.uint16(257) for layer in layers]
    if len(layers) == 1:
        return layers[0]
    return cv2.merge([plane for layer in layers for plane in cv2.split(layer)])


def resize(image: np.ndarray, size: tuple[int, int], interpolation: int | None = None) -> np.ndarray:
    """Of an H×W×C image. By default it averages when shrinking."""
    if size == (image.shape[1], image.shape[0]):
        return image
    if interpolation is None:
        interpolation = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
    if image.shape[2] > 4:  # More than OpenCV averages at once.
        return np.dstack(
            [resize(image[..., i : i + 4], size, interpolation) for i in range(0, image.shape[2], 4)]
        )
    return np.atleast_3d(cv2.resize(image, size, interpolation=interpolation))


def resize_label(label: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(label, size, interpolation=cv2.INTER_NEAREST_EXACT)


@dataclass(frozen=True)
class WorkingImage:
    """A frame's bands as the network takes them."""

    pixels: np.ndarray
    """H×W×C integers, at working scale."""
    mean: np.ndarray
    deviation: np.ndarray
    """Per channel, what to subtract and what to divide by."""
    shape: tuple[int, ...]
    """The frame's own height and width."""
    valid: np.ndarray | None = None
    """At the frame's own size, if some pixels are transparent."""

    def counted(self) -> np.ndarray:
        """`valid` at working scale."""
        if self.valid is None:
            return np.ones(self.pixels.shape[:2], bool)
        return resize_label(self.valid.view(np.uint8), (self.pixels.shape[1], self.pixels.shape[0])).view(
            bool
        )

    def normalised(self, rows: slice = slice(None), columns: slice = slice(None)) -> np.ndarray:
        scaling = np.column_stack([np.diag(1 / self.deviation), -self.mean / self.deviation])
        return np.atleast_3d(cv2.transform(self.pixels[rows, columns].astype(np.float32), scaling))


@dataclass(frozen=True)
class Inputs:
    """Frames are matched on the ground when their resolution and `mm_per_pixel` are both known.

    Otherwise they are taken to cover as much ground as the training frames, and resized to `long_side`.
    With a `frame_size`, every frame is squeezed to that width and height instead.
    """

    bands: tuple[str, ...]
    long_side: int
    mm_per_pixel: float | None = None
    frame_size: tuple[int, int] | None = None
    normalisation: Normalisation = "gain"

    @classmethod
    def suited_to(cls, source: FrameSource, bands: tuple[str, ...], config: "TrainingConfig") -> Self:
        """Frames keep their size, unless they are large."""
        if config.frame_size:
            return cls(bands, max(config.frame_size), None, config.frame_size, config.normalisation)
        side = source.long_side if source.long_side <= _LONGEST_KEPT else _SHRUNK_SIDE
        native = source.mm_per_pixel
        return cls(bands, side, native and native * source.long_side / side, None, config.normalisation)

    def rescaled(self, source: FrameSource, long_side: int | None, resolution: float | None) -> Self:
        """With the scale that the user asked for, if any."""
        native = source.mm_per_pixel
        if resolution is not None:
            if long_side is not None or not 0 < resolution < math.inf:
                raise AgrisimError("give either `long_side=` or a `resolution=` above zero")
            if native is None:
                raise AgrisimError(
                    f"{source.name} does not record its ground resolution: add `mm_per_pixel=`"
                )
            long_side = round(source.long_side * native / resolution)
        if long_side is None:
            return self
        inputs = self._with_long_side(long_side)
        return replace(inputs, mm_per_pixel=resolution or (native and native * source.long_side / long_side))

    def zoom(self, native_mm: float | None) -> float | None:
        """The factor that matches frames of this resolution on the ground, if it can be known."""
        return native_mm / self.mm_per_pixel if native_mm and self.mm_per_pixel else None

    def for_frames(self, native_mm: float | None, long_side: int | None) -> Self:
        """For using a trained model on frames of which the user gave the resolution or the working size."""
        if long_side is not None:
            return replace(self._with_long_side(long_side), mm_per_pixel=None)
        if native_mm is not None and not 0 < native_mm < math.inf:
            raise AgrisimError("`mm_per_pixel=` must be above zero")
        if native_mm and not self.mm_per_pixel:
            raise AgrisimError("the model does not know its ground resolution: give `long_side=` instead")
        return self

    def _with_long_side(self, side: int) -> Self:
        if self.frame_size:
            raise AgrisimError(
                f"on this schedule frames are always {self.describe_scale(None)}: give no scale"
            )
        if not 16 <= side <= 65536:
            raise AgrisimError(f"a long side of {side} pixels is outside 16 to 65536: check the scale")
        return replace(self, long_side=side)

    def size_for(self, width: int, height: int, native_mm: float | None) -> tuple[int, int]:
        if self.frame_size:
            return self.frame_size
        factor = self.zoom(native_mm) or self.long_side / max(width, height)
        if width * height * factor**2 > MOST_WORKING_PIXELS:
            raise AgrisimError(
                f"a {width}×{height} frame would be enlarged {factor:.0f} times: check the scale"
            )
        return max(1, round(width * factor)), max(1, round(height * factor))

    def describe_scale(self, native_mm: float | None) -> str:
        if self.frame_size:
            return "resized to {}×{}".format(*self.frame_size)
        if self.zoom(native_mm):
            own, working = f"{native_mm:.2f}", f"{self.mm_per_pixel:.2f}"
            return f"{'kept at' if own == working else f'resized from {own} to'} {working} mm per pixel"
        return f"resized to a long side of {self.long_side} pixels"

    def band_channels(self, channels: int) -> dict[str, int]:
        """How many of an image's channels each band fills."""
        counts = {band: 3 if band == "rgb" else 1 for band in self.bands}
        if "multispectral" in counts:
            counts["multispectral"] += channels - sum(counts.values())
        if sum(counts.values()) != channels or min(counts.values()) < 1:
            raise AgrisimError(f"an image of {'+'.join(self.bands)} cannot have {channels} channels")
        return counts

    def channel_names(self, channels: int) -> list[str]:
        return [
            name
            for band, count in self.band_channels(channels).items()
            for name in (("red", "green", "blue") if band == "rgb" else [band] * count)
        ]

    def prepare(self, frame: Frame, native_mm: float | None) -> WorkingImage:
        image, valid = stack_bands(frame, self.bands), frame.layers.get("valid")
        size = self.size_for(image.shape[1], image.shape[0], native_mm)
        pixels = resize(image, size, cv2.INTER_LINEAR if self.frame_size else None)
        counted = None if valid is None else resize_label(valid.view(np.uint8), size)
        return WorkingImage(pixels, *self._statistics(pixels, counted), image.shape[:2], valid)

    def _statistics(self, pixels: np.ndarray, counted: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        full, channels = np.iinfo(pixels.dtype).max, pixels.shape[2]
        if self.normalisation == "fixed":
            middle = np.full(channels, 128 * full / 255, np.float32)
            return middle, middle
        mean, deviation = (s.ravel().astype(np.float32) for s in cv2.meanStdDev(pixels, mask=counted))
        if self.normalisation == "gain":
            mean = self.band_averaging(channels) @ mean
            deviation = mean / GAIN
        return mean, np.maximum(deviation, LEAST_DEVIATION * full)

    def band_averaging(self, channels: int) -> np.ndarray:
        """The matrix that gives each channel the mean over its band's channels."""
        band = np.repeat(np.arange(len(self.bands)), list(self.band_channels(channels).values()))
        same = band[:, None] == band
        return (same / same.sum(1)).astype(np.float32)
