"""Views that reach the horizon, and fisheyes."""

import dataclasses

import cv2
import numpy as np
import pytest

import agrisim as ag
from agrisim.frame import CROP

PLAIN = ag.Sensor(blur=0, noise=0, vignetting=0, gamma=1, metering=0)
MATRIX = np.array([[62.0, 0, 97], [0, 61, 78], [0, 0, 1]])
FISHEYE = [-0.03, 0.01, -0.004, 0.0005]


def forward(side=192, **camera):
    lens = ag.Camera(**{"height": 1.2, "tilt": 75, "fov": 70, **camera}, image_width=side, image_height=side)
    scene = ag.Scene(lens, sensor=PLAIN)
    scene.add_field(stage=17)
    return scene


@pytest.mark.parametrize("tilt", [75, 90, 110, -80])
def test_the_sky_begins_at_the_horizon_and_the_crop_reaches_it(tilt, renderer):
    frame = renderer.render(forward(tilt=tilt), ["rgb", "label", "sky", "depth", "normal"])
    (_, _, _), (_, focal, middle), _ = frame.meta["camera"]["matrix"]
    below = np.sign(tilt) * (np.arange(192) - middle) + focal / np.tan(np.radians(abs(tilt)))
    assert frame.sky[below < 0].all() and not frame.sky[below > 0].any()
    assert not any(frame.layers[name][frame.sky == 1].any() for name in ("label", "depth", "normal"))
    assert (frame.depth[frame.sky == 0] > 0).all()
    assert (frame.label[(below > 0) & (below < 3)] == CROP).mean() > 0.8
    assert frame.rgb[frame.sky == 1].mean() > frame.rgb[frame.sky == 0].mean() > 10


def test_straight_up_there_is_only_sky(renderer):
    frame = renderer.render(forward(tilt=180))
    assert frame.sky.all() and not frame.meta["plants"]


def test_the_sky_is_a_default_layer_only_where_it_can_show(small):
    assert "sky" in small(preset="forward").default_layers
    assert "sky" not in small().default_layers


def test_a_clear_sky_is_blue_and_haze_pales_the_distance(renderer):
    scene = forward(height=30, tilt=85)
    clear, hazy = (
        renderer.render(dataclasses.replace(scene, sky=ag.Sky(clouds=0, visibility=metres)), ["rgb", "depth"])
        for metres in (100000, 1500)
    )
    red, _, blue = clear.rgb[:10].mean((0, 1))
    assert blue > 1.5 * red
    gain = hazy.rgb[..., 2].astype(float) - clear.rgb[..., 2]
    near, far = (gain[(clear.depth > low) & (clear.depth < 2 * low)].mean() for low in (40, 400))
    assert far > 3 * near > 0


def test_shadows_fall_near_and_far(renderer):
    scene = forward(384, tilt=70)
    scene.soil = ag.Soil(relief=0)
    lit, shaded = (
        renderer.render(
            dataclasses.replace(scene, light=ag.Sun(elevation=35, azimuth=90, shadows=s)),
            ["rgb", "label", "depth"],
        )
        for s in (0, 1)
    )
    # The soil under cards, impostors and the canopy layer.
    soils = ((lit.label == 0) & (lit.depth > low) & (lit.depth < 1.4 * low) for low in (1.5, 6, 25))
    near, *further = (1 - shaded.rgb[soil].mean() / lit.rgb[soil].mean() for soil in soils)
    assert near > 0.05 and further == pytest.approx([near] * 2, rel=0.5)


@pytest.mark.parametrize("preset", ["forward", "aerial"])
def test_a_layer_alone_has_the_pixels_that_it_has_with_the_others(preset, small, renderer):
    recipe = small(
        "camera.model=rededge-mx", "camera.fov=20" * (preset == "aerial") or "camera.tilt=75", preset=preset
    )
    together = renderer.render(recipe.scene(0, 1), recipe.layers)
    assert together.plant.any()
    renderer.render(recipe.scene(0, 2))
    for name in ("label", "plant", "sky", "red_edge", "depth"):
        assert np.array_equal(
            renderer.render(recipe.scene(0, 1), [name]).layers[name], together.layers[name]
        ), name
    relit = recipe.override(["light.elevation=9", "light.azimuth=77"]).scene(0, 1)
    assert np.array_equal(renderer.render(relit, ["plant"]).plant, together.plant)


def test_ids_last_through_a_survey_that_looks_ahead(small, renderer):
    recipe = small("survey.frames=3", "camera.tilt=72", "camera.fov=25", "crop.stage=18", preset="forward")
    frames = [renderer.render(recipe.scene(0, index), ["plant"]).meta["plants"] for index in range(3)]
    pairs = {(plant["id"], plant["uid"]) for plants in frames for plant in plants}
    assert len(pairs) == len(dict(pairs)) == len({uid for _, uid in pairs}) < sum(map(len, frames))
    assert max(plant["stem"]["world"][1] for plant in frames[0]) > 8 * recipe.scene().camera.height


@pytest.mark.parametrize(
    "text",
    [
        f"image_width: 192\nimage_height: 160\ncamera_matrix: {MATRIX.ravel().tolist()}\n"
        f"distortion_model: equidistant\ndistortion_coefficients: {FISHEYE}",
        "cam0: {camera_model: pinhole, intrinsics: [62, 61, 97, 78], distortion_model: equidistant, "
        f"distortion_coeffs: {FISHEYE}, resolution: [192, 160]}}",
    ],
    ids=["ROS", "Kalibr"],
)
def test_a_fisheye_calibration_projects_as_opencv_does(text, tmp_path, renderer):
    (tmp_path / "lens.yaml").write_text(text)
    scene = ag.Scene(
        ag.Camera(calibration=str(tmp_path / "lens.yaml"), height=0.5, tilt=30), soil=ag.Soil(relief=0)
    )
    for at in ((0, 0.3), (0.7, 0.2), (-0.5, -0.2), (-0.3, 0.9)):
        scene.add_plant("sugar_beet", at=at, stage=15)
    frame = renderer.render(scene, ["plant", "depth", "sky"])
    camera = frame.meta["camera"]
    assert (camera["projection"], camera["distortion"]) == ("fisheye", FISHEYE) and frame.sky.any()
    assert len(frame.meta["plants"]) == 4
    for plant in frame.meta["plants"]:
        local = (np.array(plant["stem"]["world"]) - camera["position"]) @ camera["rotation"]
        pixel = cv2.fisheye.projectPoints(
            local[None, None], np.zeros(3), np.zeros(3), MATRIX, np.array(FISHEYE)
        )[0][0, 0]
        assert plant["stem"]["pixel"] == pytest.approx(pixel, abs=0.02)
        assert np.argwhere(frame.plant == plant["id"]).mean(0)[::-1] == pytest.approx(pixel, abs=5)
        assert np.median(frame.depth[frame.plant == plant["id"]]) == pytest.approx(
            np.linalg.norm(local), abs=0.06
        )


def test_only_a_fisheye_sees_more_than_120_degrees():
    assert ag.Camera(projection="fisheye", fov=190).lens.corner_radius() > np.pi / 2
    with pytest.raises(ag.AgrisimError, match="projection: fisheye"):
        ag.Camera(fov=130)


def test_a_rigs_parts_stay_out_of_a_forward_view(renderer):
    scene = forward()
    rigged = dataclasses.replace(scene, equipment=ag.Equipment(wheel=1, curtain=1, shade=1))
    assert np.array_equal(renderer.render(rigged).rgb, renderer.render(scene).rgb)
