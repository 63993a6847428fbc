import json
import shutil
import sys
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import onnxruntime
import pytest
import torch

import agrisim as ag
from agrisim.datasets.read import open_dataset
from agrisim.frame import Frame
from agrisim.learn import storage
from agrisim.learn import train as trainer
from agrisim.learn.augment import WorkingFrame, crop_example
from agrisim.learn.batches import Batches
from agrisim.learn.config import PRESETS, Augmentation
from agrisim.learn.inputs import Inputs
from agrisim.learn.job import Job, mix
from agrisim.learn.model import Model
from agrisim.learn.plan import plan_training

CPU = torch.device("cpu")


class Flat:
    """A source that is no dataset, whose every label is one class."""

    name, long_side, mm_per_pixel = "flat", 40, None

    def __init__(self, frames, kind, synthetic, channels=3):
        self.frames, self.kind, self.synthetic, self.channels = frames, kind, synthetic, channels
        self.loads = Counter()

    def __len__(self):
        return self.frames

    def identity(self, bands):
        return "flat"

    def load(self, index, bands):
        self.loads[index] += 1
        pixels = np.random.default_rng(index).integers(0, 65536, (20, 40, self.channels)).astype(np.uint16)
        return Frame({bands[0]: pixels, "label": np.full((20, 40), self.kind, np.uint8)})


@pytest.mark.parametrize("schedule", ["quick", "paper"])
def test_a_resumed_run_ends_with_the_same_weights(rendered, tmp_path, monkeypatch, schedule):
    monkeypatch.setattr(storage, "_CHECKPOINT_SECONDS", 0)
    job = plan_training([open_dataset(rendered)], schedule=schedule, steps=12)[0]
    whole = trainer.train(job, tmp_path / "whole", CPU)

    def interrupt(done, loss):
        if done == 11:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trainer.train(job, tmp_path / "parts", CPU, interrupt)
    steps = []
    resumed = trainer.train(job, tmp_path / "parts", CPU, lambda done, _: steps.append(done))
    assert steps == [11, 12]
    torch.testing.assert_close(resumed.net.state_dict(), whole.net.state_dict(), rtol=0, atol=0)
    assert len(resumed.seen) == (10 - 1 if schedule == "paper" else 7)  # Validation frames count as seen.
    assert resumed.training.curve == whole.training.curve
    assert any("val_mean_iou" in point for point in whole.training.curve) == (schedule == "paper")


def test_a_model_is_not_overwritten_unasked(agrisim, model, rendered, tmp_path):
    shutil.copytree(model, tmp_path / "m")
    command = ("train", rendered, "--steps 1 --out", tmp_path / "m")
    assert "--overwrite" in agrisim(*command, status=1).stderr
    assert Model.load(tmp_path / "m").training.steps == 120
    agrisim(*command, "--overwrite")
    assert Model.load(tmp_path / "m").training.steps == 1


def test_fine_tuning_starts_from_the_model(agrisim, model, real, tmp_path):
    agrisim("train", real, "--steps 3 --init", model, "--out", tmp_path)
    report = json.loads(agrisim("evaluate", tmp_path, real, "--json").stdout)
    assert report["bands"] == ["rgb", "nir"]
    assert report["trained_with_real_labels"]
    assert report["pooled"]["iou"]["mean"] > 55
    assert set(Model.load(model).seen) < set(Model.load(tmp_path).seen)


def test_a_large_source_is_all_used_and_each_frame_decoded_about_once():
    source = Flat(400, 1, True)
    batches = Batches(Job(mix([source]), Inputs(("rgb",), 40), PRESETS["quick"].for_frames(1, 600)))
    for step in range(600):
        batches.make(step)
        assert len(batches._sources[0]._cache) <= 128 + 8
    assert len(source.loads) == 400
    assert source.loads.total() < 400 + 128


@pytest.mark.parametrize("channels", [1, 2, 5, 10])
def test_mixed_batches_hold_the_real_share_for_any_bands(channels):
    feeds = mix([Flat(2, 1, False, channels), Flat(50, 2, True, channels)], real_share=0.25)
    batches = Batches(Job(feeds, Inputs(("multispectral",), 30), PRESETS["quick"].for_frames(1)))
    for images, labels, _ in batches.stream(range(6)):
        assert images.shape == (8, 32, 32, channels)
        assert (labels == 1).any((1, 2)).sum() == 2


def test_loose_labels_spare_real_frames(real, rendered, monkeypatch):
    monkeypatch.setattr("agrisim.learn.batches.loosen", lambda label, _: np.zeros_like(label))
    job = plan_training([open_dataset(real), open_dataset(rendered)], real_share=0.5, loose_labels=True)[0]
    labels = Batches(job).make(0)[1]
    assert np.isin(labels[:4], (1, 2)).any()
    assert not np.isin(labels[4:], (1, 2)).any()


def test_the_key_follows_content_and_not_place(real, tmp_path):
    shutil.copytree(real, tmp_path / "moved")
    job = plan_training([open_dataset(real)])[0]
    assert plan_training([open_dataset(tmp_path / "moved")])[0].key == job.key != replace(job, seed=1).key
    shutil.copy(real / "train/label/000001.png", tmp_path / "moved/train/label/000000.png")
    assert plan_training([open_dataset(tmp_path / "moved")])[0].key != job.key


