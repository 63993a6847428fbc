import shutil

import pytest

import agrisim as ag
from agrisim.datasets.read import find_images


def test_results_among_the_photos_are_neither_photos_nor_labels(toy_field, tmp_path):
    shutil.rmtree(toy_field(tmp_path, 2, nir=False) / "label")
    for kind in ("coco", "yolo"):
        options = {"crop": "maize", "long_side": 64, "instances": kind, "confidence": True}
        ag.predict("builtin", tmp_path, tmp_path / "out", **options)
    assert len(find_images(tmp_path)) == 2
    with pytest.raises(ag.AgrisimError, match="label"):
        ag.open_dataset(tmp_path)
