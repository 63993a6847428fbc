import time

import pytest

from agrisim.batch.runner import render_dataset
from agrisim.recipe import Recipe


@pytest.fixture(scope="session")
def recipe():
    return Recipe.preset("default").with_values({"camera.image_width": 96, "camera.image_height": 64})


@pytest.fixture(scope="session")
def undisturbed(recipe, tmp_path_factory):
    """Twenty frames from one worker in one go: what every other way of rendering must equal."""
    out = tmp_path_factory.mktemp("undisturbed")
    render_dataset(recipe, out, 20, workers=1)
    return out


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
