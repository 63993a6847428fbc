"""How large a crop's plants look from above at each age, measured on rendered ones."""

from dataclasses import dataclass

import numpy as np

from agrisim.fit.census import Labels, take_census
from agrisim.recipe.camera import Camera
from agrisim.recipe.flora import load_species
from agrisim.recipe.settings import Soil
from agrisim.render.renderer import Renderer
from agrisim.scene.scene import Scene
from agrisim.scene.traits import plant_length

_AGES, _FINE_AGES = 9, 60
_PIXELS, _FOV = 896, 10.0
_BARE = Soil(stones=0, straw=0)


@dataclass(frozen=True)
class GrowthChart:
    """Of plants of size 1, in metres."""

    leaves: np.ndarray
    area: np.ndarray
    leaf_width: np.ndarray
    length: np.ndarray

    def leaves_at(self, area: float) -> float:
        return float(np.interp(area, self.area, self.leaves))


def growth_chart(renderer: Renderer, crop: str) -> GrowthChart:
    species = load_species(crop)
    youngest, oldest = float(species.leaves_at(9.5)), min(species.max_leaves, max(species.stages.values()))
    coarse, fine = (np.geomspace(youngest + 2, oldest + 2, count) - 2 for count in (_AGES, _FINE_AGES))
    rows = []
    for age in coarse:
        length = plant_length(crop, age)
        view = max(8 * length, 0.02)
        height = min(view / 2 / np.tan(np.radians(_FOV / 2)), 200)
        scene = Scene(Camera(image_width=_PIXELS, image_height=_PIXELS, fov=_FOV, height=height), soil=_BARE)
        stage = float(np.clip(species.stage_at(age), 9, 69))
        for x, y in (np.indices((4, 4)).reshape(2, -1).T - 1.5) * view / 4:
            scene.add_plant(crop, (x, y), "crop", stage=stage)
        frame = renderer.render(scene, ("label", "plant"), describe=False)
        census = take_census(Labels(frame.label, frame.layers["plant"]))
        rows.append([census.crop_area * view**2, census.leaf_width * view, length])
    logs = np.maximum.accumulate(np.log(np.fmax(rows, [1e-7, 3e-4, 1e-3])))
    return GrowthChart(
        fine, *(np.exp(np.interp(np.log(fine + 2), np.log(coarse + 2), one)) for one in logs.T)
    )
