"""Stones, straw and green litter. They are labelled soil."""

import numpy as np

from agrisim.recipe.settings import Soil
from agrisim.scene import cards
from agrisim.scene.cards import direction, make_cards
from agrisim.scene.dice import Dice, key_of
from agrisim.scene.plantings import scatter
from agrisim.scene.view import Bounds

_LARGEST = 7


def worth_drawing(soil: Soil, metres_per_pixel: float) -> Soil:
    """Without the kinds of clutter that are mostly smaller than a pixel."""
    sizes = {"stones": soil.stone_size, "straw": soil.straw_size, "litter": soil.litter_size}
    return soil.model_copy(
        update={kind: 0.0 for kind, size in sizes.items() if size < 0.75 * metres_per_pixel}
    )


def strew(key: int, soil: Soil, bounds: Bounds) -> np.ndarray:
    stones, dice = _lay(key, bounds, cards.STONE, soil.stones, soil.stone_size)
    # A few are far larger, and stand in for whatever else lies in a field.
    stones["length"] *= np.where(dice.chance(0.07), dice.uniform(2, _LARGEST), 1)
    stones["origin"][:, 2] = np.minimum(0.1 * stones["length"], 0.002)
    stones["breadth"] = dice.uniform(0.55, 1)
    stones["mineral"] = np.minimum(dice.uniform(0.2, 1.3), 1)
    stones["dry"] = (1 - stones["mineral"]) * dice.uniform()
    stones["tone"] = 0.8 * dice.factor(0.55)
    stones["wax"] = dice.uniform(0, 0.12) * stones["mineral"]

    straw, dice = _lay(key, bounds, cards.STRAW, soil.straw, soil.straw_size)
    straw["breadth"] = np.minimum(0.0027 * dice.factor(0.55) / straw["length"], 0.6)
    straw["pitch"] = dice.uniform(0, 0.2)
    straw["arch"] = straw["pitch"] * dice.uniform(0, 2)
    straw["roll"] = dice.bell(0.3)
    straw["sway"] = dice.bell(0.09)
    straw["dry"] = dice.uniform(0.25, 1)
    straw["wax"] = dice.uniform(0, 0.06)
    straw["tone"] = dice.factor(0.3)

    pieces = np.concatenate([stones, straw])
    pieces["dust"] = 1 - pieces["mineral"] - pieces["dry"]

    litter, dice = _lay(key, bounds, cards.LITTER, soil.litter, soil.litter_size, patchiness=0.8)
    litter["pitch"], litter["roll"] = dice.uniform(0, 0.7), dice.bell(0.4)
    litter["chlorophyll"] = 30 * dice.factor(0.35)
    litter["wax"], litter["dust"], litter["gloss"] = dice.uniform(0, 0.03), dice.uniform(0, 0.15), 0.3
    return np.concatenate([pieces, litter])


def _lay(
    key: int, bounds: Bounds, sheet: int, per_m2: float, size: float, patchiness: float = 0.3
) -> tuple[np.ndarray, Dice]:
    keys, x, y = scatter(key_of(key, sheet), bounds.grown(min(5 * _LARGEST * size, 0.3)), per_m2, patchiness)
    dice = Dice(keys, "clutter")
    yaw, length = dice.uniform(0, 2 * np.pi), size * dice.factor(0.65)
    origin = np.stack([x, y, dice.uniform(0, 0.002)], 1) - direction(yaw) * length[:, None] / 2
    return make_cards(
        len(keys), origin=origin, yaw=yaw, length=length, sheet=sheet, pick=dice.uniform()
    ), dice
