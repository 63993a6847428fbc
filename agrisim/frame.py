"""A frame, rendered or real: named arrays and metadata."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

SOIL, CROP, WEED = 0, 1, 2
CLASSES = ("soil", "crop", "weed")
PALETTE = np.array([[0, 0, 0], [0, 255, 0], [255, 0, 0]], np.uint8)
SKY_COLOUR = 135, 190, 255


@dataclass(eq=False)
class Frame:
    """Layers are row-major from the top left, and readable as attributes: `frame.rgb`, `frame.label`."""

    layers: dict[str, np.ndarray]
    meta: dict[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> np.ndarray:
        layers = vars(self).get("layers", {})
        if name not in layers:
            raise AttributeError(f"this frame has no layer '{name}', only {', '.join(layers)}")
        return layers[name]


def overlay(rgb: np.ndarray, label: np.ndarray, opacity: float = 0.5) -> np.ndarray:
    """Tint the plant pixels of an 8-bit image with their class colour."""
    tinted = rgb.copy()
    plants = (label == CROP) | (label == WEED)
    tinted[plants] = rgb[plants] * (1 - opacity) + PALETTE[label[plants]] * opacity
    return tinted
