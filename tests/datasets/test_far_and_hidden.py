"""The sky, the far canopy and hidden parts of plants, from a stored dataset to training and export."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from agrisim import AgrisimError, evaluate, open_dataset, render_dataset, train
from agrisim.datasets.codec import decode_layer, encode_png
from agrisim.datasets.export import export_datasets
from agrisim.stream import RenderedFrames

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture(scope="module")
def recipe(small):
    camera = "camera={model: generic, height: 0.6, tilt: 75, fov: 70, heading: 0, distortion: 0}"
    weeds = "weeds={per_m2: 20, stage: 15, species: {lolium_perenne: 1, chenopodium_album: 1}}"
    return small(camera, weeds, "crop.stage=18", preset="handheld")


@pytest.fixture(scope="module")
def stored(recipe, tmp_path_factory):
    root = tmp_path_factory.mktemp("forward")
    render_dataset(recipe, root, 1, workers=1)
    render_dataset(recipe, root, layers=["amodal", "leaf"], workers=1)
    return root


@pytest.fixture(scope="module")
def layers(stored):
    found = {path.parent.name: path for path in stored.glob("*/000000.*") if path.suffix != ".json"}
    found = {name: decode_layer(path) for name, path in found.items()}
    found["canopy"] = (found["label"] > 0) & (found["plant"] == 0)
    assert found["canopy"].any() and 0.1 < found["sky"].mean() < 0.5
    return found


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({}, 0),
        ({"ignore": "Sky"}, 255),
        ({"classes": "sky"}, 3),
        ({"classes": "0=soil,9=crop,sky=ignore"}, 255),
    ],
)
def test_the_sky_is_soil_unless_it_is_ignored_or_a_class(stored, layers, recipe, options, value):
    dataset = open_dataset(stored, **options)
    assert dataset.bands == ("rgb", "nir") and dataset.classes.sky == value % 255
    assert np.array_equal(dataset.load(0).label, np.where(layers["sky"], value, layers["label"]))
    assert (dataset.identity(("rgb",)) == open_dataset(stored).identity(("rgb",))) == (not options)
    if value:
        on_demand = RenderedFrames(recipe, 1, 0, **options).load(0, ("rgb",))
        assert np.array_equal(on_demand.label == value, on_demand.sky > 0) and on_demand.sky.any()


def test_a_canopy_of_unknown_species_is_ignored(stored, layers):
    dataset = open_dataset(stored, "beet,grass,broadleaf,sky")
    label, canopy = dataset.load(0).label, layers["canopy"]
    assert dataset.classes.names == ("soil", "beet", "grass", "broadleaf", "sky")
    assert np.array_equal(label == 255, canopy & (layers["label"] == 2))
    assert np.array_equal(label == 1, layers["label"] == 1) and np.array_equal(label == 4, layers["sky"] > 0)


def test_a_lacking_or_damaged_sky_layer_is_named(agrisim, stored, layers, tmp_path):
    assert f"Sky: {layers['sky'].mean():.2%}" in agrisim("check", stored).stdout
    copy = shutil.copytree(stored, tmp_path / "copy")
    (copy / "sky/000000.png").write_bytes(encode_png(layers["sky"] * 7))
    assert "Damaged (1): sky/000000.png" in agrisim("check --delete-damaged", copy, status=1).stdout
    with pytest.raises(AgrisimError, match="--layers sky"):
        open_dataset(copy, ignore="sky").load(0)
    with pytest.raises(AgrisimError, match="--layers sky"):
        export_datasets(copy, "masks", tmp_path / "out", classes="sky")


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("masks", "sky"),
        ("masks", "beet,grass,broadleaf,sky"),
        ("bonnet", "sky"),
        ("coco", None),
        ("phenobench", None),
    ],
)
def test_exports_read_back_with_sky_and_canopy(stored, tmp_path, name, classes):
    export_datasets(stored, name, tmp_path, classes=classes)
    exported, original = open_dataset(tmp_path), open_dataset(stored, classes)
    assert exported.classes == original.classes
    assert np.array_equal(exported.load(0).label, original.load(0).label)


def test_formats_of_single_plants_refuse_the_sky(stored, tmp_path):
    with pytest.raises(AgrisimError, match="export the sky as masks"):
        export_datasets(stored, "yolo", tmp_path, classes="sky")


@pytest.mark.parametrize("polygons", [False, True])
def test_amodal_coco_has_each_plant_whole(stored, layers, tmp_path, polygons):
    export_datasets(stored, "coco", tmp_path, amodal=True, polygons=polygons)
    coco = COCO(tmp_path / "annotations/instances_train.json")
    ids = {
        plant["uid"]: plant["id"]
        for plant in json.loads((stored / "meta/000000.json").read_bytes())["plants"]
    }
    plants = coco.loadAnns(coco.getAnnIds(iscrowd=False))
    assert len(plants) == len(ids) and max(plant["occlude_rate"] for plant in plants) > 0.3
    for plant in plants:
        number = ids[plant["attributes"]["uid"]]
        whole, seen = (layers["amodal"] == number).any(2), layers["plant"] == number
        assert np.array_equal(coco.annToMask(plant), whole) and plant["area"] == whole.sum()
        assert plant["occlude_rate"] == pytest.approx(1 - seen.sum() / whole.sum(), abs=1e-4)
    crowds = coco.loadAnns(coco.getAnnIds(iscrowd=True))
    assert np.array_equal(sum(map(coco.annToMask, crowds)), layers["canopy"])
    assert np.array_equal(open_dataset(tmp_path).load(0).label, Image.open(stored / "label/000000.png"))


def test_yolo_says_how_much_is_too_far_for_it(stored, layers, tmp_path, agrisim):
    share = layers["canopy"].sum() / np.count_nonzero(layers["label"])
    assert (
        f"{share:.0%} of the plants' pixels"
        in agrisim("export --format yolo", stored, "--out", tmp_path).stdout
    )


@pytest.mark.parametrize("option", [{"ignore": "sky"}, {"classes": "beet,grass,broadleaf"}])
def test_options_that_an_open_dataset_cannot_follow_are_refused(stored, tmp_path, option):
    with pytest.raises(AgrisimError, match=f"give `{min(option)}=` to open_dataset"):
        train(open_dataset(stored), tmp_path, steps=1, **option)
    with pytest.raises(AgrisimError, match="to open_dataset"):
        evaluate("builtin", open_dataset(stored), crop="beet", **option)
