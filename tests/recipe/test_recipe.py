import pickle
import re
import statistics
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from agrisim import AgrisimError, Recipe
from agrisim.recipe.settings import Settings

CLEAN = "crop:\n  stage: [12, 16]\nweeds:\n  per_m2: 30\nsensor:\n  noise: 0.001\ncamera:\n  heading: 45\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="recipe.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Recipe.load(tmp_path / name)

    return write_and_load


@pytest.mark.parametrize("name", Recipe.presets())
def test_a_preset_survives_printing_saving_and_pickling(name, load):
    recipe = Recipe.preset(name)
    for copy in (load(Recipe.preset_text(name)), load(recipe.to_yaml()), pickle.loads(pickle.dumps(recipe))):
        assert copy.fingerprint() == recipe.fingerprint()
        assert copy.draw(3, 5) == recipe.draw(3, 5)


def test_a_file_changes_the_default_preset_only_where_it_speaks(load):
    own, default = load("weeds: {per_m2: 7}\nsoil:\n").draw(1, 2), Recipe.preset("default").draw(1, 2)
    assert own.weeds.per_m2 == 7
    assert own.replace(weeds=own.weeds.replace(per_m2=default.weeds.per_m2)) == default


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace("\n", "  \r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.001", "1e-3").replace("30", "30.0").replace("45", "045"),
        "---\nbase: Default\n" + CLEAN,
    ],
)
def test_files_as_people_save_them_mean_the_same(saved, load):
    assert load(saved).fingerprint() == load(CLEAN).fingerprint()


def test_distributions_have_their_stated_shape():
    recipe = Recipe.from_dict(
        {
            "base": None,
            "camera": {"heading": {"normal": [10, 5]}, "height": {"log_uniform": [0.2, 5]}},
            "crop": {"stage": {"choice": [10, [14, 16]], "weights": [1, 3]}, "gaps": (0.2, 0.4)},
            "soil": {"redness": {"normal": [0, 0.3], "min": 0}},
        }
    )
    draws = [recipe.draw(0, index) for index in range(500)]
    headings = [draw.camera.heading for draw in draws]
    assert (statistics.mean(headings), statistics.stdev(headings)) == pytest.approx((10, 5), abs=0.6)
    assert statistics.median(draw.camera.height for draw in draws) == pytest.approx(1, rel=0.2)
    assert sum(draw.crop.stage == 10 for draw in draws) == pytest.approx(125, abs=30)
    assert all(0.2 <= draw.crop.gaps <= 0.4 and draw.soil.redness > 0 for draw in draws)


def test_seed_zero_is_a_seed_and_frames_differ():
    recipe = Recipe.preset("default")
    assert recipe.draw(0, 0) == recipe.draw(0, 0)
    assert len({recipe.draw(seed, index).light.azimuth for seed in range(3) for index in range(3)}) == 9


def test_listing_weed_species_means_those_alone():
    recipe = Recipe.preset("default")
    assert recipe.override(["weeds.species={galium_aparine: 2}"]).draw().weeds.species == {
        "galium_aparine": 2
    }
    assert list(recipe.override(["weeds.species=Galium aparine"]).draw().weeds.species) == ["galium_aparine"]
    reweighted = recipe.override(["weeds.species.galium_aparine=9"]).draw().weeds.species
    assert reweighted == {**recipe.draw().weeds.species, "galium_aparine": 9}


