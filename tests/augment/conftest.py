import cv2
import numpy as np
import pytest
import torch

from agrisim.augment import sizes
from agrisim.augment.sizes import ShapeSize, Size, StyleSize
from agrisim.augment.train import GanJob, train_gans
from agrisim.datasets.codec import encode_png
from agrisim.datasets.read import open_dataset
from agrisim.frame import CROP, PALETTE, WEED

torch.set_num_threads(1)

TINY = Size(
    "tiny",
    ShapeSize(32, (16, 16, 8, 8), (8, 16, 16), batch=8, rate=2e-3, steps=250),
    StyleSize(48, 8, (16, 16, 8), (8, 3), (8, 8, 8), (8, 8, 8, 8), 1, (4e-3, 1e-3), 1.0, 30.0, steps=60),
)
UNTRAINED = "untrained:test_resnet"


@pytest.fixture(autouse=True, scope="package")
def tiny_size():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sizes.SIZES, "tiny", TINY)
        yield


def draw_rosette(label, stem, radius, leaves=4, turn=0.0, value=CROP):
    for leaf in range(leaves):
        angle = turn + 2 * np.pi * leaf / leaves
        centre = np.rint(np.add(stem, radius / 2 * np.array([np.cos(angle), np.sin(angle)]))).astype(int)
        cv2.ellipse(label, centre.tolist(), (radius // 2, radius // 5), np.degrees(angle), 0, 360, value, -1)
    return label


def write_field(root, frames, seed):
    """Two green rosettes, a blue weed that touches one, and a leaf that reaches in from outside."""
    for index in range(frames):
        rng = np.random.default_rng([seed, index])
        label = np.zeros((96, 160), np.uint8)
        cv2.circle(label, (52, 52), 9, WEED, -1)
        cv2.ellipse(label, (158, 88), (9, 4), 0, 0, 360, CROP, -1)
        for x in (40, 110):
            stem = np.add((x, 44), rng.integers(-4, 5, 2))
            draw_rosette(label, stem, int(rng.integers(20, 26)), int(rng.integers(3, 6)), rng.uniform(0, 7))
        colours = np.array([[110, 90, 70, 80], [50, 170, 40, 200], [50, 130, 170, 170]])
        pixels = (colours[label] + rng.integers(-15, 15, (*label.shape, 4))).astype(np.uint8)
        files = {"rgb": encode_png(pixels[..., :3]), "nir": encode_png(pixels[..., 3])}
        for folder, content in (files | {"label": encode_png(label, PALETTE)}).items():
            (root / folder).mkdir(parents=True, exist_ok=True)
            (root / folder / f"frame {index}.png").write_bytes(content)
    return root


@pytest.fixture(scope="session")
def rosette():
    return draw_rosette


@pytest.fixture(scope="package")
def field(tmp_path_factory):
    root = tmp_path_factory.mktemp("field")
    write_field(root / "train", 4, seed=1)
    write_field(root / "test", 2, seed=2)
    return root


@pytest.fixture(scope="package")
def simulated(tmp_path_factory, toy_field):
    """Passes for rendered. Its crops are discs."""
    return toy_field(tmp_path_factory.mktemp("simulated"), 10, seed=3, size=(128, 96), mm_per_pixel=2)


@pytest.fixture(scope="package")
def job(field):
    return GanJob(open_dataset(field).split("train"), ("rgb", "nir"), TINY, 250, 60, UNTRAINED)


@pytest.fixture(scope="package")
def gans(tmp_path_factory, job):
    """The folder of GANs that have really learned the field."""
    out = tmp_path_factory.mktemp("gans")
    train_gans(job, out, torch.device("cpu"))
    return out
