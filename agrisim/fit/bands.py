"""Any bands as one colour picture, so that photos and rendered frames are measured alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from agrisim.datasets.read import Sample
from agrisim.errors import AgrisimError
from agrisim.io.bands import RGB
from agrisim.recipe.camera import load_camera_model

Bands = tuple[str, ...]
_VISIBLE, _INFRARED = ("red", "green", "blue"), ("nir", "red_edge")
_CAMERAS = ("generic", "rededge-mx")


def best_bands(available: Sequence[str]) -> Bands:
    """Those that a fit looks at: RGB or one visible band, with an infrared one if there is any."""
    if "rgb" in available or set(RGB) <= set(available):
        return ("rgb", "nir") if "nir" in available else ("rgb",)
    chosen = [[band for band in kind if band in available][:1] for kind in (_VISIBLE, _INFRARED)]
    return (*chosen[0], *chosen[1]) or tuple(available[:1])


def bands_of(sample: Sample) -> Bands:
    return tuple(band for band in dict.fromkeys(("rgb", "nir", *sample.bands)) if sample.has(band))


def shows_plants(bands: Bands) -> bool:
    """Whether colour alone tells plants from soil."""
    return len(bands) > 1 or bands == ("rgb",)


def picture(layers: Sequence[np.ndarray]) -> np.ndarray:
    """Of `best_bands` in 8 bits: red, green, blue and any NIR. False colour has grey soil, green plants."""
    if layers[0].ndim == 3:
        return np.dstack(layers)
    if len(layers) == 1:
        return np.dstack([layers[0]] * 3)
    visible, infrared = layers
    soil_ratio = np.quantile((infrared[::8, ::8] + 1.0) / (visible[::8, ::8] + 1.0), 0.3)
    green = (infrared / np.float32(soil_ratio)).clip(0, 255).round().astype(np.uint8)
    return np.dstack([visible, green, visible, infrared])


def band_layers(image: np.ndarray, bands: Bands) -> dict[str, np.ndarray]:
    """The reverse of `picture`."""
    return dict(
        zip(bands, (image[..., :3] if bands[0] == "rgb" else image[..., 0], image[..., -1]), strict=False)
    )


def layer_for(band: str, layers: Sequence[str]) -> str:
    """A camera without a red, green or blue band of its own has it in `rgb`."""
    return "rgb" if band in RGB and band not in layers else band


def rendered_picture(layers: Mapping[str, np.ndarray], bands: Bands) -> np.ndarray:
    found = [layers[band] if band in layers else layers["rgb"][..., RGB.index(band)] for band in bands]
    return picture(found)


def camera_for(bands: Bands) -> str:
    """The plainest shipped camera that has these bands."""
    for name in _CAMERAS:
        if set(bands) <= {
            "rgb",
            *RGB,
            *load_camera_model(name).bands,
            *["multispectral"] * (name != "generic"),
        }:
            return "phone" if bands == ("rgb",) else name
    raise AgrisimError(f"no shipped camera has the bands {', '.join(bands)}: give a camera file as `camera=`")
