import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from agrisim import AgrisimError
from agrisim.stream import FieldStream, RenderedFrames

RANK = """
import json, sys
import torch.distributed as distributed
from torch.utils.data import DataLoader
from agrisim import Recipe
from agrisim.stream import FieldStream, RenderedFrames

stream = FieldStream(Recipe.preset("default").override(["camera={image_width: 32, image_height: 32}"]), 4)
distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=int(sys.argv[2]), world_size=2)
print(json.dumps([int(batch["index"]) for batch in DataLoader(stream, num_workers=1)]))
distributed.barrier()
distributed.destroy_process_group()
"""


def test_a_default_loader_gives_new_frames_after_the_parent_rendered(small, renderer):
    recipe = small(size=(48, 32))
    renderer.render(recipe.scene())
    stream = FieldStream(recipe, frames=5, seed=3)
    loader = DataLoader(stream, batch_size=2, num_workers=2)
    batches = [*loader, *loader, *DataLoader(stream, batch_size=2)]
    indices = torch.cat([batch["index"] for batch in batches]).tolist()
    assert len(set(indices)) == len(indices) == 15

    first = batches[0]
    assert (first["rgb"].shape, first["nir"].shape) == ((2, 3, 32, 48), (2, 1, 32, 48))
    assert (first["label"].shape, first["label"].dtype) == ((2, 32, 48), torch.int64)
    frame = renderer.render(recipe.scene(3, indices[1]))
    assert np.array_equal((first["rgb"][1] * 255).round().permute(1, 2, 0), frame.rgb)
    assert np.array_equal(first["label"][1], frame.label)


def test_distributed_ranks_share_no_frame(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    command = [sys.executable, "-c", RANK, tmp_path / "meeting"]
    ranks = [subprocess.Popen([*command, rank], stdout=subprocess.PIPE, text=True) for rank in "01"]
    indices = [
        index for rank in ranks for index in json.loads(rank.communicate(timeout=200)[0].splitlines()[-1])
    ]
    assert len(set(indices)) == len(indices) == 8


def test_an_unknown_layer_is_refused_at_once():
    with pytest.raises(AgrisimError, match="no layer 'nir'"):
        FieldStream("handheld", layers=["nir"])


def test_train_takes_a_recipe_and_writes_only_the_model(agrisim, refusal, contents, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = "--preset bonn --set 'camera={image_width: 96, image_height: 64}'"
    trained = agrisim(f"train {recipe} --frames 6 --steps 2 --bands rgb,nir --network bonnet --out model")
    assert "rendered on demand (6 frames)" in trained.stderr
    assert sorted(contents(tmp_path)) == ["model/agrisim.json", "model/model.safetensors"]
    assert "nothing to train on" in refusal("train --out other")
    agrisim("train --preset handheld --bands rgb,nir --network bonnet --out other", status=1)


def test_classes_by_group_name_every_crop_that_the_recipe_may_sow(small):
    recipe = small("crop.species={choice: [corn, bean], weights: [1000, 1]}", "crop.stage=14", size=(96, 64))
    frames = RenderedFrames(recipe, 1, 0, "group")
    assert list(frames.classes.names) == ["soil", "bean", "maize", "grass", "broadleaf"]
    assert 2 in frames.load(0, ("rgb",)).label


def test_frames_on_demand_have_the_classes_and_bands_of_stored_ones(small):
    recipe = small("weeds.species={echinochloa_crus_galli: 1, chenopodium_album: 1}", preset="handheld")
    frames = RenderedFrames(recipe, 1, 0, "beet,grass,broadleaf")
    fine, plain = frames.load(0, ("red",)), RenderedFrames(recipe, 1, 0).load(0, ("rgb",))
    assert np.array_equal(frames.classes.roles[fine.label], plain.label)
    assert set(fine.label.ravel()) == {0, 1, 2, 3}
    assert np.array_equal(fine.red, plain.rgb[..., 0])
