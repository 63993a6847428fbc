import importlib.util

import numpy as np
import pytest
from PIL import Image

from agrisim import Recipe
from agrisim.datasets.read.photos import find_images
from agrisim.fit import Known, fit
from agrisim.fit.fitting import Effort
from agrisim.fit.quick import quick_fit
from agrisim.fit.start import Changes, Start
from agrisim.frame import CROP, SOIL


@pytest.fixture
def without_torch(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: None if name == "torch" else find(name, *rest)
    )


def test_what_the_user_fixed_stays_fixed(agrisim, frames, write_photos, tmp_path, without_torch):
    photos = write_photos(tmp_path / "photos", frames[:6], ["rgb"])
    (tmp_path / "mine.yaml").write_text(
        "crop: {species: lettuce, stage: 12}\nsensor: {gamma: 2.2}\n"
        "soil: {redness: [0.1, 0.2], photo_share: 0.1}\n"
        "weeds: {species: {galium_aparine: 1}}\ntextures: pack"
    )
    write_photos(tmp_path / "pack/soil", frames[:1], ["rgb"])
    options = "--trials 80 --set weeds.per_m2=[100,120] --set camera.height=0.9 --config"
    said = agrisim("fit", photos, options, tmp_path / "mine.yaml", "--out", tmp_path / "fit").stdout
    assert "without torch" in said and "pip install" in said and "crop: sugar_beet" not in said
    recipe = Recipe.load(tmp_path / "fit/recipe.yaml")
    drawn = [recipe.draw(0, index) for index in range(30)]
    assert {(one.crop.species, one.crop.stage, one.sensor.gamma) for one in drawn} == {("lettuce", 12, 2.2)}
    assert {(one.camera.height, one.camera.clearance) for one in drawn} == {(0.9, 0)}
    assert (drawn[0].textures, drawn[0].soil.photo_share) == (str(tmp_path / "pack"), 0.1)
    assert recipe.to_dict()["weeds"]["per_m2"] == [100, 120]
    assert drawn[0].weeds.species == {"galium_aparine": 1}
    assert all(0.1 <= one.soil.redness <= 0.2 for one in drawn)
    assert np.median([one.sensor.exposure for one in drawn]) < 0  # The rest is fitted.


def test_a_users_range_is_narrowed_but_never_left():
    changes = Changes(Start(Recipe.preset("handheld")))
    changes.narrow("light.elevation", 40, 60, "fitted")
    changes.narrow("sensor.exposure", -2, -1, "fitted")
    changes.narrow("crop.size_spread", 0, 1, "fitted")
    assert changes.broad == {"light.elevation": {"choice": [[40, 46], [22, 46]], "weights": [3, 1]}}


@pytest.mark.parametrize("preset", Recipe.presets())
def test_any_preset_can_be_the_start(frames, write_photos, tmp_path, preset):
    start, samples = (
        Recipe.preset(preset),
        find_images(write_photos(tmp_path / "photos", frames[:3], ["rgb"])),
    )
    labels, effort = [frame.label for frame in frames[:3]], Effort(trials=0, side=64, soil_photos=0)
    recipe = quick_fit(samples, ("rgb",), Known(), labels, tmp_path, start=start, effort=effort).recipe
    assert recipe.draw().weeds.species == start.draw().weeds.species
    assert recipe.draw().crop.species == start.draw().crop.species


def test_red_and_nir_alone_are_fitted_and_the_crop_is_suggested(renderer, tmp_path):
    values = {"camera.image_width": 320, "camera.image_height": 256, "camera.height": 0.55, "crop.stage": 13}
    field = (
        Recipe.preset("default")
        .with_crop("maize")
        .with_values(values | {"weeds.per_m2": 5, "weeds.species": "veronica_persica"})
    )
    for index in range(6):
        frame = renderer.render(field.scene(0, index), describe=False)
        for band, pixels in (("red", frame.rgb[..., 0]), ("nir", frame.nir)):
            (tmp_path / "photos" / band).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(tmp_path / "photos" / band / f"{index}.png")
    result = fit(tmp_path / "photos/red", tmp_path / "fit", trials=0)
    assert result.notes[0].startswith("crop: maize, since")
    assert "6 photos in red, nir" in result.notes
    assert result.recipe.draw().crop.species == "maize"
    frame = renderer.render(result.recipe.with_values({**result.measured, "soil.photo_share": 1}).scene())
    ratio = (frame.nir + 1.0) / (frame.rgb[..., 0] + 1.0)
    assert np.median(ratio[frame.label == CROP]) > 1.3 * np.median(ratio[frame.label == SOIL])


def test_one_band_needs_the_model(refusal, frames, write_photos, tmp_path, request):
    photos = write_photos(tmp_path / "photos", frames[:5], ["nir"])
    result = fit(photos, tmp_path / "fit", Known(crop="sugar_beet"))
    assert "nir" in result.recipe.layers and result.recipe.draw().textures is None
    request.getfixturevalue("without_torch")
    assert "needs torch" in refusal("fit", photos, "--out", tmp_path / "again")
