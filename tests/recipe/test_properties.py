"""Whole recipes, drawn from the limits that the settings themselves declare."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agrisim import AgrisimError, Recipe
from agrisim.frame import CLASSES
from agrisim.recipe.flora import shipped_species
from agrisim.recipe.settings import Settings
from agrisim.resources import ASSETS
from agrisim.scene.layout import lay_out

LIMITS = {
    f"{section}.{key}": (field.metadata[0].ge, field.metadata[1].le, field.annotation is int)
    for section, part in Settings.model_fields.items()
    for key, field in getattr(part.annotation, "model_fields", {}).items()
    if len(field.metadata) == 2 and not key.startswith("image_")
}
# Beyond these a frame is valid but slow.
QUICK = {"camera.height": 2, "weeds.per_m2": 60, "weeds.size": 1.5, "survey.frames": 6}
SEEDED = {"derandomize": True, "deadline": None, "database": None}


def within_limits(key):
    low, high, whole = LIMITS[key]
    low, high = max(low, -QUICK.get(key, np.inf)), min(high, QUICK.get(key, np.inf))
    if whole:
        return st.integers(low, high)
    number = st.floats(low, high) | st.sampled_from([low, high])
    return number | st.lists(number, min_size=2, max_size=2).map(sorted)


VALID = st.lists(st.sampled_from(sorted(LIMITS)), min_size=8, max_size=25, unique=True).flatmap(
    lambda keys: st.fixed_dictionaries(
        {key: within_limits(key) for key in keys}
        | {"crop.species": st.sampled_from(shipped_species())}
        | {"camera.model": st.sampled_from(sorted(path.stem for path in ASSETS.glob("cameras/*.yaml")))}
    )
)


@settings(max_examples=40, **SEEDED)
@given(preset=st.sampled_from(["default", "bonn", "paper"]), changes=VALID, index=st.integers(0, 10**6))
def test_a_valid_recipe_renders_with_consistent_labels(preset, changes, index, small, renderer):
    try:
        recipe = small(preset=preset, size=(64, 40)).with_values(changes)
    except AgrisimError as refusal:  # values that are each possible, but not together
        causes = (
            "folds the image",
            "the limit is",
            "survey.lanes",
            "field.length",
            "both latitude",
            "fisheye",
        )
        assert any(cause in str(refusal) for cause in causes)
        return
    scene = recipe.scene(3, index)
    frame = renderer.render(scene, ["label", "plant", "leaf", "species", "depth"])
    plants = frame.plant > 0
    assert frame.label[plants].all()
    if not lay_out(scene).detail.impostor_pixels:  # Specks and the canopy layer have no ids.
        np.testing.assert_array_equal(frame.label > 0, plants)
    for instances in (frame.leaf, frame.species):
        np.testing.assert_array_equal(instances > 0, plants)
    assert np.isfinite(frame.depth).all()
    assert [plant["id"] for plant in frame.meta["plants"]] == np.unique(frame.plant[plants]).tolist()
    for plant in frame.meta["plants"]:
        rows, columns = np.nonzero(frame.plant == plant["id"])
        assert plant["pixels"] == len(rows)
        assert plant["box"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        assert set(frame.label[rows, columns]) == {CLASSES.index(plant["class"])}
        assert set(frame.species[rows, columns]) == {plant["species_id"]}
    owners = np.unique(np.stack([frame.leaf[plants], frame.plant[plants]]), axis=1)
    assert len(set(owners[0])) == owners.shape[1], "a leaf belongs to two plants"
    np.testing.assert_array_equal(renderer.render(scene, ["label"]).label, frame.label)


@settings(max_examples=100, **SEEDED)
@given(key=st.sampled_from(sorted(LIMITS)), excess=st.floats(1e-6, 1e29), above=st.booleans())
def test_a_range_past_its_limit_is_refused_by_name(key, excess, above):
    low, high, _ = LIMITS[key]
    too_wide = [low, high + excess] if above else [low - excess, high]
    with pytest.raises(AgrisimError, match=rf"\A{key.split('.')[0]}[^\n]*\Z"):
        Recipe.from_dict({"base": None}).with_values({key: too_wide})


PLACES = [
    *("@", "base: @", "format: @", "textures: @", "weeds: @", "weeds: {species: @}", "crop: {species: @}"),
    *("weeds: {species: {@ : 1}}", "camera: {model: @}", "camera: {bands: @}", "camera: {calibration: @}"),
    "crop: {stage: {choice: [@]}}",
    *("field: {rows: @}", "field: {rows: [@]}", "field: {rows: [{start: @, end: [0, @]}]}"),
]
ODD_VALUES = [
    *("1", "~", "x.yaml", "[]", "{}", "*a", "<<", "1e999", "[1, 2]", "{1: 2}", "{~: 1}", "{[1]: 1}"),
    *('"\\0"', '"\\ud800"', "~nobody_has_this_name/x.yaml", "x" * 300, "{choice: [x.yaml, 3]}"),
    *("!!set {a}", "!!binary aGk=", "!!pairs [a: 1]", "!!int []", "!!bool x", '!!float ""'),
]


@pytest.mark.parametrize("place", PLACES)
def test_any_odd_value_in_a_file_loads_or_is_refused_in_a_line(place, tmp_path):
    path = tmp_path / "odd.yaml"
    for value in ODD_VALUES:
        path.write_text("base: null\n" * (not place.startswith(("@", "base"))) + place.replace("@", value))
        try:
            recipe = Recipe.load(path)
        except AgrisimError as refusal:
            assert str(refusal).startswith(str(path)) and "\n" not in str(refusal)
        else:
            assert Recipe.from_dict(recipe.to_dict()).fingerprint() == recipe.fingerprint()
