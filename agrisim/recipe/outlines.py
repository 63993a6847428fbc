"""The stock of leaf shapes that generated species draw on. They are painted once and shipped."""

import functools
import math
import random
from typing import Any

from agrisim.recipe.species import LeafShape

FAMILIES = {
    "seed": 20,
    "entire": 44,
    "toothed": 32,
    "heart": 14,
    "lobed": 32,
    "divided": 20,
    "compound": 16,
    "blade": 14,
}


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


@functools.cache
def outlines(family: str) -> tuple[LeafShape, ...]:
    streams = (random.Random(f"{family}/{number}") for number in range(FAMILIES[family]))
    return tuple(LeafShape(**_common(rng) | _particular(family, rng)) for rng in streams)


def _common(rng: random.Random) -> dict[str, Any]:
    between = rng.uniform
    return {
        "width": log_uniform(rng, 0.18, 0.8),
        "petiole": between(0.03, 0.42),
        "stalk": between(0.025, 0.05),
        "wings": rng.choice([0.01, 0.01, between(0.05, 0.3)]),
        "widest": between(0.25, 0.72),
        "tip": between(0.4, 1.15),
        "veins": rng.randint(0, 8),
        "midrib": between(0.05, 0.8),
        "blush": max(between(-1.5, 1), 0),
        "pale_base": max(between(-1, 0.8), 0),
        "mark": rng.choice([0] * 9 + [between(-0.7, 0.7)]),
        "pucker": log_uniform(rng, 0.1, 1.4),
        "ruffle": log_uniform(rng, 0.05, 1.0),
        "pixels": 128,
    }


def _particular(family: str, rng: random.Random) -> dict[str, Any]:
    between = rng.uniform
    teeth = {"teeth": rng.randint(3, 14), "tooth_depth": log_uniform(rng, 0.08, 0.45)}
    match family:
        case "seed":
            width = log_uniform(rng, 0.25, 0.9)
            plain = {
                "veins": 0,
                "midrib": between(0, 0.25),
                "pucker": 0,
                "ruffle": 0,
                "mark": 0,
                "pixels": 56,
            }
            cleft = between(0.1, 0.25) * (width > 0.65) * (rng.random() < 0.6)
            return plain | {"width": width, "cleft": cleft, "tip": between(0.4, 0.8), "stalk": 0.08}
        case "entire":
            return {"ribs": 2, "veins": 0} if rng.random() < 0.12 else {}
        case "toothed":
            return teeth | {"spines": max(between(-2, 1), 0), "ruffle": log_uniform(rng, 0.1, 1.8)}
        case "heart":
            base = {"heart": between(0.08, 0.3), "petiole": between(0.3, 0.5), "widest": between(0.2, 0.42)}
            return (teeth if rng.random() < 0.5 else {}) | base | {"width": between(0.45, 0.8), "wings": 0.01}
        case "lobed":
            palmate = rng.random() < 0.25
            return (teeth if rng.random() < 0.5 else {}) | {
                "width": between(0.6, 0.85) if palmate else between(0.28, 0.6),
                "petiole": between(0.3, 0.5) if palmate else between(0.05, 0.3),
                "lobes": rng.randint(1, 3) if palmate else rng.randint(2, 6),
                "lobe_width": between(0.35, 0.9),
                "lobe_angle": between(45, 110),
                "end_lobe": between(0.2, 0.6),
                "web": between(0.05, 0.6),
                "palmate": float(palmate),
                "widest": between(0.4, 0.75),
                "pixels": 160,
            }
        case "divided":
            straps = {"divisions": 1, "forks": between(0.2, 0.9), "lobe_width": between(0.1, 0.2), "tip": 0.3}
            return {
                "width": between(0.3, 0.65),
                "petiole": between(0.1, 0.45),
                "stalk": between(0.04, 0.08),
                "widest": between(0.4, 0.8),
                "tip": between(0.4, 0.7),
                "lobes": rng.randint(2, 6),
                "lobe_width": between(0.18, 0.42),
                "lobe_angle": between(45, 80),
                "end_lobe": between(0.15, 0.3),
                "divisions": rng.choice([1, 2]),
                "midrib": between(0, 0.25),
                "pixels": 160,
            } | (straps | {"stalk": between(0.03, 0.06)} if rng.random() < 0.4 else {})
        case "compound":
            count = rng.choice([3, 3, 5, 7, 9, 10, 13])
            return (teeth if rng.random() < 0.5 else {}) | {
                "width": between(0.5, 0.9) if count == 3 else between(0.25, 0.6),
                "petiole": 0.04,
                "wings": 0.01,
                "cleft": 0.15 * (rng.random() < 0.25),
                "leaflets": count,
                "leaflet_length": between(0.25, 0.4) if count < 7 else between(0.15, 0.25),
                "leaflet_angle": between(60, 100),
                "rachis": between(0, 0.08) if count == 3 else between(0.5, 0.8),
                "pixels": 80,
            }
        case _:
            width = log_uniform(rng, 0.035, 0.22)
            grass = {
                "petiole": 0.03,
                "veins": 0,
                "ribs": 2,
                "pucker": 0,
                "mark": 0,
                "wings": 0.01,
                "pixels": 192,
            }
            shape = {
                "width": width,
                "stalk": 0.4 * width,
                "widest": between(0.2, 0.5),
                "tip": between(0.5, 0.9),
            }
            return grass | shape | {"ruffle": between(0, 0.4)}
