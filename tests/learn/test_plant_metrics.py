import numpy as np
import pytest

from agrisim.classes import Classes
from agrisim.datasets.read.annotation import IGNORE, Stem
from agrisim.learn.plant_metrics import Guess, PlantScores


def scored(label, stems, instances, guess):
    scores = PlantScores(12, Classes(), Classes())
    scores.add(label, stems, instances, guess)
    return scores.scores()


def test_stems_are_matched_one_to_one():
    label = np.zeros((100, 200), np.uint8)
    label[80:, :20] = IGNORE
    true = [(20, 20, "crop"), (60, 20, "crop"), (100, 20, "weed"), (140, 20, "weed"), (-30, 50, "weed")]
    # A hit and its double, a crop called weed, a hit, one too far off, and two that count for nothing.
    found = [(23, 24, 1), (20, 30, 1), (60, 22, 2), (100, 28, 2), (153, 20, 2), (10, 90, 2), (230, 50, 2)]
    guess = Guess(label * 0, np.array(found)[:, :2], np.array(found)[:, 2])
    stems = scored(label, [Stem(*stem, "") for stem in true], None, guess)["stems"]
    assert stems["all"] == pytest.approx(
        {"true": 4, "precision": 60, "recall": 75, "f1": 200 / 3, "error": 5}
    )
    assert (stems["crop"]["f1"], stems["weed"]["f1"]) == (50, 40)
    assert stems["weeds_hit"] == stems["crops_struck"] == {"of": 2, "count": 1, "percent": 50}


def test_panoptic_quality_and_plants_by_size():
    true, ids = np.zeros((2, 60, 100), np.int32)
    true[:20, :20], true[:20, 20:40], true[40:45, :5], true[40:45, 50:55], true[59, 99] = 7, 9, 3, 4, 5
    label = np.uint8([0, 0, 0, 2, 2, 2, 0, 1, 0, 1])[true]
    ids[:20, :15], ids[:20, 15:40], ids[40:45, :5], ids[50:55, 70:75] = 1, 2, 3, 4
    kind = np.array([1, 1, 2, 2])
    predicted = np.uint8([0, *kind])[ids]
    scores = scored(label, None, true, Guess(predicted, np.zeros((4, 2)), kind, ids))
    assert "stems" not in scores
    assert scores["panoptic"]["crop"] == pytest.approx({"pq": 77.5, "sq": 77.5, "rq": 100})
    assert scores["panoptic"]["weed"] == {"pq": 50, "sq": 100, "rq": 50}
    assert scores["panoptic"]["all"]["pq"] == pytest.approx(63.75)
    assert scores["plants_found"]["crop"]["medium"]["count"] == 2
    assert scores["plants_found"]["weed"]["all"] == {"of": 2, "count": 1, "percent": 50}
    # In a mask alone the two crop plants are one patch, which matches neither.
    assert scored(label, None, true, Guess(predicted))["panoptic"]["crop"]["pq"] == 0


def test_bare_soil_has_no_scores():
    soil = np.zeros((8, 8), np.uint8)
    scores = scored(soil, [], soil, Guess(soil))
    assert scores["stems"]["all"]["f1"] is scores["panoptic"]["all"]["pq"] is None
