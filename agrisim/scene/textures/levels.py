"""An image and its smaller copies in one. llvmpipe reads that much faster than a mipmap."""

import cv2
import numpy as np

LEVELS = 3
"""Of the atlas."""


def with_levels(image: np.ndarray, levels: int = LEVELS, blank: float = 128) -> np.ndarray:
    """Half as wide again, as shaders/common/levels.glsl reads it. Its sides must halve `levels` times."""
    height, width = image.shape[:2]
    whole = cv2.copyMakeBorder(image, 0, 0, 0, width // 2, cv2.BORDER_CONSTANT, value=(blank,) * 4)
    for _ in range(levels):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        top = height - 2 * len(image)
        whole[top : top + len(image), width : width + image.shape[1]] = image
    return whole
