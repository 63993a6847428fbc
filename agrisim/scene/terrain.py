"""The lie of the land: slope, ridges, beds and ruts. shaders/common/terrain.glsl is the same function."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from agrisim.recipe.settings import Terrain
from agrisim.scene.field_map import FieldMap, smoothstep
from agrisim.scene.view import View

if TYPE_CHECKING:
    from agrisim.scene.scene import Scene


@dataclass(frozen=True)
class Surface:
    """The crop rows lie on a plane through the origin. Furrows, alleys and ruts are sunk into it."""

    terrain: Terrain
    field: FieldMap

    @property
    def slope(self) -> tuple[float, float]:
        rise, bearing = math.tan(math.radians(self.terrain.slope)), math.radians(self.terrain.uphill)
        return rise * math.sin(bearing), rise * math.cos(bearing)

    @property
    def ruts(self) -> float:
        return self.terrain.ruts if self.field.wheelings else 0.0

    @property
    def deepest(self) -> float:
        """Metres below the plane."""
        return 1.15 * max(self.terrain.ridges + self.terrain.beds, self.ruts)

    @property
    def level(self) -> bool:
        return not (self.deepest or self.terrain.slope)

    @property
    def alleys(self) -> tuple[float, float, float]:
        """Their period, the x of one's middle, and their width."""
        row, rows = self.field.row_spacing, self.terrain.rows_per_bed
        return rows * row, (rows // 2 + 0.5) * row, min(self.terrain.alley, 0.8 * row)

    def height(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        plane = self.slope[0] * x + self.slope[1] * y
        return plane - self.sunk(x, y) if self.deepest else plane

    def sunk(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        terrain, field, (period, middle, width) = self.terrain, self.field, self.alleys
        across = x + 0.012 * np.sin(1.9 * y + 2.3 * x)
        furrow = smoothstep(0.08, 0.5, _from_nearest(across, field.row_spacing) / field.row_spacing)
        alley = 1 - smoothstep(0.2, 0.62, _from_nearest(across - middle, period) / width)
        tilled = smoothstep(0, 1, np.minimum(field.body_end - abs(y), field.half_size[0] - abs(x)) + 1)
        sunk = (terrain.ridges * furrow + terrain.beds * alley) * tilled
        if wheelings := field.wheelings:
            rut = 1 - smoothstep(0.35, 0.6, wheelings.distance(across, y) / wheelings.width)
            sunk = np.maximum(sunk, terrain.ruts * rut)
        return sunk * (1 + 0.12 * np.sin(2.7 * y + 5.1 * x))


def _from_nearest(x: np.ndarray, period: float) -> np.ndarray:
    return abs(x - np.rint(x / period) * period)


def surface_of(scene: "Scene") -> Surface:
    return Surface(scene.terrain, scene.field_map)


def view_of(scene: "Scene") -> View:
    return View(scene.camera, surface_of(scene).slope)
