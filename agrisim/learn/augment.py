"""One training example from one frame."""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from agrisim.datasets.read import IGNORE
from agrisim.learn.config import Augmentation, TrainingConfig
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.loose import widen
from agrisim.learn.roughen import roughen
from agrisim.learn.stems import PlantMap


class Example(NamedTuple):
    image: np.ndarray
    """H×W×C normalised float32."""
    label: np.ndarray
    matrix: np.ndarray | None = None
    """Of a crop: the affine map from the frame's pixels to its own."""


@dataclass(frozen=True)
class WorkingFrame:
    """A frame at working scale, as the cache holds it."""

    image: np.ndarray
    label: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    plant_pixels: list[np.ndarray]  # Flat indices of some pixels, for each plant class that is present.
    rgb: bool  # Whether the first three channels are.
    exact: bool  # Whether it was rendered, so that its label follows the plants' edges.
    plants: PlantMap | None = None

    @classmethod
    def of(cls, image: WorkingImage, label: np.ndarray, classes: int, rgb: bool, exact: bool) -> Self:
        """`label` is at working scale too."""
        found = (np.flatnonzero(label == kind) for kind in range(1, classes))
        plant_pixels = [pixels[:: 1 + len(pixels) // 2000].copy() for pixels in found if len(pixels)]
        return cls(image.pixels, label, image.mean, image.deviation, plant_pixels, rgb, exact)


def crop_example(frame: WorkingFrame, config: TrainingConfig, rng: np.random.Generator) -> Example:
    """A crop, usually of a plant, varied in scale, direction, colour, sharpness and noise."""
    varied = config.augmentation
    image, label, matrix = _cut(frame, config, rng)
    image = image.astype(np.float32)
    if frame.exact:
        image = roughen(image, label, frame.mean, frame.rgb, varied, rng)
    if rng.random() < varied.blur:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 1.2))
    image = np.atleast_3d(cv2.transform(image, _colour_jitter(frame, varied, rng)))
    if rng.random() < 0.5:
        noise = _noise(image.size)
        start = rng.integers(len(noise) - image.size)
        image += np.float32(rng.uniform(0, varied.noise)) * noise[start:][: image.size].reshape(image.shape)
    return Example(image, widen(label, config.widen) if frame.exact else label, matrix)


@functools.cache
def _noise(size: int) -> np.ndarray:
    """Drawn once, since drawing it for each crop would take longer than all else."""
    return np.random.default_rng(0).standard_normal(4 * size, np.float32)


def _cut(frame: WorkingFrame, config: TrainingConfig, rng: np.random.Generator) -> Example:
    side = config.crop
    # Some crops are only flipped and turned by quarters, so that the network also meets unsmoothed pixels.
    resampled, varied = rng.random() < 0.6, config.augmentation
    zoom = (varied.rendered_zoom if frame.exact else varied.zoom) ** rng.uniform(-1, 1) if resampled else 1.0
    degrees = rng.uniform(0, 360) if resampled else 90 * int(rng.integers(4))
    size, half = np.array(frame.label.shape[::-1]), side / zoom / 2
    if frame.plant_pixels and rng.random() < config.on_plant:
        pixels = frame.plant_pixels[rng.integers(len(frame.plant_pixels))]
        centre = np.array(divmod(pixels[rng.integers(len(pixels))], size[0])[::-1])
        centre = centre + rng.uniform(-0.75, 0.75, 2) * half
    else:
        centre = rng.uniform(0, size)
    centre = np.clip(centre, np.minimum(half, size / 2), np.maximum(size - half, size / 2)).round() - 0.5
    linear = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2] * (rng.choice((-1, 1)), 1)
    matrix = np.column_stack([linear, (side - 1) / 2 - linear @ centre])
    shape = (side, side)
    parts = [
        cv2.warpAffine(frame.image[..., i : i + 4], matrix, shape, None, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)
        for i in range(0, frame.image.shape[2], 4)
    ]
    label = cv2.warpAffine(frame.label, matrix, shape, flags=cv2.INTER_NEAREST, borderValue=(IGNORE,))
    return Example(np.dstack(parts), label, matrix)


def _colour_jitter(frame: WorkingFrame, varied: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """One affine map for saturation, white balance, brightness, normalisation and contrast."""
    channels = len(frame.mean)
    matrix = np.eye(channels)
    if frame.rgb:
        saturation = varied.saturation ** rng.uniform(-1, 1)
        matrix[:3, :3] = saturation * np.eye(3) + (1 - saturation) / 3
    gains = varied.brightness ** rng.uniform(-1, 1) * varied.white_balance ** rng.uniform(-1, 1, channels)
    matrix *= (gains / frame.deviation)[:, None]
    return varied.contrast ** rng.uniform(-1, 1) * np.column_stack([matrix, -frame.mean / frame.deviation])


def whole_example(frame: WorkingFrame, rng: np.random.Generator) -> Example:
    """The whole frame, with Bonnet's flip, gamma and box blur."""
    image: np.ndarray = frame.image.astype(np.float32)
    label = frame.label
    if rng.random() < 0.5:
        image, label = cv2.flip(image, 1), cv2.flip(label, 1)
    if rng.random() < 0.5:
        full = np.iinfo(frame.image.dtype).max
        image = cv2.pow(image / full, 1 / rng.uniform(0.8, 1.2)) * full
    if rng.random() < 0.5:
        image = cv2.blur(image, (int(rng.integers(3, 8)),) * 2)
    return Example((np.atleast_3d(image) - frame.mean) / frame.deviation, label)
