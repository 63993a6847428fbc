"""The part of a scene that one view needs: the plants and cards that show or shade."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.recipe.files import find_photos
from agrisim.recipe.flora import is_generated
from agrisim.recipe.settings import Light, Soil
from agrisim.recipe.stands import GENERATED, Condition, Weeds
from agrisim.scene import clutter, equipment, objects
from agrisim.scene.cards import concatenate, make_cards
from agrisim.scene.detail import COARSE, WIDTH, Detail, choose_detail
from agrisim.scene.growth import PLANE_REACH, Grower
from agrisim.scene.impostors import Impostors, cast_models, joined, sample_of, tilts_of
from agrisim.scene.keyed_random import BELL_REACH, key_of
from agrisim.scene.plantings import Planting, Row
from agrisim.scene.terrain import Surface, surface_of, view_of
from agrisim.scene.traits import measure, species_table
from agrisim.scene.view import Bounds, View
from agrisim.scene.weed_mix import possible_species

if TYPE_CHECKING:
    from agrisim.scene.scene import Scene

MAX_CARDS = 1_000_000
MAX_PLANTS_PLACED = 2_000_000
_LONGEST_SHADOW = 4.0  # times the caster's height


@dataclass(frozen=True, eq=False)
class Layout:
    view: View
    surface: Surface
    detail: Detail
    species: tuple[str, ...]
    stock: tuple[str, ...]
    """The species to hold textures for. Other fields of the same recipe have the same."""
    plants: np.ndarray
    stems: np.ndarray
    """Where each plant leaves the ground."""
    cards: np.ndarray
    """Sorted by plant, with the clutter first."""
    parts: tuple[objects.MeshPart, ...]
    far: range
    """The plants that are impostors, and have no cards."""
    impostors: Impostors
    """Of those plants, and then of the samples."""
    model_cards: np.ndarray
    canopies: dict[int, slice]
    """For each planting that has a canopy layer in view, its sample among the impostors."""


def towards_light(light: Light) -> np.ndarray:
    azimuth, elevation = math.radians(light.azimuth), math.radians(light.elevation)
    level = math.cos(elevation)
    return np.array([math.sin(azimuth) * level, math.cos(azimuth) * level, math.sin(elevation)])


def _reach(planting: Planting) -> float:
    stand, (ages, sizes) = planting.condition, planting.sizes(BELL_REACH)
    reach = measure(species_table(planting.species), np.arange(len(ages)), ages)[0]
    flat = isinstance(stand, Weeds) and stand.planes
    return float((np.maximum(reach * _lankiness(stand), PLANE_REACH if flat else 0) * sizes).max())


def _lankiness(stand: Condition) -> float:
    return 1.5 ** max(stand.stretch, 0)


def _stock(plantings: Sequence[Planting]) -> tuple[str, ...]:
    names = {name for planting in plantings for name in planting.species}
    for planting in plantings:
        names |= possible_species(planting.condition) if isinstance(planting.condition, Weeds) else set()
    return tuple(
        sorted({GENERATED if is_generated(name) else name for name in names}, key=lambda n: Path(n).name)
    )


def check_size(plantings: Sequence[Planting], soil: Soil, view: View, whole: Bounds | None = None) -> None:
    """Refuse a view that would not fit in memory, before anything is grown."""
    _check_size(plantings, [*map(_reach, plantings)], soil, view, choose_detail(plantings, view), whole)


def _check_size(
    plantings: Sequence[Planting],
    reaches: list[float],
    soil: Soil,
    view: View,
    detail: Detail,
    whole: Bounds | None,
) -> None:
    _check_cards(detail.cards + clutter.count(soil, view))
    placed = sum(
        planting.count(
            (whole.grown(within if view.oblique else 0) if whole else view.bounds_within(within)).grown(reach)
        )
        for planting, reach, within in zip(plantings, reaches, detail.ranges, strict=True)
        if within
    )
    if placed > MAX_PLANTS_PLACED:
        raise AgrisimError(
            f"the field would need about {placed:,.0f} plants, and the limit is {MAX_PLANTS_PLACED:,}; "
            "lower survey.frames, weeds.per_m2, or the plants' size and size_spread"
        )


def _check_cards(cards: float) -> None:
    if cards > MAX_CARDS:
        raise AgrisimError(
            f"a frame would hold about {cards:,.0f} leaves and stones, and the limit is {MAX_CARDS:,}; "
            "lower camera.height, camera.tilt, weeds.per_m2, soil.stones, soil.straw or the plants' size, "
            "or raise crop.spacing"
        )


def lay_out(scene: "Scene", impostors: bool = True) -> Layout:
    """Without `impostors`, every plant near the view is made of cards, and there are no others."""
    view, surface, plantings = view_of(scene), surface_of(scene), scene.plantings
    detail, reaches = choose_detail(plantings, view, impostors), [*map(_reach, plantings)]
    _check_size(plantings, reaches, scene.soil, view, detail, scene.extent)
    names = tuple(dict.fromkeys(name for planting in plantings for name in planting.species))

    def own(plants: np.ndarray, number: int) -> np.ndarray:
        plants["species"] = np.array([names.index(name) for name in plantings[number].species])[
            plants["species"]
        ]
        plants["planting"] = number
        return plants

    near, far, cards = [], [], 0.0
    for number, (planting, farthest, within) in enumerate(
        zip(plantings, reaches, detail.ranges, strict=True)
    ):
        if within:
            plants = own(planting.plants(_ground_for(scene, view, within, farthest)), number)
            reach, each = measure(species_table(names), plants["species"], plants["age"])
            reach = (
                np.where(plants["flat"], PLANE_REACH, reach * _lankiness(planting.condition)) * plants["size"]
            )
            each = np.where(plants["flat"], 1, each)
            grown, distant = _sort_out(scene, view, detail, _stems(plants, surface), reach, each, within)
            near.append(plants.compress(grown))
            far.append(plants.compress(distant))
            cards += each @ grown
    _check_cards(cards)  # The estimate left out old plants, and those that reach in from outside the view.

    samples, canopies, count = [], {}, sum(map(len, far))
    for number, (planting, within) in enumerate(zip(plantings, detail.ranges, strict=True)):
        shows = view.descents.min() * within < view.height and view.descents.max() > 0
        if (
            within < math.inf
            and shows
            and not isinstance(planting, Row)
            and len(sample := sample_of(planting))
        ):
            samples.append(own(sample, number))
            canopies[number], count = slice(count, count + len(sample)), count + len(sample)

    grown, distant = joined(near), range(sum(map(len, near)), sum(map(len, near + far)))
    placed, mesh_cards, parts = objects.stand([*scene.objects, *equipment.set_up(scene, view)], distant.stop)
    plants = joined([grown, *far, placed])
    stems = _stems(plants, surface)
    tilts = [tilts_of(stems[distant.start : distant.stop], view)]
    for number, sample in zip(canopies, samples, strict=True):
        tilts.append(
            np.full(
                len(sample), view.oblique * math.acos(view.height / max(detail.ranges[number], view.height))
            )
        )
    cast = cast_models(joined([*far, *samples]), np.concatenate(tilts), names, key_of(scene.seed, "models"))

    def grow(some: np.ndarray) -> np.ndarray:
        if not len(some):
            return make_cards(0)
        grower = Grower(some, names, [planting.condition for planting in plantings])
        return grower.grow(photo_leaves="leaves" in find_photos(scene.textures))

    leaves, pieces = grow(grown), clutter.strew(key_of(scene.seed, "clutter"), scene.soil, view, surface)
    if not surface.level:
        leaves["floor"], mesh_cards["floor"] = (
            stems[leaves["plant"], 2],
            surface.height(*mesh_cards["origin"].T[:2]),
        )
        for lifted in (leaves, mesh_cards):
            lifted["origin"][:, 2] += lifted["floor"]
    all_cards = concatenate([pieces, leaves, mesh_cards])
    all_cards = all_cards.take(np.argsort(all_cards["plant"], kind="stable"))
    stock, models = _stock(plantings), grow(cast.models)
    return Layout(
        view, surface, detail, names, stock, plants, stems, all_cards, parts, distant, cast, models, canopies
    )


def _shadow(light: Light) -> np.ndarray:
    """Of a metre's height."""
    to_source = towards_light(light)
    return np.array([-to_source[0], -to_source[1], 0]) / max(to_source[2], 1 / _LONGEST_SHADOW)


