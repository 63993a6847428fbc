"""The size at which the built-in model sees a set of photos best."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agrisim.frame import Frame
from agrisim.learn.model import Model

PHOTOS = 6
"""How many are enough to judge by."""
_USUAL, _SMALLEST = 1024, 360
_MOST_ENLARGED = 1.5
_WINDOW = 1024  # Pixels. Only the middle of a larger image is looked at.
_USUAL_BONUS = 0.01  # For each step nearer to the usual size, so that near ties go to it.


def long_side_at(step: int) -> int:
    """Two steps double the size."""
    return round(_USUAL * 2 ** (step / 2))


def clarity(model: Model, frames: Sequence[Frame], long_side: int) -> float:
    """From 0 to 1: how sure the model is of crop against weed, marked down if it finds little crop."""
    inputs, leads = model.inputs.for_frames(None, long_side), []
    for frame in frames:
        image = inputs.prepare(frame, None)
        top, left = (max(0, side - _WINDOW) // 2 for side in image.pixels.shape[:2])
        middle = replace(image, pixels=image.pixels[top : top + _WINDOW, left : left + _WINDOW])
        crop, weed = model.maps(middle).margins[:, ::2, ::2]
        leads.append((crop - weed)[np.maximum(crop, weed) > 0])
    lead = np.concatenate(leads)
    return float(np.abs(np.tanh(lead / 2)).mean() * (lead > 0).mean() ** 0.1) if len(lead) else 0.0


def best_long_side(model: Model, frames: Sequence[Frame]) -> int:
    """Climbs from the usual size. `model` has the classes soil, crop and weed."""
    native = max(max(frame.layers[model.bands[0]].shape[:2]) for frame in frames)
    most = math.floor(2 * math.log2(_MOST_ENLARGED * native / _USUAL))
    least = min(most, math.ceil(2 * math.log2(_SMALLEST / _USUAL)))

    @functools.cache
    def merit(step: int) -> float:
        return clarity(model, frames, max(16, long_side_at(step))) - _USUAL_BONUS * abs(step)

    step = min(0, most)
    # The plants of a very large photo may be mere specks for several steps.
    step = max([step, *range(2, most + 1, 2)], key=merit)
    while (better := max(range(max(least, step - 1), min(most, step + 1) + 1), key=merit)) != step:
        if merit(better) == merit(step):
            break
        step = better
    return max(16, long_side_at(step))
