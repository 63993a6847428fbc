"""A botanical prior over weeds: each number gives another species."""

import random
from typing import Any

from agrisim.recipe.outlines import log_uniform, outlines
from agrisim.recipe.species import Flower, Species

_HABITS = {"rosette": 5, "erect": 6, "creeping": 4, "whorled": 1, "grass": 4}
_LEAVES = {"entire": 8, "toothed": 6, "heart": 2, "lobed": 5, "divided": 3, "compound": 2}
FLOWERS = tuple(Flower(petals=petals, disc=disc) for petals, disc in ((4, 0.12), (5, 0.2), (16, 0.35)))


def leaf_family(species: Species) -> str:
    """The family of outlines that its grown leaves are most like."""
    shape = species.shapes[-1]
    if species.group == "grass":
        return "blade"
    if shape.lobes:
        return "divided" if shape.divisions > 1 or shape.forks else "lobed"
    return "compound" if shape.leaflets > 1 else "heart" if shape.heart else "entire"


def draw_number(rng: random.Random, family: str | None = None) -> int:
    """The number of a new species, with leaves of this family if one is given."""
    while True:
        number = rng.getrandbits(40)
        if family in (None, _form(_stream(number))[1]):
            return number


def _stream(number: int) -> random.Random:
    return random.Random(f"species/{number}")


def _form(rng: random.Random) -> tuple[str, str]:
    """Its habit and its family of outlines."""
    habit = rng.choices(list(_HABITS), list(_HABITS.values()))[0]
    return habit, "blade" if habit == "grass" else rng.choices(list(_LEAVES), list(_LEAVES.values()))[0]


def generate_species(number: int) -> Species:
    rng = _stream(number)
    between, (habit, family) = rng.uniform, _form(rng)
    adult = rng.choice(outlines("entire" if habit == "whorled" else family))
    # A seedling's first leaves are often simpler than its later ones.
    simple = family in ("toothed", "lobed", "compound") and rng.random() < 0.5
    shapes = [rng.choice(outlines("entire")), adult.replace(from_leaf=3)] if simple else [adult]
    longest = log_uniform(rng, *((0.05, 0.2) if habit in ("rosette", "grass") else (0.015, 0.09)))
    first = min(longest * between(0.25, 0.7), 0.04)
    values: dict[str, Any] = {
        "shapes": shapes,
        "lengths": {1: first, rng.randint(4, 12): longest},
        "cotyledon": rng.choice(outlines("seed")),
        "cotyledon_length": min(first * between(0.35, 0.8), 0.014),
        "max_leaves": rng.randint(10, 24),
        "growth": between(1.4, 3.2),
        "pairs": rng.randint(0, 2),
        "pitch_young": between(25, 65),
        "pitch_old": between(5, 30),
        "arch": between(10, 55),
        "fold": between(3, 25),
        "twist": between(8, 30),
        "sway": between(0.03, 0.14),
        "disorder": between(0.6, 2),
        "chlorophyll": log_uniform(rng, 20, 46),
        "anthocyanin": log_uniform(rng, 0.05, 2),
        "wax": max(between(-0.01, 0.04), 0.002),
        "gloss": between(0.15, 0.65),
    }
    if habit != "grass" and rng.random() < 0.3:
        colour = rng.choice(["white", "yellow", "purple"])
        values["flower"] = rng.choice(FLOWERS).replace(size=between(0.004, 0.02), colour=colour, from_leaf=10)
    return Species(**values | _architecture(habit, longest, rng))


def _architecture(habit: str, leaf: float, rng: random.Random) -> dict[str, Any]:
    between = rng.uniform
    opposite = {"whorl": 2, "divergence": 90} if rng.random() < 0.45 else {}
    shoots = {
        "shoots": rng.randint(3, 9),
        "shoots_from": between(4, 9),
        "shoot_internode": leaf * between(0.2, 0.7),
        "shoot_leaf": between(0.6, 1),
        "stem_width": between(0.0008, 0.002),
    }
    match habit:
        case "rosette":
            return {"crown": 0.003, "internode": 0.0004, "max_leaves": rng.randint(14, 30)}
        case "erect":
            stem = {"crown": between(0.005, 0.02), "internode": leaf * between(0.05, 0.2), "stem_bend": 25}
            return opposite | shoots | stem | {"shoot_pitch": 30, "shoot_bend": 35, "shoot_rise": 0.7}
        case "creeping":
            return opposite | shoots | {"internode": 0.003, "shoot_pitch": 10, "shoots_from": between(3, 6)}
        case "whorled":
            whorl = {"whorl": rng.randint(3, 7), "divergence": 30, "max_leaves": 12, "disorder": 0.6}
            return (
                shoots | whorl | {"lengths": {1: 0.01, 8: min(leaf, 0.03)}, "shoots": 5, "internode": 0.007}
            )
        case _:
            return {
                "group": "grass",
                "cotyledon": None,
                "stages": {9: 0.2, 10: 0.6, 19: 9, 39: 14},
                "pairs": 0,
                "divergence": rng.choice([180, 180, 120]),
                "max_leaves": 9,
                "growth": between(1, 1.8),
                "pitch_young": between(55, 80),
                "pitch_old": between(20, 55),
                "arch": between(30, 100),
                "twist": between(20, 70),
                "sway": between(0.08, 0.25),
                "meander": between(0, 0.02),
                "kinks": between(0, 0.4),
                "sheath": between(0.2, 0.8),
                "disorder": between(1.5, 3),
                "length_spread": 0.22,
                "crown": 0.002,
                "internode": 0.003,
                "shoots": rng.randint(2, 8),
                "shoots_from": 4,
                "shoot_internode": between(0.002, 0.015),
                "shoot_pitch": between(10, 50),
                "shoot_leaf": 1,
            }
