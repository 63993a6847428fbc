"""From light to pixel values: exposure, optics, noise, tone and the camera's own processing."""

import math
import random
from collections.abc import Mapping, Sequence

import cv2
import moderngl
import numpy as np

from agrisim.recipe.camera import Band
from agrisim.recipe.settings import Sensor
from agrisim.render.gpu import Gpu
from agrisim.scene.dice import key_of
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics, random_tint

_MID_GREY = 0.2
_SLIGHT_VARIANCE = 0.4  # square pixels
_LUMA = np.array([0.25, 0.65, 0.1])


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
        metered[:3] = seen[:3] @ _LUMA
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
    gpu: Gpu, scene: Scene, layers: Mapping[str, int], bands: Sequence[Band], gains: np.ndarray
) -> dict[str, np.ndarray]:
    """Images from the radiance just drawn. `layers` gives the channel of each lone band."""
    sensor, radiance = scene.sensor, gpu.values["radiance"]
    rng = random.Random(key_of(scene.seed, "pools"))
    pool_colour = 0.4 * random_tint(rng, bands)
    gpu.values |= {name: getattr(sensor, name) for name in ("vignetting", "saturation", "flare", "contrast")}
    gpu.values |= {
        "incident": radiance,
        "exposure": gains,
        "uneven": scene.light.uneven,
        "pool_colour": pool_colour * scene.light.colour_pools,
        "pool_key": rng.getrandbits(32),
        "noise_level": sensor.noise,
        "inverse_gamma": 1 / sensor.gamma,
    }
    *shared, last = blur_taps(sensor.blur, sensor.motion, scene.seed)
    for taps in shared:
        target = gpu.target("incident", radiance.size, 4, radiance.dtype, smooth=True)
        _fill_blurred(gpu, "smear", target, taps)
    return {layer: _expose(gpu, scene, layer, channel, last) for layer, channel in layers.items()}


def _expose(gpu: Gpu, scene: Scene, layer: str, channel: int, taps: np.ndarray) -> np.ndarray:
    sensor, colour = scene.sensor, layer == "rgb"
    gpu.values |= {
        "shift": (0, 0) if colour else band_offset(scene, layer),
        "magnification": 1.0 if colour else sensor.band_scale,
        "noise_key": key_of(scene.seed, scene.shot, "noise", layer) % 2**32,
    }
    defines = "#define COLOUR\n#define BANDS rgb" if colour else f"#define BANDS {'rgba'[channel]}"
    defines += "\n#define LINEAR" * (sensor.gamma == 1 and not sensor.contrast)
    channels, bits = (3, sensor.bits) if colour else (1, sensor.band_bits)
    target = gpu.target("developed", gpu.values["incident"].size, channels, "f1" if bits == 8 else "nu2")
    _fill_blurred(gpu, "sensor", target, taps, defines)
    image = gpu.read(target, channels)
    return _process(image, sensor) if colour else image


def _fill_blurred(
    gpu: Gpu, shaders: str, target: moderngl.Texture, taps: np.ndarray, defines: str = ""
) -> None:
    gpu.values["taps"] = taps / (*target.size, 1)
    defines += f"\n#define TAPS {len(taps)}"
    gpu.fill(f"sensor/{shaders}.vert", f"sensor/{shaders}.frag", [target], defines=defines)


def undevelop(image: np.ndarray, scene: Scene, optics: BandOptics) -> np.ndarray:
    """The reflectance at which level, lit ground gives these 8-bit values of red, green, blue and NIR.

    It runs sensor.frag backwards, less the blur and noise.
    """
    sensor, curve = scene.sensor, min(scene.sensor.contrast, 1)
    signals = np.linspace(0, 2.3, 2048) ** 2
    coded = (signals * (1 - curve + 1.3 * curve / (1 + 1.1 * signals))) ** (1 / sensor.gamma)
    signals, coded = signals[coded <= 1], coded[coded <= 1]
    for amount in (curve, sensor.contrast - curve):
        coded = coded + amount * coded * (1 - coded) * (2 * coded - 1)
    signal = np.interp(np.arange(256) / 255, coded, signals).astype(np.float32)[image]
    grey = signal[..., :3] @ _LUMA[:, None].astype(np.float32)
    signal[..., :3] = grey + (signal[..., :3] - grey) / max(sensor.saturation, 0.1)
    height, width, bands = image.shape
    y, x = np.ogrid[0.5 - height / 2 : height / 2, 0.5 - width / 2 : width / 2]
    falloff = 1 - sensor.vignetting * 4 * (x * x + y * y) / (width**2 + height**2)
    gains = exposures(scene, optics, 0, np.zeros(4, bool), True)[:bands]
    return (signal - sensor.flare) / (falloff[..., None] * gains).astype(np.float32)


def blur_taps(deviation: float, streak: float, key: int) -> list[np.ndarray]:
    """The x, y and weight of each interpolated read, for one pass or, if the blur is wide, for two."""
    across, down = _taps_along_line(deviation, 0), _taps_along_line(deviation, streak)
    if len(down) == 2 and down[1, 0] <= _SLIGHT_VARIANCE:
        # Two reads on a diagonal are nearly as round as four, like a lens with a little astigmatism.
        return [np.column_stack([np.resize(across[:, 0], 2) * (-1) ** (key % 2), down])]
    if len(across) == 1 or len(down) <= 2:
        return [np.array([(x, y, first * second) for y, first in down for x, second in across])]
    return [np.insert(across, 1, 0, axis=1), np.insert(down, 0, 0, axis=1)]


def _taps_along_line(deviation: float, streak: float) -> np.ndarray:
    """Offsets and weights of a Gaussian smeared over `streak` pixels. Each tap blends two pixels."""
    variance = deviation**2 + streak**2 / 12
    if variance < 0.01:
        return np.array([[0.0, 1.0]])
    if variance <= 0.66:
        return np.array([[-variance, 0.5], [variance, 0.5]])
    reach = math.ceil(2.2 * deviation + streak / 2)
    pixels = np.arange(-reach, reach + 2)
    along = np.linspace(-streak / 2, streak / 2, 4 * reach + 1)[:, None]
    weights = np.exp(-0.5 * ((pixels - along) / max(deviation, 0.4)) ** 2).sum(0) * (pixels <= reach)
    pairs = weights.reshape(-1, 2)
    totals = pairs.sum(1) + 1e-12
    return np.column_stack([pixels[::2] + pairs[:, 1] / totals, totals / totals.sum()])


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
