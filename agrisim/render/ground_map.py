"""Solid ground: the point under each pixel, from a mesh nearby and from the terrain's plane beyond."""

import math
from typing import Any

import moderngl
import numpy as np

from agrisim.render.gpu import Gpu
from agrisim.render.sky import rows_of
from agrisim.scene.layout import Layout
from agrisim.scene.scene import Scene
from agrisim.scene.terrain import Surface
from agrisim.scene.view import View

_CELLS = 16  # a side of each square
_CELL_PIXELS = 10  # their mean width
_PARALLAX = 7  # pixels; relief that looks smaller hides nothing
_CLODS = 0.03  # metres of relief at a `clod_size` of 1
_FURTHEST = 20  # camera heights
_QUARTERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


def is_mapped(scene: Scene, layout: Layout) -> bool:
    """If not, the ground under each pixel is where its ray meets the level plane."""
    return layout.view.oblique or bool(scene.terrain.slope or mesh_range(scene, layout))


def mesh_range(scene: Scene, layout: Layout) -> float:
    """The distance from the camera within which the ground is a mesh; 0 if it is nowhere."""
    view, soil = layout.view, scene.soil
    if view.orthographic or not (view.oblique or layout.surface.deepest or scene.terrain.clods == "solid"):
        return 0
    relief = layout.surface.deepest + _CLODS * soil.clod_size * soil.relief
    reach = min(relief * view.lens.fx / _PARALLAX, _FURTHEST * view.height)
    if reach < view.height:
        return 0
    return reach if view.oblique else 2 * view.distance(view.footprint).max()


def terrain_values(surface: Surface) -> dict[str, Any]:
    terrain, field, wheelings = surface.terrain, surface.field, surface.field.wheelings
    return {
        "ground_slope": surface.slope,
        "tillage": (terrain.ridges, terrain.beds, surface.ruts, field.row_spacing),
        "alleys": surface.alleys,
        "tilled_to": (field.half_size[0], field.body_end),
        "wheelings": tuple(wheelings[:4]) if wheelings else (1, 0, 1, 1),
        "driven_to": (wheelings.side, wheelings.end) if wheelings else (0, 0),
    }


class GroundMap:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._squares = gpu.context.buffer(reserve=12, dynamic=True)

    def draw(self, scene: Scene, layout: Layout) -> None:
        gpu, view = self._gpu, layout.view
        points = gpu.target("ground_map", view.size, 4)
        reach, relief = (
            mesh_range(scene, layout),
            layout.surface.deepest + 2 * _CLODS * scene.soil.clod_size + 2 * scene.soil.furrows,
        )
        box = rows_of(view, 0.8 * reach * view.descents <= view.height + relief)
        gpu.fill("geometry/rays.vert", "geometry/ground_plane.frag", [points], box=box)
        if not reach:
            return
        depth = gpu.target("ground_depth", view.size, dtype="depth")
        gpu.start([], depth).clear()
        gpu.values["squares_away"] = away = max(view.lens.fx / (1.5 * _CELLS * _CELL_PIXELS), 3)
        squares = _squares(view, reach, away, relief + 0.1)
        if len(squares):
            self._squares.orphan(squares.nbytes)
            self._squares.write(squares)
            gpu.start([points], depth)
            program = gpu.program(
                "geometry/ground_mesh.vert", "geometry/ground_mesh.frag", defines=f"#define CELLS {_CELLS}.0"
            )
            array = gpu.array(program, (_CELLS, _CELLS), (self._squares, "3f/i", "square"))
            array.render(moderngl.TRIANGLES, instances=len(squares))


def _squares(view: View, reach: float, away: float, relief: float) -> np.ndarray:
    """The leaves of a quadtree fixed to the field, nearest first: corner in cells, and a cell's side."""
    side, found = 2.0 ** math.ceil(math.log2(reach)), []
    corners = np.floor(view.position[:2] / side) + np.mgrid[-1:2, -1:2].reshape(2, -1).T
    while len(corners):
        middles, nearest = (
            (corners + 0.5) * side,
            np.clip(view.position[:2], corners * side, (corners + 1) * side),
        )
        middles, nearest = (np.column_stack([xy, xy @ view.slope]) for xy in (middles, nearest))
        distance = view.distance(nearest)
        shows = (distance < reach) & view.sees(middles, np.full(1, 0.8 * side + relief), np.zeros(3))
        split = distance < away * side
        found.append(np.insert(corners[shows & ~split] * _CELLS, 2, side / _CELLS, axis=1))
        corners, side = (2 * corners[shows & split, None] + _QUARTERS).reshape(-1, 2), side / 2
    return np.vstack(found[::-1]).astype(np.float32)
