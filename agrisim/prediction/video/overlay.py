"""One frame of the overlay video."""

from collections.abc import Iterable

import cv2
import numpy as np

from agrisim.classes import Classes
from agrisim.learn.inputs import resize, resize_label
from agrisim.learn.pictures import mark_stems, overlay
from agrisim.prediction.video.tracks import Sighting

_LONGEST_SIDE = 1920


def annotated(
    picture: np.ndarray, label: np.ndarray, plants: Iterable[tuple[int, Sighting]], classes: Classes
) -> np.ndarray:
    """Tinted as the mask says, with each plant's stem and id."""
    factor = min(1, _LONGEST_SIDE / max(label.shape))
    width, height = (max(2, round(side * factor)) for side in label.shape[::-1])
    drawn = overlay(resize(picture, (width, height)), resize_label(label, (width, height)), classes)
    size = max(0.4, max(width, height) / 1800)
    for number, seen in plants:
        stem = np.array([[seen.x, seen.y]]) * factor
        mark_stems(drawn, stem, np.array([seen.kind]), classes)
        x, y = (stem[0] + (12 * size, -12 * size)).round().astype(int).tolist()
        for shift, colour in ((1, (0, 0, 0)), (0, (255, 255, 255))):
            corner = x + shift, y + shift
            cv2.putText(drawn, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
    return drawn
