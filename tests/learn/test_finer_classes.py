"""Classes finer than soil, crop and weed, from the labels to the masks."""

import json

import numpy as np
import pytest
from PIL import Image

import agrisim as ag
from agrisim.datasets.read.dataset import with_shared_classes
from agrisim.learn.onnx_export import export

CLASSES = "0=soil,1=beet,2=grass,3=broadleaf"


@pytest.fixture(scope="module")
def field(tmp_path_factory, toy_field):
    """Every other frame's weed is yellow, and a class of its own."""
    root = tmp_path_factory.mktemp("fine")
    for split, seed in (("train", 1), ("test", 2)):
        toy_field(root / split, 6, seed=seed, nir=False)
        for path in sorted((root / split / "label").iterdir()):
            label, rgb = np.array(Image.open(path)), np.array(Image.open(root / split / "rgb" / path.name))
            if int(path.stem) % 2:
                rgb[label == 2], label[label == 2] = (220, 200, 30), 3
            Image.fromarray(label).save(path)
            Image.fromarray(rgb).save(root / split / "rgb" / path.name)
    return root


@pytest.fixture(scope="module")
def fine(field, tmp_path_factory):
    out = tmp_path_factory.mktemp("fine-model")
    ag.train(field, out, classes=CLASSES, steps=150)
    return out


def test_each_class_is_learned_and_plant_iou_goes_by_role(agrisim, fine, field):
    scores = json.loads(agrisim("evaluate", fine, field, "--json --classes", CLASSES).stdout)
    roles = {name: row["role"] for name, row in scores["classes"].items()}
    assert roles == {"soil": "soil", "beet": "crop", "grass": "weed", "broadleaf": "weed"}
    assert min(row["iou"] for row in scores["classes"].values()) > 50
    assert scores["confusion"][2][2] == np.array(scores["class_confusion"])[2:, 2:].sum()
    coarse = ag.evaluate(fine, field, classes="0=soil,1=crop,2=weed,3=weed")
    assert (coarse["pooled"], "classes" in coarse) == (scores["pooled"], False)
    assert "broadleaf" in agrisim("evaluate", fine, field, "--classes", CLASSES).stdout


def test_masks_carry_their_classes(fine, field, tmp_path):
    masks = ag.predict(fine, field / "test/rgb", tmp_path).masks
    assert 3 in np.asarray(Image.open(masks["000001"]))
    stored, direct = (ag.evaluate(source, field, classes=CLASSES) for source in (tmp_path, fine))
    assert stored["class_confusion"] == direct["class_confusion"]


def test_fine_tuning_on_coarser_labels_starts_from_the_roles(fine, field, tmp_path):
    coarse = ag.open_dataset(field, "0=soil,1=crop,2=weed,3=weed")
    tuned = ag.train(coarse, tmp_path, init=fine, steps=1)
    assert tuned.classes == ag.Classes()
    assert ag.evaluate(tuned, coarse)["pooled"]["iou"]["crop"] > 70


def test_one_stage_takes_one_set_of_classes(field, real, tmp_path):
    with pytest.raises(ag.AgrisimError, match="that both have"):
        ag.train([ag.open_dataset(field, CLASSES), real], tmp_path)


def test_a_rendered_set_trains_by_group(agrisim, small, tmp_path):
    ag.render_dataset(small(preset="handheld", size=(96, 64)), tmp_path / "data", 3, workers=1)
    agrisim("train", tmp_path / "data", "--classes beet,grass,broadleaf --steps 2 --out", tmp_path / "m")
    assert ag.Model.load(tmp_path / "m").classes.names == ("soil", "beet", "grass", "broadleaf")
    assert "grass" in ag.evaluate(tmp_path / "m", tmp_path / "data", split="all", allow_seen=True)["classes"]


def test_datasets_by_species_pool_their_classes(toy_field, tmp_path):
    sets = [
        ag.open_dataset(
            toy_field(tmp_path / crop / "train", 2), ["species", "0=soil", f"1={crop}", "2=grass"]
        )
        for crop in ("maize", "bean")
    ]
    model = ag.train(sets, tmp_path / "model", classes="species", steps=1)
    assert model.classes.names == ("soil", "maize", "bean", "grass")
    assert [np.unique(one.load(0).label).tolist() for one in with_shared_classes(sets)] == [
        [0, 1, 3],
        [0, 2, 3],
    ]
    assert len(ag.predict(model, sets[0], tmp_path / "masks").masks) == 2


def test_other_programs_masks_are_read_in_an_exports_own_classes(agrisim, tmp_path):
    agrisim("render --preset handheld --crop maize --size 96x96 --n 1 --workers 1 --out", tmp_path / "data")
    out = tmp_path / "export"
    agrisim("export", tmp_path / "data", "--format masks --classes bean,maize,weed --out", out)
    scores = ag.evaluate(out / "train/masks", out)
    assert scores["classes"]["maize"]["iou"] == scores["pooled"]["iou"]["plants"] == 100


def test_classes_that_still_tie_do_not_stop_an_export(field, tmp_path):
    model = ag.train(field, tmp_path / "model", classes=CLASSES, steps=1)
    assert len(model.classes) > 3
    assert export(model, tmp_path / "model.onnx", size=(96, 64)) > 0.95
