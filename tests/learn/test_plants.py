import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.special import expit, logit

from agrisim.classes import Classes
from agrisim.datasets.read import IGNORE
from agrisim.learn.external import guess_of
from agrisim.learn.inputs import WorkingImage, resize_label
from agrisim.learn.maps import OFFSET_UNIT, Maps
from agrisim.learn.plants import find_plants
from agrisim.learn.stems import PlantMap

SIDE = 128


def perfect(discs, side=SIDE, zoom=1):
    """What a flawless network says of discs (x, y, radius, class), and their ids."""
    ids = np.zeros((side, side), np.uint16)
    for number, (x, y, radius, _) in enumerate(discs, 1):
        cv2.circle(ids, (x, y), radius, number, -1)
    label = np.uint8([0, *(disc[3] for disc in discs)])[ids]
    stems = np.float32([(np.nan, np.nan), *(disc[:2] for disc in discs)])
    maps = PlantMap(ids, stems).targets(np.eye(2, 3), side)[:3]
    maps[0] = logit(np.clip(0.8 * maps[0], 1e-4, 1))
    margins = np.float32([np.where(label == kind, 5, -5) for kind in (1, 2)])
    image = WorkingImage(np.zeros((side, side, 3), np.uint8), np.zeros(3), np.ones(3), (side * zoom,) * 2)
    return Maps(margins, maps), image, resize_label(ids, image.shape)


def by_place(plants):
    return np.lexsort(plants.stems.round(-1).T[::-1])


@pytest.mark.parametrize("zoom", [1, 3])
def test_touching_plants_come_apart_at_the_frames_size(zoom):
    discs = [(30, 50, 18, 1), (62, 50, 18, 1), (86, 50, 8, 2)]
    maps, image, ids = perfect(discs, zoom=zoom)
    plants = find_plants(maps, image, Classes())
    order = by_place(plants)
    assert plants.kind[order].tolist() == [1, 1, 2]
    assert (plants.stems[order] + 0.5) / zoom - 0.5 == pytest.approx(np.array(discs)[:, :2], abs=2.1)
    for number, row in enumerate(order, 1):
        own = plants.ids == row + 1
        assert own.sum() == plants.area[row]
        assert (own & (ids == number)).sum() / (own | (ids == number)).sum() > 0.85
    assert plants.confidence == pytest.approx(0.8, abs=0.05)


def test_a_plant_whose_stem_is_out_of_view_or_has_no_peak_is_found():
    maps, image, _ = perfect([(-10, 60, 30, 1), (34, 60, 16, 1), (100, 100, 10, 2)])
    maps.stems[0, 20:, 20:] = -9
    plants = find_plants(maps, image, Classes())
    order = by_place(plants)
    assert plants.stems[order] == pytest.approx(np.array([(-10, 60), (34, 60), (100, 100)]), abs=3)
    assert plants.confidence[order].argmax() == 1


def test_specks_and_peaks_on_bare_soil_are_no_plants():
    maps, image, _ = perfect([(30, 30, 12, 1)])
    maps.margins[1, 70::6, 70::6] = 5
    maps.stems[0, 5, 28] = 3
    plants = find_plants(maps, image, Classes())
    assert (len(plants), plants.ids.max(), plants.ids[70:].any()) == (1, 1, False)
    for stems in (maps.stems, None):
        bare = find_plants(Maps(np.full_like(maps.margins, -5), stems), image, Classes())
        assert (bare.stems.shape, bare.ids.any()) == ((0, 2), False)


def test_a_true_label_replaces_the_predicted_one():
    maps, image, ids = perfect([(40, 40, 24, 1), (100, 100, 12, 1)])
    label = np.uint8([0, 1, IGNORE])[ids]
    label[20:32, 34:46] = 2
    plants = find_plants(maps, image, Classes(), label)
    assert sorted(plants.kind) == [1, 2]
    assert (np.append(0, plants.kind)[plants.ids] == np.where(label == IGNORE, 0, label)).all()


def test_without_stem_maps_patches_are_the_plants():
    maps, image, _ = perfect([(30, 50, 18, 1), (62, 50, 18, 1), (86, 50, 8, 2)])
    plants = find_plants(Maps(maps.margins), image, Classes())
    assert plants.kind.tolist() == [1, 2]
    assert plants.stems == pytest.approx(np.array([(46, 50), (86, 50)]), abs=0.5)


