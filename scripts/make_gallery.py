"""Render the pictures in docs/images."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import agrisim as ag
from agrisim.frame import PALETTE
from agrisim.recipe.flora import load_species, shipped_crops, shipped_species

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(name: str, rows: list[list[np.ndarray]], width: int) -> None:
    sheet = Image.fromarray(np.vstack([np.hstack(row) for row in rows]))
    sheet.thumbnail((width, 10 * width), Image.Resampling.LANCZOS)
    sheet.save(IMAGES / f"{name}.jpg", quality=85)


def passes(frame: ag.Frame) -> list[np.ndarray]:
    return [frame.rgb, np.dstack([frame.nir] * 3), PALETTE[frame.label]]


def specimen(renderer: ag.Renderer, species: str, stage: int) -> np.ndarray:
    """From as close as shows the whole plant."""
    camera = ag.Camera.nadir(5, image_width=240, image_height=240, fov=20)
    light, sensor = ag.Sun(elevation=65, diffuse=0.5), ag.Sensor(exposure=0.6, contrast=0.7)
    soil = ag.Soil(brightness=0.12, clods=0.2, lumps=0, stones=0, straw=0)
    scene = ag.Scene(camera, light, soil, sensor, seed=stage + len(species))
    scene.add_plant(species, at=(0, 0), stage=stage)
    for _ in range(3):
        reach = np.abs(np.argwhere(renderer.render(scene, "label").label) - 119.5).max(initial=20)
        scene.camera = scene.camera.replace(fov=max(1, scene.camera.fov * (reach + 2) / 108))
    return titled(renderer.render(scene).rgb, f"{species} {stage}")


def sown(renderer: ag.Renderer, species: str, stage: int) -> np.ndarray:
    camera = ag.Camera.nadir(4, image_width=480, image_height=240, fov=22, heading=90)
    scene = ag.Scene(camera, ag.Sun(elevation=55, diffuse=0.4), sensor=ag.Sensor(exposure=0.6, contrast=0.7))
    scene.add_field(species, stage=stage)
    return titled(renderer.render(scene).rgb, f"{species} {stage}, as sown")


def titled(rgb: np.ndarray, title: str) -> np.ndarray:
    image = Image.fromarray(rgb)
    ImageDraw.Draw(image).text((5, 3), title, "white", font_size=15, stroke_width=2, stroke_fill="black")
    return np.asarray(image)


IMAGES.mkdir(exist_ok=True)
with ag.Renderer() as renderer:

    def frames(preset: str, indices: range) -> list[ag.Frame]:
        return [renderer.render(ag.Recipe.preset(preset).scene(0, index)) for index in indices]

    default = ag.Recipe.preset("default")
    typical = default.override(["camera.height=0.9", "crop.stage=15.5", "weeds.per_m2=30"])
    save("passes", [passes(renderer.render(typical.scene(0, 16)))], 1800)
    mixed = [
        renderer.render(default.with_crop(crop).scene(0, n)).rgb for n, crop in enumerate(shipped_crops() * 2)
    ]
    save("default", [mixed[at : at + 5] for at in range(0, 20, 5)], 1800)
    for preset in ("handheld", "uav", "forward", "aerial"):
        save(preset, [[frame.rgb for frame in frames(preset, range(3))]], 1800)
    season = (ag.Recipe.preset("bonn").with_values({"crop.stage": stage}) for stage in (11, 15))
    save("bonn", [passes(renderer.render(recipe.scene(0, 1))) for recipe in season], 1800)
    crops = [
        [
            *(specimen(renderer, crop, stage) for stage in (10, 12, 14, 17, max(load_species(crop).stages))),
            sown(renderer, crop, 17),
        ]
        for crop in shipped_crops()
    ]
    save("crops", crops, 1680)
    weeds = [name for name in shipped_species() if load_species(name).role == "weed"]
    tiles = [specimen(renderer, name, 18) for name in (*weeds, *(f"generated_{n}" for n in range(16)))]
    save("weeds", [tiles[at : at + 7] for at in range(0, 35, 7)], 1680)
