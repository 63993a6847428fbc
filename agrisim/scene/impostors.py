"""Distant plants share a few models, each pictured from a few angles."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agrisim.frame import CROP
from agrisim.recipe.field import FieldPlan
from agrisim.scene.keyed_random import child_keys
from agrisim.scene.plantings import PLANT, EndlessRows, Planting, WeedCover
from agrisim.scene.traits import AGES, species_table
from agrisim.scene.view import Bounds

TILTS = np.radians([0, 45, 68, 84])
"""From straight down, the angles that a model is pictured from."""
TILT_ENDS = np.radians([27, 57, 77])
_CROP_MODELS = 6  # of each species and age; weeds vary enough with one
_SAMPLE = 40  # plants that stand for a canopy layer


class Impostors(NamedTuple):
    models: np.ndarray
    """A plant at the origin for each sprite. Sprites that differ only in their angle have the same."""
    tilts: np.ndarray
    """Of each sprite."""
    sprite: np.ndarray
    """Of each plant, as are the next two."""
    scale: np.ndarray
    leaf_area: np.ndarray


def leaf_areas(names: tuple[str, ...], species: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Square metres at size 1."""
    step, share = np.divmod(np.interp(age, AGES, np.arange(len(AGES))) * (1 - 1e-9), 1)
    areas, first = species_table(names)["area"].ravel(), species * len(AGES) + step.astype(int)
    return areas[first] + share * (areas[first + 1] - areas[first])


def cast_models(plants: np.ndarray, tilt: np.ndarray, names: tuple[str, ...], seed: int) -> Impostors:
    """A plant gets the same model in every view, scaled to its own leaf area. `tilt` is as it is seen."""
    crop, species = plants["label"] == CROP, plants["species"].astype(np.int64)
    step = np.interp(plants["age"], AGES, np.arange(len(AGES)))
    step = np.where(crop, np.rint(step), step // 2 * 2 + 1).astype(int).clip(1, len(AGES) - 1)
    variant = (plants["key"] >> np.uint64(40)).astype(int) % _CROP_MODELS * (crop | plants["flat"])
    traits = (plants["planting"], species, step, variant, plants["flat"], np.searchsorted(TILT_ENDS, tilt))
    sizes = [int(trait.max(initial=0)) + 1 for trait in traits]
    kinds = np.ravel_multi_index(traits, sizes)
    used = np.flatnonzero(np.bincount(kinds))
    sprite = np.searchsorted(used, kinds)
    example = np.zeros(len(used), int)
    example[sprite] = np.arange(len(plants))

    models = np.zeros(len(used), PLANT)
    for name in ("planting", "species", "label", "flat"):
        models[name] = plants[name][example]
    models["age"], models["size"] = AGES[step[example]], 1
    models["key"] = child_keys(seed, *(trait[example] for trait in traits[:-1]))
    models["heading"] = variant[example] * 2.4
    own = leaf_areas(names, species, plants["age"])
    scale = np.sqrt(own / leaf_areas(names, models["species"], models["age"])[sprite])
    scale = np.where(plants["flat"], 1, scale) * plants["size"]
    return Impostors(models, TILTS[traits[-1][example]], sprite, scale, own * plants["size"] ** 2)


def sample_of(planting: Planting) -> np.ndarray:
    """A few of an endless planting's plants, as they grow where the field is plain."""
    plain = replanned(planting, FieldPlan())
    side = (_SAMPLE / max(plain.count(Bounds(0, 0, 1, 1)), 1e-6)) ** 0.5
    plants = plain.plants(Bounds(0, 0, side, side))
    return plants.take(np.argsort(plants["key"])[:_SAMPLE])


def replanned(planting: Planting, plan: FieldPlan) -> Planting:
    """In a field of another plan."""
    assert isinstance(planting, EndlessRows | WeedCover)
    return dataclasses.replace(planting, field=dataclasses.replace(planting.field, plan=plan))


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Plants, as bytes: see `cards.concatenate`."""
    return np.concatenate([part.view(f"V{PLANT.itemsize}") for part in (np.zeros(0, PLANT), *parts)]).view(
        PLANT
    )
