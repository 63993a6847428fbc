"""Stones and dead plant matter. They are labelled soil."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agrisim.recipe.settings import Soil
from agrisim.scene.cards import COMMON_SHEETS, concatenate, direction, make_cards
from agrisim.scene.detail import COARSE
from agrisim.scene.keyed_random import KeyedRandom, key_of
from agrisim.scene.plantings import scatter
from agrisim.scene.terrain import Surface
from agrisim.scene.textures import clutter_painter as paint
from agrisim.scene.view import View

_FAR_PIXELS = 2.5  # In the distance, shorter pieces would only flicker.
_DENSEST = 0.1  # pieces a pixel, from the air
_MOST_FAR = 1500  # pieces of a kind in a megapixel of an oblique view
_MULCH_PIECE = 0.0006  # m² that one covers on average


def _shape_stones(stones: np.ndarray, rng: KeyedRandom, field: random.Random, soil: Soil) -> None:
    # Its widest part stands clear of the ground, so that it casts a shadow.
    stones["origin"][:, 2] = np.minimum(0.22 * stones["length"], 0.008)
    stones["breadth"] = rng.uniform(0.55, 1)
    stones["mineral"] = np.minimum(rng.uniform(0.1, field.uniform(0.6, 1.8)), 1)
    stones["dust"] = 1 - stones["mineral"]
    stones["tone"] = np.minimum(field.uniform(0.6, 1.3) * rng.factor(0.45), 2.2)
    stones["gloss"] = rng.uniform(0, 0.15) + soil.sheen


def _shape_dead(pieces: np.ndarray, rng: KeyedRandom, field: random.Random, rise: float) -> None:
    """One end is propped up by at most `rise` metres."""
    pieces["pitch"] = np.minimum(rng.uniform(0, rise) / pieces["length"], 0.5)
    pieces["roll"] = rng.bell(0.2)
    pieces["dry"] = rng.uniform(field.uniform(0.15, 0.7), 1)
    pieces["dust"] = 1 - pieces["dry"]
    pieces["tone"] = field.uniform(0.65, 1.25) * rng.factor(0.22)


def _strips(width: float | None, sway: float) -> Callable[..., None]:
    """`width` is the median in metres; without one, the sprite keeps its proportions."""

    def shape(pieces: np.ndarray, rng: KeyedRandom, field: random.Random, soil: Soil) -> None:
        _shape_dead(pieces, rng, field, rise=0.005)
        pieces["arch"], pieces["sway"] = pieces["pitch"] * rng.uniform(0, 2), rng.bell(sway)
        if width:
            aspect = np.minimum(width * rng.factor(0.5) / pieces["length"], 0.45)
            pieces["breadth"] = aspect / paint.STRIP_ASPECT

    return shape


def _shape_leaves(leaves: np.ndarray, rng: KeyedRandom, field: random.Random, soil: Soil) -> None:
    _shape_dead(leaves, rng, field, rise=0.006)
    leaves["breadth"] = rng.uniform(0.6, 1)


def _shape_litter(litter: np.ndarray, rng: KeyedRandom, field: random.Random, soil: Soil) -> None:
    _shape_leaves(litter, rng, field, soil)
    fresh = rng.chance(soil.litter_green)
    litter["dry"][fresh], litter["dust"][fresh] = 0, 0.1


class _Kind(NamedTuple):
    painter: paint.Painter
    shape: Callable[[np.ndarray, KeyedRandom, random.Random, Soil], None]
    per_m2: float
    length: float
    """The median, in metres."""
    spread: float = 0.65
    patchiness: float = 0.3
    giants: float = 0.0
    """The share that are several times as long."""


def _kinds(soil: Soil) -> dict[str, _Kind]:
    """By the setting that says how many there are."""
    mulch = -math.log(1 - soil.mulch) / _MULCH_PIECE
    return {
        "stones": _Kind(paint.paint_stone, _shape_stones, soil.stones, soil.stone_size, giants=0.05),
        "straw": _Kind(paint.paint_straw, _strips(0.0024, 0.09), soil.straw, soil.straw_size),
        "litter": _Kind(paint.paint_scrap, _shape_litter, soil.litter, soil.litter_size, patchiness=0.8),
        "roots": _Kind(paint.paint_root, _strips(None, 0.2), soil.roots, 0.055, 0.45),
        "stalks": _Kind(paint.paint_stalk, _strips(0.012, 0.03), soil.stalks, 0.09, 0.5),
        "dead_leaves": _Kind(paint.paint_dead_leaf, _shape_leaves, soil.dead_leaves, 0.045, 0.5, 0.6),
        "mulch": _Kind(paint.paint_straw, _strips(0.007, 0.1), mulch, 0.11, 0.5, 0.6),
    }


def _worth_drawing(soil: Soil, view: View) -> dict[str, tuple[_Kind, float]]:
    """Each kind that shows, with the distance from the camera at which it ends."""
    shown = {}
    for name, kind in _kinds(soil).items():
        if not kind.per_m2:
            continue
        if view.oblique:
            distance = kind.length * view.lens.fx / _FAR_PIXELS
            most = _MOST_FAR * max(math.prod(view.size) / 2**20, 0.25) * (1 + 3 * (name == "mulch"))
            while distance > 1.5 * view.height and kind.per_m2 * view.area_within(distance) > most:
                distance *= 0.85
            if distance > view.height:
                shown[name] = kind, distance
        elif view.finest > 2 * COARSE:
            if kind.length >= _FAR_PIXELS * view.finest and kind.per_m2 * view.finest**2 < _DENSEST:
                shown[name] = kind, math.inf
        elif kind.length >= 0.75 * view.metres_per_pixel:
            shown[name] = kind, math.inf
    return shown


def count(soil: Soil, view: View) -> float:
    """How many pieces `strew` lays on average."""
    kinds = _worth_drawing(soil, view).values()
    return sum(kind.per_m2 * view.bounds_within(distance).area for kind, distance in kinds)


def cleared(soil: Soil) -> Soil:
    """The same soil with nothing lying on it."""
    return soil.replace(**dict.fromkeys(_kinds(soil), 0))


def strew(key: int, soil: Soil, view: View, surface: Surface) -> np.ndarray:
    """The cards of the clutter in view. The same key gives the same field."""
    pieces = [make_cards(0)]
    for name, (kind, distance) in _worth_drawing(soil, view).items():
        bounds = view.bounds_within(distance).grown(surface.deepest)
        longest = min((12 if kind.giants else 5) * kind.length, 0.6)
        keys, x, y = scatter(key_of(key, name), bounds.grown(0.75 * longest), kind.per_m2, kind.patchiness)
        rng = KeyedRandom(keys, "clutter")
        length = kind.length * rng.factor(kind.spread)
        length = np.minimum(length * np.where(rng.chance(kind.giants), rng.uniform(2, 5), 1), longest)
        yaw = rng.uniform(0, 2 * np.pi)
        origin = np.stack([x, y, rng.uniform(0.0003, 0.002)], 1) - direction(yaw) * length[:, None] / 2
        sheet, *picks = paint.place_of(kind.painter)
        cards = make_cards(
            len(keys),
            origin=origin,
            yaw=yaw,
            length=length,
            sheet=COMMON_SHEETS.index(sheet),
            pick=rng.uniform(*picks),
        )
        kind.shape(cards, rng, random.Random(key_of(key, name, "look")), soil)
        if not surface.level:
            _lay_on(cards, surface)
        if view.oblique:  # They thin out, so that no line shows where they end.
            cards = cards.compress(view.distance(cards["origin"]) < distance * rng.uniform(0.6, 1))
        pieces.append(cards)
    cards = concatenate(pieces)
    pixel = view.pixel_size(cards["origin"]) if view.oblique else view.metres_per_pixel
    return cards.compress(
        view.sees(cards["origin"], cards["length"], np.zeros(3)) & (cards["length"] > pixel)
    )


def _lay_on(cards: np.ndarray, surface: Surface) -> None:
    start = cards["origin"][:, :2].astype(float)
    along = direction(cards["yaw"])[:, :2] * cards["length"][:, None]
    cards["floor"] = surface.height(*start.T)
    cards["origin"][:, 2] += cards["floor"]
    cards["pitch"] += np.arctan((surface.height(*(start + along).T) - cards["floor"]) / cards["length"])
