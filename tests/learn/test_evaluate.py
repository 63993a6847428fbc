import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import agrisim as ag
from agrisim.datasets.manifest import Manifest
from agrisim.origin import Origin


def test_a_model_is_scored_on_the_test_split(agrisim, model, real):
    report = json.loads(agrisim("evaluate", model, real, "--json").stdout)
    assert (report["split"], report["images"], report["trained_with_real_labels"]) == ("test", 3, False)
    iou = report["pooled"]["iou"]
    assert iou["plants"] == pytest.approx((iou["crop"] + iou["weed"]) / 2)
    assert iou["mean"] > 65
    assert f"Plant IoU: {iou['plants']:.1f}" in agrisim("evaluate", model, real).stdout


def test_training_images_are_refused_as_a_test_even_recompressed(agrisim, refusal, model, rendered, tmp_path):
    for layer, suffix in (("rgb", "jpg"), ("nir", "png"), ("label", "png")):
        (tmp_path / layer).mkdir()
        Image.open(rendered / layer / "000000.png").save(tmp_path / layer / f"x.{suffix}", quality=95)
    assert "was trained on" in agrisim("evaluate", model, tmp_path, "--split all", status=1).stderr
    assert "trained on 1 of" in agrisim("evaluate", model, tmp_path, "--split all --allow-seen").stdout
    shutil.copytree(rendered, tmp_path / "leaky")
    shutil.copy(rendered / "rgb/000000.png", tmp_path / "leaky/rgb/000005.png")
    assert "also the test image" in refusal("train", tmp_path / "leaky", "--steps 1 --out", tmp_path / "m")


def test_an_unsplit_folder_is_scored_on_what_training_held_back(agrisim, toy_field, tmp_path, model):
    data = toy_field(tmp_path / "data", 12, seed=9)
    agrisim("train", data, "--steps 4 --out", tmp_path / "m")
    for trained, expected in ((tmp_path / "m", ["test", 1]), (model, ["all", 12])):
        report = json.loads(agrisim("evaluate", trained, data, "--json").stdout)
        assert [report["split"], report["images"]] == expected


def test_photos_behind_rendered_frames_are_no_test_either(agrisim, rendered, real, tmp_path):
    fitted = shutil.copytree(rendered, tmp_path / "fitted")
    photos = ag.open_dataset(real).split("test").origin.photos
    Manifest.load(fitted).model_copy(update={"origin": Origin(photos)}).save(fitted)
    first = ag.train(fitted, tmp_path / "first", steps=1)
    second = ag.train(rendered, tmp_path / "second", steps=1, init=tmp_path / "first")
    ag.predict(second, real / "test", tmp_path / "masks")
    assert first.origin == second.origin == Origin(photos)
    for scored in (second, tmp_path / "masks"):
        with pytest.raises(ag.AgrisimError, match="made from it"):
            ag.evaluate(scored, real)
    assert ag.evaluate(second, real, allow_seen=True)["real_data"] == "3 real photos and no real label"
    refused = agrisim("compare --real", real, "--synthetic", fitted, "--out", tmp_path / "c", status=1)
    assert "made from the test photo" in refused.stderr


def test_stored_masks_score_as_their_model_does(model, real, tmp_path):
    ag.predict(model, real, tmp_path)
    expected = ag.evaluate(model, real)
    for masks in (tmp_path, tmp_path / "mask", tmp_path / "mask/test"):
        assert ag.evaluate(masks, real)["confusion"] == expected["confusion"]


@pytest.fixture
def foreign(real, tmp_path):
    """The truth as another program would save it: grey, twice the size, and with every weed missed."""
    for path in (real / "test/label").iterdir():
        label = np.asarray(Image.open(path))
        Image.fromarray(np.uint8(label == 1).repeat(2, 0).repeat(2, 1)).save(tmp_path / f"{path.stem}.PNG")
    return tmp_path


def test_any_programs_masks_are_scored_without_torch(foreign, real):
    script = "import sys; sys.modules['torch'] = None; from agrisim.cli import main; main()"
    command = [sys.executable, "-c", script, "evaluate", foreign, real, "--json"]
    iou = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["pooled"]["iou"]
    assert (iou["crop"], iou["weed"], iou["plants"]) == (100, 0, 50)


def test_masks_that_do_not_fit_are_refused(foreign, real):
    with pytest.raises(ag.AgrisimError, match="unclear whether"):
        ag.evaluate(foreign, real, split="all")
    with pytest.raises(ag.AgrisimError, match="is fixed"):
        ag.evaluate(foreign, real, long_side=64)
    Image.new("L", (64, 64)).save(foreign / "000001.PNG")
    with pytest.raises(ag.AgrisimError, match="64×64 but its image is 64×48"):
        ag.evaluate(foreign, real)
    (foreign / "000001.PNG").unlink()
    with pytest.raises(ag.AgrisimError, match="no mask for test/000001"):
        ag.evaluate(foreign, real)


def test_a_foreign_onnx_file_is_one_line(refusal, real, tmp_path):
    (tmp_path / "m.onnx").write_text("weights")
    assert "score its masks" in refusal("evaluate", tmp_path / "m.onnx", real)
