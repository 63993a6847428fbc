"""Impostors and the canopy layer must show what cards would."""

import dataclasses

import cv2
import numpy as np
import pytest

import agrisim as ag
from agrisim.frame import CROP, WEED
from agrisim.recipe.field import FieldPlan
from agrisim.scene import detail
from agrisim.scene.layout import lay_out

PLAIN = ag.Sensor(noise=0, vignetting=0, metering=0)


def from_above(gsd=0.025, side=200, crop="sugar_beet", stage=18, plan=None, **camera):
    lens = ag.Camera(projection="orthographic", gsd=gsd, image_width=side, image_height=side, **camera)
    scene = ag.Scene(lens, sensor=PLAIN, field_plan=plan or FieldPlan())
    scene.add_field(crop, stage=stage)
    scene.scatter_weeds(8, stage=17)
    return scene


@pytest.fixture
def drawn_as(monkeypatch, renderer):
    def render(scene, level, layers=("rgb", "nir", "label", "plant", "depth")):
        monkeypatch.setattr(detail, "_CARDS", 1e9 if level == "cards" else 0)
        monkeypatch.setattr(detail, "_LEAST_AREA", 1e9 if level == "canopy" else 1e-9)
        layout = lay_out(scene)
        assert (bool(layout.far), bool(layout.canopies)) == (level == "impostors", level == "canopy")
        return renderer.render(scene, layers)

    return render


@pytest.mark.parametrize(("crop", "stage"), [("sugar_beet", 18), ("sugar_beet", 35), ("maize", 16)])
def test_each_level_has_the_cover_and_colour_of_cards(crop, stage, drawn_as):
    scene = from_above(crop=crop, stage=stage, heading=20)
    cards, impostors, canopy = (drawn_as(scene, level) for level in ("cards", "impostors", "canopy"))
    for frame, share in ((impostors, 0.08), (canopy, 0.2)):
        assert (frame.label == CROP).mean() == pytest.approx((cards.label == CROP).mean(), rel=share)
        assert frame.rgb.mean((0, 1)) == pytest.approx(cards.rgb.mean((0, 1)), rel=0.08)
        assert frame.nir.mean() == pytest.approx(cards.nir.mean(), rel=0.08)
    assert (impostors.label == WEED).mean() == pytest.approx((cards.label == WEED).mean(), rel=0.3)
    assert impostors.depth[impostors.label == CROP].mean() == pytest.approx(
        cards.depth[cards.label == CROP].mean(), abs=0.04
    )
    assert not canopy.plant.any()


def test_an_impostor_is_the_same_plant_in_the_same_place(drawn_as):
    cards, impostors = (drawn_as(from_above(), level) for level in ("cards", "impostors"))
    grown = {plant["uid"]: plant for plant in cards.meta["plants"]}
    crops = [
        plant for plant in impostors.meta["plants"] if plant["class"] == "crop" and plant["uid"] in grown
    ]
    assert len(crops) > 0.95 * sum(plant["class"] == "crop" for plant in grown.values()) > 150
    for plant in crops:
        assert all(plant[key] == grown[plant["uid"]][key] for key in ("species", "stage"))
        assert plant["stem"]["world"] == grown[plant["uid"]]["stem"]["world"]
        own = impostors.plant == plant["id"]
        assert own.sum() == plant["pixels"] and (impostors.label[own] == CROP).all()
        assert np.argwhere(own).mean(0)[::-1] == pytest.approx(plant["stem"]["pixel"], abs=8)
    greenness = impostors.rgb[..., 1].astype(float) - impostors.rgb[..., 0]
    assert np.corrcoef(greenness.ravel(), impostors.label.ravel() > 0)[0, 1] > 0.75


def test_impostors_do_not_shimmer(drawn_as):
    """Half a pixel on, a picture that is filtered as it should be is the mean of its neighbours."""

    def flicker(level):
        scene = from_above(0.05, 128)
        start, half, whole = (
            drawn_as(
                dataclasses.replace(scene, camera=scene.camera.replace(y=0.025 * step)), level, ["nir"]
            ).nir
            for step in range(3)
        )
        return np.std(half - (start / 2 + whole / 2))

    assert flicker("impostors") < 0.5 * flicker("cards")


@pytest.mark.parametrize("level", ["impostors", "canopy"])
def test_tramlines_and_edges_stay_bare(level, drawn_as):
    scene = from_above(0.06, 256, stage=33, plan=FieldPlan(tramlines=6, tyre_width=0.9, width=11))
    cover = (drawn_as(scene, level, ["label"]).label == CROP).mean(0)
    x = (np.arange(256) - 127.5) * 0.06
    driven = scene.field_map.wheelings.distance(x, 0 * x)
    assert cover[(driven < 0.1) | (abs(x) > 6.2)].max() < 0.1
    assert cover[(driven > 1) & (abs(x) < 5)].mean() > 0.4


@pytest.mark.parametrize("height", [40, 120])
def test_a_drone_frame_is_not_refused(height, small, renderer):
    recipe = small(f"camera.height={height}", "camera.fov=12", "crop.stage=33", preset="aerial")
    frame = renderer.render(recipe.scene(0, 1), ["rgb", "label"], describe=False)
    assert 0.15 < (frame.label == CROP).mean() < 0.9
    assert cv2.mean(frame.rgb[..., 1], frame.label)[0] > cv2.mean(frame.rgb[..., 2], frame.label)[0]
    ag.Recipe.preset("default").override([f"camera.height={height}"])


def test_the_label_keeps_its_area_where_rows_are_finer_than_pixels(drawn_as):
    cards = drawn_as(from_above(side=400), "cards", ["label"]).label
    coarse = drawn_as(from_above(0.4), "canopy", ["label"]).label
    assert (coarse == CROP).mean() == pytest.approx((cards == CROP).mean(), rel=0.2)
    assert (coarse == WEED).mean() == pytest.approx((cards == WEED).mean(), rel=0.5)


def test_too_many_cards_become_impostors(monkeypatch):
    scene = from_above(0.01, 600, stage=33)
    monkeypatch.setattr(detail, "_CARDS", 1)
    monkeypatch.setattr(detail, "_LARGER", 0.1)  # The estimate misses the large plants.
    assert len(lay_out(scene).cards) > 3000
    monkeypatch.setattr("agrisim.scene.layout.MAX_CARDS", 5000)
    assert (lay_out(scene).cards["plant"] >= 0).sum() < 1500


def test_a_closed_canopy_keeps_its_brightness_and_class_into_the_distance(renderer):
    scene = ag.Scene(ag.Camera(height=1.8, tilt=75, image_width=384, image_height=384), sensor=PLAIN)
    scene.add_field("wheat", stage=39)
    scene.scatter_weeds(10)
    frame = renderer.render(scene, ["rgb", "label", "depth"])
    beyond = frame.depth > lay_out(scene).detail.ranges[0]
    near, far = (frame.label > 0) & ~beyond, (frame.label > 0) & beyond
    assert far.sum() > 2000 and (frame.label[far] == WEED).mean() < 0.003
    assert frame.rgb[far].mean() == pytest.approx(frame.rgb[near].mean(), rel=0.15)
