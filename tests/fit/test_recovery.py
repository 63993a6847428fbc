"""A fit to rendered photos must close most of the gap between the default recipe and their true settings."""

import math

import numpy as np
import pytest

from agrisim import Recipe
from agrisim.datasets.read.photos import find_images
from agrisim.fit.fitting import Effort
from agrisim.fit.quick import quick_fit

DEFAULT = Recipe.preset("default")
PLANTS_ONLY = Effort(trials=0, side=64, soil_photos=0)
FEW_WEEDS = {"weeds.species": {"chenopodium_album": 1, "veronica_persica": 1}}


def drawn(recipe, count=200):
    return [recipe.draw(0, index) for index in range(count)]


def footprint(settings):
    return settings.camera.height / settings.camera.lens.fx * settings.camera.lens.width


def gap_closed(measure, truth, before, after):
    """By the median distance of a frame from the truth, so that a broad range does not pass by its middle."""
    distances = [np.median([abs(measure(one) - measure(truth)) for one in side]) for side in (before, after)]
    return 1 - distances[1] / distances[0]


@pytest.fixture(scope="module")
def before_and_after(fitted):
    return drawn(DEFAULT), drawn(fitted[1].recipe)


# The shares that docs/fit.md states.
MEASURES = {
    "scale": (0.7, lambda one: math.log(footprint(one))),
    "row direction": (0.7, lambda one: abs((one.camera.heading - 30 + 90) % 180 - 90)),
    "plant spacing": (0.4, lambda one: one.crop.between_plants),
    "stage": (0.4, lambda one: min(one.crop.stage, 20)),
    "weed density": (0.4, lambda one: math.log(one.weeds.per_m2)),
    "soil yellowness": (0.4, lambda one: one.soil.yellowness * one.soil.chroma),
    "soil redness": (0.4, lambda one: one.soil.redness * one.soil.chroma),
    "diffuse light": (0.4, lambda one: math.log(one.light.diffuse)),
    "exposure": (0.4, lambda one: one.sensor.exposure),
    "vignetting": (0.4, lambda one: one.sensor.vignetting),
    "blur": (0.4, lambda one: math.log(one.sensor.blur)),
}


@pytest.mark.parametrize("name", MEASURES)
def test_a_fit_closes_the_gap_from_the_default_recipe(field, before_and_after, name):
    share, measure = MEASURES[name]
    assert gap_closed(measure, field.draw(), *before_and_after) >= share


def test_a_fit_recovers_the_scale_and_the_weeds_density(fitted, field, before_and_after):
    assert fitted[1].recipe.size == field.size
    assert fitted[1].mm_per_pixel == pytest.approx(1000 * 1.1 / field.draw().camera.lens.fx, rel=0.05)
    assert 10 / 2 < np.median([one.weeds.per_m2 for one in before_and_after[1]]) < 10 * 2


def test_a_fit_keeps_the_weeds_the_clutter_and_some_of_all_variety(before_and_after):
    for before, after in zip(*before_and_after, strict=True):
        assert (after.equipment, after.weeds.species) == (before.equipment, before.weeds.species)
        assert (after.soil.straw, after.soil.mulch) == (before.soil.straw, before.soil.mulch)
    after = before_and_after[1]
    assert np.mean([one.crop.stage < 13.5 for one in after]) > 0.05
    assert np.mean([one.sensor.exposure > 0.5 for one in after]) > 0.1
    assert np.mean([one.weeds.per_m2 > 40 for one in after]) > 0.03


def fit_by_labels(renderer, write_photos, folder, crop, fields, count):
    recipes = [DEFAULT.with_crop(crop).with_values(FEW_WEEDS | {"camera.tilt": 0} | own) for own in fields]
    frames = [
        renderer.render(one.scene(4, index), ("rgb", "label"), False)
        for one in recipes
        for index in range(count)
    ]
    samples = find_images(write_photos(folder / "photos", frames, ["rgb"]))
    labels = [frames[int(sample.image.stem)].label for sample in samples]
    return recipes, quick_fit(samples, ("rgb",), crop, labels, folder, effort=PLANTS_ONLY)


@pytest.mark.parametrize(
    ("crop", "stage", "height"), [("maize", 13, 0.5), ("peanut", 13, 0.35), ("lettuce", 16, 2)]
)
def test_the_plants_give_the_scale(renderer, write_photos, tmp_path, crop, stage, height):
    values = {
        "camera.image_width": 448,
        "camera.image_height": 336,
        "camera.height": height,
        "crop.stage": stage,
    }
    (truth,), result = fit_by_labels(renderer, write_photos, tmp_path, crop, [values], 8)
    assert 1 / 1.6 < result.mm_per_pixel * 0.448 / footprint(truth.draw()) < 1.6


def test_ranges_cover_photos_of_several_fields_and_sizes(renderer, write_photos, tmp_path):
    shared = {"camera.height": 0.8, "crop.size": 0.9, "weeds.leaf_area": 0.2, "weeds.cover": 1}
    fields = [
        shared
        | {"camera.image_width": 384, "camera.image_height": 288, "crop.stage": 12, "weeds.per_m2": 10},
        shared
        | {"camera.image_width": 400, "camera.image_height": 512, "crop.stage": 17, "weeds.per_m2": 70},
    ]
    _, result = fit_by_labels(renderer, write_photos, tmp_path, "sugar_beet", fields, 6)
    measured = drawn(result.recipe.with_values(result.measured), 100)
    stages, densities = np.transpose([(one.crop.stage, one.weeds.per_m2) for one in measured])
    assert stages.min() < 12.5 and stages.max() > 16.5
    assert densities.min() < 12 and densities.max() > 55
