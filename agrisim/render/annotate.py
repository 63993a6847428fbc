"""Instance layers and per-plant metadata, all from one map of which card each pixel sees."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES
from agrisim.recipe.flora import is_generated, load_species, species_ids
from agrisim.recipe.yamlfile import is_file_name
from agrisim.render.sensor import band_offset
from agrisim.scene.field_facts import describe_field
from agrisim.scene.layout import Layout, lasting_keys, stem_points
from agrisim.scene.scene import Scene
from agrisim.scene.view import View

_FIRST_OWN_ID, _GENERATED_ID, _MESH_ID, _PLANE_ID = 128, 253, 254, 255  # in the `species` layer


class _Kind(NamedTuple):
    species: str
    species_id: int
    group: str = "broadleaf"
    stage: float | None = None


class InstanceAnnotations:
    """Ids, boxes and stem points of the plants in a frame."""

    def __init__(self, scene: Scene, layout: Layout, label: np.ndarray, card_map: np.ndarray) -> None:
        self._scene, self._layout, self._card_map = scene, layout, card_map
        self._pixels = np.flatnonzero(label.ravel() != 0)
        self._cards = card_map.ravel()[self._pixels].astype(np.intp) - 1
        self._owners = layout.cards["plant"][self._cards].astype(np.intp)
        self._areas = np.bincount(self._owners, minlength=len(layout.plants))
        self.seen = np.flatnonzero(self._areas)
        keys = layout.plants["key"][self.seen]
        known = lasting_keys(scene) if scene.extent else np.sort(keys)
        self._ids = np.zeros(len(layout.plants), np.int64)
        self._ids[self.seen] = np.searchsorted(known, keys) + 1
        self._most_plants = len(known)

    def layer(self, name: str) -> np.ndarray:
        if name == "plant":
            return self._paint(self._ids[self._owners], _id_type(self._most_plants))
        if name == "leaf":
            leaves = np.cumsum(~self._layout.cards["joined"])[self._cards]
            numbers = np.cumsum(np.bincount(leaves, minlength=1) > 0)
            return self._paint(numbers[leaves], _id_type(numbers[-1]))
        species = np.zeros(len(self._areas), np.uint8)
        species[self.seen] = [kind.species_id for kind in self._kinds]
        return self._paint(species[self._owners], np.uint8)

    def _paint(self, values: np.ndarray, dtype: type) -> np.ndarray:
        image: np.ndarray = np.zeros(self._card_map.shape, dtype)
        image.ravel()[self._pixels] = values
        return image

    def describe_plants(self, visible: np.ndarray) -> list[dict[str, Any]]:
        layout, (height, width) = self._layout, self._card_map.shape
        plants = layout.plants[self.seen]
        stems = stem_points(plants)
        pixels = layout.view.project(stems)
        column, row = np.floor(np.clip(pixels, -1, 1e6) + 0.5).astype(int).T
        inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        front = self._card_map[row * inside, column * inside].astype(int)
        hidden = (
            ~inside
            | (front < 0)
            | ((front > 0) & (layout.cards["plant"][np.maximum(front - 1, 0)] != self.seen))
        )
        columns = {
            "id": self._ids[self.seen].tolist(),
            "uid": [f"{key:016x}" for key in plants["key"].tolist()],
            **{name: [getattr(kind, name) for kind in self._kinds] for name in _Kind._fields},
            "class": [CLASSES[label] for label in plants["label"].tolist()],
            "box": self._boxes()[self.seen].tolist(),
            "pixels": self._areas[self.seen].tolist(),
            "visible": visible.round(3).tolist(),
            "stem": _rows(
                {
                    "pixel": pixels.round(2).tolist(),
                    "world": stems.round(5).tolist(),
                    "hidden": hidden.tolist(),
                }
            ),
        }
        return sorted(_rows(columns), key=lambda plant: plant["id"])

    @functools.cached_property
    def _kinds(self) -> list[_Kind]:
        """Of each plant that is seen."""
        names, plants = self._layout.species, self._layout.plants[self.seen]
        own = sorted(Path(name).stem for name in self._layout.stock if is_file_name(name))
        if len(own) > _GENERATED_ID - _FIRST_OWN_ID:
            raise AgrisimError(f"a scene can hold at most {_GENERATED_ID - _FIRST_OWN_ID} species files")
        grown, stages = [], np.zeros(len(plants))
        for place, name in enumerate(names):
            species, stem = load_species(name), Path(name).stem
            number = _GENERATED_ID if is_generated(name) else species_ids().get(name)
            grown.append(_Kind(stem, number or _FIRST_OWN_ID + own.index(stem), species.group))
            alike = plants["species"] == place
            stages[alike] = species.stage_at(plants["age"][alike])
        kinds = []
        for (place, flat, mesh), stage in zip(
            plants[["species", "flat", "mesh"]].tolist(), stages.tolist(), strict=True
        ):
            if mesh:
                kinds.append(_Kind(self._scene.objects[mesh - 1].name, _MESH_ID))
            else:
                kinds.append(
                    _Kind("weed_plane", _PLANE_ID) if flat else grown[place]._replace(stage=round(stage, 1))
                )
        return kinds

    def _boxes(self) -> np.ndarray:
        low, high = np.full((2, len(self._areas)), 2**31), np.zeros((2, len(self._areas)), np.int64)
        for axis, places in enumerate(np.divmod(self._pixels, self._card_map.shape[1])[::-1]):
            np.minimum.at(low[axis], self._owners, places)
            np.maximum.at(high[axis], self._owners, places)
        return np.vstack([low, high - low + 1]).T


def _rows(columns: dict[str, list]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _id_type(largest: int) -> type:
    return np.uint16 if largest < 2**16 else np.uint32


def _to_ground(view: View) -> np.ndarray:
    """From columns and rows, counted from the image's corner, to x and y."""
    steps = view.rotation[:2, :2] * view.metres_per_pixel
    return np.column_stack([steps, view.position[:2] - steps @ view.size / 2])


def describe_view(scene: Scene, layout: Layout) -> dict[str, Any]:
    view, camera = layout.view, scene.camera
    return {
        "camera": {
            "model": Path(camera.model).stem,
            "projection": view.lens.projection,
            **({"to_ground": _to_ground(view).tolist()} if view.orthographic else {}),
            "size": [view.lens.width, view.lens.height],
            "matrix": view.lens.matrix.tolist(),
            "distortion": list(view.lens.distortion),
            "position": view.position.tolist(),
            "rotation": view.rotation.tolist(),
            **{name: getattr(camera, name) for name in ("heading", "tilt", "roll")},
            "metres_per_pixel": view.metres_per_pixel,
            "band_offsets": {band: list(band_offset(scene, band)) for band in camera.all_bands},
        },
        "light": dict(vars(scene.light)),
        "sensor": dict(vars(scene.sensor)),
        "soil": dict(vars(scene.soil)),
        "terrain": dict(vars(scene.terrain)),
        "sky": dict(vars(scene.sky)),
        **describe_field(scene, view),
    }
