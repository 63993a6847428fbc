"""A view's cards on the GPU: their shapes, colours and textures, ready to draw with any program."""

from collections.abc import Iterator
from typing import Any

import moderngl
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from agrisim.recipe.files import find_photos
from agrisim.recipe.yamlfile import edit_stamp
from agrisim.render.geometry import Shape, trimmed_widths
from agrisim.render.gpu import Gpu
from agrisim.scene import cards as sheets
from agrisim.scene.cards import bounding_balls
from agrisim.scene.layout import Layout
from agrisim.scene.objects import MeshPart
from agrisim.scene.spectra import BandOptics
from agrisim.scene.textures.atlas import Atlas
from agrisim.scene.textures.levels import LEVELS, with_levels

# From the finest, and the length in pixels from which a card gets each.
_GRIDS = ((4, 14), (2, 7), (2, 3), (1, 2), (1, 1), (1, 6))
QUAD, _RIBBON = 4, 5  # the last is for what is long and thin
_THIN = 5  # pixels wide
_FROM_PIXELS = (130, 48, 20, 9)
# For each grid: its quads across and along, and where its rows start in a line of `atlas_widths`.
_TRIMS = np.column_stack([_GRIDS, np.cumsum([0, *(rows + 1 for _, rows in _GRIDS[:-1])])])
_SLANT = 1.25  # Cards seldom face the camera, so they take a smaller copy of the atlas sooner.
_LOOKS_A_ROW = 1024  # as in card_surface.glsl
_MARGIN = 0.004  # metres; a card that reaches the ground is lifted by less
_SKELETON = ["origin", "yaw", "length", "breadth", "pitch", "arch", "twist", "fold", "sway", "ruffle"]
_SKELETON += ["kink_at", "kink", "stretch", "sheath"]
# Instance data: its format and its attributes' names.
_SHAPE = (
    "4f 4f 4f 4f 4f 4f 1f 1f/i",
    "root",
    "spine",
    "blade",
    "joints",
    "rect",
    "details",
    "sprite",
    "level",
)
_SEAT = ("4f 4f 2f/i", "ball", "seat", "tilt_and_sky")
_CELL = ("3f 2f/i", "cell", "own_cards")


