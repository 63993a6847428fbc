from dataclasses import replace

import numpy as np
import pytest

from agrisim.automatic.review import unusual
from agrisim.automatic.trust import Signs, judge

SOUND = Signs(0.85, 0.05, 0.02, {"maize": 0.8, "bean": 0.15, "carrot": 0.05})


def test_a_sound_run_is_green():
    verdict = judge(SOUND, "maize")
    assert (verdict.level, verdict.reasons) == ("green", [])


@pytest.mark.parametrize(
    ("signs", "crop", "cause"),
    [
        (SOUND, "carrot", "80% look like maize and 5% like carrot"),
        (replace(SOUND, given_mm_per_pixel=5.0, judged_mm_per_pixel=0.5), "maize", "0.5 mm per pixel, not 5"),
        (replace(SOUND, given_mm_per_pixel=0.1, judged_mm_per_pixel=0.5), "maize", "not 0.1"),
        (replace(SOUND, crop_cover=0.0, weed_cover=0.0), "maize", "no plants"),
        (replace(SOUND, crop_cover=0.0), "maize", "hardly any"),
        (replace(SOUND, agreement=0.2), "maize", "hard to tell apart"),
        (replace(SOUND, model_on_labels=30.0), "maize", "hard to tell apart"),
        (replace(SOUND, builtin_on_labels=5.0, model_on_labels=80.0), "maize", "`classes=`"),
    ],
)
def test_a_failed_run_is_red_and_says_why(signs, crop, cause):
    verdict = judge(signs, crop)
    assert verdict.level == "red"
    assert cause in verdict.reasons[0]


def test_a_species_file_is_not_held_to_the_shipped_crops():
    assert judge(SOUND, "my_crop.yaml").level == "green"


@pytest.mark.parametrize(("photos", "strays"), [(5, 0), (5, 1), (7, 2), (30, 0), (30, 3)])
def test_strays_are_unusual_even_if_they_resemble_each_other(photos, strays):
    looks = np.random.default_rng(0).normal(size=(photos, 30))
    looks[:strays] += 4
    assert np.flatnonzero(unusual(looks, photos)).tolist() == list(range(strays))
