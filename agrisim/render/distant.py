"""Draws the plants that are not made of cards: impostors, and the canopy layers beyond them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from agrisim.frame import CROP, WEED
from agrisim.render.cards import Cards
from agrisim.render.gpu import Blend, Gpu
from agrisim.render.materials import Pass, compose_materials
from agrisim.render.sky import rows_of
from agrisim.render.sprites import Sprites
from agrisim.scene.impostors import TILT_ENDS, replanned
from agrisim.scene.keyed_random import KeyedRandom
from agrisim.scene.layout import Layout
from agrisim.scene.plantings import EndlessRows, WeedCover
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics, leaf_spectrum

SPECK = 3
"""Pixels of leaf. A smaller impostor has its label, but no id."""
_ATTRIBUTES = ("4f 3f 4f 4f/i", "ball", "picture", "plant", "outline")
_THRIFT_SIDE = 64
_PALER = 0.6  # of its chlorophyll is left to a plant that is paler by 1


class Leaves(NamedTuple):
    """Of each impostor."""

    places: np.ndarray
    areas: np.ndarray
    heights: np.ndarray
    radii: np.ndarray

    def mean(self, values: np.ndarray) -> float:
        return float(values @ self.areas / (self.areas.sum() + 1e-12))


class Distant:
    def __init__(self, gpu: Gpu, cards: Cards) -> None:
        self._gpu, self._near = gpu, cards
        self._sprites = Sprites(gpu, Cards(gpu))
        # The impostors under the crop's canopy layer, and the others.
        self._buffers = [gpu.context.buffer(reserve=64, dynamic=True) for _ in range(2)]
        self._counts = [0, 0]
        self._layout: Layout | None = None
        self.expected_pixels = np.zeros(0)
        """How many each impostor would have with nothing in front of it."""
        self.leaves: Leaves | None = None

    def load(self, scene: Scene, layout: Layout) -> None:
        self._scene, self._layout = scene, layout if len(layout.impostors.models) else None
        count = len(layout.far)
        self.expected_pixels, self.leaves = np.zeros(0), None
        if not self._layout:
            return
        self._sprites.draw_outlines(scene, layout, self._near)
        seats, view, plants = (
            self._sprites.seats,
            layout.view,
            layout.plants[layout.far.start : layout.far.stop],
        )
        sprite, scale, leaf_area = (column[:count] for column in layout.impostors[2:])
        rows = np.empty((count, 15), np.float32)
        by_sprite = [seats.middles, seats.half_sides, seats.corners / seats.sheet, seats.sides]
        rows[:, :7] = np.column_stack(by_sprite).astype(np.float32).take(sprite, axis=0)
        rows[:, :4] *= scale[:, None]
        rows[:, 10], rows[:, 11:] = rows[:, 2], self._sprites.outlines.take(sprite, axis=0)
        rows[:, :3] += layout.stems[layout.far.start : layout.far.stop]

        self.leaves = Leaves(rows[:, :2], leaf_area, rows[:, 10], rows[:, 3])
        pixel = view.pixel_size(rows[:, :3])
        self.expected_pixels = self._sprites.areas[sprite] * (scale / pixel) ** 2
        spread = np.array([planting.condition.colour_spread for planting in scene.plantings])[
            plants["planting"]
        ]
        rows[:, 7] = (len(layout.cards) + 1 + np.arange(count)) * (leaf_area >= SPECK * pixel**2)
        rows[:, 8] = plants["label"]
        rows[:, 9] = plants["lag"] + KeyedRandom(plants["key"].copy(), "paler").bell(
            spread / -math.log(_PALER)
        )
        # From the back, since they are blended. Seen from above, a weed is behind the crop beside it.
        # Those of about one height stay in the field's order, which keeps the drawing in the cache.
        nearness = (
            -view.distance(rows[:, :3]) if view.oblique else np.log2(rows[:, 10] + 1e-3).astype(np.int8)
        )
        order, under = np.argsort(nearness, kind="stable"), self._under_the_crop(layout, rows)
        for number, chosen in enumerate((order[under[order]], order[~under[order]])):
            self._counts[number], part = len(chosen), rows.take(chosen, axis=0)
            self._buffers[number].orphan(max(part.nbytes, 64))
            self._buffers[number].write(part)
        self._gpu.values |= {
            "from_above": math.cos(TILT_ENDS[0]) if view.oblique else -1.0,
            "sheet_size": seats.sheet,
        }

    def _under_the_crop(self, layout: Layout, rows: np.ndarray) -> np.ndarray:
        """Which impostors stand within a crop's canopy layer, and are no taller."""
        under = np.zeros(len(rows), bool)
        for number, sample in layout.canopies.items():
            if isinstance(self._scene.plantings[number], EndlessRows):
                middles = self._sprites.seats.middles[layout.impostors.sprite[sample], 2]
                lower = rows[:, 10] < 1.2 * np.mean(middles * layout.impostors.scale[sample])
                under |= lower & (layout.view.distance(rows[:, :3]) > layout.detail.ranges[number])
        return under

    def draw_impostors(
        self,
        vertex: str,
        fragment: str,
        materials: str = "",
        defines: str = "",
        parts: Sequence[int] = (0, 1),
    ) -> None:
        for part in parts:
            if self._layout and self._counts[part]:
                shaders = f"geometry/{vertex}.vert", f"geometry/{fragment}.frag"
                program, instances = self._gpu.program(*shaders, materials, defines), self._buffers[part]
                self._gpu.array(program, (1, 1), (instances, *_ATTRIBUTES)).render(
                    instances=self._counts[part]
                )

    def load_colours(self, optics: BandOptics, first_group: bool, radiance: Pass | None) -> None:
        if self._layout:
            self._lights = self._sprites.draw_colours(optics, first_group, radiance)
            self._gpu.values |= {
                "paling": np.log(optics.reflectance(leaf_spectrum(40 * _PALER))[0] / optics.leaf),
                "stand_colour": optics.leaf,
                "source_share": optics.source,
            }

    def draw(self, passes: Sequence[Pass], radiance: Pass | None) -> None:
        """Over the soil and the sky, and behind the cards that are nearer."""
        if not self._layout:
            return
        gpu, depth = self._gpu, self._gpu.values["depth_buffer"]
        sampled = tuple(one for one in passes if one is not radiance)
        draws: list[tuple[list[moderngl.Texture], str, str, Blend]] = []
        if radiance:
            draws.append(([gpu.values[radiance.name]], "", "#define LIGHT", "over"))
        if sampled:
            draws.append(([gpu.values[one.name] for one in sampled], compose_materials(sampled), "", None))
        for part, kind in enumerate((WeedCover, EndlessRows)):
            for number in (n for n in self._layout.canopies if isinstance(self._scene.plantings[n], kind)):
                box, rows = self._load_canopy(self._layout, number), "\n#define ROWS" * (kind is EndlessRows)
                for targets, materials, defines, blend in draws:
                    shaders = "geometry/ground.vert", "geometry/canopy.frag"
                    gpu.fill(*shaders, targets, materials, defines + rows, depth, blend, box=box)
            for targets, materials, defines, blend in draws:
                gpu.start(targets, depth, "<", blend)
                self.draw_impostors(
                    "impostor", "impostor_light" if blend else "impostor", materials, defines, [part]
                )

    def _load_canopy(self, layout: Layout, number: int) -> tuple[int, int, int, int]:
        """Returns the box of the image that it can show in."""
        view, planting, sample = layout.view, self._scene.plantings[number], layout.canopies[number]
        sprite, scale = layout.impostors.sprite[sample], layout.impostors.scale[sample]
        seats, areas = self._sprites.seats, self._sprites.areas[sprite] * scale**2 + 1e-12
        width, height = (
            np.mean(size[sprite] * scale) for size in (0.85 * seats.half_sides, 2 * seats.middles[:, 2])
        )
        per_m2, begins, field = (
            layout.detail.stands[number].per_m2,
            layout.detail.ranges[number],
            self._scene.field_map,
        )
        rows: tuple[float, ...] = (0, 0, 0, WEED)
        if isinstance(planting, EndlessRows):
            crop = planting.condition
            rows = (crop.between_rows, planting.offset, field.body_end, CROP)
            per_m2, width = per_m2 * (1 - crop.gaps), width + crop.twin_rows
        ground = view.ground_at(view.pixel_grid(_THRIFT_SIDE, _THRIFT_SIDE), 5000)
        # The shader draws the tramlines, which are too narrow for this grid.
        thrift = replanned(planting, field.plan.replace(tramlines=0)).thrift(ground[:, 0], ground[:, 1])
        self._gpu.target("thrift", (_THRIFT_SIDE,) * 2, smooth=True).write(thrift.astype(np.float32))
        self._gpu.values |= {
            "stand": (per_m2 * areas.mean(), width, height, begins),
            "stand_rows": rows,
            "stand_light": np.average(self._lights[sprite], 0, areas),
        }
        return rows_of(view, (view.descents * begins <= view.height) & (view.descents > -0.1))
