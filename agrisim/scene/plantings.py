"""Where plants stand. A planting answers for any patch of ground, so cost follows the view, not the field."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from agrisim.frame import CROP, WEED
from agrisim.recipe.flora import load_species
from agrisim.recipe.species import MAX_RANK
from agrisim.recipe.stands import Crop, Weeds
from agrisim.scene.field_map import FieldMap
from agrisim.scene.keyed_random import BELL_REACH, KeyedRandom, child_keys, key_of, ranks, smooth_noise
from agrisim.scene.traits import AGES, species_table
from agrisim.scene.view import Bounds

PLANT = np.dtype(
    [
        ("key", "u8"),
        *[(name, "f8") for name in ("x", "y", "heading", "size")],
        ("age", "f8"),  # true leaves so far; below 0 the cotyledons are still unfolding
        ("lag", "f4"),  # 0 to 1: how far its part of the field holds it back
        ("species", "i4"),
        ("planting", "i4"),
        ("label", "u1"),
        ("flat", "?"),
        ("mesh", "i4"),  # counts the scene's objects from 1; 0 for a grown plant
    ],
    align=True,
)

_TWIN_SCATTER = 0.012  # metres between two plants from one seed place
_RESIZED = 0.5, 1.5  # the least and most that a weed is scaled to reach a leaf area
_AREA_SPREAD = 2.5  # Leaf area scatters this many times as much as age.
_PATCH_WIDTH = 0.45
_MEAN_CUBED_NOISE = 0.194
_CELLS_AT_ONCE = 4000  # Their arrays stay in the processor's cache.
# What a lag of 1 takes from a crop: shares of its age, of its size and of its plants.
_LAG_AGE, _LAG_SIZE, _LAG_LOSS = 0.35, 0.35, 0.3
_PATCH_PURITY = 0.7  # share of a patch's weeds that are of its own species

Points = tuple[np.ndarray, np.ndarray, np.ndarray]  # keys, x, y


class Planting(Protocol):
    @property
    def condition(self) -> Crop | Weeds: ...

    @property
    def species(self) -> tuple[str, ...]: ...

    def sizes(self, deviations: float) -> tuple[np.ndarray, np.ndarray]:
        """Each species' age and size, so many deviations above the median."""

    def count(self, bounds: Bounds) -> float:
        """About how many plants `plants` would give."""

    def plants(self, bounds: Bounds) -> np.ndarray:
        """At least the plants that stand within the bounds."""

    def thrift(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Leaf area per ground area, relative to a field without edges, tramlines, zones or patches."""


class _Stand:
    """What a crop and weeds have in common."""

    condition: Crop | Weeds

    @property
    def species(self) -> tuple[str, ...]:
        raise NotImplementedError

    @functools.cached_property
    def _medians(self) -> tuple[np.ndarray, np.ndarray]:
        """Each species' age, and how long before its first true leaf it shows."""
        ages = [load_species(name).leaves_at(self.condition.stage or 0) for name in self.species]
        # A seedling without cotyledons shows only once it has a leaf.
        return np.array(ages), np.where(species_table(self.species)["cotyledon_width"] > 0, 1.5, 0)

    def _ages(self, species: np.ndarray | int, factor: np.ndarray | float) -> np.ndarray:
        medians, lead = self._medians
        return (medians + lead)[species] * factor - lead[species]

    def sizes(self, deviations: float) -> tuple[np.ndarray, np.ndarray]:
        stand = self.condition
        ages = self._ages(np.arange(len(self.species)), math.exp(deviations * stand.stage_spread))
        return ages, np.full(len(ages), stand.size * math.exp(deviations * stand.size_spread))

    def _raise(
        self, points: Points, label: int, species: np.ndarray | int, lag: np.ndarray | float
    ) -> np.ndarray:
        stand, rng = self.condition, KeyedRandom(points[0], "vigour")
        plants = np.zeros(len(points[0]), PLANT)
        plants["key"], plants["x"], plants["y"] = points
        plants["label"], plants["species"], plants["lag"] = label, species, lag
        plants["age"] = self._ages(species, rng.factor(stand.stage_spread) * (1 - _LAG_AGE * lag))
        plants["size"] = stand.size * (1 - _LAG_SIZE * lag) * rng.factor(stand.size_spread)
        plants["heading"] = rng.uniform(-1, 1) * math.radians(stand.turn if isinstance(stand, Crop) else 180)
        return plants


def _span(low: float, high: float, step: float) -> np.ndarray:
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1)


