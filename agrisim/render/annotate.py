"""Instance layers and per-plant metadata, all from one map of which card each pixel sees."""

import functools
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES
from agrisim.recipe.flora import is_generated, load_species, species_ids
from agrisim.recipe.yamlfile import is_file_name
from agrisim.render.sensor import band_offset
from agrisim.scene.field_facts import describe_field
from agrisim.scene.lasting_ids import lasting_ids
from agrisim.scene.layout import Layout
from agrisim.scene.scene import Scene
from agrisim.scene.view import View

_FIRST_OWN_ID, _GENERATED_ID, _MESH_ID, _PLANE_ID = 128, 253, 254, 255  # in the `species` layer


class _Kind(NamedTuple):
    species: str
    species_id: int
    group: str = "broadleaf"
    has_stage: bool = False


@contextmanager
def _without_collection() -> Iterator[None]:
    """The garbage collector would double the time that it takes to list thousands of plants."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class InstanceAnnotations:
    """Ids, boxes and stem points of the plants in a frame."""

    def __init__(self, scene: Scene, layout: Layout, card_map: np.ndarray) -> None:
        self._scene, self._layout, self._card_map = scene, layout, card_map
        # Runs of one card along a row are far fewer than their pixels.
        first = np.ones(card_map.shape, bool)
        np.not_equal(card_map[:, 1:], card_map[:, :-1], out=first[:, 1:])
        starts = np.flatnonzero(first)
        numbers, self._all_lengths = card_map.take(starts), np.diff(starts, append=card_map.size)
        self._runs = np.flatnonzero(numbers > 0)
        self._starts, self._lengths = starts[self._runs], self._all_lengths[self._runs]
        self._cards = numbers[self._runs].astype(np.intp) - 1
        # Impostors are numbered after the cards.
        self._plant_of = np.r_[layout.cards["plant"], layout.far.start : layout.far.stop].astype(np.intp)
        self._owners = self._plant_of[self._cards]
        self.areas = np.bincount(self._owners, self._lengths, len(layout.plants)).astype(int)
        self.seen = np.flatnonzero(self.areas)
        """The plants that have pixels, in the order of their ids."""
        keys = layout.plants["key"][self.seen]
        known, ids = lasting_ids(scene, layout) if scene.extent else (np.sort(keys), np.arange(len(keys)) + 1)
        self._ids = np.zeros(len(layout.plants), np.int64)
        self._ids[self.seen] = ids[np.searchsorted(known, keys)]
        self._most_plants = len(known)
        self.seen = self.seen[np.argsort(self._ids[self.seen])]

    @property
    def ids_by_number(self) -> np.ndarray:
        """For each value of the card map; 0 for clutter and for plants that have no pixel."""
        return np.r_[0, np.append(self._ids, 0)[self._plant_of]]

    def layer(self, name: str) -> np.ndarray:
        if name == "plant":
            return self._paint(self._ids[self._owners], _id_type(self._most_plants))
        if name == "leaf":
            leaves = np.cumsum(np.r_[~self._layout.cards["joined"], np.ones(len(self._layout.far), bool)])[
                self._cards
            ]
            numbers = np.cumsum(np.bincount(leaves, minlength=1) > 0)
            return self._paint(numbers[leaves], _id_type(numbers[-1]))
        species = np.zeros(len(self.areas), np.uint8)
        kinds, kind_of, _ = self._kinds
        species[self.seen] = np.array([kind.species_id for kind in kinds])[kind_of]
        return self._paint(species[self._owners], np.uint8)

    def _paint(self, values: np.ndarray, dtype: type) -> np.ndarray:
        by_run: np.ndarray = np.zeros(len(self._all_lengths), dtype)
        by_run[self._runs] = values
        return by_run.repeat(self._all_lengths).reshape(self._card_map.shape)

    @_without_collection()
    def describe_plants(self, visible: np.ndarray) -> list[dict[str, Any]]:
        layout, (height, width) = self._layout, self._card_map.shape
        plants = layout.plants.take(self.seen)
        stems = layout.stems[self.seen]
        pixels = layout.view.project(stems)
        column, row = np.floor(np.clip(pixels, -1, 1e6) + 0.5).astype(int).T
        inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        front = self._card_map[row * inside, column * inside].astype(int)
        hidden = (
            ~inside | (front < 0) | ((front > 0) & (self._plant_of[np.maximum(front - 1, 0)] != self.seen))
        )
        kinds, kind_of, stages = self._kinds
        uids = plants["key"].astype(">u8").tobytes().hex(" ", 8).split()
        numbers = (
            self._ids[self.seen],
            kind_of,
            stages,
            plants["label"],
            self._boxes()[self.seen],
            self.areas[self.seen],
        )
        columns = (*numbers, visible.round(3), pixels.round(2), stems.round(5), hidden)
        return [
            {
                "id": number,
                "uid": uid,
                "species": kinds[kind].species,
                "species_id": kinds[kind].species_id,
                "group": kinds[kind].group,
                "stage": stage if kinds[kind].has_stage else None,
                "class": CLASSES[label],
                "box": box,
                "pixels": area,
                "visible": share,
                "stem": {"pixel": pixel, "world": world, "hidden": covered},
            }
            for uid, number, kind, stage, label, box, area, share, pixel, world, covered in zip(
                uids, *(column.tolist() for column in columns), strict=True
            )
        ]

    @functools.cached_property
    def _kinds(self) -> tuple[list[_Kind], np.ndarray, np.ndarray]:
        """The kinds of plant; and for each plant that is seen, which it is and its stage."""
        names, plants = self._layout.species, self._layout.plants.take(self.seen)
        own = sorted(Path(name).stem for name in self._layout.stock if is_file_name(name))
        if len(own) > _GENERATED_ID - _FIRST_OWN_ID:
            raise AgrisimError(f"a scene can hold at most {_GENERATED_ID - _FIRST_OWN_ID} species files")
        kinds, stages = [], np.zeros(len(plants))
        for place, name in enumerate(names):
            species, stem = load_species(name), Path(name).stem
            number = _GENERATED_ID if is_generated(name) else species_ids().get(name)
            kinds.append(
                _Kind(stem, number or _FIRST_OWN_ID + own.index(stem), species.group, has_stage=True)
            )
            if (alike := plants["species"] == place).any():
                stages[alike] = species.stage_at(plants["age"][alike])
        kinds += [_Kind("weed_plane", _PLANE_ID), *(_Kind(one.name, _MESH_ID) for one in self._scene.objects)]
        grown = ~plants["flat"] & (plants["mesh"] == 0)
        return kinds, np.where(grown, plants["species"], len(names) + plants["mesh"]), stages.round(1)

    def _boxes(self) -> np.ndarray:
        low, high = np.full((2, len(self.areas)), 2**31), np.zeros((2, len(self.areas)), np.int64)
        row, column = np.divmod(self._starts, self._card_map.shape[1])
        for axis, (start, end) in enumerate(((column, column + self._lengths - 1), (row, row))):
            np.minimum.at(low[axis], self._owners, start)
            np.maximum.at(high[axis], self._owners, end)
        return np.vstack([low, high - low + 1]).T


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
