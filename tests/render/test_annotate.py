import json

import cv2
import numpy as np
import pytest

import agrisim as ag
from agrisim.frame import CLASSES, SOIL

LAYERS = ["label", "plant", "leaf", "species", "depth", "normal", "ndvi"]


def world_points(frame):
    """Each pixel's point, found through OpenCV from the metadata and the depth alone."""
    camera = frame.meta["camera"]
    pixels = np.dstack(np.meshgrid(*map(np.arange, camera["size"]))).reshape(-1, 1, 2).astype(float)
    rays = cv2.undistortPoints(pixels, np.array(camera["matrix"]), np.array(camera["distortion"]))[:, 0]
    local = np.column_stack([rays, np.ones(len(rays))]) * frame.depth.reshape(-1, 1)
    return (local @ np.transpose(camera["rotation"]) + camera["position"]).reshape(*frame.depth.shape, 3)


@pytest.mark.parametrize(
    "settings",
    [
        ("camera.distortion=-0.25", "camera.tilt=25"),
        ("camera.height=3.9", "camera.tilt=0", "weeds.per_m2=250", "weeds.stage=14", "weeds.planes=0.2"),
    ],
)
def test_every_layer_agrees_with_the_label(settings, small, renderer):
    plain = [f"{stand}={{wax: 0, dust: 0, chlorophyll: 1}}" for stand in ("crop", "weeds")]
    frame = renderer.render(small(*plain, *settings, size=(512, 512)).scene(0, 3), LAYERS)
    plants, on_plants = frame.meta["plants"], frame.label != SOIL
    assert len(plants) > (2000 if "camera.height=3.9" in settings else 20)
    assert json.loads(json.dumps(frame.meta, allow_nan=False)) == frame.meta
    assert [plant["id"] for plant in plants] == np.unique(frame.plant)[1:].tolist()
    classes = np.array([SOIL, *(CLASSES.index(plant["class"]) for plant in plants)])
    assert np.array_equal(classes[frame.plant], frame.label)
    assert np.array_equal(
        np.array([0, *(plant["species_id"] for plant in plants)])[frame.plant], frame.species
    )
    assert np.array_equal(frame.leaf > 0, on_plants)
    assert np.unique([frame.leaf.ravel(), frame.plant.ravel()], axis=1).shape[1] == frame.leaf.max() + 1
    for plant in plants[:: len(plants) // 20]:
        own = (frame.plant == plant["id"]).astype(np.uint8)
        assert (list(cv2.boundingRect(own)), own.sum()) == (plant["box"], plant["pixels"])
        assert 0 < plant["visible"] <= 1

    heights = world_points(frame)[..., 2]
    assert heights[on_plants].min() > 0.001
    assert np.quantile(heights[~on_plants], [0.01, 0.5]) == pytest.approx(0, abs=0.002)
    assert np.linalg.norm(frame.normal, axis=2) == pytest.approx(1, abs=1e-3)
    assert 0.6 < np.median(frame.ndvi[on_plants]) < 0.9
    assert 0 < np.median(frame.ndvi[~on_plants]) < 0.35


def test_a_calibrated_lens_bends_the_render_as_opencv_would(tmp_path):
    (tmp_path / "lens.yaml").write_text(
        "image_width: 320\nimage_height: 240\ncamera_matrix: {data: [310, 0, 165, 0, 305, 112, 0, 0, 1]}\n"
        "distortion_coefficients: {data: [-0.2, 0.08, 0.004, -0.003, 0.01, 0.03, 0.01, 0.005]}"
    )
    scene = ag.Scene(camera=ag.Camera(calibration=str(tmp_path / "lens.yaml"), tilt=15, heading=30, roll=5))
    scene.add_field(stage=16)
    point = ag.Material("vec4 material(Surface s) { return vec4(s.position, 0); }", 3)
    with ag.Renderer(materials={"point": point}) as renderer:
        frame = renderer.render(scene, ["point", "depth", "label"])
    errors = (
        np.linalg.norm(world_points(frame) - frame.point, axis=2) / frame.meta["camera"]["metres_per_pixel"]
    )
    assert errors[frame.label > 0].max() < 0.3
    assert errors.max() < 0.6


@pytest.mark.parametrize("camera", ["{height: 0.5, tilt: 0}", "{height: 1, tilt: 20, distortion: -0.1}"])
def test_depth_warps_one_survey_frame_onto_the_next(camera, small, renderer):
    soil = "soil={relief: 1.5, clod_size: 1.5, clods: 1, crust: 0}"
    plain = "sensor={noise: 0, jpeg: 100, sharpen: 0, blur: 1, glare: 0}"
    survey = "survey={frames: 2, overlap: 0.6, wobble: 2}"
    # A leaf hides other ground in each frame, and equipment moves with the camera.
    bare = ("crop.gaps=1", "weeds.per_m2=0", "equipment={wheel: 0, tines: 0, curtain: 0, frame: 0, shade: 0}")
    recipe = small(f"camera={camera}", soil, plain, survey, *bare, "light.diffuse=1", size=(384, 384))
    first, second = (renderer.render(recipe.scene(0, shot), ["rgb", "depth"]) for shot in (0, 1))
    lens = {name: np.array(value) for name, value in second.meta["camera"].items()}
    local = (world_points(first).reshape(-1, 3) - lens["position"]) @ lens["rotation"]
    pixels = cv2.projectPoints(local, np.zeros(3), np.zeros(3), lens["matrix"], lens["distortion"])[0]
    pixels = pixels.reshape(384, 384, 2).astype(np.float32)
    warped = cv2.remap(second.rgb[..., 1], pixels, None, cv2.INTER_LINEAR)

    errors = []
    for top, left in np.mgrid[8:340:32, 8:340:32].reshape(2, -1).T:
        window = np.s_[top - 8 : top + 40, left - 8 : left + 40]
        if pixels[window].min() >= 0 and pixels[window].max() <= 383:
            patch = first.rgb[top : top + 32, left : left + 32, 1]
            likeness = cv2.matchTemplate(warped[window], patch, cv2.TM_CCOEFF_NORMED)
            finer = cv2.resize(likeness, None, fx=9, fy=9, interpolation=cv2.INTER_CUBIC)
            errors.append(np.hypot(*np.subtract(cv2.minMaxLoc(finer)[3], len(finer) // 2)) / 9)
    assert len(errors) > 25
    assert max(errors) < 1


def test_stems_and_visible_shares(renderer):
    scene = ag.Scene(camera=ag.Camera.nadir(1, image_width=512, image_height=512))
    scene.add_plant("capsella_bursa_pastoris", at=(-0.2, 0.2), stage=33)
    scene.add_plant("capsella_bursa_pastoris", at=(0.466, 0.3), stage=33)
    scene.add_plant("capsella_bursa_pastoris", at=(0.1, -0.2), stage=33, label="crop")
    alone = {plant["uid"]: plant for plant in renderer.render(scene, "label").meta["plants"]}
    whole, under, cut = sorted(alone.values(), key=lambda plant: plant["stem"]["world"])
    assert (whole["visible"], whole["stem"]["hidden"], whole["stage"]) == (1, False, 33)
    assert cut["visible"] == pytest.approx(0.5, abs=0.15)
    assert under["class"] == "crop"

    scene.add_row("sugar_beet", (0.06, -0.2), (0.14, -0.2), spacing=0.04, stage=15)
    frame = renderer.render(scene, "plant")
    (covered,) = (plant for plant in frame.meta["plants"] if plant["uid"] == under["uid"])
    assert covered["visible"] == pytest.approx(covered["pixels"] / under["pixels"], abs=0.1)
    assert covered["visible"] < 0.8
    for plant in frame.meta["plants"]:
        column, row = np.round(plant["stem"]["pixel"]).astype(int)
        assert plant["stem"]["hidden"] == (column > 511 or frame.plant[row, column] not in (0, plant["id"]))


def test_bare_soil_has_every_layer_and_no_plants(renderer):
    camera = ag.Camera(image_width=32, image_height=32)
    frame = renderer.render(ag.Scene(camera=camera, soil=ag.Soil(stones=0, straw=0)), ["rgb", *LAYERS])
    assert frame.meta["plants"] == []
    assert not any(frame.layers[name].any() for name in ("label", "plant", "leaf", "species"))


@pytest.mark.parametrize("pattern", ["robot", "drone"])
def test_a_survey_sees_one_lasting_field(pattern, small, renderer):
    survey = f"survey={{pattern: {pattern}, frames: 6, lanes: 2, overlap: 0.6, side_overlap: 0.5}}"
    recipe = small(survey, "crop.stage=15", "camera.tilt=0", "camera.heading=0")
    frames = [renderer.render(recipe.scene(1, index), ["plant"]) for index in range(7)]
    sightings = [{plant["uid"]: plant for plant in frame.meta["plants"]} for frame in frames]
    known = {}
    for frame, plants in zip(frames[:6], sightings, strict=False):
        assert {plant["id"] for plant in plants.values()} == set(np.unique(frame.plant)[1:])
        for uid, plant in plants.items():
            facts = (uid, plant["species"], plant["stage"], plant["stem"]["world"])
            assert known.setdefault(plant["id"], facts) == facts
    assert len({uid for uid, *_ in known.values()}) == len(known)
    assert all(len(sightings[at].keys() & sightings[at + 1].keys()) > 3 for at in range(5))
    assert not sightings[6].keys() & sightings[0].keys()

    steps = np.diff([frame.meta["camera"]["position"][:2] for frame in frames[:6]], axis=0)
    ahead = 0.4 * 160 * frames[0].meta["camera"]["metres_per_pixel"]
    assert steps[:, 1] / ahead == pytest.approx(
        [1] * 5 if pattern == "robot" else [1, 1, 0, -1, -1], abs=0.01
    )
