"""An atlas and its smaller copies in one image. llvmpipe reads that much faster than a mipmap."""

import cv2
import numpy as np

LEVELS = 3  # below the atlas itself
# Where each copy starts, and its size, as shares of the atlas.
_PLACES = np.array([(0, 0, 1), *((1, 1 - 2 ** (1 - level), 2**-level) for level in range(1, LEVELS + 1))])
_SLANT = 1.25  # Cards seldom face the camera.


def with_levels(atlas: np.ndarray) -> np.ndarray:
    """Half as wide again. The atlas's sides must be multiples of 2**LEVELS."""
    height, width = atlas.shape[:2]
    image = cv2.copyMakeBorder(atlas, 0, 0, 0, width // 2, cv2.BORDER_CONSTANT, value=(128,) * 4)
    for level in range(1, LEVELS + 1):
        atlas = cv2.resize(atlas, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        top = height - 2 * len(atlas)
        image[top : top + len(atlas), width : width + (width >> level)] = atlas
    return image


def level_places(texels_per_pixel: np.ndarray) -> np.ndarray:
    """The corner and scale of the copy to read."""
    return _PLACES[np.rint(np.log2(np.clip(_SLANT * texels_per_pixel, 1, 2**LEVELS))).astype(int)]
