"""Whether to trust a model, judged without labels. benchmarks/trust.py checks this against true scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Level = Literal["green", "amber", "red"]

_UNLIKE, _LESS_LIKE = 0.3, 0.6  # The named crop's resemblance, as a share of the likeliest crop's.
_FAR_OFF, _OFF = 3.0, 2.0  # Factors between a given resolution and the one that the plants suggest.
_POOR, _GOOD = 45.0, 60.0
_LEAST_CROP = 0.02  # Of the plants' pixels.


@dataclass(frozen=True)
class Signs:
    """What can be seen without labels. Shares run from 0 to 1."""

    agreement: float
    """Between the network's first labels and the field's consensus, as plant IoU."""
    clarity: float
    """How far apart the consensus sets crop and weed."""
    crop_cover: float
    weed_cover: float
    resemblance: dict[str, float]
    """For each crop that the built-in model knows, its share of the leaves that look like any of them."""
    given_mm_per_pixel: float | None = None
    judged_mm_per_pixel: float | None = None


@dataclass(frozen=True)
class Verdict:
    level: Level
    estimate: float
    """Of the plant IoU in percent, against labels that people would draw."""
    reasons: list[str]


def judge(signs: Signs, crop: str, labelled: bool = False) -> Verdict:
    """With labels, the model no longer depends on the crop's name or on the scale."""
    doubts = [*_about_the_plants(signs), *_about_the_crop(signs, crop), *_about_the_scale(signs)]
    estimate = _estimate(signs, 1.0 if labelled else _fit_of_name(signs, crop))
    if labelled:
        doubts = [("amber", text) for _, text in doubts]
    if estimate < _GOOD:
        text = "crop and weed are hard to tell apart here: label the photos named below, and run again"
        doubts.append(("red" if estimate < _POOR else "amber", text))
    levels = {level for level, _ in doubts}
    level: Level = "red" if "red" in levels else "amber" if levels else "green"
    return Verdict(level, estimate, [text for _, text in sorted(doubts, key=lambda doubt: doubt[0] != "red")])


def _estimate(signs: Signs, fit_of_name: float) -> float:
    if not signs.crop_cover + signs.weed_cover:
        return 0.0
    return float(np.clip(100 * signs.agreement * min(1.0, fit_of_name / _UNLIKE), 0, 85))


def _fit_of_name(signs: Signs, crop: str) -> float:
    most = max(signs.resemblance.values(), default=0)
    return signs.resemblance[crop] / most if most and crop in signs.resemblance else 1.0


def _about_the_plants(signs: Signs) -> list[tuple[Level, str]]:
    plants = signs.crop_cover + signs.weed_cover
    if not plants:
        return [("red", "no plants were found: give photos of the field from above, in which leaves show")]
    if signs.crop_cover < _LEAST_CROP * plants:
        return [("red", "hardly any of the plants were taken for the crop: check `crop=`")]
    return []


def _about_the_crop(signs: Signs, crop: str) -> list[tuple[Level, str]]:
    fit = _fit_of_name(signs, crop)
    if fit >= _LESS_LIKE:
        return []
    likeliest = max(signs.resemblance, key=signs.resemblance.__getitem__)
    text = (
        f"of the leaves that resemble a crop, {signs.resemblance[likeliest]:.0%} look like {likeliest} "
        f"and {signs.resemblance[crop]:.0%} like {crop}: check `crop=`"
    )
    return [("red" if fit < _UNLIKE else "amber", text)]


def _about_the_scale(signs: Signs) -> list[tuple[Level, str]]:
    given, judged = signs.given_mm_per_pixel, signs.judged_mm_per_pixel
    if not given or not judged or (factor := max(given / judged, judged / given)) < _OFF:
        return []
    text = f"the plants' size suggests {judged:.2g} mm per pixel, not {given:.2g}: check `mm_per_pixel=`"
    return [("red" if factor >= _FAR_OFF else "amber", text)]