@pytest.mark.parametrize(
    ("assignment", "named"),
    [
        ("weeds.per_m=3", "weeds: unknown key 'per_m'; did you mean 'per_m2'?"),
        ("wedes.per_m2=3", "did you mean 'weeds'?"),
        ("weeds.per_m2=-1", "weeds.per_m2: should be greater than or equal to 0"),
        ("weeds.per_m2=1e9", "weeds.per_m2"),
        ("weeds.per_m2=[5, 1]", "weeds.per_m2: the low end 5 is above"),
        ("weeds.per_m2=[1, 2, 3]", "weeds.per_m2: a range is [low, high]"),
        ("weeds.per_m2={normal: [5, 5]}", "weeds.per_m2"),
        ("weeds.per_m2={log_uniform: [0, 5]}", "above 0"),
        ("weeds.per_m2={choice: [1, 2], weights: [1]}", "weights"),
        ("weeds.per_m2=.nan", "weeds.per_m2"),
        ("weeds.per_m2=1,5", "weeds.per_m2"),
        ("weeds.per_m2=yes", "per_m2"),
        ("weeds=5", "weeds"),
        ("weeds.species=nettle", "unknown species 'nettle'"),
        ("weeds.species={galium_aparine: [0, 1]}", "always above 0"),
        ("crop.stage=[10, 75]", "crop.stage"),
        ("camera.model=sequioa", "did you mean 'sequoia'?"),
        ("camera.image_width=100000", "camera.image_width"),
        ("camera.image_width=[100, 200]", "takes one value"),
        ("camera.height=250", "camera.height"),
        ("camera.distortion=-0.5", "folds the image"),
        ("camera.bands={label: {centre: 700, width: 10}}", "cannot name a band"),
        ("camera.bands.x.centre=[700, 800]", "takes one value"),
        ("sensor.bits=12", "sensor.bits"),
        ("textures=/no/such/folder", "not a folder"),
        ("weeds.per_m2", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(assignment, named):
    with pytest.raises(AgrisimError, match=re.escape(named)) as refusal:
        Recipe.preset("default").override([assignment])
    assert "\n" not in str(refusal.value)


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (BOMB, "more than 20,000 values"),
        ("a: &a [*a]", "nested deeper"),
        ("a: " + "[" * 5000, "nested deeper"),
        ("#" * 300_000, "larger than 256 KiB"),
        ("weeds: {per_m2: 1}\nweeds: {stage: 12}", "line 2: 'weeds' appears twice"),
        ("weeds:\n\tper_m2: 1", "line 2"),
        ("weeds: !!python/object/apply:os.getcwd []", "python/object"),
        ("", "expected lines of 'key: value'"),
        ("# größe\nweeds: {}".encode("cp1252"), "save it as UTF-8"),
        ("weeds: {2020-01-01: 3}", "2020-01-01"),
        ("format: 2", "upgrade agrisim"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_by_name(content, named, load):
    with pytest.raises(AgrisimError, match=f"recipe.yaml.*{re.escape(named)}"):
        load(content)


def test_a_recipe_moves_with_its_files_and_notices_their_edits(tmp_path):
    def write(folder, length):
        folder.mkdir()
        (folder / "herb.yaml").write_text(f"shapes: [{{pixels: 32}}]\nlengths: {{1: {length}}}")
        (folder / "recipe.yaml").write_text("crop: {species: herb.yaml}\nweeds: {species: {herb.yaml: 1}}")
        return Recipe.load(folder / "recipe.yaml").fingerprint()

    assert write(tmp_path / "a", 0.05) == write(tmp_path / "b", 0.05) != write(tmp_path / "c", 0.06)


KEYS = [
    f"{section}.{key}"
    for section, field in Settings.model_fields.items()
    for key in getattr(field.annotation, "model_fields", ())
]
NUMBERS = st.sampled_from([0, 0.01, 0.3, 1, 2, 8, 16, 39, 90, 5000]) | st.floats() | st.integers()
VALUES = st.recursive(
    NUMBERS | st.none() | st.booleans() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["normal", "choice", "weights", "min", "log_uniform", "x"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(key=st.sampled_from(KEYS), value=NUMBERS | VALUES)
def test_any_setting_is_refused_in_a_line_or_renders_consistently(key, value, small, renderer):
    try:
        recipe = small("weeds.per_m2=15", "crop.stage=13", size=(48, 32)).with_values({key: value})
    except AgrisimError as refusal:
        assert len(str(refusal).splitlines()) == 1
        return
    frame = renderer.render(recipe.scene(0, 1), ["label", "plant"])
    assert ((frame.label > 0) == (frame.plant > 0)).all()
    assert sum(plant["pixels"] for plant in frame.meta["plants"]) == (frame.label > 0).sum()


def test_an_edited_species_file_shows_in_the_same_process(tmp_path, small, renderer):
    def crop_pixels(width):
        (tmp_path / "herb.yaml").write_text(f"shapes: [{{width: {width}}}]\nlengths: {{1: 0.08}}")
        recipe = small(f"crop.species={tmp_path / 'herb.yaml'}", "crop.stage=14")
        return (renderer.render(recipe.scene(), "label").label == 1).sum()

    assert crop_pixels(0.2) < 0.6 * crop_pixels(0.6)


def test_a_recipe_stored_in_format_1_opens_whole():
    stored = Path(__file__).with_name("format_1.yaml")
    values, loaded = yaml.safe_load(stored.read_text()), Recipe.load(stored).to_dict()
    for section, stored_values in values.items():
        if isinstance(stored_values, dict):
            assert {key: loaded[section][key] for key in stored_values} == stored_values


def test_a_mapping_flight_is_within_the_limits():
    recipe = Recipe.preset("uav").override(["camera={model: mavic-3m, fov: null, height: 20}"])
    assert recipe.size == (2592, 1944)


def test_a_quoted_format_number_is_the_same_format():
    assert Recipe.from_dict({"format": "1"}).to_dict() == Recipe.from_dict({"format": 1}).to_dict()


def test_settings_apply_in_the_order_given():
    assignments = ["soil={clods: 0.1}", "soil.lumps=0.9", "soil={lumps: 0.2}"]
    soil = Recipe.preset("default").override(assignments).draw().soil
    assert (soil.clods, soil.lumps) == (0.1, 0.2)
