"""From pixel values back to reflectance, for making textures of photos."""

import numpy as np

from agrisim.render.sensor import LUMA, exposures, toned
from agrisim.render.uniforms import band_groups, four_bands
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics


def optics_of(scene: Scene) -> BandOptics:
    """In red, green, blue and NIR."""
    return BandOptics(four_bands(band_groups(scene.camera)[0]), scene.light, scene.soil)


def linearise(image: np.ndarray, scene: Scene) -> np.ndarray:
    """The reflectance at which level, lit ground gives these 8-bit values of red, green, blue and NIR.

    It runs the sensor backwards, less the blur and noise.
    """
    sensor, signals = scene.sensor, np.linspace(0, 2.3, 2048) ** 2
    coded = toned(signals, sensor.gamma, sensor.contrast)
    signals, coded = signals[coded < 1], coded[coded < 1]
    signal = np.interp(np.arange(256) / 255, coded, signals).astype(np.float32)[image]
    grey = signal[..., :3] @ LUMA[:, None].astype(np.float32)
    signal[..., :3] = grey + (signal[..., :3] - grey) / max(sensor.saturation, 0.1)
    height, width, bands = image.shape
    y, x = np.ogrid[0.5 - height / 2 : height / 2, 0.5 - width / 2 : width / 2]
    falloff = 1 - sensor.vignetting * 4 * (x * x + y * y) / (width**2 + height**2)
    gains = exposures(scene, optics_of(scene), 0, np.zeros(4, bool), True)[:bands]
    return (signal - sensor.flare) / (falloff[..., None] * gains).astype(np.float32)
