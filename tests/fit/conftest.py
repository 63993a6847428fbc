from pathlib import Path

import pytest
from PIL import Image

from agrisim import Recipe
from agrisim.datasets.codec import encode_png
from agrisim.datasets.manifest import Manifest
from agrisim.fit import Known, fit
from agrisim.frame import PALETTE

# A field unlike the fit's first guess in every way that the tests look at.
FIELD = {
    "camera": {"image_width": 384, "image_height": 288, "fov": 55, "height": 1.1, "heading": 30, "tilt": 0},
    "crop": {"stage": 16, "row_spacing": 0.45, "spacing": 0.22, "size": 0.95, "gaps": 0.1, "chlorophyll": 1},
    "weeds": {"per_m2": 10, "stage": 16, "old": 0.02},
    "soil": {"yellowness": 0.8, "redness": 0.6, "brightness": 0.15, "moisture": 0, "litter": 10},
    "light": {"diffuse": 0.15, "elevation": 40},
    "sensor": {"metering": 1, "exposure": -1, "gamma": 2, "contrast": 0.6, "warmth": 0, "saturation": 1},
}
LENS = {"sensor.blur": 1.0, "sensor.sharpen": 0.3, "sensor.vignetting": 0.5, "sensor.band_shift": 0}


@pytest.fixture(scope="session")
def field():
    """Over a stored recipe of ordinary fields, since `default` spans far more than one field does."""
    ordinary = Manifest.load(Path(__file__).parents[1] / "format_1/dataset").recipe
    # A fit does not estimate the mix of weeds, so the field has the one that it assumes.
    weeds = Recipe.preset("default").to_dict()["weeds"]
    mix = {f"weeds.{name}": weeds[name] for name in ("species", "dominance")}
    return Recipe.from_dict(ordinary).with_values(FIELD | LENS | mix | {"camera.x": [-0.25, 0.25]})


@pytest.fixture(scope="session")
def frames(field, renderer):
    return [renderer.render(field.scene(1, index), describe=False) for index in range(16)]


@pytest.fixture(scope="session")
def write_photos():
    def write(root, frames, layers=("rgb", "nir")):
        for layer in layers:
            (root / layer).mkdir(parents=True)
            for number, frame in enumerate(frames):
                path = root / layer / f"{number}.png"
                if layer == "label":
                    path.write_bytes(encode_png(frame.label, PALETTE))
                else:
                    Image.fromarray(frame.layers[layer]).save(path, compress_level=1)
        return root

    return write


@pytest.fixture(scope="session")
def fitted(tmp_path_factory, frames, write_photos):
    root = tmp_path_factory.mktemp("fit")
    photos = write_photos(root / "photos", frames, ["rgb", "nir"])
    return root / "my field", fit(
        photos / "rgb", root / "my field", Known(crop="sugar_beet", row_spacing=0.45), trials=160
    )