def test_frames_are_matched_on_the_ground_where_that_is_known():
    scale = Inputs(("rgb",), 100, mm_per_pixel=2)
    assert scale.size_for(400, 200, native_mm=1) == (200, 100)
    assert scale.size_for(400, 200, native_mm=None) == (100, 50)


@pytest.mark.parametrize(
    ("options", "inputs"),
    [
        ("--16-bit", {"normalisation": "standard"}),
        ("", {"frame_size": (64, 48), "normalisation": "fixed"}),
    ],
)
def test_onnx_prepares_images_as_every_kind_of_model_does(
    agrisim, model, real, tmp_path, options, inputs, monkeypatch
):
    # ONNX runs in float32, and under a foreign normalisation many pixels are ties that bfloat16 would flip.
    monkeypatch.setattr("agrisim.learn.model.training_dtype", lambda _: torch.float32)
    trained = Model.load(model)
    trained.inputs = replace(trained.inputs, **inputs)
    trained.save(tmp_path)
    assert "agree on" in agrisim("export-onnx", tmp_path, "--out", tmp_path / "m.onnx", options).stdout
    assert "--overwrite" in agrisim("export-onnx", tmp_path, "--out", tmp_path / "m.onnx", status=1).stderr
    session, frame = (
        onnxruntime.InferenceSession(tmp_path / "m.onnx"),
        open_dataset(real).load(0, trained.bands),
    )
    for size in ((64, 48), (151, 93), (40, 53)):
        image = cv2.resize(np.dstack([frame.rgb, frame.nir]), size) * (
            np.uint16(257) if options else np.uint8(1)
        )
        label = session.run(["label"], {"image": image})[0]
        assert set(np.unique(label)) >= {0, 1}
        assert (label == trained.predict(image)).mean() > 0.998


def test_real_and_rendered_data_train_one_after_the_other(real, rendered):
    datasets = [open_dataset(real), open_dataset(rendered)]
    stages = plan_training(datasets)[0].stages
    assert [stage.real_share for stage in stages] == [0, 1]
    assert stages[1].config.peak_rate < stages[0].config.peak_rate
    assert [stage.real_share for stage in plan_training(datasets, real_share=0.25)[0].stages] == [0.25]


def test_a_folder_of_other_files_is_left_alone(agrisim, real, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "new or empty" in agrisim("train", real, "--steps 1 --out", tmp_path, status=1).stderr
    agrisim("train", real, "--steps 1 --out", tmp_path / "mine.safetensors")
    assert Model.load(tmp_path / "mine.safetensors").origin == open_dataset(real).split("train").origin


def test_one_gain_keeps_each_bands_colours_whatever_the_exposure(real):
    frame, inputs = open_dataset(real).load(0, ("rgb", "nir")), Inputs(("rgb", "nir"), 64)
    deeper = Frame({"rgb": frame.rgb * np.uint16(3), "nir": frame.nir * np.uint16(100)})
    first, second = (
        (i.pixels - i.mean) / i.deviation for i in (inputs.prepare(f, None) for f in (frame, deeper))
    )
    assert first == pytest.approx(second, abs=1e-5)
    assert (first[..., 1] + 2) / (first[..., 0] + 2) == pytest.approx(
        frame.rgb[..., 1] / frame.rgb[..., 0], rel=1e-4
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_crops_label_lies_on_its_pixels(seed):
    label = np.random.default_rng(seed).integers(0, 3, (6, 9), np.uint8).repeat(11, 0).repeat(11, 1)
    image = np.eye(3, dtype=np.uint8)[label] * 200
    frame = WorkingFrame(image, label, np.zeros(3), np.ones(3), [], False, False)
    config = replace(PRESETS["quick"], augmentation=Augmentation(white_balance=1, blur=0, noise=0))
    pixels, cut, _ = crop_example(frame, config, np.random.default_rng(seed))
    assert (pixels.argmax(2) == cut)[cut != 255].mean() > 0.99


def test_foreign_and_newer_model_files_are_refused(refusal, model, real, tmp_path):
    tensors, facts = storage.load_tensors(model / "model.safetensors")
    path = tmp_path / "model.safetensors"
    storage.save_tensors(path, tensors, facts | {"format": 99})
    assert "newer agrisim" in refusal("evaluate", path, real)
    storage.save_tensors(path, {}, facts)
    assert "not an agrisim model" in refusal("evaluate", path, real)
    path.write_text("weights")
    assert "not an agrisim model" in refusal("evaluate", path, real)
    assert "no model" in refusal("evaluate", tmp_path / "absent", real)


@pytest.mark.parametrize(
    "options",
    [
        "--steps 0",
        "--bands rgb,swir",
        "--schedule slow",
        "--device abacus",
        "--long-side 3",
        "--resolution 1",
        "--real-share 50",
        "--loose-labels",
        "--mm-per-pixel nan",
    ],
)
def test_bad_options_get_one_line_and_write_nothing(refusal, real, tmp_path, options):
    refusal("train", real, "--out", tmp_path / "m", options)
    assert not (tmp_path / "m").exists()


def test_a_crop_that_the_network_cannot_take_is_named(real, tmp_path):
    with pytest.raises(ag.AgrisimError, match="multiples of 16"):
        ag.train(real, tmp_path, schedule=replace(PRESETS["quick"], crop=40))


def test_without_torch_the_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "[learn]" in refusal("train data --out model")
