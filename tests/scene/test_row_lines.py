import cv2
import numpy as np
import pytest

from agrisim import Recipe
from agrisim.scene.field_facts import describe_field
from agrisim.scene.terrain import view_of

EXACT = {"row_spacing": 0.5, "spacing": 0.2, "jitter": 0, "gaps": 0, "doubles": 0, "stage": 12}
CAMERAS = {
    "down": {"height": 2, "heading": 25, "distortion": -0.15},
    "forward": {"height": 1.2, "tilt": 72, "heading": 8, "fov": 70, "distortion": -0.1},
    "fisheye": {"height": 1.2, "tilt": 50, "projection": "fisheye", "fov": 170, "roll": 10},
    "orthographic": {"projection": "orthographic", "gsd": 0.02, "heading": 60},
}


def scene_of(camera, **sections):
    camera = {"image_width": 320, "image_height": 240, "x": 0.1, **camera}
    return Recipe.from_dict(
        {"base": None, "camera": camera, "crop": EXACT, "weeds": {"per_m2": 0}, **sections}
    ).scene()


def rows_of(camera, **sections):
    scene = scene_of(camera, **sections)
    return describe_field(scene, view_of(scene))["rows"]


def distances(points, line):
    start, step = line[:-1], np.diff(line, axis=0)
    shares = (((points[:, None] - start) * step).sum(2) / (step * step).sum(1).clip(1e-9)).clip(0, 1)
    return np.linalg.norm(start + shares[..., None] * step - points[:, None], axis=2).min(1)


@pytest.mark.parametrize("name", CAMERAS)
def test_every_near_stem_lies_on_its_rows_line(renderer, name):
    meta = renderer.render(
        scene_of(CAMERAS[name], terrain={"slope": 6, "uphill": 40, "ridges": 0.15}), "label"
    ).meta
    lines = {row["number"]: np.array(row["pixel"]) for row in meta["rows"]}
    stems = np.array([[*plant["stem"]["pixel"], *plant["stem"]["world"]] for plant in meta["plants"]])
    stems = stems[(abs(stems[:, :2] - (159.5, 119.5)) < (150, 110)).all(1) & (abs(stems[:, 2]) < 3)]
    assert len(stems) > 10
    for number in np.unique(np.round(stems[:, 2] / 0.5)):
        own = stems[np.round(stems[:, 2] / 0.5) == number]
        assert distances(own[:, :2], lines[number]).max() < 1


def test_the_pixels_are_opencvs_and_a_line_runs_from_edge_to_edge():
    scene = scene_of(CAMERAS["down"], terrain={"slope": 10, "uphill": 0})
    view = view_of(scene)
    rows = describe_field(scene, view)["rows"]
    in_view = view.ground_at(view.pixel_grid(9, 9), 100)[:, 0]
    assert [row["number"] for row in rows] == [
        n for n in range(-9, 9) if in_view.min() < n / 2 < in_view.max()
    ]
    for row in rows:
        world, pixels = np.array(row["world"]), np.array(row["pixel"])
        assert np.allclose(world[:, 2], np.tan(np.radians(10)) * world[:, 1], atol=1e-4)
        local, still = (world - view.position) @ view.rotation, np.zeros(3)
        expected = cv2.projectPoints(local, still, still, view.lens.matrix, np.array(view.lens.distortion))[0]
        assert np.allclose(pixels, expected[:, 0], atol=0.02)
        to_edge = ((160, 120) - abs(pixels[[0, -1]] - (159.5, 119.5))).min(1)
        assert (to_edge >= 0).all() and (to_edge < 0.5).all()


def test_lines_skip_tramlines_and_turn_on_the_headland():
    field = {"length": 20, "width": 5, "headland": 4, "tramlines": 12, "gauge": 2}
    rows = rows_of({"projection": "orthographic", "gsd": 0.04, "y": 7}, field=field)
    body, headland = ([row for row in rows if row["headland"] == turned] for turned in (False, True))
    assert [row["number"] for row in body] == [-5, -4, -3, -1, 0, 1, 3, 4, 5]
    assert {row["world"][-1][1] for row in body} == {6}
    assert [row["world"][0][:2] for row in headland] == [[-2.5, y] for y in (6.5, 7.5, 8, 8.5, 9.5, 10)]


def test_a_row_given_by_its_ends_has_them():
    given = [{"start": [0, -0.3], "end": [0.4, 0.5], "label": "weed"}, {"start": [9, 0], "end": [9, 1]}]
    (row,) = rows_of({"height": 3}, field={"rows": given})
    assert (row["world"][0], row["world"][-1], row["class"]) == ([0, -0.3, 0], [0.4, 0.5, 0], "weed")


def test_a_camera_that_looks_up_sees_no_rows():
    assert rows_of({"tilt": 170}) == []
