"""Whether to trust a model, judged without labels. benchmarks/trust.py checks this against true scores."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["green", "amber", "red"]

_UNLIKE, _LESS_LIKE = 0.33, 0.6  # The named crop's resemblance, as a share of the likeliest crop's.
_FAR_OFF, _OFF = 3.0, 2.0  # Factors between a given resolution and the one that the plants suggest.
_POOR, _GOOD = 45.0, 60.0
# A line through the agreement and the true score of six real fields, and the usual score of a wrong crop.
_WITHOUT_AGREEMENT, _BY_AGREEMENT, _WRONG_CROP = 28.0, 52.0, 15.0
_KNOWN_PHOTOS = 5.0  # Points by which a model does better on the photos that it learned from.
_AT_ODDS = 20.0  # Plant IoU between labels and the built-in model, below which one of them is amiss.
_LEAST_CROP = 0.05  # Of the plants' pixels.


@dataclass(frozen=True)
class Signs:
    """What the run itself shows. Shares run from 0 to 1."""

    agreement: float
    """Between the network's first labels and the field's consensus, as plant IoU."""
    crop_cover: float
    weed_cover: float
    resemblance: dict[str, float]
    """For each crop that the built-in model knows, its share of the leaves that look like any of them."""
    given_mm_per_pixel: float | None = None
    judged_mm_per_pixel: float | None = None
    builtin_on_labels: float | None = None
    model_on_labels: float | None = None
    """Plant IoU in percent on the labelled photos, before and after learning them."""


@dataclass(frozen=True)
class Verdict:
    level: Level
    estimate: float
    """Of the plant IoU in percent, against labels that people would draw."""
    reasons: list[str]


def judge(signs: Signs, crop: str) -> Verdict:
    doubts = [*_about_the_plants(signs), *_about_the_crop(signs, crop), *_about_the_scale(signs)]
    estimate = _estimate(signs, crop)
    if signs.model_on_labels is not None:  # The model no longer depends on the crop's name or the scale.
        doubts = [("amber", text) for _, text in doubts]
    if signs.builtin_on_labels is not None and signs.builtin_on_labels < _AT_ODDS:
        text = "your labels are at odds with what the built-in model sees: check `classes=` and `crop=`"
        doubts.append(("red", text))
    if estimate < _GOOD:
        text = "crop and weed are hard to tell apart here: label a few more photos, and run again"
        doubts.append(("red" if estimate < _POOR else "amber", text))
    levels = {level for level, _ in doubts}
    level: Level = "red" if "red" in levels else "amber" if levels else "green"
    return Verdict(level, estimate, [text for _, text in sorted(doubts, key=lambda doubt: doubt[0] != "red")])


def _estimate(signs: Signs, crop: str) -> float:
    if not (plants := signs.crop_cover + signs.weed_cover):
        return 0.0
    estimate = _WITHOUT_AGREEMENT + _BY_AGREEMENT * signs.agreement
    if signs.model_on_labels is not None:
        return max(0.0, min(estimate, signs.model_on_labels - _KNOWN_PHOTOS))
    soundness = min(1.0, _fit_of_name(signs, crop) / _UNLIKE, signs.crop_cover / plants / 2 / _LEAST_CROP)
    return _WRONG_CROP + (estimate - _WRONG_CROP) * soundness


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
