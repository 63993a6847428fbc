"""Exact labels made to resemble people's, who skip tiny weeds and paint over small gaps."""

import cv2
import numpy as np

from agrisim.frame import CROP, SOIL, WEED

# In working pixels. docs/training.md gives the measurements behind them.
_SMALLEST_WEED = 110
_WIDEST_GAP = {WEED: 3, CROP: 7}
RULES = [_SMALLEST_WEED, *_WIDEST_GAP.values()]
"""Part of a run's key, so that a run under other rules is not taken for this one."""


def _disc(diameter: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def loosen(label: np.ndarray) -> np.ndarray:
    loose = np.where(label == WEED, np.uint8(SOIL), label)
    weeds = cv2.morphologyEx((label == WEED).view(np.uint8), cv2.MORPH_CLOSE, _disc(_WIDEST_GAP[WEED]))
    places = np.flatnonzero(weeds.view(bool))
    blobs = cv2.connectedComponents(weeds)[1].ravel()[places].astype(np.intp)
    places = places[np.bincount(blobs)[blobs] >= _SMALLEST_WEED]
    loose.flat[places[loose.flat[places] == SOIL]] = WEED
    crops = cv2.morphologyEx((label == CROP).view(np.uint8), cv2.MORPH_CLOSE, _disc(_WIDEST_GAP[CROP]))
    loose[crops.view(bool) & (loose == SOIL)] = CROP
    return loose
