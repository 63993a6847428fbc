"""A field as one georeferenced image with its label, rendered tile by tile."""

import math
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from agrisim.batch.hardware import check_workers, worker_devices
from agrisim.batch.messages import Task
from agrisim.batch.pool import run_tasks
from agrisim.batch.runner import refuse_short_disk
from agrisim.datasets.map_writer import MapGrid, map_writer
from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.frame import Frame
from agrisim.io.marker import Marker
from agrisim.io.orthomosaic import Window
from agrisim.io.output import refuse_occupied, staged_folder
from agrisim.recipe import Recipe
from agrisim.recipe.field import FieldPlan
from agrisim.recipe.settings import Equipment, Settings, Survey
from agrisim.scene.compose import compose
from agrisim.scene.geography import locate
from agrisim.scene.scene import Scene

if TYPE_CHECKING:
    from agrisim.render.renderer import Renderer

_TILE = 1024
_MARGIN = 32  # pixels; blur and sharpening reach no further
_USUAL_SIDE, _LONGEST_SIDE = 20.0, 1400.0  # metres; any turn of the longest stays within 1000 of the origin
_FINEST, _COARSEST = 0.2, 100.0  # mm per pixel
_HEIGHT = 20.0  # metres; above any plant
_USUAL_PLACE = {"latitude": 50.0, "longitude": 9.0}
# These belong to one photo's frame, and would show every tile.
_SEAMLESS_SENSOR = {"vignetting": 0, "glare": 0, "motion": 0, "jpeg": 100, "band_shift": 0, "band_scale": 1}
_SEAMLESS_LIGHT = {"uneven": 0, "colour_pools": 0}


@dataclass(frozen=True)
class _Tiles:
    scene: Scene
    to_field: np.ndarray
    """2×3, from a column and row of the map."""
    whole: Window
    side: int

    @property
    def counts(self) -> tuple[int, int]:
        return math.ceil(self.whole.bottom / self.side), math.ceil(self.whole.right / self.side)

    def window(self, number: int) -> Window:
        top, left = (self.side * place for place in divmod(number, self.counts[1]))
        return Window(top, left, top + self.side, left + self.side).within(self.whole)

    def draw(self, renderer: "Renderer", task: Task) -> Frame:
        top, left, *_ = self.window(task.frame)
        x, y = (self.to_field @ (left + self.side / 2, top + self.side / 2, 1)).tolist()
        scene = replace(self.scene, camera=self.scene.camera.replace(x=x, y=y), shot=task.frame)
        return renderer.render(scene, task.parts, describe=False)

    def finish(self, task: Task, frame: Frame) -> dict[str, np.ndarray]:
        height, width = self.window(task.frame).shape
        return {name: layer[_MARGIN:, _MARGIN:][:height, :width] for name, layer in frame.layers.items()}


