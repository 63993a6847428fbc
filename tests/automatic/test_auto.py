"""`agrisim auto` from end to end, with few steps, on rendered frames that pass for photos."""

import functools
import json
import shutil

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

import agrisim as ag
from agrisim import auto_api
from agrisim.automatic import stages
from agrisim.automatic.method import Method
from agrisim.automatic.photos import field_photos
from agrisim.datasets.codec import encode_png
from agrisim.frame import PALETTE
from agrisim.resources import ASSETS

BRIEF = functools.partial(
    Method,
    dino=False,
    rendered_frames=2,
    steps=6,
    steps_on_labels=3,
    steps_on_all_labels=4,
    steps_for_a_new_crop=2,
)
ODD_NAME = "<img src=x> & 1"


@pytest.fixture(scope="module", autouse=True)
def _brief(small_training):
    with small_training(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(auto_api, "Method", BRIEF)
        patch.setattr(stages, "QUICK", stages.Effort(trials=0, side=128, soil_photos=1))
        patch.setattr(stages, "_FRAMES_OF_A_NEW_CROP", 1)
        yield


@pytest.fixture(scope="module")
def field(tmp_path_factory, renderer):
    """Six photos of young maize in rgb/, with their labels in label/."""
    root = tmp_path_factory.mktemp("field")
    for index in range(6):
        camera = ag.Camera(image_width=384, image_height=288, height=0.9)
        scene = ag.Scene(camera=camera, light=ag.Sun(elevation=60, diffuse=0.7), seed=index)
        scene.add_row("maize", start=(0, -1), end=(0, 1), spacing=0.2, stage=13)
        scene.scatter_weeds(per_m2=15)
        frame, name = renderer.render(scene), ODD_NAME if index == 5 else f"photo {index}"
        for folder, content in (("rgb", encode_png(frame.rgb)), ("label", encode_png(frame.label, PALETTE))):
            (root / folder).mkdir(exist_ok=True)
            (root / folder / f"{name}.png").write_bytes(content)
    return root


@pytest.fixture(scope="module")
def done(field, tmp_path_factory):
    return ag.auto(field / "rgb", tmp_path_factory.mktemp("auto"), crop="Corn")


def test_it_learns_the_field_from_photos_alone(field, done):
    assert (len(done.model.origin.photos), done.model.origin.used_labels) == (6, False)
    scores = ag.evaluate(done.folder, field, split="all", allow_seen=True)
    assert scores["pooled"]["iou"]["crop"] > 50
    assert done.model.net.stem_head is not None
    with pytest.raises(ag.AgrisimError, match="was trained on"):
        ag.evaluate(done.model, field, split="all")


def test_it_writes_a_recipe_and_polygons_and_leaves_no_work(done):
    recipe = ag.Recipe.load(done.recipe)
    assert recipe.to_dict()["crop"]["species"] == "maize"
    assert recipe.origin.used_photos
    coco = COCO(done.labels)
    assert len(coco.imgs) == 6
    assert all(coco.annToMask(annotation).any() for annotation in coco.anns.values())
    assert not (done.folder / stages.WORK).exists()


def test_the_report_shows_every_photo_and_keeps_names_as_text(done):
    page = done.report.read_text("utf-8")
    assert page.count("data:image/jpeg") == 6
    assert "&lt;img src=x&gt; &amp; 1" in page and ODD_NAME not in page
    assert len(done.review.worth_labelling) == 3
    assert done.review.verdict.level != "red"


def test_the_same_command_does_nothing_again_and_another_is_refused(field, done, agrisim, refusal, contents):
    before = contents(done.folder)
    assert "Most worth labelling" in agrisim("auto", field / "rgb", "--crop maize --out", done.folder).stdout
    assert "--overwrite" in refusal("auto", field / "rgb", "--crop maize --seed 1 --out", done.folder)
    assert contents(done.folder) == before


def test_a_stopped_run_goes_on_to_the_same_model(field, done, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stages.Stages, "self_trained", stop)
        ag.auto(field / "rgb", tmp_path, crop="maize")
    for finished in ("study", "quick_fit"):
        monkeypatch.setattr(stages, finished, stop)
    assert ag.auto(field / "rgb", tmp_path, crop="maize").model.digest() == done.model.digest()


@pytest.mark.parametrize("count", [2, 6])
def test_it_uses_the_labels_that_it_finds_and_says_so(field, tmp_path, agrisim, count):
    shutil.copytree(field, tmp_path / "in")
    for path in sorted((tmp_path / "in/label").iterdir())[count:]:
        path.unlink()
    said = agrisim("auto", tmp_path / "in", "--crop maize --out", tmp_path / "out").stderr
    assert f"using the labels of {count}" in said
    assert len(ag.Model.load(tmp_path / "out/model").origin.labelled) == count
    assert ag.Recipe.load(tmp_path / "out/recipe.yaml").origin.used_labels
    review = json.loads((tmp_path / "out/review.json").read_text())
    labelled = {photo["name"] for photo in review["photos"] if photo["labelled"]}
    assert len(labelled) == count and not labelled & set(review["worth_labelling"])


def test_blank_and_uncorrected_labels_are_not_learned(field, done, tmp_path):
    shutil.copytree(field / "rgb", tmp_path, dirs_exist_ok=True)
    shutil.copy(done.labels, tmp_path)
    found = field_photos(tmp_path, ("rgb",), True, None, None)
    assert not found.labelled and "model-labelled" in found.notes[-1]
    coco = json.loads(done.labels.read_text()) | {"info": {}}
    coco["annotations"] = [annotation for annotation in coco["annotations"] if annotation["image_id"] <= 2]
    (tmp_path / done.labels.name).write_text(json.dumps(coco))
    found = field_photos(tmp_path, ("rgb",), True, None, None)
    assert (len(found.labelled), len(found.unlabelled)) == (2, 4)
    assert "4 photos with plants but an empty label" in found.notes[-1]


def test_starting_again_keeps_edits_and_swapped_labels_are_red(field, done, tmp_path):
    shutil.copytree(done.folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "recipe.yaml").write_text("edited")
    again = ag.auto(field, tmp_path, crop="maize", classes="0=soil,1=weed,2=crop", overwrite=True)
    assert (tmp_path / "earlier-1/recipe.yaml").read_text() == "edited"
    assert ag.Model.load(tmp_path).digest() == again.model.digest() != done.model.digest()
    assert again.review.verdict.level == "red"
    assert "at odds" in again.review.verdict.reasons[0]


def test_a_wrong_crop_and_a_wrong_scale_are_red(field, tmp_path):
    verdict = ag.auto(field, tmp_path, crop="peanut", mm_per_pixel=0.2, labels=False).review.verdict
    assert verdict.level == "red"
    assert any("look like maize" in reason for reason in verdict.reasons)
    assert any("mm per pixel, not 0.2" in reason for reason in verdict.reasons)


def test_it_takes_a_video_and_a_species_file(field, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "pass.MP4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (384, 288))
    for path in sorted((field / "rgb").iterdir()):
        video.write(cv2.imread(str(path)))
    video.release()
    shutil.copy(ASSETS / "species/maize.yaml", tmp_path / "sweet corn.yaml")
    made = ag.auto(tmp_path / "pass.MP4", tmp_path / "out", crop=tmp_path / "sweet corn.yaml")
    listed = {image["file_name"] for image in COCO(made.labels).imgs.values()}
    assert listed == {path.name for path in (made.folder / "photos/rgb").iterdir()} != set()
    assert (made.folder / "species/sweet corn.yaml").is_file()


def test_photos_without_plants_are_red(tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(3):
        grain = np.random.default_rng(index).integers(0, 30, (192, 256, 1), np.uint8)
        soil = grain + np.array([120, 100, 80], np.uint8)
        (tmp_path / f"in/{index}.png").write_bytes(encode_png(soil))
    verdict = ag.auto(tmp_path / "in", tmp_path / "out", crop="bean").review.verdict
    assert verdict.level == "red" and "no plants" in verdict.reasons[0]


def test_bad_input_gets_one_line_and_writes_nothing(field, tmp_path, refusal):
    out = tmp_path / "out"
    assert "--crop maize" in refusal("auto", field / "rgb", "--out", out)
    assert "maize" in refusal("auto", field / "rgb", "--crop maze --out", out)
    assert "at least 3" in refusal("auto", field / "rgb/photo 0.png", "--crop maize --out", out)
    assert "does not exist" in refusal("auto", tmp_path / "nowhere", "--crop maize --out", out)
    assert "other files" in refusal("auto", field / "rgb", "--crop maize --out", field)
    assert not out.exists()
