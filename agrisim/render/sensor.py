"""From light to pixel values: exposure, noise, tone and the camera's own processing.

OpenCV does this in a third of the time that a shader takes on llvmpipe, a strip of the image at a time so
that every step finds its input in the processor's cache.
"""

import functools
import math
import random
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from agrisim.recipe.camera import Band
from agrisim.recipe.settings import Sensor
from agrisim.render.optics import between_knots, blur_kernel, displaced, light_over_image
from agrisim.scene.keyed_random import key_of
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics

HEADROOM = 8
"""Exposed light is drawn divided by this, so that highlights survive for the blur and the shoulder."""
LUMA = np.array([0.25, 0.65, 0.1])
_MID_GREY = 0.2
_READ_NOISE = 0.02  # the signal whose photon noise is as large
_RAW = {"gamma": 1, "contrast": 0, "saturation": 1, "hue": 0, "sharpen": 0, "jpeg": 100}
_STRIP = 2**16  # pixels
_NOISE_STARTS = 2**19
_LEVELS = 65535


def band_offset(scene: Scene, band: str) -> tuple[float, float]:
    """Pixels right and down from where RGB shows the same point. It belongs to the rig, not the shot."""
    rng = random.Random(key_of(scene.seed, "offset", band))
    return rng.gauss(0, scene.sensor.band_shift / 2**0.5), rng.gauss(0, scene.sensor.band_shift / 2**0.5)


def exposures(
    scene: Scene, optics: BandOptics, leaf_cover: float, from_photo: np.ndarray, first_group: bool
) -> np.ndarray:
    """Each band's gain. Metering reads reflectances, not pixels, so no pass depends on another."""
    sensor = scene.sensor
    seen = optics.soil + (optics.leaf - optics.soil) * leaf_cover
    # A lone band is exposed so that neither soil nor leaves burn out.
    metered = 0.6 * np.maximum(optics.soil, optics.leaf)
    gains = np.full(4, 2**sensor.band_exposure)
    if first_group:
        metered[:3] = seen[:3] @ LUMA
        gains[:3] = 2 ** np.array([sensor.warmth, sensor.tint, -sensor.warmth])
        if sensor.white_balance:
            cast = optics.colour_cast(sensor.white_balance)
            gains[:3] *= cast[:3] / cast[1]
    # A photo was exposed when it was taken.
    metering = sensor.metering * ~from_photo
    return (
        gains
        * 2**sensor.exposure
        * scene.light.intensity
        * (_MID_GREY / metered / scene.light.intensity) ** metering
    )


def develop(
    radiance: np.ndarray, scene: Scene, layers: Mapping[str, int], bands: Sequence[Band]
) -> dict[str, np.ndarray]:
    """Images from four bands of exposed light. `layers` gives each one's first channel."""
    sensor, (height, width, _) = _as_processed(scene.sensor), radiance.shape
    gains, glare = light_over_image(scene, (width, height), bands)
    gains *= HEADROOM / (_LEVELS if radiance.dtype == np.uint16 else 1)
    images = {}
    for layer, channel in layers.items():
        rng = random.Random(key_of(scene.seed, scene.shot, "noise", layer))
        if layer == "rgb":
            images[layer] = _process(_image(radiance, gains[:3], glare, sensor, sensor.bits, rng), sensor)
        else:
            offset = band_offset(scene, layer)
            band, blurred = displaced(cv2.extractChannel(radiance, channel), offset, sensor.band_scale)
            rest = sensor.replace(blur=math.sqrt(max(sensor.blur**2 - blurred, 0)))
            images[layer] = _image(band, gains[channel, None], glare, rest, sensor.band_bits, rng)
    return images


