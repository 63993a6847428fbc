import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from agrisim import Recipe
from agrisim.datasets.provenance import recorded_origin
from agrisim.datasets.read.leaks import fingerprint
from agrisim.errors import AgrisimError
from agrisim.fit import Known, fit
from agrisim.fit.parameters import stage_parameter
from agrisim.frame import CROP, SOIL, WEED
from agrisim.origin import Origin
from agrisim.recipe.flora import shipped_crops


@pytest.mark.parametrize("share", [0, 1])
def test_a_moved_fit_renders_the_colours_of_the_photos(fitted, frames, renderer, tmp_path, share):
    moved = shutil.copytree(fitted[0], tmp_path / "elsewhere")
    assert str(fitted[0].parent) not in (moved / "recipe.yaml").read_text()
    recipe = Recipe.load(moved / "recipe.yaml").with_values({**fitted[1].measured, "soil.photo_share": share})
    rendered = [renderer.render(recipe.scene(0, index), describe=False) for index in range(16)]
    for label in (SOIL, CROP):
        real, made = (
            np.mean([np.dstack([f.rgb, f.nir])[f.label == label].mean(0) for f in side], 0)
            for side in (frames, rendered)
        )
        assert made == pytest.approx(real, rel=0.15)
    with Image.open(moved / "comparison.jpg") as picture:
        assert picture.width > 2000


def test_the_photos_are_on_record_through_every_later_step(agrisim, fitted, frames, tmp_path):
    out, origin = (
        shutil.copytree(fitted[0], tmp_path / "fit"),
        Origin(frozenset(fingerprint(f.rgb) for f in frames)),
    )
    assert recorded_origin(out) == fitted[1].recipe.origin == origin
    (tmp_path / "saved.yaml").write_text(fitted[1].recipe.with_values({"textures": None}).to_yaml())
    sources = {
        "values": ("--config", tmp_path / "saved.yaml"),
        "pack": ("--preset handheld --textures", out / "textures"),
        "again": ("--config", tmp_path / "values/dataset.json"),
    }
    for name, source in sources.items():
        agrisim("render --n 1 --size 48x32", *source, "--out", tmp_path / name)
        assert recorded_origin(tmp_path / name) == origin
    assert "Made from 16 real photos and no real label" in agrisim("check", tmp_path / "pack").stdout
    agrisim("export --format coco", tmp_path / "pack", "--out", tmp_path / "coco")
    assert recorded_origin(tmp_path / "coco") == origin

    shutil.copy(next(out.glob("textures/soil/rgb/*")), out / "textures/soil/rgb/added.png")
    assert Recipe.load(out / "recipe.yaml").origin == origin | Origin(unlisted_photos=True)


def test_the_command_cuts_out_plants_for_a_species_file(agrisim, field, renderer, write_photos, tmp_path):
    unsown = field.override(["crop.gaps=1", "weeds.per_m2=25", "weeds.stage=16", "camera.height=0.4"])
    small = unsown.override(["camera.image_width=192", "camera.image_height=160"])
    frames = [renderer.render(small.scene(0, index)) for index in range(6)]
    photos = write_photos(tmp_path / "photos", frames, ("rgb", "label"))
    (photos / "label" / "0.png").unlink()
    species = Path(shutil.copy(Path(__file__).parents[1] / "format_1/species.yaml", tmp_path / "mine.yaml"))
    command = ("fit --cut-outs --trials 0 --stage 12 --crop", species, photos / "rgb")
    said = agrisim(*command, "--out", tmp_path / "fit").stdout
    species.unlink()
    assert "give --mm-per-pixel" in said
    assert "does not know this crop" in said
    recipe = Recipe.load(tmp_path / "fit" / "recipe.yaml")
    assert Path(recipe.draw().crop.species) == tmp_path / "fit/species/mine.yaml"
    assert recipe.origin.labelled == recipe.origin.photos - {fingerprint(frames[0].rgb)} != set()
    assert recipe.default_layers == ("rgb", "label")
    assert recipe.bands["rgb"]["source"]["weeds"] == "photo"
    assert all(11 <= recipe.draw(0, index).crop.stage <= 13.1 for index in range(20))
    frame = renderer.render(recipe.override(["weeds.planes=1", "weeds.per_m2=60"]).scene())
    red, green, _ = frame.rgb[frame.label == WEED].mean(0)
    assert green > red


