"""One training example from one frame, for each schedule."""

from dataclasses import dataclass

import cv2
import numpy as np

from agrisim.datasets.read import IGNORE
from agrisim.learn.inputs import resize, resize_label

CROP_SIDE = 160
_ON_PLANT = 0.75
_ZOOM = 1.25


@dataclass(frozen=True)
class WorkingFrame:
    """A frame at working scale, as the cache holds it."""

    image: np.ndarray
    label: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    plant_pixels: list[np.ndarray]  # Flat indices of some pixels, for each plant class that is present.


def quick_example(frame: WorkingFrame, rgb: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A standardised crop, usually of a plant, jittered in scale, direction, sharpness and colour."""
    side = round(CROP_SIDE * _ZOOM ** rng.uniform(-1, 1)) if rng.random() < 0.5 else CROP_SIDE
    height, width = frame.label.shape
    if frame.plant_pixels and rng.random() < _ON_PLANT:
        pixels = frame.plant_pixels[rng.integers(len(frame.plant_pixels))]
        corner = np.array(divmod(pixels[rng.integers(len(pixels))], width)) - rng.integers(
            side // 8, side * 7 // 8, 2
        )
    else:
        corner = rng.integers((height, width)) - side // 2
    top, left = np.clip(corner, 0, np.maximum((height - side, width - side), 0))
    window = np.s_[top : top + side, left : left + side]
    image, label = frame.image[window], frame.label[window]
    if label.shape != (side, side):
        missing = ((0, side - label.shape[0]), (0, side - label.shape[1]))
        image, label = (
            np.pad(image, (*missing, (0, 0)), "symmetric"),
            np.pad(label, missing, constant_values=IGNORE),
        )
    size = (CROP_SIDE, CROP_SIDE)
    image, label = resize(image, size, cv2.INTER_LINEAR), resize_label(label, size)
    if rng.random() < 0.5:
        image, label = image.swapaxes(0, 1), label.T
    if (flip := int(rng.integers(-1, 3))) < 2:
        image, label = cv2.flip(image, flip), cv2.flip(label, flip)
    image = image.astype(np.float32)
    if rng.random() < 0.2:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 1.0))
    return np.atleast_3d(cv2.transform(image, _colour_jitter(frame, rgb, rng))), label


def _colour_jitter(frame: WorkingFrame, rgb: bool, rng: np.random.Generator) -> np.ndarray:
    """One affine map that standardises, then varies saturation, contrast and brightness."""
    channels = len(frame.mean)
    matrix = np.eye(channels)
    if rgb:
        saturation = 1.25 ** rng.uniform(-1, 1)
        matrix[:3, :3] = saturation * np.eye(3) + (1 - saturation) / 3
    matrix *= (1.25 ** rng.uniform(-1, 1) * rng.normal(1, 0.025, channels))[:, None]
    matrix /= frame.deviation
    offset = rng.normal(0, 0.1) + rng.normal(0, 0.025, channels) - matrix @ frame.mean
    return np.column_stack([matrix, offset])


def paper_example(frame: WorkingFrame, rgb: bool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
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
    return (np.atleast_3d(image) - frame.mean) / frame.deviation, label