def _image(
    light: np.ndarray, gains: np.ndarray, glare: np.ndarray, sensor: Sensor, bits: int, rng: random.Random
) -> np.ndarray:
    """Of as many of the light's channels as there are gains: one band, or red, green and blue."""
    (height, width), count = light.shape[:2], len(gains)
    across, down = blur_kernel(sensor.blur), blur_kernel(sensor.blur, sensor.motion)
    # Photon noise grows with the root of the signal. In electrons it is that root.
    electrons = 1 / (5 * sensor.noise**2) if sensor.noise > 1e-6 else 1
    gains, glare = ((knots * electrons).astype(np.float32) for knots in (gains, glare))
    floor = (sensor.flare + _READ_NOISE) * electrons
    top, table = _tone_table(sensor.gamma, sensor.contrast, bits)
    to_levels = (_colour_matrix(sensor) if count == 3 else np.eye(1)) * _LEVELS / top
    to_levels = np.column_stack([to_levels / electrons, -_READ_NOISE * to_levels.sum(1)])

    image = np.empty((height, width, count)[: light.ndim], table.dtype)
    rows, margin = _STRIP // width, len(down) // 2
    for start in range(0, height, rows):
        own, wider = (
            range(height)[start : start + rows],
            range(height)[max(start - margin, 0) : start + rows + margin],
        )
        signals = []
        for plane, gain in zip(cv2.split(light[wider.start : wider.stop]), gains, strict=False):
            signal = between_knots(gain, (width, height), wider)
            signal *= plane.astype(np.float32)
            signal = cv2.sepFilter2D(signal, -1, across, down, delta=floor, borderType=cv2.BORDER_REPLICATE)
            signal = signal[start - wider.start :][:rows]
            if sensor.glare:
                signal += between_knots(glare, (width, height), own)
            if electrons != 1:
                noise = _noise()[rng.randrange(_NOISE_STARTS) :][: signal.size].reshape(signal.shape)
                cv2.accumulateProduct(cv2.sqrt(signal), noise, signal)
            signals.append(signal)
        halves = cv2.transform(cv2.merge(signals), to_levels / 2)
        cv2.LUT(cv2.add(halves, halves, dtype=cv2.CV_16U), table, image[start : own.stop])  # rounds and clips
    return image


@functools.cache
def _noise() -> np.ndarray:
    """Each strip of each band takes its own stretch of it."""
    return np.random.default_rng(0).standard_normal(_NOISE_STARTS + _STRIP, np.float32)


def _colour_matrix(sensor: Sensor) -> np.ndarray:
    # Only what green has over the line from red to blue is turned, and soil has next to none.
    turn = math.tan(math.radians(sensor.hue)) * np.outer((-0.8, 0.1, 1.35), (-0.55, 1, -0.45))
    return LUMA + sensor.saturation * (np.eye(3) - LUMA + turn)


@functools.lru_cache(2)
def _tone_table(gamma: float, contrast: float, bits: int) -> tuple[float, np.ndarray]:
    """The signal at which the image clips, and the pixel value of each of 65,536 even steps up to it."""
    signals = np.linspace(0, 5, 501)
    top = float(signals[np.count_nonzero(toned(signals[:-1], gamma, contrast) < 1)])
    coded = toned(np.linspace(0, top, _LEVELS + 1, dtype=np.float32), gamma, contrast)
    return top, (coded * (2**bits - 1) + 0.5).astype(f"uint{bits}")


def toned(signal: np.ndarray, gamma: float, contrast: float) -> np.ndarray:
    """From 0 to 1. The S-curve has a shoulder that rolls highlights off, and a toe that deepens shadows."""
    curve = min(contrast, 1)
    coded = np.minimum((signal * (1 - curve + 1.3 * curve / (1 + 1.1 * signal))) ** (1 / gamma), 1)
    for amount in (curve, contrast - curve):
        coded += amount * coded * (1 - coded) * (2 * coded - 1)
    return coded


def _as_processed(sensor: Sensor) -> Sensor:
    """With the settings that `processing` scales moved towards those of a raw image."""
    if sensor.processing == 1:
        return sensor
    return sensor.replace(
        **{name: raw + (getattr(sensor, name) - raw) * sensor.processing for name, raw in _RAW.items()}
    )


def _process(rgb: np.ndarray, sensor: Sensor) -> np.ndarray:
    if sensor.sharpen:
        rgb = cv2.addWeighted(rgb, 1 + sensor.sharpen, cv2.GaussianBlur(rgb, (5, 5), 0), -sensor.sharpen, 0)
    if sensor.jpeg < 100 and sensor.bits == 8:
        packed = cv2.imencode(
            ".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, int(sensor.jpeg)]
        )[1]
        unpacked = cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)
        assert unpacked is not None
        return unpacked
    return rgb