class Cards:
    atlas: Atlas
    cards: np.ndarray

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._atlas_key: tuple | None = None
        self._atlas_textures: dict[str, moderngl.Texture] = {}
        self._buffers: dict[tuple, moderngl.Buffer] = {}
        self._tables: dict[tuple, np.ndarray] = {}
        self._shapes: tuple[Shape, ...] = ()

    def load(self, layout: Layout, textures: str | None) -> None:
        self._load_atlas(layout.stock, textures)
        self.dress(layout.cards, layout.species, self)
        view = layout.view
        self.middles, self.radii = bounding_balls(self.cards)
        # The ground lifts a leaf that would reach into it.
        self.radii += layout.surface.deepest + np.hypot(*view.slope) * self.cards["length"]
        in_view = view.sees(self.middles, self.radii + _MARGIN, np.zeros(3))
        self.arrange(view.pixel_size(self.cards["origin"]), layout.parts, in_view)

    def dress(self, cards: np.ndarray, species: tuple[str, ...], textures_from: "Cards") -> None:
        self.atlas, self._atlas_textures = textures_from.atlas, textures_from._atlas_textures
        self.cards, self._photo_bands, self._sprites, self._rects = self.atlas.dress(cards, species)

    def arrange(self, pixel_size: np.ndarray, parts: tuple[MeshPart, ...], in_view: np.ndarray) -> None:
        """Choose each card's grid and its copy of the atlas."""
        cards, rects = self.cards, self._rects
        pixels, is_mesh = cards["length"] / pixel_size, cards["sheet"] == sheets.MESH
        self.strips, self.meshes = in_view & ~is_mesh, in_view & is_mesh
        """Those that may show."""
        shape = np.searchsorted(np.negative(_FROM_PIXELS), -pixels)
        thin = (cards["sheet"] == sheets.STEM) | (pixels * cards["breadth"] < _THIN * cards["length"])
        shape[thin] = np.where(pixels[thin] > 30, _RIBBON, np.maximum(shape[thin], QUAD - 1))
        shape[np.isin(cards["sheet"], (sheets.STONE, sheets.LITTER, sheets.PLANE))] = QUAD
        self._shape = np.where(is_mesh, len(_GRIDS) + cards["pick"].astype(int), shape)
        rise = np.sin(cards["pitch"] - 0.3 * cards["arch"])
        self.heights = cards["origin"][:, 2] - cards["floor"] + 0.6 * cards["length"] * rise
        # Nearest first, so that the depth test spares the work on what they hide.
        self._order = np.argsort(pixel_size / pixel_size.min(initial=1) - self.heights, kind="stable")
        for gone in set(self._shapes[len(_GRIDS) :]) - set(parts):
            self._gpu.forget(gone)
        self._shapes = (*_GRIDS, *parts)

        texels = np.abs(rects[:, 2:]) * self.atlas.mask.shape[::-1]
        finest = np.maximum(texels[:, 0] * cards["length"] / cards["breadth"], texels[:, 1]) / pixels
        level = np.rint(np.log2(np.clip(_SLANT * finest, 1, 2**LEVELS)))
        details = (cards["roll"], np.arange(len(cards)), cards["label"], cards["meander"])
        skeleton = structured_to_unstructured(cards[_SKELETON])
        self._store(_SHAPE, skeleton, rects, *details, self._sprites, level)

    def _load_atlas(self, species: tuple[str, ...], textures: str | None) -> None:
        key = (species, [*map(edit_stamp, species)], find_photos(textures))
        if self._atlas_key == key:
            return
        self.atlas, self._atlas_key = Atlas(species, textures), key
        for texture in self._atlas_textures.values():
            texture.release()
        self._atlas_textures = {
            "atlas_colour": self._gpu.upload(with_levels(self.atlas.colour)),
            "atlas_slope": self._gpu.upload(with_levels(self.atlas.slope)),
            "atlas_mask": self._gpu.upload(self.atlas.mask),
            "atlas_widths": self._gpu.upload(
                np.hstack([trimmed_widths(self.atlas.half_widths, grid) for grid in _GRIDS])
            ),
        }

    def colours(self, optics: BandOptics, first_group: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Reflectance, transmittance, and whether the texture has anything to say in these bands."""
        reflectance, transmittance = optics.of_cards(self.cards)
        if not first_group:
            return reflectance, transmittance, self._photo_bands == 0
        # A photo's levels are reflectances already: this undoes the gain of 4 at full level.
        from_photo = np.arange(4) < self._photo_bands[:, None]
        textured = np.ones(len(from_photo), bool)
        return np.where(from_photo, 0.25, reflectance), transmittance * ~from_photo, textured

    def load_colours(self, optics: BandOptics, first_group: bool, seen: np.ndarray | float = 0) -> None:
        """`seen` is for sprites: each card's direction to the camera, and its share of the source."""
        reflectance, transmittance, textured = self.colours(optics, first_group)
        cards = self.cards
        kind = np.where(
            (cards["plant"] < 0) & (cards["sheet"] == sheets.MESH), -1, cards["label"].astype(int)
        )
        details = (cards["gloss"], cards["crinkle"] * np.sign(self._rects[:, 2]), textured, kind)
        looks = np.zeros((len(cards) // _LOOKS_A_ROW + 1, 4 * _LOOKS_A_ROW, 4), np.float32)
        rows = looks.reshape(-1, 16)[: len(cards)]
        rows[:, :12], rows[:, 12:] = np.column_stack([reflectance, transmittance, *details]), seen
        self._looks = self._gpu.target(f"looks_{id(self)}", looks.shape[1::-1], 4)
        self._looks.write(looks)

    def load_seats(self, *columns: np.ndarray) -> None:
        self._store(_SEAT, *columns)

    def shade(
        self,
        card_map: str,
        depth: str,
        targets: list[moderngl.Texture],
        materials: str,
        defines: str,
        further: bool,
    ) -> None:
        """The pixels that cards cover in the two maps so named. `further` bands follow the first four."""
        gpu, defines = self._gpu, defines + "\n#define FURTHER_BANDS" * further
        gpu.values |= {"card_map": gpu.values[card_map], "card_looks": self._looks, **self._atlas_textures}
        gpu.fill(
            "geometry/rays.vert",
            "geometry/card.frag",
            targets,
            materials,
            defines,
            gpu.values[depth],
            test=">",
        )
        gpu.start(targets, gpu.values[depth])
        self.draw("mesh", "mesh", materials, defines, only=self.meshes)

    def load_cells(self, cells: np.ndarray, own_cards: np.ndarray) -> None:
        self._store(_CELL, cells, own_cards)

    def _store(self, form: tuple[str, ...], *columns: np.ndarray) -> None:
        self._tables[form] = np.column_stack(columns).astype(np.float32)

    def _upload(self, slot: int, form: tuple[str, ...], chosen: np.ndarray) -> moderngl.Buffer:
        if (slot, form) not in self._buffers:
            self._buffers[slot, form] = self._gpu.context.buffer(reserve=128, dynamic=True)
        buffer, rows = self._buffers[slot, form], self._tables[form][chosen]
        buffer.orphan(rows.nbytes)
        buffer.write(rows)
        return buffer

    def arrays(
        self,
        vertex: str,
        fragment: str | None,
        materials: str = "",
        defines: str = "",
        finest: int = 0,
        only: np.ndarray | None = None,
        **options: Any,
    ) -> Iterator[tuple[Shape, np.ndarray, moderngl.VertexArray]]:
        """Each shape in use with its cards, bound for drawing.

        `only` marks the cards that the pass has a use for. The grid numbered `finest` stands in for finer
        ones, and `QUAD` for every shape.
        """
        order = self._order if only is None else self._order[only[self._order]]
        shapes = np.full(len(order), QUAD) if finest == QUAD else np.maximum(self._shape[order], finest)
        self._gpu.values |= self._atlas_textures
        for slot in np.flatnonzero(np.bincount(shapes)).tolist():
            shape, chosen = self._shapes[slot], order[shapes == slot]
            self._gpu.values["trim"] = _TRIMS[min(slot, len(_GRIDS) - 1)]
            own = "\n#define MESH" + "\n#define OPAQUE" * shape.opaque if isinstance(shape, MeshPart) else ""
            program = self._gpu.program(vertex, fragment, materials, defines + own, **options)
            forms = [_SHAPE, *(form for form in (_CELL, _SEAT) if program.get(form[1], None))]
            instances = [(self._upload(slot, form, chosen), *form) for form in forms]
            yield shape, chosen, self._gpu.array(program, shape, *instances)

    def draw(self, vertex: str, fragment: str, materials: str = "", defines: str = "", **which: Any) -> None:
        """With the shaders of these names in shaders/geometry. `which` is as for `arrays`."""
        for _, chosen, array in self.arrays(
            f"geometry/{vertex}.vert", f"geometry/{fragment}.frag", materials, defines, **which
        ):
            array.render(instances=len(chosen))
