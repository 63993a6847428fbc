"""Render the pictures in docs/images."""

from pathlib import Path

import numpy as np
from PIL import Image

import agrisim as ag
from agrisim.frame import PALETTE
from agrisim.recipe.species import species_ids

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(name: str, rows: list[list[np.ndarray]], width: int) -> None:
    sheet = Image.fromarray(np.vstack([np.hstack(row) for row in rows]))
    sheet.thumbnail((width, 10 * width), Image.Resampling.LANCZOS)
    sheet.save(IMAGES / f"{name}.jpg", quality=85)


def passes(frame: ag.Frame) -> list[np.ndarray]:
    return [frame.rgb, np.dstack([frame.nir] * 3), PALETTE[frame.label]]


def specimen(species: str, stage: int) -> ag.Scene:
    height = {12: 0.15, 16: 0.25, 33: 0.4}[stage] * (2.2 if "beet" in species else 1)
    camera = ag.Camera.nadir(height, image_width=200, image_height=200)
    scene = ag.Scene(camera, ag.Sun(elevation=60, diffuse=0.4), sensor=ag.Sensor(exposure=0.5, contrast=0.7))
    scene.add_plant(species, at=(0, 0), stage=stage)
    return scene


IMAGES.mkdir(exist_ok=True)
with ag.Renderer() as renderer:

    def frames(preset: str, indices: range) -> list[ag.Frame]:
        return [renderer.render(ag.Recipe.preset(preset).scene(0, index)) for index in indices]

    save("passes", [passes(frame) for frame in frames("default", range(6, 7))], 1800)
    save("default", [[frame.rgb for frame in frames("default", range(at, at + 4))] for at in (0, 4, 8)], 1800)
    save("handheld", [[frame.rgb for frame in frames("handheld", range(3))]], 1800)
    save("uav", [[frame.rgb for frame in frames("uav", range(3))]], 1800)
    save("bonn", [passes(frame) for frame in frames("bonn", range(2, 4))], 1800)
    names = sorted(species_ids(), key=lambda name: species_ids()[name] or 0)
    save(
        "species",
        [[renderer.render(specimen(name, stage)).rgb for name in names] for stage in (12, 16, 33)],
        2400,
    )
