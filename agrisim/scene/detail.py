"""The level of detail of a view's plants: cards nearby, impostors further off, and a canopy layer beyond."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agrisim.recipe.stands import Weeds
from agrisim.scene.growth import PLANE_REACH
from agrisim.scene.keyed_random import BELL_REACH
from agrisim.scene.plantings import Planting, Row
from agrisim.scene.traits import AGES, measure, species_table
from agrisim.scene.view import Bounds, View

COARSE = 0.004
"""Metres a pixel. Where pixels are finer, every plant is made of cards."""
WIDTH = 1.3
"""A plant's usual width, over the farthest that it can reach."""
LOWEST = 4.0  # metres; a camera that looks down from less draws only cards
_CARDS = 8000  # that a megapixel is worth
SPRITES = (32, 64, 128)
"""Pixels. The first of these that keeps the cards few is the width of the widest impostor."""
_PIXELS_A_CROP, _PIXELS_A_WEED = 4, 16  # of ground; plants that stand closer become a canopy layer
_LEAST_AREA = 0.1  # pixels of leaf; and so do smaller ones
_LARGER = 1.5  # times the typical width, which many plants of a stand reach
_GRAZING = 1.0  # A pixel's ground grows with this power of the distance, besides the square.


class Stand(NamedTuple):
    """A planting's typical plant."""

    width: float
    leaf_area: float
    cards: float
    per_m2: float
    reach: float
    """From its stem, of the largest plant that there can be."""


class Detail(NamedTuple):
    impostor_pixels: int
    """Plants narrower than this are impostors."""
    ranges: tuple[float, ...]
    """For each planting, the distance from the camera at which its canopy layer begins."""
    stands: list[Stand]
    leaf_area: float
    """Of the endless plantings, per ground area."""
    cards: float
    """About how many the plants will have."""


def is_distant(view: View) -> bool:
    return view.oblique or view.finest > COARSE


def lankiness(planting: Planting) -> float:
    return 1.5 ** max(planting.condition.stretch, 0)


def typical(planting: Planting) -> Stand:
    table, (ages, sizes), stand = species_table(planting.species), planting.sizes(0), planting.condition
    reach, cards = measure(table, np.arange(len(ages)), ages)
    flat = (stand.planes or 0) if isinstance(stand, Weeds) else 0
    reach, cards = reach + flat * (PLANE_REACH / 4 - reach), cards + flat * (1 - cards)
    areas = [np.interp(age, AGES, by_age) for age, by_age in zip(ages, table["area"], strict=True)]
    oldest, largest = planting.sizes(BELL_REACH)
    farthest = measure(table, np.arange(len(ages)), oldest)[0] * lankiness(planting)
    return Stand(
        width=WIDTH * float(np.mean(reach * sizes)),
        leaf_area=float(np.mean(areas * sizes**2)),
        cards=cards.mean(),
        per_m2=planting.count(Bounds(0, 0, 1, 1)),
        reach=float((np.maximum(farthest, PLANE_REACH * bool(flat)) * largest).max()),
    )


def choose_detail(plantings: Sequence[Planting], view: View, impostors: bool = True) -> Detail:
    """It depends on neither the camera's place nor the light, so the frames of a survey and a map agree."""
    stands = [typical(planting) for planting in plantings]
    leaves = sum(
        s.per_m2 * s.leaf_area for p, s in zip(plantings, stands, strict=True) if not isinstance(p, Row)
    )

    def cards(pixels: int) -> float:
        total = 0.0
        for planting, stand in zip(plantings, stands, strict=True):
            width = stand.width * (1 if view.oblique else _LARGER)
            coarsest = max(width / pixels, COARSE) if pixels else math.inf
            if view.oblique and pixels:
                area = view.area_within(coarsest * view.lens.fx + stand.width)
            else:
                area = view.ground_area * (view.finest <= coarsest)
            if isinstance(planting, Row):
                total += stand.cards * planting.count(Bounds(0, 0, *[math.sqrt(area)] * 2))
            else:
                total += stand.cards * stand.per_m2 * area
        return total

    if not (view.oblique and impostors):
        close = not impostors or view.finest <= COARSE or (view.height < LOWEST and not view.orthographic)
        if (all_cards := cards(0)) <= _CARDS or close:
            return Detail(0, (math.inf,) * len(plantings), stands, leaves, all_cards)
    budget = _CARDS * max(math.prod(view.size) / 2**20, 1)
    pixels = next((pixels for pixels in SPRITES if cards(pixels) <= budget), SPRITES[-1])
    ranges = (_range(*pair, view) for pair in zip(plantings, stands, strict=True))
    return Detail(pixels, tuple(ranges), stands, leaves, cards(pixels))


def _range(planting: Planting, stand: Stand, view: View) -> float:
    visible = math.sqrt(stand.leaf_area / _LEAST_AREA)  # metres a pixel, as is the next
    if isinstance(planting, Row):
        return visible * view.lens.fx + view.height if view.oblique else math.inf
    pixels = _PIXELS_A_WEED if isinstance(planting.condition, Weeds) else _PIXELS_A_CROP
    crowded = 1 / math.sqrt(pixels * stand.per_m2 + 1e-9)
    if not view.oblique:
        return math.inf if view.finest <= max(min(visible, crowded), COARSE) else 0.0
    crowded = view.finest * (crowded / view.finest) ** (2 / (2 + _GRAZING))
    return max(min(visible, crowded), COARSE) * view.lens.fx
