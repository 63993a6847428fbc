import cv2
import numpy as np
import pytest

from agrisim.augment.patches import cut, from_tones, outline, to_tones
from agrisim.augment.plants import find_plants
from agrisim.augment.shapes import measure_shapes, shape_distances
from agrisim.frame import CROP, WEED


def blank():
    return np.zeros((240, 480), np.uint8)


def stems_of(label, stems=None):
    return np.array(sorted(tuple(plant.stem) for plant in find_plants(label, stems)))


@pytest.mark.parametrize("radius", [10, 30, 100])
def test_the_patch_is_centred_on_the_stem_at_any_size(rosette, radius):
    label = rosette(blank(), (200, 120), radius, 5)
    (plant,) = find_plants(label)
    assert np.hypot(*(plant.stem - (200, 120))) < 0.12 * radius
    assert plant.square[2] / 2 == pytest.approx(1.1 * plant.radius, abs=1.5)
    assert plant.mask().sum() == (label == CROP).sum()


def test_the_stem_of_a_lopsided_plant_is_nearer_than_its_centroid():
    label = blank()
    for blade in ((270, 120), (230, 183), (160, 177)):
        cv2.circle(cv2.line(label, (200, 120), blade, CROP, 9), blade, 16, CROP, -1)
    (plant,) = find_plants(label)
    assert np.hypot(*(plant.stem - (200, 120))) < 0.3 * np.hypot(*(plant.pixels.mean(0) - (200, 120)))


def test_cotyledons_without_stalks_are_one_plant():
    label = blank()
    for x in (80, 120, 300, 340):
        cv2.ellipse(label, (x, 100), (13, 5), 0, 0, 360, CROP, -1)
    assert stems_of(label) == pytest.approx(np.array([[100, 100], [320, 100]]), abs=2)


def test_touching_plants_are_told_apart(rosette):
    label, truth = blank(), np.array([[60, 60], [200, 120], [278, 120], [400, 180], [410, 50]])
    for stem in truth:
        rosette(label, stem, 40)
    assert cv2.connectedComponents(label)[0] - 1 == 4
    assert stems_of(label) == pytest.approx(truth, abs=6)
    assert stems_of(label, truth.astype(float)) == pytest.approx(truth)


def test_only_plants_with_their_stem_in_frame_are_found(rosette):
    label = blank()
    for stem in ((-12, 60), (3, 180), (200, 33), (400, 120)):
        rosette(label, stem, 40)
    assert stems_of(label) == pytest.approx(np.array([[200, 33], [400, 120]]), abs=5)
    assert [plant.whole for plant in sorted(find_plants(label), key=lambda p: p.stem[0])] == [False, True]
    recorded = np.array([[-12.0, 60], [3, 180], [200, 33], [400, 120]])
    assert stems_of(label, recorded) == pytest.approx(recorded[1:])


@pytest.mark.parametrize("seed", range(12))
def test_any_label_gives_plants_that_share_no_pixel(seed):
    rng = np.random.default_rng(seed)
    noise = cv2.GaussianBlur(rng.normal(size=rng.integers(1, 120, 2)), (0, 0), rng.uniform(0.5, 6))
    label = np.digitize(noise, np.quantile(noise, np.sort(rng.random(2)))).astype(np.uint8)
    owners = np.zeros(label.shape, int)
    for plant in find_plants(label, rng.uniform(-20, 140, (3, 2)) if seed % 2 else None):
        owners[plant.pixels[:, 1], plant.pixels[:, 0]] += 1
        assert cut(label, plant.square)[plant.mask() > 0].tolist() == [CROP] * len(plant.pixels)
    assert owners.max() <= 1


def test_weeds_and_specks_are_no_plants(rosette):
    label = rosette(blank(), (100, 100), 40, value=WEED)
    label[5:8, 300:303] = CROP
    assert find_plants(label) == []


def test_tones_ignore_exposure_and_can_be_undone():
    pixels, level = np.random.default_rng(0).uniform(0, 255, (8, 8, 4)), np.array([40.0, 50, 60, 120])
    assert to_tones(257 * pixels, 257 * level) == pytest.approx(to_tones(pixels, level), abs=1e-6)
    assert from_tones(to_tones(pixels, level), level) == pytest.approx(pixels, abs=0.1)


def test_a_turned_and_mirrored_copy_counts_as_a_copy(rosette):
    def mask(leaves, turn, mirror=1):
        label = rosette(rosette(blank(), (200, 120), 50, leaves, turn), (200, 120), 90, 2, turn)
        return outline(find_plants(np.ascontiguousarray(label[::mirror]))[0], 64)

    training = np.stack([mask(3, 0), mask(4, 0), mask(7, 0)])
    distances = shape_distances(mask(3, 2.0, -1)[None], training)[0]
    assert distances[0] < 0.12 < 0.2 < distances[1:].min()
    collapsed = measure_shapes(np.stack([training[0]] * 3), training)
    assert collapsed["variety"] == collapsed["nearest"] == 0 < collapsed["training_nearest"]
