"""Which plants a view needs, and at which level of detail."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agrisim.scene.detail import COARSE, WIDTH, Detail, lankiness
from agrisim.scene.growth import PLANE_REACH
from agrisim.scene.impostors import joined, sample_of
from agrisim.scene.plantings import Planting, Row
from agrisim.scene.terrain import Surface
from agrisim.scene.traits import measure, species_table
from agrisim.scene.view import Bounds, View


class Placing(NamedTuple):
    grown: np.ndarray
    cards: float
    """About how many those will have."""
    far: np.ndarray
    samples: dict[int, np.ndarray]
    """Typical plants of each planting that has a canopy layer in view."""


def place(
    plantings: Sequence[Planting],
    names: tuple[str, ...],
    view: View,
    surface: Surface,
    detail: Detail,
    shadow: np.ndarray,
) -> Placing:
    """The plants' `species` index `names`. `shadow` is that of a metre's height."""
    grown, far, samples, cards = [], [], {}, 0.0
    for number, planting in enumerate(plantings):
        within, farthest = detail.ranges[number], detail.stands[number].reach
        if _has_canopy(planting, within, view) and len(sample := sample_of(planting)):
            samples[number] = _numbered(sample, planting, number, names)
        if not within:
            continue
        corners = view.bounds_within(within).corners
        plants = planting.plants(
            Bounds.around(np.vstack([corners, corners - shadow * farthest])).grown(farthest)
        )
        plants, stems = _numbered(plants, planting, number, names), stem_points(plants, surface)
        reach, each = measure(species_table(names), plants["species"], plants["age"])
        reach = np.where(plants["flat"], PLANE_REACH, reach * lankiness(planting)) * plants["size"]
        each, near = np.where(plants["flat"], 1, each), np.ones(len(plants), bool)
        if detail.impostor_pixels:
            distance = view.distance(stems)
            small = _is_impostor(distance, reach, each, view, detail.impostor_pixels)
            near = ~small & (distance < within)
            # The light has no say in these, or it would move their sprites and so their labels.
            far.append(
                plants.compress(small & (distance < within) & view.sees(stems, 2 * reach, np.zeros(3)))
            )
        near[near] = view.sees(stems[near], reach[near], shadow * reach[near, None])
        grown.append(plants.compress(near))
        cards += each @ near
    return Placing(joined(grown), cards, joined(far), samples)


def stem_points(plants: np.ndarray, surface: Surface) -> np.ndarray:
    return np.stack([plants["x"], plants["y"], surface.height(plants["x"], plants["y"])], 1)


def _numbered(plants: np.ndarray, planting: Planting, number: int, names: tuple[str, ...]) -> np.ndarray:
    plants["species"] = np.array([names.index(name) for name in planting.species])[plants["species"]]
    plants["planting"] = number
    return plants


def _has_canopy(planting: Planting, within: float, view: View) -> bool:
    if isinstance(planting, Row) or math.isinf(within):
        return False
    return view.descents.min() * within < view.height and view.descents.max() > 0


def _is_impostor(
    distance: np.ndarray, reach: np.ndarray, cards: np.ndarray, view: View, pixels: int
) -> np.ndarray:
    pixel = distance / view.lens.fx if view.oblique else view.finest
    width, widest = WIDTH * reach / pixel, pixels * (2 if view.oblique else 4)
    # A plant of many tiny cards is no better than its picture, even when it is wider.
    return (pixel > COARSE) & ((width < pixels) | (width < np.minimum(widest, cards)))
