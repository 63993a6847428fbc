"""Instance layers and per-plant metadata, all from one map of which card each pixel sees."""

import math
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES
from agrisim.recipe.species import shipped_species
from agrisim.render.cards import Cards
from agrisim.render.gpu import Gpu
from agrisim.render.sensor import band_offset
from agrisim.scene import cards as sheets
from agrisim.scene.cards import direction
from agrisim.scene.growth import species_table
from agrisim.scene.layout import Layout, lasting_keys, stem_points
from agrisim.scene.plantings import stage_at
from agrisim.scene.scene import Scene

_CELL = 32  # pixels a side in which a plant is drawn alone
_SHEET_CELLS = 16  # cells a side drawn at once, unless there are many plants


class Census:
    """Who is where in a frame."""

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
            numbers = np.cumsum(np.bincount(self._cards, minlength=1) > 0)
            return self._paint(numbers[self._cards], _id_type(numbers[-1]))
        return self._paint(self._species_ids()[self._owners], np.uint8)

    def _paint(self, values: np.ndarray, dtype: type) -> np.ndarray:
        image: np.ndarray = np.zeros(self._card_map.shape, dtype)
        image.ravel()[self._pixels] = values
        return image

    def _species_ids(self) -> np.ndarray:
        """Shipped species keep their number in every dataset; users' own count from 128."""
        shipped, names = shipped_species(), self._layout.species
        own = sorted((name for name in names if name not in shipped), key=lambda name: Path(name).stem)
        if len(own) > 127:
            raise AgrisimError("a scene can hold at most 127 species files")
        ids = np.array(
            [shipped.index(name) + 1 if name in shipped else 128 + own.index(name) for name in names], int
        )
        return np.where(self._layout.plants["flat"], 255, ids[self._layout.plants["species"]])

    def describe_plants(self, visible: np.ndarray) -> list[dict[str, Any]]:
        layout, (height, width) = self._layout, self._card_map.shape
        plants = layout.plants[self.seen]
        boxes = self._boxes()[self.seen]
        stems = stem_points(plants)
        pixels = layout.view.project(stems)
        column, row = np.floor(pixels + 0.5).astype(int).T
        inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        front = self._card_map[row * inside, column * inside].astype(int)
        hidden = ~inside | ((front > 0) & (layout.cards["plant"][front - 1] != self.seen))
        ages = np.minimum(plants["age"], species_table(layout.species)["max_leaves"][plants["species"]])
        names = [Path(name).stem for name in layout.species]
        columns = (
            *(
                self._ids[self.seen],
                plants["key"],
                plants["species"],
                plants["flat"],
                self._species_ids()[self.seen],
            ),
            *(plants["label"], stage_at(ages).round(1), boxes, self._areas[self.seen], visible.round(3)),
            *(pixels.round(2), stems.round(5), hidden),
        )
        described = [
            {
                "id": number,
                "uid": f"{key:016x}",
                "species": "weed_plane" if flat else names[kind],
                "species_id": kind_id,
                "class": CLASSES[label],
                "stage": stage,
                "box": box,
                "pixels": area,
                "visible": share,
                "stem": {"pixel": pixel, "world": world, "hidden": is_hidden},
            }
            for number, key, kind, flat, kind_id, label, stage, box, area, share, pixel, world, is_hidden in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ]
        return sorted(described, key=lambda plant: plant["id"])

    def _boxes(self) -> np.ndarray:
        low, high = np.full((2, len(self._areas)), 2**31), np.zeros((2, len(self._areas)), np.int64)
        for axis, places in enumerate(np.divmod(self._pixels, self._card_map.shape[1])[::-1]):
            np.minimum.at(low[axis], self._owners, places)
            np.maximum.at(high[axis], self._owners, places)
        return np.vstack([low, high - low + 1]).T


def _id_type(largest: int) -> type:
    return np.uint16 if largest < 2**16 else np.uint32


def visible_shares(gpu: Gpu, batch: Cards, layout: Layout, seen: np.ndarray) -> np.ndarray:
    """For these plants, the share of their outline that is in the frame and not under another plant."""
    if not len(seen):
        return np.zeros(0)
    cards, view, owner = batch.cards, layout.view, batch.cards["plant"]
    first, last = np.searchsorted(owner, seen), np.searchsorted(owner, seen, side="right")

    # Each card lies within a ball about the middle of its chord.
    middle = (
        cards["origin"]
        + direction(cards["yaw"], cards["pitch"] - cards["arch"] / 2) * cards["length"][:, None] / 2
    )
    middle[:, 2] = np.maximum(middle[:, 2], 0)
    radius = np.hypot(
        cards["length"] * (0.55 + np.abs(cards["sway"])),
        cards["breadth"] * (0.4 + 0.1 * (cards["sheet"] == sheets.PLANE)),
    )
    radius = (1.15 * radius * view.lens.fx / np.maximum(view.depth(middle), 0.01))[:, None]
    centres, spans = view.project(middle) + 0.5, np.column_stack([first, last]).ravel()
    low = np.minimum.reduceat(np.vstack([centres - radius, [0, 0]]), spans)[::2]
    high = np.maximum.reduceat(np.vstack([centres + radius, [0, 0]]), spans)[::2]

    across = _SHEET_CELLS * math.ceil(math.sqrt(len(seen)) / _SHEET_CELLS)
    cell = min(_CELL, max(8, 2048 // across))
    scale = 2 / across / (high - low).max(1, keepdims=True)
    corner = np.column_stack(np.divmod(np.arange(len(seen)), across)[::-1]) * 2 / across - 1
    table = np.zeros((len(layout.plants) + 1, 5))  # the last row is the clutter's
    table[seen] = np.column_stack([corner - low * scale, scale, first + 1, last])
    batch.load_cells(table[owner, :3], table[owner, 3:])

    sheet = gpu.target("alone", (across * cell,) * 2, dtype="f1")
    gpu.framebuffer([sheet]).use()
    gpu.framebuffer([sheet]).clear()
    gpu.context.enable_only(moderngl.NOTHING)
    batch.draw(gpu.program("geometry/alone.vert", "geometry/alone.frag"))
    states = (
        gpu.read(sheet).reshape(across, cell, across, cell).swapaxes(1, 2).reshape(across**2, -1)[: len(seen)]
    )
    # A plant too thin to be sampled counts as whole, and one with pixels is never wholly hidden.
    drawn = np.count_nonzero(states, axis=1)
    return np.maximum(1 - np.count_nonzero(states == 1, axis=1) / np.maximum(drawn, 1), 0.001)


def describe_view(scene: Scene, layout: Layout) -> dict[str, Any]:
    view, camera = layout.view, scene.camera
    return {
        "camera": {
            "model": Path(camera.model).stem,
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
    }
