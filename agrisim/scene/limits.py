"""Refuses a view that would not fit in memory, before anything is grown."""

from collections.abc import Sequence

from agrisim.errors import AgrisimError
from agrisim.recipe.settings import Soil
from agrisim.scene import clutter
from agrisim.scene.detail import Detail
from agrisim.scene.plantings import Planting
from agrisim.scene.view import Bounds, View

MAX_CARDS = 1_000_000
MAX_PLANTS_PLACED = 2_000_000


def check_size(
    plantings: Sequence[Planting], soil: Soil, view: View, detail: Detail, survey: Bounds | None
) -> None:
    check_cards(detail.cards + clutter.count(soil, view))
    placed = 0.0
    for planting, stand, within in zip(plantings, detail.stands, detail.ranges, strict=True):
        if within:
            bounds = survey.grown(within if view.oblique else 0) if survey else view.bounds_within(within)
            placed += planting.count(bounds.grown(stand.reach))
    if placed > MAX_PLANTS_PLACED:
        raise AgrisimError(
            f"the field would need about {placed:,.0f} plants, and the limit is {MAX_PLANTS_PLACED:,}; "
            "lower survey.frames, weeds.per_m2, or the plants' size and size_spread"
        )


def check_cards(cards: float) -> None:
    if cards > MAX_CARDS:
        raise AgrisimError(
            f"a frame would hold about {cards:,.0f} leaves and stones, and the limit is {MAX_CARDS:,}; "
            "lower camera.height, camera.tilt, weeds.per_m2, soil.stones, soil.straw or the plants' size, "
            "or raise crop.spacing"
        )
