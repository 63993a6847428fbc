"""The paper's two strategies that need no GAN. It gives their operations; the magnitudes are ours."""

import cv2
import numpy as np

from agrisim.augment.patches import warp

_MOST_DEGREES = 45
_MOST_SHIFT = 0.1
_MOST_ZOOM = 1.25


def basic(image: np.ndarray, label: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rotated, shifted, flipped and zoomed, then cropped to the frame's size."""
    size = np.array(label.shape[::-1])
    centre = (size - 1) / 2
    linear = cv2.getRotationMatrix2D(
        (0, 0), rng.uniform(-_MOST_DEGREES, _MOST_DEGREES), _MOST_ZOOM ** rng.uniform(-1, 1)
    )[:, :2] * rng.choice((-1, 1), 2)
    matrix = np.column_stack([linear, centre - linear @ centre + size * rng.uniform(-1, 1, 2) * _MOST_SHIFT])
    return warp(image, matrix, cv2.INTER_LINEAR), warp(label, matrix, cv2.INTER_NEAREST)


def texture(image: np.ndarray, label: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian or median blur, then contrast, brightness and noise, in proportion to the frame's own."""
    sigma, median, box = rng.uniform(0.3, 1.5), rng.random() < 0.5, int(rng.choice((3, 5)))
    contrast, brightness, noise = 1.3 ** rng.uniform(-1, 1), 1.25 ** rng.uniform(-1, 1), rng.uniform(0, 0.15)
    planes = []
    for plane in cv2.split(image):
        mean, deviation = (value.item() for value in cv2.meanStdDev(plane))
        plane = cv2.medianBlur(plane, box) if median else cv2.GaussianBlur(plane, (0, 0), sigma)
        values = (plane - np.float32(mean)) * np.float32(contrast) + np.float32(mean * brightness)
        values += np.float32(noise * deviation) * rng.standard_normal(plane.shape, np.float32)
        planes.append(np.rint(values).clip(0, np.iinfo(image.dtype).max).astype(image.dtype))
    return np.atleast_3d(cv2.merge(planes)), label