def test_a_dense_stand_is_counted_in_full():
    discs = [(x, y, 6, 1 + (x // 20 % 2)) for x in range(10, 400, 20) for y in range(10, 400, 20)]
    maps, image, _ = perfect(discs, side=400)
    assert np.bincount(find_plants(maps, image, Classes()).kind).tolist() == [0, 200, 200]


def test_confidence_is_the_likeliest_classes_probability():
    margins = np.log(np.float32([[[1, 8, 0.125]], [[2, 1, 0.125]]]))
    image = WorkingImage(np.zeros((1, 3, 3), np.uint8), np.zeros(3), np.ones(3), (1, 3))
    assert Maps(margins).confidence(image).tolist() == [[50, 80, 80]]


def test_a_large_plants_faint_peaks_make_one_plant():
    maps, image, _ = perfect([(64, 64, 44, 1)])
    maps.stems[0] = -9
    maps.stems[0, 16, 14], maps.stems[0, 16, 18] = logit(0.25), logit(0.2)
    plants = find_plants(maps, image, Classes())
    assert len(plants) == 1
    assert plants.stems[0] == pytest.approx((64, 64), abs=5)


@pytest.mark.parametrize(("weed_margin", "expected"), [(4, 2), (0, 1)])
def test_a_tiny_crop_plant_among_large_ones_is_a_weed_unless_the_network_is_sure(weed_margin, expected):
    maps, image, ids = perfect([(1, 110, 6, 1), (40, 40, 30, 1), (100, 100, 5, 1)])
    maps.margins[1, ids > 0] = weed_margin
    plants = find_plants(maps, image, Classes())
    assert plants.kind[by_place(plants)].tolist() == [1, 1, expected]


@pytest.mark.parametrize(
    ("kinds", "radius", "peak", "count"),
    [
        ((1, 1), 20, 0.2, 1),
        ((2, 2), 20, 0.2, 1),
        ((1, 2), 20, 0.2, 2),
        ((1, 1), 20, 0.5, 2),
        ((1, 1), 30, 0.2, 2),
    ],
    ids=["a crop's leaf", "a weed's leaf", "another class", "a sure plant", "as large"],
)
def test_a_small_faint_plant_that_touches_a_sure_one_is_its_leaf(kinds, radius, peak, count):
    maps, image, _ = perfect([(36, 60, 32, kinds[0]), (85, 60, radius, kinds[1])])
    maps.stems[0, :, 17:] = -9
    maps.stems[0, 15, 21] = logit(peak)
    plants = find_plants(maps, image, Classes())
    assert len(plants) == count
    assert plants.area.tolist() == np.bincount(plants.ids.ravel())[1:].tolist()
    assert plants.stems[plants.confidence.argmax()] == pytest.approx((36, 60), abs=2.1)


def test_a_leaf_that_points_short_of_its_stem_is_led_there():
    maps, image, _ = perfect([(64, 64, 50, 1)])
    maps.stems[1:] *= 0.6
    maps.stems[0, 16, 23] = logit(0.6)  # The first step of the farthest votes ends nearer to this.
    assert find_plants(maps, image, Classes()).area == pytest.approx([(maps.margins[0] > 0).sum()], rel=0.002)


@pytest.mark.parametrize(("weed_margin", "expected"), [(4, 2), (0, 1)])
def test_an_onnx_file_and_the_example_doubt_a_tiny_crop_plant_too(weed_margin, expected):
    maps, _, ids = perfect([(2, 110, 7, 1), (40, 40, 30, 1), (100, 100, 6, 1)])
    maps.margins[1, ids > 0] = weed_margin
    places = maps.stems[1:] * OFFSET_UNIT + np.indices((32, 32))[::-1] * 4 + 1.5
    stems, logits = np.vstack([expit(maps.stems[:1]), places]), np.pad(maps.margins, [(1, 0), (0, 0), (0, 0)])
    guess = guess_of({"label": np.uint8(logits.argmax(0)), "stems": stems, "logits": logits}, Classes())
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/run_onnx.py"))["find_stems"]
    assert guess.kind[by_place(guess)].tolist() == [1, 1, expected]
    assert [row[0] for row in sorted(example(stems, logits, SIDE), key=lambda row: row[1])] == [
        1,
        1,
        expected,
    ]
