"""The built-in model's stored weights, and the scale that it chooses."""

import numpy as np
import pytest
from PIL import Image

import agrisim as ag
from agrisim.datasets.read import find_images
from agrisim.learn.builtin import BANDS, WEIGHTS, builtin
from agrisim.learn.inputs import resize
from agrisim.learn.metrics import class_scores, confusion
from agrisim.learn.plan import plan_training
from agrisim.learn.scale import NARROWEST_LEAF, WIDEST_LEAF, best_long_side, leaf_width
from agrisim.prediction.choose import choose_model
from agrisim.recipe.flora import shipped_crops
from agrisim.stream import RenderedFrames


def row_of(renderer, crop, height=0.7, side=448):
    camera = ag.Camera(image_width=side, image_height=side, height=height, fov=50)
    scene = ag.Scene(camera=camera, light=ag.Sun(elevation=60, diffuse=0.7), seed=3)
    scene.add_row(crop, start=(0, -0.96), end=(0, 0.96), spacing=0.16, stage=13)
    scene.scatter_weeds(per_m2=25)
    frame = renderer.render(scene)
    frame.layers["red"] = np.ascontiguousarray(frame.rgb[..., 0])
    return frame


def test_it_is_small_whole_and_knows_every_shipped_crop():
    assert WEIGHTS.stat().st_size <= 15e6
    assert all(tensor.isfinite().all() for tensor in builtin().tensors.values())
    assert set(builtin().crops) == set(shipped_crops())
    assert not builtin().model("maize").origin.used_photos


@pytest.mark.parametrize("bands", BANDS, ids="+".join)
def test_it_finds_the_crop_that_is_named_in_any_bands(renderer, bands):
    frame = row_of(renderer, "maize")

    def crop_iou(crop):
        model = builtin().model(crop, bands)
        model.inputs = model.inputs.for_frames(None, 448)
        return class_scores(confusion(frame.label, model.predict(frame)))["iou"][1]

    assert crop_iou("maize") > 55
    assert crop_iou("peanut") < 25


def test_close_ups_are_shrunk_until_the_leaves_have_a_fit_width(renderer):
    frame = row_of(renderer, "bean", height=0.9, side=1024)
    side = best_long_side(builtin().model("bean"), [frame])
    width = leaf_width((frame.label > 0).view(np.uint8)) * side / 1024
    assert side < 900 and NARROWEST_LEAF < width < 1.3 * WIDEST_LEAF
    doubled = ag.Frame({"rgb": resize(frame.rgb, (2048, 2048))})
    assert abs(best_long_side(builtin().model("bean"), [doubled]) - side) <= 32


@pytest.mark.parametrize(
    ("preset", "long_side", "expected"),
    [("default", None, True), ("default", 512, False), ("bonn", None, False)],
)
def test_frames_of_many_resolutions_make_a_model_of_any_scale(preset, long_side, expected):
    frames = RenderedFrames(ag.Recipe.preset(preset), 32, seed=0)
    assert plan_training([], "rgb", long_side=long_side, others=[frames])[0].any_scale == expected


def test_a_model_of_any_scale_shrinks_close_ups_of_unknown_resolution(renderer, tmp_path):
    Image.fromarray(row_of(renderer, "bean", height=0.9, side=1024).rgb).save(tmp_path / "a.bmp")
    model = builtin().model("bean")

    def side(**options):
        return choose_model(model, lambda bands: find_images(tmp_path, bands), **options).inputs.long_side

    assert side() == 1024
    model.training.any_scale = True
    assert side() < 900 and side(long_side=1000) == 1000
