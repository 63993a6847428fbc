"""A scene: plain data that knows no renderer."""

import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agrisim.errors import AgrisimError, suggest
from agrisim.frame import CLASSES
from agrisim.recipe.camera import Camera
from agrisim.recipe.field import FieldPlan
from agrisim.recipe.files import find_photos
from agrisim.recipe.flora import load_species
from agrisim.recipe.settings import Equipment, Light, Sensor, Sky, Soil, Sun, Terrain
from agrisim.recipe.stands import Crop, Weeds
from agrisim.scene.field_map import FieldMap
from agrisim.scene.keyed_random import key_of
from agrisim.scene.objects import MAX_SPAN, Placed, load_parts
from agrisim.scene.plantings import EndlessRows, Planting, Row, WeedCover
from agrisim.scene.traits import leaf_area
from agrisim.scene.view import Bounds
from agrisim.scene.weed_mix import field_mix

Point = tuple[float, float]


@dataclass
class Scene:
    """Bare soil until plants are added. Metres and degrees; z is up.

    The keyword settings of the `add_` methods are those of a recipe's `crop` and `weeds` sections.
    """

    camera: Camera = field(default_factory=Camera)
    light: Light = field(default_factory=Sun)
    soil: Soil = field(default_factory=Soil)
    sensor: Sensor = field(default_factory=Sensor)
    textures: str | None = None
    """A folder of photo cut-outs."""
    seed: int = 0
    """Fixes the soil and every plant."""
    shot: int = 0
    """Tells apart frames of one field, which differ in sensor noise."""
    extent: Bounds | None = None
    """The ground that a survey covers. Plants are numbered over all of it, not frame by frame."""
    plantings: list[Planting] = field(default_factory=list)
    objects: list[Placed] = field(default_factory=list)
    equipment: Equipment = field(default_factory=Equipment)
    field_plan: FieldPlan = field(default_factory=FieldPlan)
    """Edges, tramlines, zones and patches, for the plants that are added afterwards."""
    terrain: Terrain = field(default_factory=Terrain)
    sky: Sky = field(default_factory=Sky)

    def add_field(self, species: str | os.PathLike[str] = "sugar_beet", **settings: Any) -> None:
        """Endless crop rows along y, one of them at x = 0, with any `intercrop` midway between them."""
        crop = Crop(species=os.fspath(species), **settings)
        where = replace(self.field_map, row_spacing=self.row_spacing or crop.between_rows)
        self.plantings.append(EndlessRows(self._next_key(), crop, where))
        if crop.intercrop:
            second = crop.replace(
                species=crop.intercrop, row_spacing=crop.between_rows, spacing=None, twin_rows=0
            )
            self.plantings.append(EndlessRows(self._next_key(), second, where, crop.between_rows / 2))

    def add_row(
        self,
        species: str | os.PathLike[str],
        start: Point,
        end: Point,
        label: str | None = "crop",
        **settings: Any,
    ) -> None:
        """One row, with no gaps unless `gaps` asks for them."""
        crop = Crop(**{"species": os.fspath(species), "gaps": 0, "doubles": 0, **settings})
        number = class_number(label or load_species(crop.species).role)
        self.plantings.append(Row(self._next_key(), crop, self.field_map, _point(start), _point(end), number))

    def add_plant(
        self, species: str | os.PathLike[str], at: Point, label: str | None = None, **settings: Any
    ) -> None:
        """One plant, exactly there. Its species decides whether it is crop or weed, unless `label` does."""
        self.add_row(species, at, at, label, **{"jitter": 0, "stage_spread": 0, "size_spread": 0, **settings})

    def scatter_weeds(self, per_m2: float = 20, **settings: Any) -> None:
        """Weeds all over the field."""
        weeds = Weeds(per_m2=per_m2, **settings)
        if weeds.planes is None:
            weeds = weeds.replace(planes=float("weeds" in find_photos(self.textures)))
        sown = [planting for planting in self.plantings if not isinstance(planting, WeedCover)]
        area = None
        if weeds.stage is None:
            if not sown:
                raise AgrisimError("weeds without a stage are sized by the crop: add the crop first")
            (age,), (size,) = sown[0].sizes(0)
            area = weeds.leaf_area * leaf_area(sown[0].species[0], age) * size**2
        key = self._next_key()
        if mix := field_mix(weeds, [planting.species[0] for planting in sown], key):
            self.plantings.append(WeedCover(key, weeds, self.field_map, mix, self.row_spacing, area))

    def add_mesh(
        self,
        path: str | os.PathLike[str],
        at: Point,
        label: str,
        heading: float = 0,
        scale: float = 1,
        lift: float = 0,
        up: str = "y",
    ) -> None:
        """An OBJ, glTF, PLY or STL file, with its origin `lift` above the ground. Label an object "soil"."""
        file = Path(path).expanduser()
        parts = load_parts(file, up)
        if not (
            0 < scale * max(part.span for part in parts) <= MAX_SPAN and abs(lift) + abs(heading) <= 1000
        ):
            raise AgrisimError(f"{file}: check scale, lift and heading; a mesh must fit in {MAX_SPAN:g} m")
        key, number = key_of(self.seed, "object", len(self.objects)), class_number(label, CLASSES)
        self.objects.append(Placed(key, file.stem, parts, (*_point(at), lift), heading, scale, number))

    @property
    def row_spacing(self) -> float | None:
        return next(
            (rows.condition.between_rows for rows in self.plantings if isinstance(rows, EndlessRows)), None
        )

    @property
    def field_map(self) -> FieldMap:
        return FieldMap(self.field_plan, key_of(self.seed, "field"), self.row_spacing or 0.5)

    def _next_key(self) -> int:
        return key_of(self.seed, "planting", len(self.plantings))


def class_number(name: str, allowed: tuple[str, ...] = CLASSES[1:]) -> int:
    if name not in allowed:
        raise AgrisimError(f"unknown label '{name}'; {suggest(str(name), allowed)}")
    return CLASSES.index(name)


def _point(point: Point) -> Point:
    if len(point) != 2 or not all(math.isfinite(part) and abs(part) <= 1000 for part in point):
        raise AgrisimError(f"a position is (x, y) in metres, each within 1000 of 0, not {point}")
    return float(point[0]), float(point[1])
