"""What every network must do."""

import logging
import subprocess
import sys
from dataclasses import replace

import cv2
import huggingface_hub
import numpy as np
import onnxruntime
import pytest
import torch

import agrisim as ag
from agrisim.learn import model as models
from agrisim.learn import networks, storage
from agrisim.learn.config import PRESETS
from agrisim.learn.networks.convnext import ConvNeXt
from agrisim.learn.networks.timm_encoder import import_timm
from agrisim.learn.onnx_export import export
from agrisim.learn.plan import plan_training
from agrisim.learn.train import train

# Two of timm's smallest: a convolutional network and a transformer.
BANDS = {
    "untrained:convnext": "rgb,nir",
    "bonnet": "rgb",
    "untrained:test_resnet": "red,nir",
    "untrained:test_vit": "nir",
}


@pytest.fixture(scope="module", params=BANDS)
def trained(request, real, tmp_path_factory):
    """On real frames: the gains of rendered ones vary too widely for a toy that one band must tell apart."""
    out = tmp_path_factory.mktemp("network")
    return ag.train(real, out, network=request.param, bands=BANDS[request.param], steps=120, mm_per_pixel=2)


def pixels_of(frame, bands):
    return np.dstack([frame.layers[band] for band in bands])


def test_it_learns(trained, real):
    assert ag.evaluate(trained, real)["pooled"]["iou"]["plants"] > 50


def test_it_is_saved_whole(trained, real, tmp_path):
    trained.save(tmp_path)
    loaded, frame = ag.Model.load(tmp_path), ag.open_dataset(real).load(0, trained.bands)
    assert loaded.facts() == trained.facts()
    assert np.array_equal(loaded.predict(pixels_of(frame, trained.bands)), trained.predict(frame))


def test_its_tiles_leave_no_seams(trained, toy_field, tmp_path, monkeypatch):
    frame = ag.open_dataset(toy_field(tmp_path, 1, size=(603, 45))).load(0, trained.bands)
    whole = trained.predict(frame, mm_per_pixel=2)
    monkeypatch.setattr(models, "_TILE", 96)
    assert whole.any()
    # A transformer attends to the whole of each tile, so it cannot give just the same.
    assert (trained.predict(frame, mm_per_pixel=2) == whole).mean() > (
        0.99 if "vit" in trained.network else 0.9995
    )


def test_onnx_gives_its_labels_at_any_size(trained, real, tmp_path):
    export(trained, tmp_path / "m.onnx", native_mm=1.5)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    pixels = pixels_of(ag.open_dataset(real).load(0, trained.bands), trained.bands)
    for size in ((85, 64), (151, 93), (12, 53)):
        image = np.atleast_3d(cv2.resize(pixels, size))
        label, probabilities = session.run(None, {"image": image})
        assert (label == trained.predict(image, 1.5)).mean() > 0.998
        assert probabilities.sum(0) == pytest.approx(1, abs=1e-5)
    assert ag.evaluate(tmp_path / "m.onnx", real)["pooled"]["iou"]["plants"] > 30


@pytest.mark.parametrize("network", [*BANDS, "untrained:test_efficientnet"])
def test_a_resumed_run_ends_with_the_same_weights(network, rendered, real, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_CHECKPOINT_SECONDS", 0)
    job = plan_training([ag.open_dataset(rendered), ag.open_dataset(real)], steps=4, network=network)[0]
    whole, steps = train(job, tmp_path / "whole", torch.device("cpu")), []

    def interrupt(done, loss):
        steps.append(done)
        if steps.count(done) == 1 and done in (2, 7):  # Once in each stage.
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(job, tmp_path / "parts", torch.device("cpu"), interrupt)
    resumed = train(job, tmp_path / "parts", torch.device("cpu"), interrupt)
    assert steps == [0, 1, 2, 2, 3, 4, 4, 5, 6, 7, 7, 8]
    torch.testing.assert_close(resumed.net.state_dict(), whole.net.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("name", ["vit_small_patch14_dinov2", "mobilenetv3_small_050", "test_convnext"])
def test_encoders_of_any_strides_fit_the_decoder(name):
    net = networks.create_network(name, ["red", "green", "blue", "nir", "rededge"], 5, download=False).eval()
    assert net(torch.zeros(1, 5, 2 * net.stride, 3 * net.stride)).shape == (
        1,
        5,
        2 * net.stride,
        3 * net.stride,
    )


def test_the_encoder_is_timms_convnext():
    torch.manual_seed(0)
    theirs = import_timm().create_model("convnext_atto", ls_init_value=0.5).eval()
    ours, x = ConvNeXt(), torch.randn(1, 3, 64, 96)
    ours.load_state_dict({name: theirs.state_dict()[name] for name in ours.state_dict()})
    expected = theirs.forward_intermediates(x, indices=[0, 1, 2], intermediates_only=True)
    torch.testing.assert_close(ours(x), expected, rtol=1e-4, atol=1e-4)


def test_the_default_network_loads_without_timm_or_the_hub(model):
    script = f"import sys, agrisim; agrisim.Model.load({str(model)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert not {"timm", "huggingface_hub", "moderngl"} & set(loaded.split())


@pytest.fixture
def hub(monkeypatch):
    """Answers every download with this function's result."""

    def serve(download):
        monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)

    networks.available_network.cache_clear()
    yield serve
    networks.available_network.cache_clear()


def test_offline_it_trains_from_random_weights_and_says_so(hub, real, tmp_path, caplog):
    def offline(*_):
        raise ConnectionError

    hub(offline)
    with caplog.at_level(logging.WARNING):
        assert ag.train(real, tmp_path, network="convnext", steps=1).network == "untrained:convnext"
    assert "could not be downloaded" in caplog.text


def test_a_pretrained_encoder_starts_from_its_weights_and_learns_slowly(hub, real, tmp_path):
    weights = ConvNeXt().state_dict()
    storage.save_tensors(tmp_path / "hub.safetensors", weights, {})
    hub(lambda *_: tmp_path / "hub.safetensors")
    config = replace(PRESETS["quick"], network="convnext", steps=1, peak_rate=0.01)
    learned = ag.train(real, tmp_path / "model", schedule=config).net.encoder.state_dict()
    moved = {name: (learned[name] - weights[name]).abs().max().item() for name in weights}
    # Adam's first step moves each weight by the rate.
    assert moved["stem.0.weight"] == pytest.approx(config.rate(0) * config.encoder_rate, rel=0.01)
    assert moved["stages.0.blocks.0.conv_dw.weight"] == 0


@pytest.mark.parametrize("name", ["abacus", "hf-hub:someone/model", "untrained:mixer_s32_224"])
def test_a_network_that_cannot_be_used_is_one_line(refusal, real, tmp_path, name):
    assert "network" in refusal("train", real, "--network", name, "--out", tmp_path / "m")