def _only(points: Points, kept: np.ndarray) -> Points:
    chosen = np.flatnonzero(kept)
    return points[0].take(chosen), points[1].take(chosen), points[2].take(chosen)


def _joined(parts: list[Points]) -> Points:
    keys, x, y = map(np.concatenate, zip(*parts, strict=True))
    return keys, x, y


def scatter(
    key: int,
    bounds: Bounds,
    per_m2: float,
    patchiness: float,
    relative_density: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Points:
    """Points that lie in small clusters, at the given mean density. `relative_density` is of x and y."""
    parts: list[Points] = [(np.zeros(0, np.uint64), np.zeros(0), np.zeros(0))]
    if per_m2 <= 0:
        return parts[0]
    # Candidates at the peak density, four to a cell, are thinned to the local one.
    peak = 1 + patchiness * (1 / _MEAN_CUBED_NOISE - 1)
    cell = min(math.sqrt(4 / (per_m2 * peak)), 1000)
    columns, all_rows = _span(bounds.x0, bounds.x1, cell), _span(bounds.y0, bounds.y1, cell)
    at_once = _CELLS_AT_ONCE // max(len(columns), 1) + 1
    for first in range(0, len(all_rows), at_once):
        rows = all_rows[first : first + at_once]
        cells = child_keys(key, columns, rows[:, None]).ravel()
        column, row = np.tile(columns + 0.0, len(rows)), np.repeat(rows + 0.0, len(columns))
        if relative_density:
            wanted = 4 * relative_density((column + 0.5) * cell, (row + 0.5) * cell)
            home, seat = ranks(wanted + KeyedRandom(cells, "count").uniform())
            keys, column, row = child_keys(cells[home], seat), column[home], row[home]
        else:
            keys, column, row = (
                child_keys(cells[:, None], np.arange(4)).ravel(),
                column.repeat(4),
                row.repeat(4),
            )
        rng = KeyedRandom(keys, "scatter")
        x, y = (column + rng.uniform()) * cell, (row + rng.uniform()) * cell
        noise = smooth_noise(key, x / _PATCH_WIDTH, y / _PATCH_WIDTH / 1.5)
        cluster = noise * noise * noise * (patchiness / _MEAN_CUBED_NOISE)
        parts.append(_only((keys, x, y), rng.chance((cluster + (1 - patchiness)) * (per_m2 * cell**2 / 4))))
    return _joined(parts)


@dataclass(frozen=True)
class _Sown(_Stand):
    key: int
    condition: Crop
    field: FieldMap

    @property
    def species(self) -> tuple[str, ...]:
        return (self.condition.species,)

    def _sow(self, seeds: Points, label: int) -> np.ndarray:
        (keys, x, y), crop = seeds, self.condition
        rng, lag = KeyedRandom(keys, "sowing"), self.field.lag(x, y)
        missing = rng.chance(crop.gaps + (1 - crop.gaps) * _LAG_LOSS * lag**2)
        seed, twin = ranks(~missing * (1 + rng.chance(crop.doubles)))
        keys = child_keys(keys[seed], twin)
        rng, scatter = KeyedRandom(keys, "jitter"), crop.jitter + _TWIN_SCATTER * twin
        return self._raise(
            (keys, x[seed] + rng.bell(scatter), y[seed] + rng.bell(scatter)), label, 0, lag[seed]
        )

    def thrift(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        lag, areas = self.field.lag(x, y), species_table(self.species)["area"][0]
        own, usual = (np.interp(self._ages(0, factor), AGES, areas) for factor in (1 - _LAG_AGE * lag, 1.0))
        return own / usual * (1 - _LAG_SIZE * lag) ** 2 * (1 - _LAG_LOSS * lag**2)

    @property
    def _stray(self) -> float:
        """The farthest that a plant stands from its seed's place."""
        return BELL_REACH * (self.condition.jitter + _TWIN_SCATTER)


@dataclass(frozen=True)
class EndlessRows(_Sown):
    """Rows along y, one of them at x = `offset`, as far as the field goes. On a headland x and y swap."""

    offset: float = 0.0

    def count(self, bounds: Bounds) -> float:
        crop = self.condition
        return bounds.area / crop.between_rows / crop.between_plants * (2 if crop.twin_rows else 1)

    def plants(self, bounds: Bounds) -> np.ndarray:
        crop, field = self.condition, self.field
        x0, y0, x1, y1 = bounds.grown(crop.between_plants + self._stray + crop.twin_rows / 2)
        body = self._drill(self.key, Bounds(x0, y0, x1, y1))
        parts, end = [_only(body, abs(body[2]) <= field.body_end)], field.half_size[1] + crop.twin_rows
        for side, low, high in ((-1, -end, -field.body_end), (1, field.body_end, end)) * (
            field.plan.headland > 0
        ):
            turned = Bounds(max(y0, low - crop.twin_rows), x0, min(y1, high + crop.twin_rows), x1)
            keys, y, x = self._drill(key_of(self.key, "headland"), turned)
            parts.append(_only((keys, x, y), side * y > field.body_end))
        seeds = _joined(parts)
        return self._sow(_only(seeds, field.is_sown(*seeds[1:])), CROP)

    def thrift(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return super().thrift(x, y) * self.field.is_sown(x, y)

    def _drill(self, key: int, bounds: Bounds) -> Points:
        crop = self.condition
        rows = _span(bounds.x0 - self.offset, bounds.x1 - self.offset, crop.between_rows)
        slots = _span(bounds.y0, bounds.y1, crop.between_plants)[:, None]
        keys, x = (
            child_keys(key, rows, slots).ravel(),
            np.tile(rows * crop.between_rows + self.offset, len(slots)),
        )
        y = (slots + KeyedRandom(child_keys(key, rows), "row").uniform()).ravel() * crop.between_plants
        if crop.twin_rows:  # The two lines are staggered.
            seed, line = ranks(np.full(len(keys), 2))
            keys = child_keys(keys[seed], line)
            x, y = x[seed] + (line - 0.5) * crop.twin_rows, y[seed] + (line - 0.5) * crop.between_plants / 2
        return keys, x, y


@dataclass(frozen=True)
class Row(_Sown):
    """One row between two points; a single plant if they are the same."""

    start: tuple[float, float]
    end: tuple[float, float]
    label: int

    @property
    def _slots(self) -> int:
        return math.floor(math.dist(self.start, self.end) / self.condition.between_plants + 1e-9) + 1

    def count(self, bounds: Bounds) -> float:
        return min(self._slots, math.dist(bounds[:2], bounds[2:]) / self.condition.between_plants + 1)

    def plants(self, bounds: Bounds) -> np.ndarray:
        spacing = self.condition.between_plants
        step = np.subtract(self.end, self.start) * spacing / (math.dist(self.start, self.end) or 1)
        along = (bounds.grown(self._stray).corners[:, :2] - self.start) @ step / spacing**2
        slot = np.arange(max(math.floor(along.min()), 0), min(math.ceil(along.max()) + 1, self._slots))
        x, y = (self.start + slot[:, None] * step).T
        return self._sow((child_keys(self.key, slot), x, y), self.label)


@dataclass(frozen=True)
class WeedCover(_Stand):
    """Endless weeds. `row_spacing` tells where the rows are that draw some of them in."""

    key: int
    condition: Weeds
    field: FieldMap
    mix: dict[str, float]
    """This field's species, with their weights."""
    row_spacing: float | None = None
    leaf_area: float | None = None
    """Square metres on the median weed, in place of a stage."""

    @property
    def species(self) -> tuple[str, ...]:
        return tuple(self.mix)

    @property
    def per_m2(self) -> float:
        weeds = self.condition
        if self.leaf_area is None:
            return weeds.per_m2
        mean_area = self.leaf_area * weeds.size**2 * math.exp((_AREA_SPREAD * weeds.stage_spread) ** 2 / 2)
        return min(weeds.per_m2, weeds.cover / mean_area)

    def sizes(self, deviations: float) -> tuple[np.ndarray, np.ndarray]:
        ages, sizes = super().sizes(deviations)
        if self.leaf_area is not None:
            ages, scales = self._by_area(np.arange(len(ages)), np.full(len(ages), deviations))
            sizes *= scales
        return np.where(deviations > 0 and self.condition.old, MAX_RANK, ages), sizes

    @functools.cached_property
    def _areas(self) -> np.ndarray:
        return species_table(self.species)["area"]

    def _by_area(self, species: np.ndarray, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The age that gives each weed its leaf area, and the scale that makes up for what age cannot."""
        wanted = (self.leaf_area or 0) * np.exp(_AREA_SPREAD * self.condition.stage_spread * deviations)
        areas, youngest = self._areas, np.count_nonzero(self._areas < 1e-6, axis=1).clip(max=len(AGES) - 2)
        reached = wanted.clip(areas[np.arange(len(areas)), youngest][species], areas[:, -1][species])
        # One search serves all species, with their rising areas laid end to end.
        shifts = np.arange(len(areas)) * (areas.max() + 1)
        below = (
            np.searchsorted((areas[:, :-1] + shifts[:, None]).ravel(), reached + shifts[species], "right") - 1
        )
        slopes = np.diff(AGES) / np.diff(areas)
        ages = slopes.take(below) * (reached - areas[:, :-1].take(below)) + AGES[below % (len(AGES) - 1)]
        return ages, np.sqrt(wanted / reached).clip(*_RESIZED)

    def count(self, bounds: Bounds) -> float:
        return bounds.area * self.per_m2

    def thrift(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.field.weediness(x, y) * self.field.weed_survival(x, y)

    def plants(self, bounds: Bounds) -> np.ndarray:
        weeds, field = self.condition, self.field
        pull = min((self.row_spacing or 0) / 2, 0.4)
        wider = bounds._replace(x0=bounds.x0 - pull - 0.1, x1=bounds.x1 + pull + 0.1)
        in_patches = field.weediness if field.plan.weed_patches else None
        keys, x, y = scatter(self.key, wider, self.per_m2, weeds.patchiness, in_patches)
        rng = KeyedRandom(keys, "weeds")
        # Neighbours often come from one mother plant.
        family = KeyedRandom(child_keys(self.key, np.floor(x / 0.3), np.floor(y / 0.3)), "family").uniform()
        ticket = np.where(rng.chance(0.6 * weeds.patchiness), family, rng.uniform())
        if in_patches:
            alike = KeyedRandom(keys, "patch").chance(_PATCH_PURITY * field.plan.weed_patches)
            ticket = np.where(alike, field.patch_ticket(x, y), ticket)
        shares = np.cumsum(list(self.mix.values()))
        species = np.searchsorted(shares, ticket * shares[-1], side="right")
        flat, old, drawn = rng.chance(weeds.planes or 0), rng.chance(weeds.old), rng.chance(weeds.in_row)
        if self.row_spacing:
            row = np.round(x / self.row_spacing) * self.row_spacing
            drawn &= (abs(row - x) <= pull) & (abs(y) <= field.body_end) & (abs(row) <= field.half_size[0])
            x = np.where(drawn, row + rng.bell(0.03), x)
        plants = self._raise((keys, x, y), WEED, species, 0.0)
        plants["flat"] = flat
        if self.leaf_area is not None:
            plants["age"], scales = self._by_area(species, rng.bell())
            plants["size"] *= scales
        plants["age"][old] = KeyedRandom(keys[old], "old").uniform(9, 30)
        if field.wheelings:
            return plants.compress(KeyedRandom(keys, "tyres").chance(field.weed_survival(x, y)))
        return plants
