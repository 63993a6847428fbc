"""Ground in world space: where it lies, what stands on it, and what it hides."""

import dataclasses

import cv2
import numpy as np
import pytest
import trimesh

import agrisim as ag
from agrisim.recipe.field import FieldPlan
from agrisim.scene.terrain import surface_of, view_of

BARE = ag.Soil(stones=0, straw=0)
SMOOTH = BARE.replace(relief=0)
PLAIN = ag.Sensor(blur=0, noise=0, vignetting=0, gamma=1, metering=0)
TERRAINS = {
    "ridges": ag.Terrain(ridges=0.15),
    "beds on a slope": ag.Terrain(beds=0.12, rows_per_bed=2, slope=12, uphill=50),
    "ruts": ag.Terrain(ruts=0.1),
}


def field(terrain, soil=SMOOTH, side=256, **camera):
    lens = ag.Camera(
        **{"height": 1.5, "tilt": 40, "heading": 30, **camera}, image_width=side, image_height=side
    )
    plan = FieldPlan(tramlines=4, gauge=1) if terrain == TERRAINS["ruts"] else FieldPlan()
    return ag.Scene(lens, soil=soil, sensor=PLAIN, terrain=terrain, field_plan=plan)


def points_of(frame, scene):
    view = view_of(scene)
    rays = view.lens.rays(np.dstack(np.indices(frame.depth.shape)[::-1]).reshape(-1, 2)) @ view.rotation.T
    return view.position + rays.reshape(*frame.depth.shape, 3) * frame.depth[..., None]


def normals_of(points):
    normals = np.cross(*np.gradient(points, axis=(0, 1)))
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


@pytest.mark.parametrize("name", TERRAINS)
def test_depth_and_normal_are_those_of_the_height_function(name, renderer):
    scene = field(TERRAINS[name], side=512)
    frame, surface = renderer.render(scene, ["depth", "normal"]), surface_of(scene)
    x, y, z = np.moveaxis(points_of(frame, scene), 2, 0)
    assert np.ptp(surface.sunk(x, y)) > 0.1
    assert np.quantile(np.abs(z - surface.height(x, y)), 0.95) < 0.012
    rises = [surface.height(x + dx, y + dy) - surface.height(x, y) for dx, dy in 1e-4 * np.eye(2)]
    expected = np.dstack([-rises[0], -rises[1], np.full(x.shape, 1e-4)])
    cosines = (frame.normal * expected).sum(2) / np.linalg.norm(expected, axis=2)
    assert np.quantile(cosines, 0.05) > np.cos(np.radians(10))


def test_the_shaders_height_is_numpys_own(renderer):
    """From above, nothing is a mesh, and each pixel evaluates the function."""
    plan = FieldPlan(length=8, width=7, headland=2, tramlines=3, gauge=1)
    camera = ag.Camera(projection="orthographic", gsd=0.04, height=5, image_width=256, image_height=256)
    scene = ag.Scene(
        camera, soil=SMOOTH, terrain=ag.Terrain(ridges=0.1, beds=0.07, ruts=0.15, slope=5), field_plan=plan
    )
    frame = renderer.render(scene, ["depth"])
    columns, rows = np.meshgrid(np.arange(256) + 0.5, np.arange(256) + 0.5)
    x, y = np.tensordot(frame.meta["camera"]["to_ground"], [columns, rows, np.ones_like(rows)], 1)
    assert 5 - frame.depth == pytest.approx(surface_of(scene).height(x, y), abs=2e-4)


def test_the_picture_is_lit_as_its_normals_say(renderer):
    scene = field(TERRAINS["ridges"], SMOOTH.replace(mottle=0, damp_patches=0))
    scene.light = ag.Sun(elevation=55, azimuth=90, diffuse=0.05, contact=0)
    frame = renderer.render(scene, ["rgb", "normal"])
    facing = (frame.normal @ (np.cos(np.radians(55)), 0, np.sin(np.radians(55)))).clip(0)
    assert np.corrcoef(facing.ravel(), frame.rgb[..., 0].ravel())[0, 1] > 0.9


