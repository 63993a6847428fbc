"""A rendered frame's label in other classes than soil, crop and weed."""

from collections.abc import Callable, Mapping

import numpy as np

from agrisim.class_choice import PlantKind, class_of
from agrisim.classes import IGNORE, Classes
from agrisim.frame import CROP, WEED


def relabel(
    label: np.ndarray, plants: Mapping[int, PlantKind], classes: Classes, read_ids: Callable[[], np.ndarray]
) -> np.ndarray:
    """`plants` goes by the ids of the `plant` layer, which is read only if a role has several classes.

    A pixel of such a role that belongs to no single plant, as in the far canopy, is ignored.
    """
    own = {role: np.flatnonzero(classes.roles[: len(classes)] == role) for role in (CROP, WEED)}
    by_role = np.full(256, IGNORE, np.uint8)
    by_role[:3] = [0, *(values[0] if len(values) == 1 else IGNORE for values in own.values())]
    if max(map(len, own.values())) == 1:
        return by_role[label]
    ids = read_ids()
    by_plant = np.full(max([int(ids.max()), *plants]) + 1, IGNORE, np.uint8)
    by_plant[list(plants)] = [class_of(kind, classes) for kind in plants.values()]
    return np.where((ids > 0) & (label > 0), by_plant[ids], by_role[label])


def mark_sky(label: np.ndarray, sky: np.ndarray, value: int) -> np.ndarray:
    return np.where(sky > 0, np.uint8(value), label)
