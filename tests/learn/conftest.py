import pytest
import torch

from agrisim.datasets.read import open_dataset
from agrisim.learn import augment
from agrisim.learn.plan import plan_training
from agrisim.learn.train import train

torch.set_num_threads(1)


@pytest.fixture(autouse=True, scope="module")
def small_crops():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(augment, "CROP_SIDE", 32)
        yield


@pytest.fixture(scope="session")
def real(tmp_path_factory, toy_field):
    root = tmp_path_factory.mktemp("real")
    toy_field(root / "train", 6, seed=1)
    toy_field(root / "test", 3, seed=2)
    return root


@pytest.fixture(scope="session")
def rendered(tmp_path_factory, toy_field):
    return toy_field(tmp_path_factory.mktemp("rendered") / "toy", 10, seed=3, mm_per_pixel=2)


@pytest.fixture(scope="session")
def model(tmp_path_factory, rendered):
    """The folder of an RGB+NIR model that has really learned the toy field."""
    out = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(augment, "CROP_SIDE", 32)
        train(plan_training([open_dataset(rendered)], "rgb,nir", steps=120)[0], out, torch.device("cpu"))
    return out