@pytest.mark.parametrize(
    ("count", "options", "named"),
    [
        (0, "", "holds 0 photos"),
        (3, "", "at least 5"),
        (5, "--row-spacing 50", "--row-spacing must be"),
        (5, "--height nan", "--height must be"),
        (5, "--real-soil 2", "from 0 to 1"),
        (5, "--crop beet --stage 50", "--stage must be at most 39"),
        (5, "--trials 1", "--trials must be"),
        (5, "--camera nope", "nope"),
        (5, "--crop maise", "did you mean 'maize'"),
        (5, "--mm-per-pixel 60", "too coarse"),
        (5, "--cut-outs", "no labelled images"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(
    refusal, frames, write_photos, tmp_path, count, options, named
):
    photos = write_photos(tmp_path / "photos", frames[:count])
    assert named in refusal("fit", photos, options, "--out", tmp_path / "fit")
    assert list(tmp_path.iterdir()) == [photos]


def test_bare_soil_is_refused(refusal, field, renderer, write_photos, tmp_path):
    bare = field.override(["crop.gaps=1", "weeds.per_m2=0"])
    write_photos(tmp_path / "photos", [renderer.render(bare.scene(0, index)) for index in range(5)])
    assert "bare soil" in refusal("fit", tmp_path / "photos", "--out", tmp_path / "fit")


def test_an_edited_recipe_is_never_replaced(refusal, tmp_path):
    (tmp_path / "recipe.yaml").write_text("mine")
    assert "not empty" in refusal("fit", tmp_path, "--out", tmp_path)
    assert (tmp_path / "recipe.yaml").read_text() == "mine"


def test_a_bad_label_is_refused_before_fitting(frames, write_photos, tmp_path):
    photos = write_photos(tmp_path / "photos", frames[:5], ("rgb", "label"))
    Image.new("L", (384, 288), 77).save(photos / "label" / "3.png")
    with pytest.raises(AgrisimError, match=r"3\.png has label value 77"):
        fit(photos, tmp_path / "fit", cut_outs=True, progress=lambda *_: pytest.fail("it began to fit"))


def test_a_stopped_fit_keeps_to_its_folder_and_leaves_it_free(frames, write_photos, tmp_path):
    photos, out = write_photos(tmp_path / "photos", frames[:5], ["rgb"]), tmp_path / "fit"

    def interrupt(done, total):
        assert set(tmp_path.iterdir()) == {photos, out}  # the parent of a mounted folder may be read-only
        with pytest.raises(AgrisimError, match="another run"):
            fit(photos, out)
        raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            fit(photos, out, progress=interrupt)


def test_a_range_of_stages_is_centred_on_its_estimate():
    stage = stage_parameter(Known().species)
    for middle in (11, 15, 18, 25, 33):
        ends = [stage.value(stage.position(middle) + side) for side in (-0.4, 0.4)]
        recipe = Recipe.from_dict({"crop": {"stage": stage.between(*ends)}})
        drawn = np.median([stage.position(recipe.draw(0, index).crop.stage) for index in range(60)])
        assert drawn == pytest.approx(stage.position(middle), abs=0.15)


@pytest.mark.parametrize("crop", shipped_crops())
def test_every_stage_that_a_fit_can_reach_suits_the_crop(crop):
    stage = stage_parameter(Known(crop=crop).species)
    low, high = stage.value(-9), stage.value(9)
    assert low < stage.prior < high and stage.value(0) == pytest.approx(stage.prior)
    recipe = Recipe.preset("handheld").with_crop(crop).with_values({"crop.stage": stage.between(low, high)})
    assert all(low <= recipe.draw(0, index).crop.stage <= high for index in range(10))