def render_orthomosaic(
    recipe: Recipe,
    out: str | os.PathLike[str],
    area: tuple[float, float] | None = None,
    *,
    mm_per_pixel: float = 2.0,
    seed: int = 0,
    workers: int | None = None,
    device: int | None = None,
    on_tile: Callable[[int, int], None] = lambda done, total: None,
) -> MapGrid:
    """Render the recipe's first field from straight above, as GeoTIFFs in its UTM zone.

    Args:
        recipe: Its `field` gives the place, by default 50° N 9° E. Of its camera, only the bands count.
        out: A new or empty folder for `rgb/field.tif` and `label/field.tif`.
        area: Metres from west to east and from south to north, around the origin. By default the field,
            or 20 m where that is endless.
        mm_per_pixel: On the map.
        seed: The field is that of frame 0 of a dataset with this seed.
        workers, device: As for `render_dataset`.
        on_tile: Called with the tiles done and their total.

    Returns:
        The map's size, EPSG code and transform.
    """
    require("maps", "rasterio")
    check_workers(workers)
    refuse_occupied(out := Path(out))
    settings = recipe.draw(seed)
    plan = settings.field if settings.field.latitude is not None else settings.field.replace(**_USUAL_PLACE)
    grid, to_field = _grid(plan, area, mm_per_pixel)
    side = min(_TILE, 256 * math.ceil(max(grid.width, grid.height) / 256))
    scene = compose(_from_above(settings, to_field, side), seed, 0)
    tiles = _Tiles(scene, to_field, Window(0, 0, grid.height, grid.width), side)
    bands, total = tuple(scene.camera.all_bands), math.prod(tiles.counts)
    needed = grid.width * grid.height * (3 + len(bands)) * scene.sensor.bits // 8
    refuse_short_disk(out, needed, "lower `area=` or raise `mm_per_pixel=`")

    tasks = (Task(number, ("rgb", *bands, "label")) for number in range(total))
    devices = worker_devices(device, (side + 2 * _MARGIN,) * 2, workers)[:total]
    facts = {"seed": seed, "mm_per_pixel": mm_per_pixel, "recipe": recipe.fingerprint()}
    with (
        staged_folder(out, Marker("orthomosaic", facts, recipe.origin)) as staging,
        map_writer(staging, grid, bands, scene.sensor.bits) as write,
        closing(run_tasks(tiles, tasks, devices)) as finished,
    ):
        for done, (task, _, layers) in enumerate(finished, 1):
            write(tiles.window(task.frame), layers)
            on_tile(done, total)
    return grid


def _grid(
    plan: FieldPlan, area: tuple[float, float] | None, mm_per_pixel: float
) -> tuple[MapGrid, np.ndarray]:
    """North is up. With it comes the transform from a column and row to the field's x and y."""
    from rasterio.warp import transform

    if not _FINEST <= mm_per_pixel <= _COARSEST:
        raise AgrisimError(
            f"`mm_per_pixel=` must be between {_FINEST:g} and {_COARSEST:g}, not {mm_per_pixel:g}"
        )
    north, east = zip(*(locate(plan, *point) for point in ((0, 0), (100, 0), (0, 100))), strict=True)
    epsg = (32601 if north[0] >= 0 else 32701) + int((east[0] + 180) // 6)
    placed = np.array(transform("EPSG:4326", f"EPSG:{epsg}", east, north))
    to_map = (placed[:, 1:] - placed[:, :1]) / 100
    sides = area or abs(to_map) @ (plan.width or _USUAL_SIDE, plan.length or _USUAL_SIDE)
    if not all(0 < side <= _LONGEST_SIDE for side in sides):
        raise AgrisimError(f"each side of `area=` must be above 0 and at most {_LONGEST_SIDE:,g} m")
    pixel = mm_per_pixel / 1000
    width, height = (max(round(side / pixel), 1) for side in sides)
    centred = np.array([[pixel, 0, -pixel * width / 2], [0, -pixel, pixel * height / 2]])
    affine = centred + np.pad(placed[:, :1], ((0, 0), (2, 0)))
    return MapGrid(width, height, epsg, tuple(affine.ravel().tolist())), np.linalg.solve(to_map, centred)


def _from_above(settings: Settings, to_field: np.ndarray, side: int) -> Settings:
    right_x, right_y = to_field[:, 0].tolist()
    camera = settings.camera.replace(
        projection="orthographic",
        gsd=math.hypot(right_x, right_y),
        heading=math.degrees(math.atan2(right_y, right_x)),
        height=_HEIGHT,
        calibration=None,
        image_width=side + 2 * _MARGIN,
        image_height=side + 2 * _MARGIN,
    )
    return settings.replace(
        camera=camera,
        sensor=settings.sensor.replace(**_SEAMLESS_SENSOR, band_bits=settings.sensor.bits),
        light=settings.light.replace(**_SEAMLESS_LIGHT),
        equipment=Equipment(),
        survey=Survey(),
    )
