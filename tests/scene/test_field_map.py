import numpy as np
import pytest
import yaml

from agrisim import AgrisimError, Recipe
from agrisim.frame import CROP, WEED
from agrisim.scene.view import Bounds

WHOLE = {"length": 60, "width": 50, "headland": 9, "tramlines": 12, "vigour_zones": 0.8, "weed_patches": 0.8}
EXACT = {"row_spacing": 0.5, "spacing": 0.2, "jitter": 0, "gaps": 0, "doubles": 0}


def recipe(field, crop=EXACT, **weeds):
    return Recipe.from_dict({"base": None, "field": field, "crop": crop, "weeds": weeds})


def within(planting, bounds):
    plants = planting.plants(bounds)
    x, y = plants["x"], plants["y"]
    return np.sort(plants[(x > bounds.x0) & (x < bounds.x1) & (y > bounds.y0) & (y < bounds.y1)], order="key")


@pytest.mark.parametrize(("gauge", "wheels"), [(2, [-1, 1]), (1.6, [-0.5, 1])])
def test_tramlines_leave_whole_rows_unsown(gauge, wheels):
    scene = recipe({"tramlines": 12.1, "gauge": gauge}).scene()
    crop, weeds = (within(planting, Bounds(-15.2, 0, 15.2, 40)) for planting in scene.plantings)
    unsown = set(np.arange(-30, 31) / 2) - set(crop["x"])
    assert unsown == {middle + wheel for middle in (-12, 0, 12) for wheel in wheels}
    assert not scene.field_map.wheelings.distance(np.array(sorted(unsown)), np.zeros(6)).any()
    driven = np.count_nonzero(scene.field_map.is_driven(weeds["x"], weeds["y"]))
    assert 0 < driven < 0.25 * 20 * 6 * 0.45 * 40


def test_a_headland_is_sown_crosswise_and_the_crop_ends_with_the_field():
    scene = recipe({"length": 40, "width": 20, "headland": 6, "tramlines": 12}).scene()
    crop, weeds = (within(planting, Bounds(-15, -25, 15, 25)) for planting in scene.plantings)
    ends = abs(crop["y"]) > 14
    assert (abs(crop["x"]).max(), abs(crop["y"]).max()) == (10, 20)
    assert not (crop["x"][~ends] % 0.5).any() and (crop["x"][ends] % 0.5).all()
    assert set(abs(crop["y"][ends])) == set(np.arange(14.5, 20.1, 0.5)) - {16, 18}
    assert (crop["y"] > 14).sum() == pytest.approx((crop["y"] < -14).sum(), rel=0.05)
    assert len(set(crop["key"])) == len(crop)
    assert weeds["y"].max() > 24


def test_the_crop_lags_in_poor_zones_and_is_untouched_elsewhere():
    square = Bounds(0, 0, 60, 60)
    plain, zoned = (
        within(recipe({"vigour_zones": share, "zone_size": 15}).scene().plantings[0], square)
        for share in (0, 1)
    )
    before = plain[np.isin(plain["key"], zoned["key"])]
    good, poor = zoned["lag"] == 0, zoned["lag"] > 0.8
    assert 0.1 < good.mean() < 0.7 and poor.mean() > 0.03 and len(zoned) < len(plain)
    assert zoned[good].tolist() == before[good].tolist()
    assert (zoned["size"][poor] < 0.75 * before["size"][poor]).all()
    assert (zoned["age"][poor] < 0.75 * before["age"][poor]).all()


def test_weed_patches_keep_the_mean_density_and_thrift_tells_where_they_are():
    weeds = recipe({"weed_patches": 0.9, "patch_size": 2}, per_m2=10).scene().plantings[1]
    assert weeds.thrift(*np.mgrid[-999:999:7.0, -999:999:7.0]).mean() == pytest.approx(1, rel=0.03)
    plants = within(weeds, Bounds(0, 0, 100, 100))
    thrift = weeds.thrift(*np.mgrid[0.5:100, 0.5:100])
    assert len(plants) == pytest.approx(10 * thrift.sum(), rel=0.03)
    assert (thrift > 1).mean() < 0.3 and (weeds.thrift(plants["x"], plants["y"]) > 1).mean() > 0.8


@pytest.mark.parametrize("corner", [(-1.5, 19.5), (23, -31), (10, 0), (-3, 24)])
def test_a_piece_of_the_field_is_the_same_from_any_view(corner):
    crop = {"twin_rows": 0.1, "doubles": 0.3, "intercrop": "bean"}
    piece = Bounds(*corner, corner[0] + 3, corner[1] + 3)
    for planting in recipe(WHOLE, crop, per_m2=60, in_row=0.5).scene().plantings:
        wide, own = within(planting, piece.grown(6)), within(planting, piece)
        inside = (abs(wide["x"] - corner[0] - 1.5) < 1.5) & (abs(wide["y"] - corner[1] - 1.5) < 1.5)
        assert len(own) and wide[inside].tolist() == own.tolist()


def test_rows_are_given_by_their_ends():
    rows = [
        {"start": [0, -1], "end": [0, 1]},
        {"start": [[1, 2], 0], "end": [900, 0], "species": "Maize", "stage": [12, 13], "label": "weed"},
    ]
    given = recipe({"rows": rows})
    again = Recipe.from_dict(yaml.safe_load(given.to_yaml()))
    assert again.fingerprint() == given.fingerprint()
    beet, maize, _ = again.scene().plantings
    plants = beet.plants(Bounds(-5, -5, 5, 5))
    assert np.allclose(plants["y"], np.linspace(-1, 1, 11)) and set(plants["label"]) == {CROP}
    plants = maize.plants(Bounds(100, -1, 102, 1))
    assert maize.species == ("maize",) and set(plants["label"]) == {WEED} and 10 <= len(plants) < 15
    starts = {given.scene(0, index).plantings[1].start[0] for index in range(5)}
    assert len(starts) == 5 and 1 <= min(starts) <= max(starts) <= 2


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"headland": 5}, "give field.length"),
        ({"headland": 30, "length": 50}, "raise field.length"),
        ({"latitude": 50}, "both latitude and longitude"),
        ({"rows": 4}, "field.rows: should list"),
        ({"rows": []}, "field.rows: should list"),
        ({"rows": [{"start": [0, 0]}]}, "field.rows.0.end: is required"),
        ({"rows": [{"start": [0, 0, 0], "end": [1, 1]}]}, r"field.rows.0.start: should be \[x, y\]"),
        ({"rows": [{"start": [0, 0], "end": [1, 1], "spacng": 1}]}, "spacing"),
    ],
)
def test_a_field_that_cannot_be_is_refused(field, message):
    with pytest.raises(AgrisimError, match=message):
        recipe(field)
