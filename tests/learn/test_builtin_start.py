"""`train` goes on from the built-in model unless another network is named."""

from dataclasses import replace

import huggingface_hub
import pytest
import torch

import agrisim as ag
from agrisim.learn import job as jobs
from agrisim.learn.builtin import builtin
from agrisim.learn.config import PRESETS, TrainingConfig
from agrisim.learn.plan import plan_training
from agrisim.stream import RenderedFrames


def planned(*datasets, others=(), **options):
    return plan_training(datasets, schedule=TrainingConfig(), others=others, **options)[0]


def test_it_starts_as_the_builtin_model_of_the_recipes_crop_and_downloads_nothing(
    small, tmp_path, monkeypatch
):
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", None)
    ag.render_dataset(small(size=(96, 64)).with_crop("corn"), tmp_path / "data", 1)
    still = replace(TrainingConfig(), crop=32, peak_rate=1e-12)
    ag.train(tmp_path / "data", tmp_path / "model", schedule=still, steps=1, bands="red,nir")
    model, start = ag.Model.load(tmp_path / "model"), builtin().model("maize", ("nir", "red"))
    torch.testing.assert_close(dict(model.net.named_parameters()), dict(start.net.named_parameters()))
    assert (model.network, model.inputs.long_side, model.origin.used_photos) == ("convnext", 96, False)


def test_it_takes_any_classes_and_keeps_stems_on_masks_alone(agrisim, real, tmp_path):
    run = agrisim(
        "train", real, "--network Builtin --classes 0=soil,1=beet,2=grass --steps 2 --out", tmp_path
    )
    assert "Fine-tuning the built-in model for any crop" in run.stderr
    model = ag.Model.load(tmp_path)
    assert list(model.classes.names) == ["soil", "beet", "grass"]
    assert model.net.stem_head is not None


@pytest.mark.parametrize(
    ("species", "crop"),
    [
        (["corn"], "maize"),
        (["paper_beet"], None),
        (["bean", "maize"], None),
        (["{choice: [bean, maize]}"], None),
    ],
)
def test_only_one_shipped_crop_picks_the_start(small, real, species, crop):
    rendered = [RenderedFrames(small(f"crop.species={name}"), 1, 0) for name in species]
    first, second = planned(ag.open_dataset(real), others=rendered).stages
    assert (first.from_builtin, first.builtin_crop, second.from_builtin) == (True, crop, False)


def test_another_builtin_model_makes_another_job(real, monkeypatch):
    data, shipped = ag.open_dataset(real), builtin()
    keys = planned(data).key, planned(data, network="bonnet").key
    monkeypatch.setattr(jobs, "builtin", lambda: replace(shipped, facts=shipped.facts | {"key": "newer"}))
    assert planned(data).key != keys[0]
    assert planned(data, network="bonnet").key == keys[1]
    assert not plan_training([data], schedule=PRESETS["paper"])[0].from_builtin
