"""The recipe settings that a fit may turn, and what is believed of each before any photo is seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agrisim.fit.measures import Aspect
from agrisim.recipe.species import Species

_SOIL = Aspect.SOIL_TONE | Aspect.SOIL_COLOUR | Aspect.SOIL_TEXTURE | Aspect.SOIL_NIR
_RELIEF = Aspect.SOIL_TONE | Aspect.SOIL_TEXTURE | Aspect.SOIL_NIR
_FINE = Aspect.SOIL_TEXTURE | Aspect.EDGES
_LEAVES = Aspect.CROP_COLOUR | Aspect.WEED_COLOUR
_HUES = Aspect.SOIL_COLOUR | _LEAVES
_NIR = Aspect.SOIL_NIR | Aspect.LEAF_NIR
_TONE = _SOIL | _LEAVES | _NIR | Aspect.EVENNESS | Aspect.SHADOWS


@dataclass(frozen=True)
class Scale:
    """The scale on which equal steps of a setting change a picture about equally."""

    forward: Callable[[float], float]
    back: Callable[[float], float]
    knees: tuple[float, ...] = ()
    """Values at which its slope jumps."""


LINEAR = Scale(float, float)
LOG = Scale(math.log, math.exp)


def growth(species: Species) -> Scale:
    """BBCH stages by their number of leaves."""
    return Scale(
        lambda stage: math.log(species.leaves_at(stage) + 2),
        lambda step: float(species.stage_at(math.exp(step) - 2)),
        tuple(species.stages),
    )


@dataclass(frozen=True)
class Parameter:
    """A position is counted in `deviation`s from `prior`, so before the fit each is a unit normal."""

    key: str
    prior: float
    deviation: float
    limits: tuple[float, float]
    margin: float
    """The least that frames vary either way, on its scale: a net must not rely on an exact fit."""
    aspects: Aspect
    scale: Scale = LINEAR

    def position(self, value: float) -> float:
        return (self.scale.forward(value) - self.scale.forward(self.prior)) / self.deviation

    def value(self, position: float) -> float:
        value = self.scale.back(self.scale.forward(self.prior) + position * self.deviation)
        return min(max(value, self.limits[0]), self.limits[1])

    def between(self, low: float, high: float) -> list[float] | dict[str, list]:
        """A range as a recipe writes it, even on the parameter's scale."""
        if self.scale is LOG and high > 3 * low:
            return {"log_uniform": [low, high]}
        # Beet's BBCH jumps from 19 to 31 within two leaves, so a plain range would be mostly large plants.
        ends = [low, *(knee for knee in self.scale.knees if low < knee < high), high]
        if len(ends) == 2:
            return ends
        shares = np.diff([self.position(end) for end in ends])
        return {
            "choice": [list(pair) for pair in pairwise(ends)],
            "weights": (shares / shares.sum()).tolist(),
        }