def test_ridges_shade_their_furrows_in_a_low_sun(renderer):
    scene = field(TERRAINS["ridges"], tilt=0, heading=0)
    scene.light = ag.Sun(elevation=15, azimuth=90, diffuse=0.1)
    frame, unshaded = (
        renderer.render(
            dataclasses.replace(scene, light=scene.light.replace(shadows=shadows)), ["rgb", "depth"]
        )
        for shadows in (1, 0)
    )
    light, low = frame.rgb[..., 0] / np.maximum(unshaded.rgb[..., 0], 1), frame.depth > 1.62
    assert light[low].mean() < 0.5 < 0.85 < light[frame.depth < 1.505].mean()


@pytest.mark.parametrize("name", ["ridges", "beds on a slope"])
def test_plants_and_clutter_stand_on_it(name, renderer):
    scene = field(TERRAINS[name], SMOOTH.replace(stones=400, stone_size=0.008), tilt=0)
    scene.add_field(stage=12)
    scene.scatter_weeds(60, stage=12)
    frame, surface = renderer.render(scene, ["label", "depth", "plant"]), surface_of(scene)
    x, y, z = np.moveaxis(points_of(frame, scene), 2, 0)
    over = z - surface.height(x, y)
    assert 0 < over[frame.label > 0].min() < over[frame.label > 0].max() < 0.12
    assert np.quantile(over[frame.label == 0], 0.999) < 0.04
    stems = np.array([plant["stem"]["world"] for plant in frame.meta["plants"]])
    assert stems[:, 2] == pytest.approx(surface.height(*stems.T[:2]), abs=1e-4)
    assert np.ptp(surface.sunk(*stems.T[:2])) > 0.1


def test_a_ridge_hides_what_grows_behind_it(renderer):
    def seen(ridges):
        scene = field(ag.Terrain(ridges=ridges), height=0.3, tilt=75, heading=-90, fov=40)
        scene.add_plant("sugar_beet", at=(0.75, 0), stage=12)
        return np.count_nonzero(renderer.render(scene, ["label"]).label)

    assert seen(0) > 50 and seen(0.2) == 0


def test_near_clods_are_solid_in_an_oblique_view(renderer):
    def render(relief):
        soil = BARE.replace(relief=relief, clods=1, clod_size=2, crust=0)
        scene = field(ag.Terrain(), soil, 384, height=0.3, tilt=62, fov=35)
        scene.scatter_weeds(600, stage=10, in_row=0)
        frame = renderer.render(scene, ["label", "depth", "normal"])
        return frame, points_of(frame, scene)

    (flat, level), (rough, points) = render(0), render(1)
    assert np.abs(level[flat.label == 0, 2]).max() < 0.001
    assert np.ptp(points[rough.label == 0, 2]) > 0.04
    hidden = (flat.label > 0) & (rough.label == 0)
    assert hidden.sum() > 0.2 * (flat.label > 0).sum()
    assert (rough.depth < flat.depth)[hidden].all()
    # The mesh is coarser than the pixels, so the normals agree once both are smoothed.
    drawn, derived = (cv2.GaussianBlur(image, (0, 0), 5) for image in (rough.normal, normals_of(points)))
    soil = cv2.erode((rough.label == 0).astype(np.uint8), np.ones((15, 15))) > 0
    assert all(np.corrcoef(drawn[soil, axis], derived[soil, axis])[0, 1] > 0.6 for axis in (0, 1))


def test_clods_are_solid_from_above_on_request(renderer):
    def relief(clods):
        return np.ptp(
            renderer.render(field(ag.Terrain(clods=clods), BARE, height=0.5, tilt=0), ["depth"]).depth
        )

    assert relief("auto") < 1e-5 and relief("solid") > 0.02


def test_the_exported_soil_has_its_ridges(tmp_path):
    scene = field(TERRAINS["ridges"], tilt=0)
    scene.add_field(stage=14)
    ag.export_gltf(scene, tmp_path / "field.glb")
    x, y, z = trimesh.load_scene(tmp_path / "field.glb").geometry["soil"].vertices.T
    assert np.ptp(z) > 0.13 and z == pytest.approx(surface_of(scene).height(x, y), abs=0.02)


def test_clods_true_names_the_choices():
    with pytest.raises(ag.AgrisimError, match="'auto' or 'solid'"):
        ag.Terrain(clods=True)
