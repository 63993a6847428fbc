"""What `predict` writes about single plants, and the model `builtin`, on rendered frames."""

import csv
import json
import shutil

import numpy as np
import pytest
import supervision
from PIL import Image
from pycocotools.coco import COCO

import agrisim as ag
from agrisim.datasets.read import find_images
from agrisim.learn.builtin import builtin
from agrisim.prediction import photos
from agrisim.prediction.choose import choose_model

SCALE = {"long_side": 320}


@pytest.fixture(scope="module")
def field(tmp_path_factory, small):
    out = tmp_path_factory.mktemp("field")
    ag.render_dataset(small(size=(320, 256)), out, 3, layers=("rgb", "nir", "label", "plant"), workers=1)
    return out


@pytest.fixture(scope="module")
def beet():
    return choose_model("builtin", crop="Sugar beet", **SCALE)


def table(out):
    with (out / "plants.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_table_lists_the_models_plants(beet, field, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(field / "rgb/000000.png", tmp_path / "in/=1+1, rübe.png")
    done = ag.predict(beet, tmp_path / "in", tmp_path / "out", confidence=True)
    rows, plants = table(tmp_path / "out"), beet.plants(np.asarray(Image.open(field / "rgb/000000.png")))
    assert list(rows[0]) == ["image", "class", "x", "y", "area", "confidence"]
    assert {row["image"] for row in rows} == {"'=1+1, rübe"}
    assert done.plants == len(plants) > 1
    assert [row["class"] for row in rows] == [beet.classes.names[kind] for kind in plants.kind]
    assert np.float32([(row["x"], row["y"]) for row in rows]) == pytest.approx(plants.stems, abs=0.06)
    percent = np.asarray(Image.open(tmp_path / "out/confidence/=1+1, rübe.png"))
    assert percent.shape == (256, 320)
    assert 33 <= percent.min() < 70 < 90 < percent.max() <= 100


def test_a_stopped_run_ends_with_the_same_files(beet, field, contents, tmp_path):
    def stop(done):
        raise KeyboardInterrupt

    whole, out = tmp_path / "whole", tmp_path / "out"
    ag.predict(beet, field, whole, instances="coco")
    with pytest.raises(KeyboardInterrupt):
        photos.predict(beet, find_images(field), out, tick=stop, instances="coco")
    assert 0 < len(table(out)) < len(table(whole))
    # As if killed while writing its last line.
    (out / "sources.jsonl").write_bytes((out / "sources.jsonl").read_bytes()[:-30])
    (out / "plants.csv").unlink()
    (out / "overlay/000000.jpg").unlink()
    ag.predict(beet, field, out, instances="coco")
    assert contents(out) | {"sources.jsonl": 0} == contents(whole) | {"sources.jsonl": 0}

    ag.predict(beet, field / "rgb/000001.png", out, long_side=256, overwrite=True)
    assert {row["image"] for row in table(out)} == {"000001"}
    assert not (out / "instances.json").exists()


def test_outlines_are_read_by_their_formats_readers(beet, field, tmp_path):
    for kind in ("coco", "YOLO"):
        ag.predict(beet, field, tmp_path, instances=kind)
    plants = beet.plants(np.asarray(Image.open(field / "rgb/000001.png")))
    masks = plants.ids == np.arange(1, len(plants) + 1)[:, None, None]
    coco = COCO(tmp_path / "instances.json")
    assert (coco.imgs[2]["file_name"], len(coco.anns)) == ("000001.png", len(table(tmp_path)))
    assert [annotation["category_id"] for annotation in coco.imgToAnns[2]] == plants.kind.tolist()
    yolo = supervision.DetectionDataset.from_yolo(
        str(field / "rgb"), str(tmp_path / "labels"), str(tmp_path / "data.yaml"), force_masks=True
    ).annotations[str(field / "rgb/000001.png")]
    assert (yolo.class_id + 1).tolist() == plants.kind.tolist()
    for read in (np.array([coco.annToMask(a) for a in coco.imgToAnns[2]], bool), yolo.mask):
        assert (read & masks).sum() / (read | masks).sum() > 0.85
    with pytest.raises(ag.AgrisimError, match="coco or yolo"):
        ag.predict(beet, field, tmp_path, instances="voc")


def test_corrected_outlines_are_labels_to_train_on(beet, field, tmp_path):
    done = ag.predict(beet, field, tmp_path / "out", instances="coco")
    shutil.copytree(field / "rgb", tmp_path / "mine/images")
    shutil.copy(tmp_path / "out/instances.json", tmp_path / "mine")
    label = ag.open_dataset(tmp_path / "mine").load(0).label
    assert (label == np.asarray(Image.open(done.masks["000000"]))).mean() > 0.97


def test_evaluate_scores_plants_from_one_pass(agrisim, beet, field, tmp_path, monkeypatch):
    passes, maps = [], ag.Model.maps
    monkeypatch.setattr(ag.Model, "maps", lambda *arguments: passes.append(1) or maps(*arguments))
    scores = ag.evaluate(beet, field, split="all")
    assert len(passes) == scores["stems"]["images"] == scores["panoptic"]["images"] == 3
    assert scores["stems"]["all"]["f1"] > 15
    ag.predict(beet, field, tmp_path)
    stored = json.loads(agrisim("evaluate", tmp_path, field, "--split all --json").stdout)
    assert stored["stems"]["all"] == pytest.approx(scores["stems"]["all"], abs=0.1)
    near = json.loads(agrisim("evaluate", tmp_path, field, "--split all --json --stem-distance 2").stdout)
    assert near["stems"]["all"]["recall"] < stored["stems"]["all"]["recall"]
    printed = agrisim("evaluate", field / "label", field, "--split all").stdout
    assert printed.startswith("Weeds hit: ")
    assert "Panoptic" in printed


def test_masks_of_other_photos_with_the_same_names_are_refused(beet, field, tmp_path):
    (tmp_path / "in").mkdir()
    for path in (field / "rgb").iterdir():
        Image.open(path).resize((240, 192)).save(tmp_path / "in" / f"{path.stem}.JPG", quality=95)
    ag.predict(beet, tmp_path / "in", tmp_path / "copies")
    assert ag.evaluate(tmp_path / "copies", field, split="all")["images"] == 3
    shutil.copy(tmp_path / "in/000000.JPG", tmp_path / "in/000002.JPG")
    ag.predict(beet, tmp_path / "in", tmp_path / "others")
    for masks in (tmp_path / "others", tmp_path / "others/mask"):
        with pytest.raises(ag.AgrisimError, match=r"000002\.png was predicted from another image"):
            ag.evaluate(masks, field, split="all")


def test_builtin_takes_the_bands_that_the_photos_have(field, tmp_path):
    def chosen(path, **options):
        return choose_model("builtin", lambda bands: find_images(path, bands), crop="corn", **options).bands

    for band in ("rgb", "nir"):
        shutil.copytree(field / band, tmp_path / band)
    assert chosen(tmp_path) == chosen(tmp_path / "rgb") == ("rgb",)
    assert chosen(tmp_path, bands="rgb,nir") == ("rgb", "nir")
    shutil.rmtree(tmp_path / "rgb")
    shutil.copytree(tmp_path / "nir", tmp_path / "red")
    assert chosen(tmp_path) == chosen(tmp_path / "red") == ("nir", "red")


def test_builtin_on_the_command_line(agrisim, refusal, field, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = field / "rgb/000000.png"
    line = refusal("predict builtin", photo, "--out out")
    assert line.partition("so add --crop ")[2].partition(",")[0] in builtin().crops
    assert "maize" in refusal("export-onnx builtin --out m.onnx")
    assert "agrisim auto" in refusal("predict builtin", photo, "--crop 'fat hen' --out out")
    assert "maize" in refusal("predict builtin", photo, "--crop maiz --out out")
    assert not list(tmp_path.iterdir())
    assert "plants.csv" in agrisim("predict builtin", photo, "--crop corn --long-side 64 --out out").stdout

    own = choose_model("builtin", crop="onion", long_side=48)
    own.save("builtin")
    assert choose_model("builtin").digest() == own.digest()
    assert "only for the model builtin" in refusal(
        "predict", tmp_path / "builtin", photo, "--crop corn --out b"
    )
