"""What lies between the scene and the sensor: vignetting, pools of light, glare, and blur."""

import math
import random
from collections.abc import Sequence

import cv2
import numpy as np

from agrisim.recipe.camera import Band
from agrisim.scene.keyed_random import key_of, smooth_noise
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import random_tint

_KNOTS = 17  # a side, between which the light is interpolated


def light_over_image(scene: Scene, size: tuple[int, int], bands: Sequence[Band]) -> tuple[np.ndarray, ...]:
    """At knots from corner to corner: each band's gain, and the glare that is added to all of them."""
    rng = random.Random(key_of(scene.seed, "pools"))
    colour, key = 0.4 * random_tint(rng, bands) * scene.light.colour_pools, rng.getrandbits(32)
    across, down = np.meshgrid(*[np.linspace(-1, 1, _KNOTS)] * 2)
    x, y = across.ravel() * size[0] / math.hypot(*size), down.ravel() * size[1] / math.hypot(*size)
    # Two octaves each, for the brightness and for the colour.
    scales, places = np.array([[1.9], [4.3], [1.9], [4.3]]), np.array([[7.3], [40], [87.3], [120]])
    noises = 2 * smooth_noise(key, (x * scales + places).ravel(), (y * scales + places).ravel()) - 1
    bright, tinted = (1, 0.4) @ noises.reshape(2, 2, -1)
    gains = np.exp(0.6 * scene.light.uneven * bright + colour[:, None] * tinted)
    gains *= 1 - scene.sensor.vignetting * (x * x + y * y)
    bearing, reach = rng.uniform(0, 2 * math.pi), rng.uniform(0.4, 1.1)
    away = np.hypot(across - 1.1 * math.cos(bearing), down - 1.1 * math.sin(bearing)) / reach
    return gains.reshape(-1, _KNOTS, _KNOTS), scene.sensor.glare * np.exp(-away * away)


def between_knots(knots: np.ndarray, size: tuple[int, int], rows: range) -> np.ndarray:
    """Interpolated for these rows of an image. As a product of matrices it would wait for BLAS's threads."""
    across, down = (_KNOTS - 1) / np.array(size)
    to_knots = np.array([[across, 0, across / 2], [0, down, down * (rows.start + 0.5)]])
    return cv2.warpAffine(
        knots, to_knots, (size[0], len(rows)), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )


def blur_kernel(deviation: float, streak: float = 0) -> np.ndarray:
    """A Gaussian smeared over `streak` pixels."""
    variance = deviation**2 + streak**2 / 12
    if variance <= 0.66:  # A sampled Gaussian this narrow would fall short of its width.
        return np.array([variance / 2, 1 - variance, variance / 2], np.float32)
    reach = math.ceil(2.2 * deviation + streak / 2)
    along = np.linspace(-streak / 2, streak / 2, 4 * reach + 1)[:, None]
    weights = np.exp(-0.5 * ((np.arange(-reach, reach + 1) - along) / max(deviation, 0.4)) ** 2).sum(0)
    return (weights / weights.sum()).astype(np.float32)


def displaced(
    band: np.ndarray, offset: tuple[float, float], magnification: float
) -> tuple[np.ndarray, float]:
    """A band as its own lens sees it: magnified about the centre, and so many pixels right and down.

    Also the variance of the blur that the interpolation brings.
    """
    centre = (np.array(band.shape[::-1]) - 1) / 2
    to_band = np.column_stack([np.eye(2) * magnification, centre * (1 - magnification) + offset])
    variance = np.mean([part % 1 * (1 - part % 1) for part in offset]) if magnification == 1 else 1 / 6
    return cv2.warpAffine(band, to_band, band.shape[::-1], borderMode=cv2.BORDER_REPLICATE), float(variance)
