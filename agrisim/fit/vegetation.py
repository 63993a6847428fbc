"""Telling plants from soil without labels, in the same way for photos and rendered frames."""

import cv2
import numpy as np

_DARK = 12  # levels added to a pixel's sum, so that noise in black shadows is not green
_GREENEST_SOIL = 0.06
_SURE, _LIKELY = 0.17, 0.09
_NDVI_WEIGHT = 0.7


def disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def plant_index(image: np.ndarray) -> np.ndarray:
    """Excess green above the soil's own. With NIR as a fourth channel, NDVI must agree."""
    red, green, blue, *nir = cv2.split(cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.7))
    index = (2 * green - red - blue) / (red + green + blue + _DARK)
    coarse = index[::8, ::8]
    # In a closed canopy the median pixel is a leaf.
    soil = coarse <= max(min(float(np.median(coarse)), 0) + _GREENEST_SOIL, float(np.quantile(coarse, 0.02)))
    index -= min(float(np.median(coarse[soil])), _GREENEST_SOIL)
    if not nir:
        return index
    ndvi = (nir[0] - red) / (nir[0] + red + _DARK / 2)
    ndvi = _NDVI_WEIGHT * (ndvi - float(np.median(ndvi[::8, ::8][soil])))
    return np.minimum(0.5 * (index + ndvi), 2 * np.minimum(index, ndvi))


def find_plants(index: np.ndarray, sure: float = _SURE, likely: float = _LIKELY) -> np.ndarray:
    """1 in patches that are likely plant throughout, and surely so somewhere."""
    count, patches = cv2.connectedComponents((index > likely).view(np.uint8))
    seeded = np.bincount(patches[index > sure], minlength=count) >= 3
    return seeded.view(np.uint8).take(np.asarray(patches, np.int32))
