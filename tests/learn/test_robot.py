"""Fixed-shape ONNX files, int8 and distillation."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import agrisim as ag
from agrisim.cli import robot
from agrisim.io.video import write_video
from agrisim.learn import onnx_fixed, onnx_int8
from agrisim.learn.builtin import builtin
from agrisim.learn.external import OnnxModel
from agrisim.learn.inputs import Inputs
from agrisim.learn.metrics import class_scores, confusion
from agrisim.learn.networks import create_network
from agrisim.learn.onnx_export import export
from agrisim.learn.onnx_graph import session_of
from agrisim.origin import Origin

EXAMPLE = Path(__file__).parents[2] / "examples" / "run_onnx.py"
SIZE = (330, 250)  # The network sees 270×205: no multiple of its stride, nor a whole factor.


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    """As onnxruntime computes."""
    monkeypatch.setattr("agrisim.learn.model.training_dtype", lambda _: torch.float32)


@pytest.fixture(scope="module")
def beet():
    return replace(builtin().model("sugar_beet"), inputs=Inputs(("rgb",), 270))


@pytest.fixture(scope="module")
def frames(small, renderer):
    recipe = small("crop.stage=14", "weeds.per_m2=60", "weeds.stage=13", preset="bonn", size=SIZE)
    return np.stack([renderer.render(recipe.scene(0, index), ["rgb"]).rgb for index in range(2)])


@pytest.fixture(scope="module")
def photos(frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name, frame in zip(("a.png", "b c.PNG", "turned.png"), (*frames, np.rot90(frames[0])), strict=True):
        cv2.imwrite(str(folder / name), frame[..., ::-1])
    (folder / "broken.jpg").write_bytes(b"no picture")
    return folder


@pytest.fixture(scope="module")
def fixed(beet, tmp_path_factory):
    path = tmp_path_factory.mktemp("fixed") / "beet.onnx"
    export(beet, path, size=SIZE)
    return path


def test_a_batch_gives_each_frame_the_models_label(fixed, beet, frames):
    session = onnxruntime.InferenceSession(fixed)
    assert session.get_inputs()[0].shape == ["batch", 250, 330, 3]
    batch = np.stack([*frames, frames[0] // 2])
    labels, stems, logits = session.run(None, {"image": batch})
    assert (stems.shape, logits.shape) == ((3, 3, 52, 68), (3, 3, 205, 270))
    for frame, label in zip(batch, labels, strict=True):
        assert class_scores(confusion(beet.predict(frame), label))["iou"][-1] > 98


def test_a_file_is_scored_by_its_own_stems(fixed, beet, frames):
    frame = ag.Frame({"rgb": frames[0]})
    ours, theirs = OnnxModel(fixed).guess(frame, None), beet.guess(frame, None)
    apart = np.linalg.norm(theirs.stems[:, None] - ours.stems, axis=2)
    assert len(apart) >= 3 and (apart.min(1) < 0.5).mean() > 0.8
    assert (ours.kind[apart.argmin(1)] == theirs.kind)[apart.min(1) < 0.5].all()


def test_the_example_finds_the_models_stems_with_onnxruntime_and_numpy_alone(fixed, beet, frames, tmp_path):
    np.save(tmp_path / "frame.npy", frames[0])
    blocked = "import sys, runpy; sys.modules |= dict.fromkeys(['agrisim', 'cv2', 'onnx', 'scipy', 'torch'])"
    script = f"{blocked}; runpy.run_path({str(EXAMPLE)!r}, run_name='__main__')"
    run = subprocess.run(
        [sys.executable, "-c", script, fixed, tmp_path / "frame.npy"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    rows, plants = [line.split(",") for line in run.stdout.splitlines()[1:]], beet.plants(frames[0])
    apart = np.array([np.hypot(*(plants.stems - (float(x), float(y))).T) for _, x, y, _ in rows])
    assert len(rows) >= (plants.confidence > 0.2).sum() >= 3
    assert np.median(apart.min(1)) < 3
    names = np.array(beet.classes.names)[plants.kind[apart.argmin(1)]]
    assert (names == [row[0] for row in rows]).mean() > 0.7


@pytest.mark.parametrize(
    ("inputs", "dtype"),
    [
        (Inputs(("nir", "red"), 56), np.uint16),
        (Inputs(("nir", "red"), 32, None, (32, 24), "fixed"), np.uint8),
    ],
)
def test_a_fixed_graph_prepares_frames_as_the_model_does(inputs, dtype, monkeypatch):
    monkeypatch.setattr(onnx_fixed, "add_network", lambda g, _, x, shape: [g("Identity", x, name="seen")])
    model = ag.Model(create_network("bonnet", inputs.bands, 3), "bonnet", inputs, 2)
    graph = onnx_fixed.build_fixed(model, (45, 31), None, dtype)
    graph.graph.output.append(onnx.ValueInfoProto(name="seen"))
    image = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (31, 45, 2), dtype)
    seen = session_of(graph).run(["seen"], {"image": onnx_fixed.as_input(image)})[0][0].transpose(1, 2, 0)
    expected = inputs.prepare(ag.Frame({"nir": image[..., 0], "red": image[..., 1]}), None).normalised()
    assert seen[: len(expected)] == pytest.approx(expected, abs=0.01)


@pytest.fixture
def built_once(fixed, monkeypatch):
    monkeypatch.setattr("agrisim.learn.onnx_export.build_fixed", lambda *_: onnx.load(fixed))


@pytest.mark.usefixtures("built_once")
def test_int8_has_the_form_that_tensorrt_takes_and_says_what_it_costs(
    beet, fixed, photos, frames, tmp_path, monkeypatch
):
    monkeypatch.setattr(onnx_int8, "MOST_LOSS", 100)  # So that the first try, with every layer, is kept.
    said = []
    export(beet, tmp_path / "m.onnx", int8=photos, say=said.append)
    assert "Calibrating int8 on 2 photos of 330×250" in said
    graph = onnx.load(tmp_path / "m.onnx")
    assert {node.op_type for node in graph.graph.node} <= onnx_fixed.TENSORRT_OPERATORS
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.graph.initializer}
    zeros = [constants[node.input[2]] for node in graph.graph.node if node.op_type == "DequantizeLinear"]
    assert zeros and all(zero.dtype == np.int8 and not zero.any() for zero in zeros)
    before, after = (session_of(g).run(["label"], {"image": frames})[0] for g in (onnx.load(fixed), graph))
    change = 100 - class_scores(confusion(before, after))["iou"][-1]
    assert change > 0 and ((before > 0) == (after > 0)).mean() > 0.99
    assert f"by -{change:.2f} against the float model's labels" in said[-1]
    assert str(OnnxModel(tmp_path / "m.onnx").origin) == "2 real photos and no real label"


@pytest.mark.usefixtures("built_once")
def test_int8_that_changes_too_much_is_not_written(beet, fixed, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_int8, "MOST_LOSS", 0)
    monkeypatch.setattr(onnx_int8, "_FINEST_STRIDES", (8, 16))
    said = []
    export(beet, tmp_path / "m.onnx", int8=photos, say=said.append)
    assert "stays in float: even 13 of" in said[-1]
    assert (tmp_path / "m.onnx").read_bytes() == fixed.read_bytes()


@pytest.mark.usefixtures("built_once")
def test_labelled_photos_judge_int8_by_their_labels(beet, frames, tmp_path):
    """Labels that no model matches: int8 can then cost next to nothing, however it differs from float."""
    label = np.zeros(SIZE[::-1], np.uint8)
    label[:, :2] = 1, 2
    for name, pixels in {"rgb": frames[0][..., ::-1], "label": label}.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "data" / name / "a.png"), pixels)
    said = []
    export(beet, tmp_path / "m.onnx", int8=tmp_path / "data", say=said.append)
    assert said[-1].startswith("Kept: 35 of 35") and said[-1].endswith("these photos' labels")
    assert OnnxModel(tmp_path / "m.onnx").origin.used_labels


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": "1024"}, "two whole numbers"),
        ({"size": "0x768"}, "from 16 to 8192"),
        ({"size": "8000x6000", "long_side": 8000}, "4096 is the most"),
        ({"size": "640x480", "int8": True}, "takes 640×480×3 of 8 bits"),
        ({"sixteen_bit": True, "int8": True}, "of 16 bits"),
    ],
)
def test_a_graph_that_cannot_be_made_is_refused(options, words, photos, tmp_path):
    options = options | {"int8": photos if "int8" in options else None}
    with pytest.raises(ag.AgrisimError, match=words):
        robot.export_onnx(Path("builtin"), tmp_path / "m.onnx", crop="maize", **options)
    assert not list(tmp_path.iterdir())


def test_a_student_learns_from_photos_and_not_from_their_labels(model, real, tmp_path, capsys):
    data = shutil.copytree(real, tmp_path / "data")
    for label in (data / "train/label").iterdir():
        label.write_bytes(b"never read")
    robot.distil(model, data, tmp_path / "student", steps=60)
    assert "3 held-back photos left out" in capsys.readouterr().err
    student, teacher = ag.Model.load(tmp_path / "student"), ag.Model.load(model)
    assert (student.network, student.inputs, student.net.stem_head) == ("slim", teacher.inputs, None)
    assert str(student.origin) == "6 real photos and no real label"
    assert not student.training.real_labels
    ours, theirs = (ag.evaluate(m, real)["pooled"]["iou"]["plants"] for m in (student, teacher))
    assert ours > theirs - 10 > 30


def test_a_student_learns_from_a_video_and_resumes(frames, tmp_path, capsys):
    write_video(video := tmp_path / "row.mp4", frames, 10)
    for _ in range(2):
        robot.distil(Path("builtin"), video, tmp_path / "out", crop="beet", steps=1, long_side=64)
    assert f"{video}, model-labelled" in capsys.readouterr().err
    assert "real photo" in str(ag.Model.load(tmp_path / "out").origin)


def test_a_bonnet_takes_on_its_teachers_stems_and_origin(beet, photos, tmp_path):
    replace(beet, origin=Origin(unlisted_labels=True)).save(tmp_path / "teacher")
    robot.distil(tmp_path / "teacher", photos, tmp_path / "student", "Bonnet", steps=1)
    student = ag.Model.load(tmp_path / "student")
    assert student.net.stem_head is not None
    assert student.training.real_labels
    with pytest.raises(ag.AgrisimError, match="other data or settings"):
        robot.distil(Path("builtin"), photos, tmp_path / "student", "bonnet", "maize", steps=1, long_side=270)
    assert export(student, tmp_path / "m.onnx", size=SIZE) > 0.99


@pytest.mark.usefixtures("built_once")
def test_the_commands_lead_from_photos_to_a_file_that_evaluate_scores(
    agrisim, beet, photos, frames, real, tmp_path
):
    agrisim("distil builtin", photos, "--crop beet --long-side 64 --steps 1 --out", tmp_path / "student")
    beet.save(tmp_path / "beet")
    agrisim("export-onnx", tmp_path / "beet", "--size 330x250 --out", tmp_path / "m.onnx")
    for name, pixels in {"rgb": frames[0][..., ::-1], "label": beet.predict(frames[0])}.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "data" / name / "a.png"), pixels)
    assert ag.evaluate(tmp_path / "m.onnx", tmp_path / "data")["pooled"]["iou"]["plants"] > 98
    assert "frames of 330×250, not 64×48" in agrisim("evaluate", tmp_path / "m.onnx", real, status=1).stderr
