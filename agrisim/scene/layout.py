"""The part of a scene that one view needs: the plants and cards that show or shade."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from agrisim.recipe.files import find_photos
from agrisim.recipe.flora import is_generated
from agrisim.recipe.settings import Light
from agrisim.recipe.stands import GENERATED, Weeds
from agrisim.scene import clutter, equipment, objects
from agrisim.scene.cards import concatenate, make_cards
from agrisim.scene.detail import Detail, choose_detail
from agrisim.scene.growth import Grower
from agrisim.scene.impostors import Impostors, cast_models, joined
from agrisim.scene.keyed_random import key_of
from agrisim.scene.limits import MAX_CARDS, check_cards, check_size
from agrisim.scene.placing import place, stem_points
from agrisim.scene.plantings import Planting
from agrisim.scene.terrain import Surface, surface_of, view_of
from agrisim.scene.view import View
from agrisim.scene.weed_mix import possible_species

if TYPE_CHECKING:
    from agrisim.scene.scene import Scene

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


def _stock(plantings: Sequence[Planting]) -> tuple[str, ...]:
    names = {name for planting in plantings for name in planting.species}
    for planting in plantings:
        names |= possible_species(planting.condition) if isinstance(planting.condition, Weeds) else set()
    return tuple(
        sorted({GENERATED if is_generated(name) else name for name in names}, key=lambda n: Path(n).name)
    )


def lay_out(scene: "Scene", impostors: bool = True) -> Layout:
    """Without `impostors`, every plant near the view is made of cards, and there are no others."""
    view, surface, plantings = view_of(scene), surface_of(scene), scene.plantings
    detail = choose_detail(plantings, view, impostors)
    check_size(plantings, scene.soil, view, detail, scene.extent)
    light = towards_light(scene.light)
    shadow = np.array([-light[0], -light[1], 0]) / max(light[2], 1 / _LONGEST_SHADOW)
    names = tuple(dict.fromkeys(name for planting in plantings for name in planting.species))
    placing = place(plantings, names, view, surface, detail, shadow)
    while placing.cards > MAX_CARDS / 5 and 0 < detail.impostor_pixels < max(view.size):
        detail = detail._replace(impostor_pixels=2 * detail.impostor_pixels)
        placing = place(plantings, names, view, surface, detail, shadow)
    check_cards(placing.cards)  # The estimate left out old plants, and those that reach in from outside.

    far = range(len(placing.grown), len(placing.grown) + len(placing.far))
    placed, mesh_cards, parts = objects.stand([*scene.objects, *equipment.set_up(scene, view)], far.stop)
    plants = joined([placing.grown, placing.far, placed])
    stems, leaves = stem_points(plants, surface), _grow(scene, placing.grown, names)
    if not surface.level:
        leaves["floor"] = stems[leaves["plant"], 2]
        mesh_cards["floor"] = surface.height(*mesh_cards["origin"].T[:2])
        for lifted in (leaves, mesh_cards):
            lifted["origin"][:, 2] += lifted["floor"]
    pieces = clutter.strew(key_of(scene.seed, "clutter"), scene.soil, view, surface)
    cards = concatenate([pieces, leaves, mesh_cards])

    # A canopy layer's sample is pictured as plants are seen where the layer begins.
    cosines, canopies = [view.height / view.distance(stems[far.start : far.stop])], {}
    for number, sample in placing.samples.items():
        first = sum(map(len, cosines))
        canopies[number] = slice(first, first + len(sample))
        cosines.append(np.full(len(sample), view.height / max(detail.ranges[number], view.height)))
    tilts = np.arccos(np.minimum(np.concatenate(cosines), 1)) * view.oblique
    cast = cast_models(
        joined([placing.far, *placing.samples.values()]), tilts, names, key_of(scene.seed, "models")
    )
    return Layout(
        view=view,
        surface=surface,
        detail=detail,
        species=names,
        stock=_stock(plantings),
        plants=plants,
        stems=stems,
        cards=cards.take(np.argsort(cards["plant"], kind="stable")),
        parts=parts,
        far=far,
        impostors=cast,
        model_cards=_grow(scene, cast.models, names),
        canopies=canopies,
    )


def _grow(scene: "Scene", plants: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    if not len(plants):
        return make_cards(0)
    grower = Grower(plants, names, [planting.condition for planting in scene.plantings])
    return grower.grow(photo_leaves="leaves" in find_photos(scene.textures))