PARAMETERS = (
    Parameter("crop.chlorophyll", 1, 0.3, (0.4, 2.5), 0.13, Aspect.CROP_COLOUR, LOG),
    Parameter("crop.wax", 0.006, 0.015, (0, 0.08), 0.006, Aspect.CROP_COLOUR),
    Parameter("crop.gloss", 1.1, 0.35, (0.3, 2.5), 0.25, Aspect.CROP_COLOUR, LOG),
    Parameter("weeds.chlorophyll", 0.95, 0.25, (0.4, 2.5), 0.25, _LEAVES, LOG),
    Parameter("weeds.wax", 0.003, 0.012, (0, 0.08), 0.004, _LEAVES),
    Parameter("weeds.gloss", 1.3, 0.35, (0.3, 2.8), 0.3, _LEAVES, LOG),
    Parameter("soil.litter", 100, 1.2, (1, 1500), 0.7, Aspect.SOIL_TONE | Aspect.SOIL_TEXTURE, LOG),
    Parameter("soil.brightness", 0.15, 0.45, (0.03, 0.45), 0.17, _LEAVES | _NIR | Aspect.SOIL_TONE, LOG),
    Parameter("soil.yellowness", 0.6, 0.28, (0, 1.5), 0.14, Aspect.SOIL_COLOUR),
    Parameter("soil.redness", 0.25, 0.16, (-0.1, 1.1), 0.07, Aspect.SOIL_COLOUR | Aspect.SOIL_NIR),
    Parameter("soil.infrared", 0.25, 0.25, (-0.3, 1.2), 0.15, Aspect.SOIL_NIR),
    Parameter("soil.mottle", 0.35, 0.18, (0.05, 1), 0.15, _RELIEF | Aspect.EVENNESS),
    Parameter("soil.relief", 1, 0.3, (0.2, 2), 0.2, _RELIEF, LOG),
    Parameter("soil.clod_size", 1.1, 0.35, (0.35, 3.5), 0.25, _RELIEF, LOG),
    Parameter("soil.clods", 0.6, 0.28, (0, 1), 0.22, _RELIEF),
    Parameter("soil.lumps", 0.4, 0.25, (0, 1), 0.25, _RELIEF | Aspect.EVENNESS),
    Parameter("soil.grain", 1.1, 0.4, (0.2, 3), 0.3, _RELIEF, LOG),
    Parameter("soil.crust", 0.2, 0.22, (0, 0.95), 0.17, _RELIEF),
    Parameter("soil.stones", 30, 1.1, (1, 900), 0.7, Aspect.SOIL_TONE | Aspect.SOIL_TEXTURE, LOG),
    Parameter("soil.straw", 60, 1.1, (2, 1200), 0.7, Aspect.SOIL_TONE | Aspect.SOIL_TEXTURE, LOG),
    Parameter("light.elevation", 45, 16, (15, 88), 9, _SOIL | _LEAVES | Aspect.SHADOWS),
    Parameter("light.diffuse", 0.35, 0.7, (0.05, 1), 0.35, _TONE, LOG),
    Parameter("light.softness", 2, 1.1, (0.3, 30), 0.4, _RELIEF | Aspect.SHADOWS, LOG),
    Parameter("light.fill_temperature", 9000, 0.4, (4000, 25000), 0.3, _HUES, LOG),
    Parameter("light.uneven", 0.2, 0.15, (0, 0.9), 0.15, Aspect.EVENNESS | Aspect.SOIL_TONE),
    Parameter("light.colour_pools", 0.1, 0.12, (0, 0.7), 0.08, Aspect.EVENNESS),
    Parameter("sensor.exposure", 0.3, 0.7, (-4, 3), 0.25, _TONE),
    Parameter("sensor.band_exposure", -0.3, 0.6, (-4, 3), 0.25, _NIR),
    Parameter("sensor.gamma", 1.8, 0.4, (1, 2.6), 0.04, _TONE, LOG),
    Parameter("sensor.contrast", 0.7, 0.55, (0, 2), 0.25, _TONE),
    Parameter("sensor.flare", 0.006, 0.015, (0, 0.1), 0.004, _TONE),
    Parameter("sensor.warmth", 0, 0.1, (-0.8, 0.8), 0.07, _HUES),
    Parameter("sensor.tint", 0, 0.05, (-0.5, 0.5), 0.04, _HUES),
    Parameter("sensor.hue", 0, 10, (-30, 30), 5, _LEAVES),
    Parameter("sensor.saturation", 0.95, 0.2, (0.4, 2), 0.09, _HUES, LOG),
    Parameter("sensor.vignetting", 0.15, 0.18, (0, 0.8), 0.1, Aspect.EVENNESS | Aspect.SOIL_TONE),
    Parameter("sensor.blur", 0.6, 0.35, (0.25, 3), 0.3, _FINE | Aspect.SOIL_TONE, LOG),
    Parameter("sensor.sharpen", 0.5, 0.55, (0, 2.5), 0.35, _FINE | Aspect.SOIL_TONE),
    Parameter("sensor.noise", 0.005, 0.7, (0.0005, 0.06), 0.5, _FINE, LOG),
)


def stage_parameter(species: Species) -> Parameter:
    limits = (9.3, float(species.stage_at(species.max_leaves)))
    return Parameter(
        "crop.stage", float(species.stage_at(3.5)), 0.6, limits, 0.17, Aspect(0), growth(species)
    )
