import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from agrisim import AgrisimError, open_dataset, render_dataset
from agrisim.datasets.export import export_datasets
from agrisim.datasets.manifest import Manifest

FRAMES = 8


@pytest.fixture(scope="module")
def stored(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("jpeg")
    render_dataset(recipe, out, FRAMES, image_format=".JPEG", workers=1)
    return out


@pytest.fixture
def dataset(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "dataset")


def test_it_is_the_sensors_own_jpeg_and_all_else_is_unchanged(stored, undisturbed, contents):
    files, lossless = contents(stored), contents(undisturbed)
    assert all(lossless[name] == files[name] for name in files if "/0" in name and "rgb" not in name)
    opened, own = open_dataset(stored), []
    for index in range(FRAMES):
        sensor = json.loads(files[f"meta/{index:06d}.json"])["sensor"]
        png = np.asarray(Image.open(undisturbed / f"rgb/{index:06d}.png"))
        jpg = cv2.imread(stored / f"rgb/{index:06d}.jpg", cv2.IMREAD_COLOR_RGB)
        own.append(sensor["jpeg"] < 100 and sensor["processing"] > 0)
        fine = cv2.imencode(".jpg", png[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])[1]
        assert np.array_equal(jpg, png if own[-1] else cv2.imdecode(fine, cv2.IMREAD_COLOR_RGB))
        assert np.array_equal(opened.load(index).rgb, jpg)
    assert set(own) == {True, False}


def test_a_dataset_keeps_its_format(recipe, dataset, undisturbed, contents):
    assert (Manifest.load(dataset).format, Manifest.load(undisturbed).format) == (2, 1)
    before = contents(dataset)
    with pytest.raises(AgrisimError, match="jpg images, not png"):
        render_dataset(recipe, dataset, image_format="png")
    with pytest.raises(AgrisimError, match="png images, not jpg"):
        render_dataset(recipe, undisturbed, image_format="jpg")
    (dataset / "rgb/000002.jpg").unlink()
    Manifest.load(dataset).model_copy(update={"generator": "an earlier release"}).save(dataset)
    assert render_dataset(recipe, dataset, workers=1).rendered == 1
    assert contents(dataset) == before


def test_check_finds_one_changed_bit_and_a_cut_file(agrisim, dataset):
    assert "Clean" in agrisim("check", dataset).stdout
    changed, cut = dataset / "rgb/000001.jpg", dataset / "rgb/000004.jpg"
    content = bytearray(changed.read_bytes())
    content[-200] ^= 1
    changed.write_bytes(content)
    cut.write_bytes(cut.read_bytes()[:-100])
    assert "Damaged (2): rgb/000001.jpg, rgb/000004.jpg" in agrisim("check", dataset, status=1).stdout


@pytest.mark.parametrize(
    ("name", "suffix"), [("coco", ".jpg"), ("yolo", ".jpg"), ("masks", ".jpg"), ("bonnet", ".png")]
)
def test_exports_keep_the_pixels(stored, tmp_path, name, suffix):
    export_datasets(stored, name, tmp_path)
    exported, original = open_dataset(tmp_path), open_dataset(stored)
    assert len(exported) == FRAMES and exported.synthetic
    for sample in exported.samples:
        assert sample.image.suffix == suffix
        assert np.array_equal(sample.load().rgb, original.load(int(sample.image.stem)).rgb)
    for path in tmp_path.glob("annotations/instances_train.json"):
        images = json.loads(path.read_text())["images"]
        assert images and all((tmp_path / "images/train" / image["file_name"]).is_file() for image in images)


def test_what_a_jpeg_cannot_be_is_refused(refusal, tmp_path):
    assert "--image-format is png or jpg" in refusal("render --image-format webp --out", tmp_path)
    assert "8 bits" in refusal("render --image-format jpg --set sensor.bits=16 --out", tmp_path)
    assert not list(tmp_path.iterdir())
