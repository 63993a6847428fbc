from dataclasses import replace

import numpy as np
import pytest

from agrisim.automatic.review import unusual
from agrisim.automatic.trust import Signs, judge

SOUND = Signs(0.85, 0.95, 0.05, 0.02, {"maize": 0.8, "bean": 0.15, "carrot": 0.05})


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
        (replace(SOUND, agreement=0.2, clarity=0.5), "maize", "hard to tell apart"),
    ],
)
def test_a_failed_run_is_red_and_says_why(signs, crop, cause):
    verdict = judge(signs, crop)
    assert verdict.level == "red"
    assert cause in verdict.reasons[0]


def test_a_species_file_is_not_held_to_the_shipped_crops():
    assert judge(SOUND, "my_crop.yaml").level == "green"


def test_only_a_photo_far_from_all_others_is_unusual():
    looks = np.random.default_rng(0).normal(size=(12, 30))
    looks[1:8] = looks[0] + 0.01 * looks[1:8]  # Frames of a vehicle that stood still.
    looks[11] += 5
    assert np.flatnonzero(unusual(looks, 10)).tolist() == [11]
