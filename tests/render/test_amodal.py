import numpy as np
import pytest
import trimesh

import agrisim as ag


def test_an_amodal_mask_is_what_the_plant_shows_alone(renderer, tmp_path):
    camera = ag.Camera.nadir(0.8, image_width=192, image_height=192)
    scene = ag.Scene(camera)
    for at, stage in (((0, 0), 19), ((0.06, 0.02), 16), ((-0.04, 0.05), 17), ((0.02, -0.07), 16)):
        scene.add_plant("sugar_beet", at=at, stage=stage)
    trimesh.creation.box((0.03, 0.6, 0.01)).export(tmp_path / "bar.ply")
    scene.add_mesh(tmp_path / "bar.ply", (0.03, 0), "soil", lift=0.3, up="z")
    frame = renderer.render(scene, ["amodal", "plant"])
    assert frame.amodal.dtype == np.uint16 and np.array_equal(frame.amodal[..., 0], frame.plant)
    assert frame.amodal[..., 2].any() and frame.amodal[frame.plant == 0].any()
    for planting in scene.plantings:
        alone = renderer.render(ag.Scene(camera, plantings=[planting]), ["plant"])
        (plant,) = (one for one in frame.meta["plants"] if one["uid"] == alone.meta["plants"][0]["uid"])
        assert np.array_equal((frame.amodal == plant["id"]).sum(2), alone.plant)
        assert plant["visible"] == pytest.approx(plant["pixels"] / alone.plant.sum(), abs=0.08)


def test_impostors_have_amodal_masks(small, renderer):
    frame = renderer.render(small("camera.height=10", "crop.stage=35", preset="aerial").scene(), ["amodal"])
    whole = np.bincount(frame.amodal.ravel())
    inside = [
        p
        for p in frame.meta["plants"]
        if p["class"] == "crop" and 20 < min(p["stem"]["pixel"]) < max(p["stem"]["pixel"]) < 140
    ]
    shares = np.array([(plant["pixels"] / whole[plant["id"]], plant["visible"]) for plant in inside])
    assert shares[:, 0].mean() < 0.85 and np.abs(np.diff(shares)).mean() < 0.06
