"""Numbers the plants over all the ground of a survey, so that each keeps its id from frame to frame."""

import functools

import numpy as np

from agrisim.scene.layout import Layout
from agrisim.scene.plantings import Planting
from agrisim.scene.scene import Scene
from agrisim.scene.view import Bounds


def lasting_ids(scene: Scene, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of every plant that can show from within the scene's extent, and their ids."""
    detail, objects = layout.detail, tuple(placed.key for placed in scene.objects)
    placed = _Identified(
        (planting, stand.reach, within if layout.view.oblique else 0)
        for planting, stand, within in zip(scene.plantings, detail.stands, detail.ranges, strict=True)
        if within
    )
    return _ids_within(placed, objects, scene.extent)


class _Identified(tuple[tuple[Planting, float, float], ...]):
    """Plantings, their reach and how far off they show, as a cache key. A weed mix cannot be hashed."""

    def __hash__(self) -> int:
        return hash(repr(self))


@functools.lru_cache(1)
def _ids_within(
    plantings: _Identified, objects: tuple[int, ...], extent: Bounds
) -> tuple[np.ndarray, np.ndarray]:
    """Plants that only an oblique view can see come last, so that the rest keep their ids at any tilt."""
    inner, outer = [np.array(objects, np.uint64)], []
    for planting, reach, further in plantings:
        inner.append(planting.plants(extent.grown(reach))["key"])
        if further:
            outer.append(planting.plants(extent.grown(reach + further))["key"])
    keys, first = np.unique(np.concatenate([np.sort(np.concatenate(inner)), *outer]), return_index=True)
    return keys, np.argsort(np.argsort(first)) + 1
