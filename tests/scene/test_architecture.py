"""Crops, compound leaves, generated weeds and sowing patterns."""

import json

import numpy as np
import pytest

import agrisim as ag
from agrisim.frame import CROP, WEED
from agrisim.recipe.flora import load_species, shipped_crops, shipped_species
from agrisim.recipe.species import LeafShape
from agrisim.recipe.stands import Weeds
from agrisim.scene.cards import STEM, bounding_balls, midrib_at
from agrisim.scene.layout import lay_out
from agrisim.scene.textures.outline import LobedBlade
from agrisim.scene.traits import measure, species_table
from agrisim.scene.view import Bounds, View
from agrisim.scene.weed_mix import field_mix

CROPS = "bean carrot lettuce maize onion peanut soybean sugar_beet sunflower wheat"


def alone(species, stage, seed=0, height=1.0, side=256, **settings):
    camera = ag.Camera.nadir(height, image_width=side, image_height=side)
    scene = ag.Scene(camera, soil=ag.Soil(stones=0, straw=0), seed=seed)
    scene.add_plant(species, at=(0, 0), stage=stage, **settings)
    return scene


def test_ten_crops_ship():
    assert shipped_crops() == tuple(CROPS.split())


@pytest.mark.parametrize("crop", shipped_crops())
def test_each_crop_grows_from_emergence_to_a_canopy(crop, renderer):
    def cover(stage):
        scene = ag.Scene(ag.Camera.nadir(8, fov=11, image_width=256, image_height=256))
        scene.add_field(crop, stage=stage, gaps=0)
        return (renderer.render(scene, "label", describe=False).label == CROP).mean()

    covers = [cover(stage) for stage in (10, 13, 17, 49)]
    assert covers == sorted(covers)
    assert 0 < covers[0] < 0.03
    assert covers[-1] > (0.35 if crop == "onion" else 0.5)


@pytest.mark.parametrize(
    ("species", "stage", "leaves", "blades"), [("peanut", 12, 4, 16), ("bean", 14, 4, 8)]
)
def test_a_compound_leaf_is_one_instance(species, stage, leaves, blades, renderer):
    scene = alone(species, stage, seed=2, height=0.5, side=400)
    cards = lay_out(scene).cards
    stalks = (cards["sheet"] == STEM) & np.r_[cards["joined"][1:] & (cards["sheet"][1:] != STEM), False]
    assert (stalks.sum(), (cards["joined"] & (cards["sheet"] != STEM)).sum()) == (leaves, blades)
    assert leaves <= renderer.render(scene, "leaf").leaf.max() <= leaves + 1  # and perhaps the stem


def test_a_tubular_leaf_is_as_wide_from_any_side(renderer, tmp_path):
    upright = "{pitch_young: 90, pitch_old: 90, arch: 0, twist: 0, sway: 0, disorder: 0, "
    upright += "fold: 0, pairs: 0, loss: 0, "
    (tmp_path / "tube.yaml").write_text(
        upright + "lengths: {1: 0.3}, growth: 0.01, shapes: [{width: 0.1, section: tube}]}"
    )
    areas = []
    for heading in range(0, 180, 30):
        scene = alone(tmp_path / "tube.yaml", 11)
        x, y = 0.7 * np.sin(np.radians(heading)), -0.7 * np.cos(np.radians(heading))
        scene.camera = scene.camera.replace(tilt=45, heading=heading, x=x, y=y, height=0.8)
        areas.append(np.count_nonzero(renderer.render(scene, "label").label))
    assert min(areas) > 0.65 * max(areas) > 100


def test_the_shader_bends_midribs_as_numpy_does(renderer, tmp_path):
    bent = "{kinks: 1, arch: 70, sway: 0.2, crown: 0.45, lengths: {1: 0.3}, shapes: [{width: 0.3}]}"
    (tmp_path / "bent.yaml").write_text(bent)
    scene = alone(tmp_path / "bent.yaml", 31, height=1.5, side=1024, stretch=0.5)
    cards, vertices = lay_out(scene).cards, renderer.meshes(scene).vertices
    leaves = cards[(cards["sheet"] != STEM) & (cards["length"] > 0.1)]
    assert leaves["kink"].any()
    for tip in midrib_at(leaves, 1.0):
        assert np.linalg.norm(vertices - tip, axis=1).min() < 0.001


@pytest.mark.parametrize("species", [*shipped_species(), *(f"generated_{n}" for n in range(40))])
def test_no_plant_outgrows_the_reach_that_culling_allows(species):
    for seed, stage in enumerate((9, 11, 15, 25, 69)):
        layout = lay_out(alone(species, stage, seed, height=3))
        reach = measure(species_table(layout.species), layout.plants["species"], layout.plants["age"])[0]
        assert np.isfinite(bounding_balls(layout.cards)[0]).all()
        assert np.hypot(*midrib_at(layout.cards, 1.0)[:, :2].T).max(initial=0) < reach[0]


@pytest.mark.parametrize(
    ("species", "stage", "leaves"), [("wheat", 13, 3), ("soybean", 11, 2), ("maize", 19, 10)]
)
def test_each_species_has_its_own_bbch_scale(species, stage, leaves, renderer):
    scene = alone(species, stage, height=2)
    assert lay_out(scene).plants["age"] == pytest.approx(leaves)
    assert renderer.render(scene, "label").meta["plants"][0]["stage"] == stage


def test_flowers_open_late_and_have_their_colour(renderer):
    def yellow(stage):
        frame = renderer.render(alone("sunflower", stage, height=1.6, yellowing=0, holes=0))
        red, green, blue = frame.rgb[frame.label == CROP].astype(int).T
        return ((red > green + 5) & (blue < 0.75 * red)).mean()

    assert yellow(39) < 0.01 < 0.05 < yellow(65)


