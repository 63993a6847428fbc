import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from agrisim import Recipe
from agrisim.datasets.read.leaks import fingerprint
from agrisim.datasets.read.photos import find_images
from agrisim.fit import Known
from agrisim.fit.fitting import Effort
from agrisim.fit.quick import quick_fit
from agrisim.origin import Origin

PLANTS_ONLY = Effort(trials=0, side=64, soil_photos=0)


def test_two_photos_give_a_recipe_that_can_move(frames, write_photos, tmp_path):
    samples = find_images(write_photos(tmp_path / "photos", frames[:2]), ("rgb", "nir"))
    species = Path(shutil.copy(Path(__file__).parents[1] / "format_1/species.yaml", tmp_path / "mine.yaml"))
    (tmp_path / "run").mkdir()
    labels, effort = [frame.label for frame in frames[:2]], Effort(trials=0, side=64)
    quick_fit(samples, ("rgb", "nir"), str(species), labels, tmp_path / "run", effort=effort)
    species.unlink()
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    recipe = Recipe.load(moved / "recipe.yaml")
    assert Path(recipe.draw().crop.species) == moved / "species/mine.yaml"
    assert Path(recipe.draw().textures) == moved / "textures"
    assert recipe.origin == Origin(frozenset(fingerprint(frame.rgb) for frame in frames[:2]))


def test_without_any_crop_the_recipe_stays_broad(frames, write_photos, tmp_path):
    samples = find_images(write_photos(tmp_path / "photos", frames[:3]))
    result = quick_fit(samples, ("rgb",), "maize", [0 * frames[0].label] * 3, tmp_path, effort=PLANTS_ONLY)
    assert any("hardly any crop" in note for note in result.notes)
    default = Recipe.preset("default").with_crop("maize")
    for index in range(5):
        own, usual = result.recipe.draw(0, index), default.draw(0, index)
        assert (own.crop, own.weeds) == (usual.crop, usual.weeds)


@pytest.mark.parametrize(
    ("known", "metres"),
    [
        ({"mm_per_pixel": 2, "row_spacing": 1}, 0.768),
        ({"row_spacing": 0.9, "height": 3, "fov": 90}, 2 * 1.145),
        ({"height": 1, "fov": 90, "plant_spacing": 1}, 2),
        ({"plant_spacing": 0.11}, 1.145 / 2),
        ({"height": 0.1, "fov": 60}, 0.115),
        ({"mm_per_pixel": 20}, 7.68),
    ],
)
def test_what_the_user_knows_sets_the_scale_first(frames, write_photos, tmp_path, known, metres):
    samples = find_images(write_photos(tmp_path / "photos", frames[:10], ["rgb"]))
    labels = [frame.label for frame in frames[:10]]
    result = quick_fit(samples, ("rgb",), Known(**known), labels, tmp_path, effort=PLANTS_ONLY)
    assert result.mm_per_pixel * 0.384 == pytest.approx(metres, rel=0.1)
    cameras = [result.recipe.draw(0, index).camera for index in range(30)]
    assert np.median([one.height / one.lens.fx * 384 for one in cameras]) == pytest.approx(metres, rel=0.15)


def test_a_wide_view_is_fitted_by_its_middle(frames, tmp_path):
    for number, frame in enumerate(frames[:2]):
        Image.fromarray(np.tile(frame.rgb, (5, 5, 1))).save(tmp_path / f"{number}.jpg")
    labels = [np.tile(frame.label, (5, 5)) for frame in frames[:2]]
    result = quick_fit(
        find_images(tmp_path), ("rgb",), Known(mm_per_pixel=3), labels, tmp_path, effort=PLANTS_ONLY
    )
    assert (result.recipe.size, result.zoom) == ((1024, 768), 1920 / 1024)
    camera = result.recipe.draw().camera
    assert camera.height / camera.lens.fx == pytest.approx(0.003, rel=0.14)
