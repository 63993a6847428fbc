"""Species as a table of numbers, and how large their plants are at each age."""

import functools
from collections.abc import Sequence

import numpy as np

from agrisim.recipe.flora import load_species
from agrisim.recipe.schema import Schema
from agrisim.recipe.species import MAX_RANK, Flower, LeafShape, Species
from agrisim.recipe.yamlfile import cached_until_edited, edit_stamp
from agrisim.scene.keyed_random import BELL_REACH

Table = dict[str, np.ndarray]
AGES = np.array([-1, 0, 0.5, 1, 2, 3, 4, 6, 8, 11, 15, 20, 28, MAX_RANK])
"""True leaves, at which `table["area"]` is known."""
PETAL_COLOURS = ("white", "yellow", "purple")
_BY_RANK = ("ruffle", "leaflets", "leaflet_length", "leaflet_angle", "rachis", "width", "petiole", "stalk")


class Columns:
    """A table's rows picked by index, a column at a time."""

    def __init__(self, table: Table, rows: np.ndarray | tuple[np.ndarray, np.ndarray]) -> None:
        self._table, self._rows = table, rows

    def __getattr__(self, name: str) -> np.ndarray:
        setattr(self, name, self._table[name][self._rows])
        return getattr(self, name)


@functools.cache
def _numeric(kind: type[Schema]) -> tuple[str, ...]:
    return tuple(name for name, field in kind.model_fields.items() if field.annotation in (int, float))


def table_of(kind: type[Schema], rows: Sequence[Schema]) -> Table:
    return {name: np.array([getattr(row, name) for row in rows], float) for name in _numeric(kind)}


def species_table(names: tuple[str, ...]) -> Table:
    """A row for each species. What depends on the leaf has a column for each rank."""
    return _species_table(names, tuple(map(edit_stamp, names)))


@functools.lru_cache(16)
def _species_table(names: tuple[str, ...], _stamps: tuple[int, ...]) -> Table:
    rows = [_row(name) for name in names or ("sugar_beet",)]
    return {column: np.array([row[column] for row in rows])[: len(names)] for column in rows[0]}


@cached_until_edited
def _row(name: str) -> Table:
    species, rank = load_species(name), np.arange(1, MAX_RANK + 1)
    row = {column: values[0] for column, values in table_of(Species, [species]).items()}
    shape = np.maximum(np.searchsorted([one.from_leaf for one in species.shapes], rank, side="right") - 1, 0)
    row |= {
        column: values[shape]
        for column, values in table_of(LeafShape, species.shapes).items()
        if column in _BY_RANK
    }
    flower = species.flower or Flower()
    row |= {
        "shape": shape + 1,
        "tube": np.array([one.section == "tube" for one in species.shapes])[shape],
        "length": np.interp(rank, *np.transpose(sorted(species.lengths.items()))),
        "cotyledon_width": np.array(species.cotyledon.width if species.cotyledon else 0.0),
        "flowers_from": np.array(flower.from_leaf if species.flower else np.inf),
        "flower_size": np.array(flower.size),
        "petal_colour": np.array(PETAL_COLOURS.index(flower.colour)),
    }
    row["longest"] = np.maximum.accumulate(row["length"])
    row["cards_a_leaf"] = 1 + (row["leaflets"] + row["tube"])[: species.max_leaves].mean()
    row["area"] = _leaf_areas(species, row)
    return row


def expansion(age: np.ndarray, growth: np.ndarray | float) -> np.ndarray:
    """A leaf's share of its grown length, so many leaves after it appeared."""
    return 1 - np.exp(-((np.maximum(age, 0) / growth) ** 1.25))


def cotyledon_expansion(age: np.ndarray) -> np.ndarray:
    return 1 - 0.42 * np.exp(-np.maximum(age, -1) / 1.7)


def _leaf_areas(species: Species, row: Table) -> np.ndarray:
    """About how many square metres of leaf a plant shows from above at each of `AGES`. It never falls."""
    ages, rank = np.minimum(AGES, species.max_leaves), np.arange(MAX_RANK)
    blades = np.where(row["leaflets"] > 0, row["leaflets"] * row["leaflet_length"] ** 2, 1)
    # Even upright leaves count for something, or a view from the side would drop them as too small.
    tilt = np.cos(np.radians(np.clip((species.pitch_young + species.pitch_old - species.arch) / 2, 0, 78)))
    grown = 0.6 * tilt * row["length"] ** 2 * row["width"] * (1 - row["petiole"]) * blades
    grown = grown * max(species.whorl / 2, 1)

    def on_axis(age: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return expansion(age[..., None] - rank, species.growth) ** 2 @ sizes

    since = ages[:, None] - species.shoots_from - np.arange(species.shoots) / 1.2
    shoots = on_axis(np.where(since > 0, 0.8 * since + 1.5, 0), grown[np.minimum(rank + 2, MAX_RANK - 1)])
    seed_leaves = row["cotyledon_width"] * (species.cotyledon_length * cotyledon_expansion(ages)) ** 2
    # Crowded shoots hide about half of each other.
    return (
        on_axis(ages, grown) + 0.6 * shoots.sum(1) * species.shoot_leaf**2 + seed_leaves + 1e-9 * (AGES + 2)
    )


def measure(table: Table, species: np.ndarray, age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At size 1: the farthest that a plant can reach from its stem, and about how many cards it has."""
    kind = Columns(table, species)
    age = np.clip(age, 0, kind.max_leaves)
    leaf = table["longest"][species, np.minimum(age, MAX_RANK - 1).astype(int)] * np.maximum(
        kind.shoot_leaf, 1
    )
    leaf = np.maximum(leaf * expansion(age, kind.growth), kind.cotyledon_length)
    leaf = np.maximum(leaf, kind.flower_size * (age >= kind.flowers_from))
    shoot_age = np.where(kind.shoots > 0, np.maximum(age - kind.shoots_from + 2, 0), 0)
    stem = kind.crown + age * kind.internode + (shoot_age + 1) * kind.shoot_internode * 1.3 * (shoot_age > 0)
    leaves = (age + np.minimum(kind.shoots, shoot_age) * shoot_age) * np.maximum(kind.whorl / 2, 1)
    return leaf * np.exp(BELL_REACH * kind.length_spread) * 1.1 + stem, leaves * kind.cards_a_leaf + 3


def plant_length(name: str, age: float) -> float:
    """Metres from the ground to the tip of a typical plant's longest leaf, were it all upright."""
    species, row = load_species(name), _row(name)
    age = min(age, species.max_leaves)
    leaves = row["length"] * expansion(age - np.arange(MAX_RANK), species.growth)
    return species.crown + max(age, 0) * species.internode + max(leaves.max(), species.cotyledon_length)


def leaf_area(name: str, age: float) -> float:
    return float(np.interp(age, AGES, _row(name)["area"]))