def test_stretched_plants_are_wider_and_wilted_ones_lower():
    def extent(**settings):
        tips = np.vstack(
            [midrib_at(lay_out(alone("bean", 16, seed, **settings)).cards, 1.0) for seed in range(5)]
        )
        return np.hypot(*tips[:, :2].T).mean(), tips[:, 2].mean()

    assert extent(stretch=-1)[0] < 0.9 * extent()[0] < 0.81 * extent(stretch=1)[0]
    assert extent(wilt=1)[1] < 0.75 * extent()[1]


def test_twin_rows_and_an_intercrop():
    scene = ag.Scene()
    scene.add_field("maize", twin_rows=0.2, intercrop="bean", jitter=0, doubles=0, gaps=0)
    maize, bean = (planting.plants(Bounds(0, 0, 3, 3)) for planting in scene.plantings)
    assert set(np.round(maize["x"] % 0.75, 3)) == {0.1, 0.65}
    assert set(np.round(bean["x"] % 0.75, 3)) == {0.375}
    assert np.diff(np.sort(bean["y"][bean["x"] == 0.375])) == pytest.approx(load_species("bean").spacing)
    assert set(bean["label"]) == set(maize["label"]) == {CROP}


def test_each_field_has_weeds_of_its_own_and_no_volunteer_of_its_crop():
    recipe = (
        ag.Recipe.preset("default")
        .with_crop("maize")
        .override(["weeds.species={generated: 1, volunteers: 1}"])
    )
    mixes = [recipe.scene(0, index).plantings[1].species for index in range(60)]
    generated = [name for mix in mixes for name in mix if name.startswith("generated_")]
    assert len(set(generated)) == len(generated) > 150
    assert {name for mix in mixes for name in mix} - set(generated) == set(shipped_crops()) - {"maize"}
    assert len({load_species(name).shapes[-1] for name in generated}) > 80


def test_volunteers_are_weeds(renderer, small):
    frame = renderer.render(small("camera.height=1", "weeds.species=volunteers", "weeds.per_m2=30").scene())
    weeds = {plant["species"] for plant in frame.meta["plants"] if plant["class"] == "weed"}
    assert len(weeds) == 1 and weeds < set(shipped_crops())


@pytest.mark.parametrize("crop", ["sugar_beet", "maize"])
@pytest.mark.parametrize("share", [0.2, 1])
def test_weeds_without_a_stage_are_sized_by_the_crop(crop, share, renderer):
    scene = ag.Scene(ag.Camera.nadir(6, fov=30))
    scene.add_field(crop, stage=13, spacing=0.3)
    scene.scatter_weeds(
        10, stage=None, leaf_area=share, stage_spread=0.1, species={"generated": 1, "mustard": 1}
    )
    plants = renderer.render(scene, "label").meta["plants"]
    crops, weeds = (
        np.median([p["pixels"] for p in plants if p["class"] == role]) for role in ("crop", "weed")
    )
    assert 0.5 < weeds / crops / share < 2


def test_a_frame_is_the_same_whichever_were_drawn_before(renderer, small):
    recipe = small("camera.height=0.8", "weeds.per_m2=80")
    for index in range(3):
        last = renderer.render(recipe.scene(0, index))
    with ag.Renderer() as fresh:
        assert np.array_equal(fresh.render(recipe.scene(0, 2)).rgb, last.rgb)
    assert (last.label == WEED).any()


@pytest.mark.parametrize("typed", ["maize", "Corn", "SWEET-CORN"])
def test_the_crop_option_sows_a_crop_as_usual(typed, agrisim, tmp_path):
    agrisim("render --n 1 --size 64x64 --preset handheld --crop", typed, "--out", tmp_path)
    plants = json.loads((tmp_path / "meta/000000.json").read_text())["plants"]
    assert {plant["species"] for plant in plants if plant["class"] == "crop"} == {"maize"}
    assert ag.Recipe.preset("handheld").with_crop(typed).scene().row_spacing == pytest.approx(0.75, rel=0.1)
    own = ag.Recipe.from_dict({"crop": {"row_spacing": 0.6}})
    assert own.with_crop(typed).scene().row_spacing == 0.6


def test_an_unknown_crop_is_named(refusal, tmp_path):
    assert "did you mean 'carrot'" in refusal("render --crop carot --out", tmp_path / "out")


def test_a_given_height_is_kept():
    tall = ag.Recipe.preset("default").with_crop("maize").override(["crop.stage=39", "camera.tilt=0"])
    assert min(View(tall.scene(0, index).camera).position[2] for index in range(20)) > 1
    assert tall.override(["camera.height=0.9"]).scene().camera.height == 0.9


def test_threads_are_narrow_lobes():
    shape = LeafShape(threads=7)
    assert (shape.lobes, shape.divisions) == (7, 2)
    assert LeafShape(threads=0).lobes == 0


def test_forks_add_fingers_to_the_lobes():
    def area(forks):
        shape = LeafShape(lobes=3, lobe_width=0.12, width=0.6, forks=forks)
        return LobedBlade(shape, np.random.default_rng(0), (256, 160), 0.2).solid.sum()

    assert area(0) < area(0.5) < area(1) < 2.5 * area(0)


def test_lookalikes_are_the_weeds_with_leaves_like_the_crops():
    weeds = Weeds(species={"mayweed": 1, "ryegrass": 1}, lookalikes=5)
    assert field_mix(weeds, ["carrot"], 0) == {"matricaria_chamomilla": 5, "lolium_perenne": 1}
    assert field_mix(weeds, ["maize"], 0) == {"matricaria_chamomilla": 1, "lolium_perenne": 5}