def _ground_for(scene: "Scene", view: View, within: float, farthest: float) -> Bounds:
    """Where the plants stand that can show or shade."""
    corners = view.bounds_within(within).corners
    return Bounds.around(np.vstack([corners, corners - _shadow(scene.light) * farthest])).grown(farthest)


def _sort_out(
    scene: "Scene",
    view: View,
    detail: Detail,
    stems: np.ndarray,
    reach: np.ndarray,
    cards: np.ndarray,
    within: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Which plants are grown and which are impostors. The rest cannot show, or are in the canopy layer."""
    if not detail.impostor_pixels:
        return view.sees(stems, reach, _shadow(scene.light) * reach[:, None]), np.zeros(len(stems), bool)
    distance = view.distance(stems)
    pixel = distance / view.lens.fx if view.oblique else view.finest
    width, widest = WIDTH * reach / pixel, detail.impostor_pixels * (2 if view.oblique else 4)
    # Cards that would be smaller than a pixel are no better than a picture.
    small = (pixel > COARSE) & ((width < detail.impostor_pixels) | (width < np.minimum(widest, cards)))
    grown = ~small & (distance < within)
    grown[grown] = view.sees(stems[grown], reach[grown], _shadow(scene.light) * reach[grown, None])
    # The light has no say in which impostors there are, or it would move their sprites and so their labels.
    return grown, small & (distance < within) & view.sees(stems, 2 * reach, np.zeros(3))


def _stems(plants: np.ndarray, surface: Surface) -> np.ndarray:
    return np.stack([plants["x"], plants["y"], surface.height(plants["x"], plants["y"])], 1)


def lasting_ids(scene: "Scene", layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of every plant that can show from within the scene's extent, and their ids."""
    margins = tuple(
        within if layout.view.oblique else 0 if within else None for within in layout.detail.ranges
    )
    objects = tuple(placed.key for placed in scene.objects)
    return _ids_within(_Identified(scene.plantings), objects, scene.extent, margins)


class _Identified(tuple[Planting, ...]):
    """Plantings as a cache key, although a weed mix cannot be hashed."""

    def __hash__(self) -> int:
        return hash(repr(self))


@functools.lru_cache(1)
def _ids_within(
    plantings: _Identified, objects: tuple[int, ...], extent: Bounds, margins: tuple[float | None, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Plants that only an oblique view can see come last, so that the rest keep their ids at any tilt."""
    inner, outer = [np.array(objects, np.uint64)], []
    for planting, margin in zip(plantings, margins, strict=True):
        if margin is not None:
            inner.append(planting.plants(extent.grown(_reach(planting)))["key"])
        if margin:
            outer.append(planting.plants(extent.grown(_reach(planting) + margin))["key"])
    keys, first = np.unique(np.concatenate([np.sort(np.concatenate(inner)), *outer]), return_index=True)
    return keys, np.argsort(np.argsort(first)) + 1
