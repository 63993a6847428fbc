"""Draws the cards: into the shadow and cover maps, and into the image."""

import math

import moderngl
import numpy as np

from agrisim.recipe.settings import Light
from agrisim.render.gpu import Gpu
from agrisim.scene import cards as sheets
from agrisim.scene.layout import Layout, towards_light
from agrisim.scene.spectra import BandOptics
from agrisim.scene.textures.atlas import MIP_LEVELS, Atlas
from agrisim.scene.view import View

# Quads across and along, from the finest, and the length in pixels from which a card gets each.
GRIDS = ((4, 14), (2, 7), (2, 3), (1, 2), (1, 1))
_FROM_PIXELS = (130, 48, 20, 9)
_COVER_SIDE = 192
_SHAPE = ("4f 4f 4f 4f 4f/i", "root", "spine", "blade", "rect", "details")
_COLOUR = ("4f 4f 1f/i", "reflectance", "transmittance", "textured")
_CELL = ("3f 2f/i", "cell", "own_cards")


class Cards:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._atlas_key: tuple | None = None
        self._buffers = {
            (grid, form): gpu.context.buffer(reserve=128, dynamic=True)
            for grid in GRIDS
            for form in (_SHAPE, _COLOUR, _CELL)
        }

    def load(self, layout: Layout, textures: str | None) -> None:
        self._load_atlas(layout.species, textures)
        cards, self.sprites, rects = self.atlas.dress(layout.cards)
        self.cards, self._view = cards, layout.view

        pixels = cards["length"] * layout.view.lens.fx / np.maximum(layout.view.depth(cards["origin"]), 0.01)
        level = np.searchsorted(np.negative(_FROM_PIXELS), -pixels)
        straight = np.isin(cards["sheet"], (sheets.STONE, sheets.STEM, sheets.PLANE))
        level = np.where(straight, len(GRIDS) - 1, level)
        self._heights = cards["origin"][:, 2] + 0.6 * cards["length"] * np.sin(
            cards["pitch"] - 0.3 * cards["arch"]
        )
        # Highest first, so that the depth test spares the shading of what they hide.
        order = np.argsort(-self._heights, kind="stable")
        self.by_grid = {grid: order[level[order] == number] for number, grid in enumerate(GRIDS)}

        number = np.where(cards["plant"] < 0, 0, np.arange(1, len(cards) + 1))
        skeleton = (
            cards[name]
            for name in (
                "origin",
                "yaw",
                "length",
                "breadth",
                "pitch",
                "arch",
                "twist",
                "fold",
                "sway",
                "ruffle",
            )
        )
        self._write(_SHAPE, *skeleton, rects, cards["roll"], cards["gloss"], number, cards["label"])

    def _load_atlas(self, species: tuple[str, ...], textures: str | None) -> None:
        if self._atlas_key == (species, textures):
            return
        self.atlas, self._atlas_key = Atlas(species, textures), (species, textures)
        for name, image, levels in (
            ("atlas_colour", self.atlas.colour, MIP_LEVELS),
            ("atlas_slope", self.atlas.relief, MIP_LEVELS),
            ("atlas_mask", self.atlas.relief[..., 2], 0),
        ):
            if name in self._gpu.values:
                self._gpu.values[name].release()
            self._gpu.values[name] = self._gpu.upload(image, levels)

    def colours(self, optics: BandOptics, first_group: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Reflectance, transmittance, and whether the texture has anything to say in these bands."""
        reflectance, transmittance = optics.of_cards(self.cards)
        photo_bands = self.atlas.photo_bands[self.sprites]
        if not first_group:
            return reflectance, transmittance, photo_bands == 0
        # A photo's levels are reflectances already: this undoes the gain of 4 at full level.
        from_photo = np.arange(4) < photo_bands[:, None]
        return (
            np.where(from_photo, 0.25, reflectance),
            transmittance * ~from_photo,
            np.ones(len(photo_bands), bool),
        )

    def load_colours(self, optics: BandOptics, first_group: bool) -> None:
        reflectance, transmittance, textured = self.colours(optics, first_group)
        self._write(_COLOUR, reflectance, transmittance, 0.5 + 0.5 * textured)

    def load_cells(self, cells: np.ndarray, own_cards: np.ndarray) -> None:
        self._write(_CELL, cells, own_cards)

    def _write(self, form: tuple[str, ...], *columns: np.ndarray) -> None:
        table = np.column_stack(columns).astype(np.float32)
        for grid, chosen in self.by_grid.items():
            if len(chosen):
                self._buffers[grid, form].orphan(len(chosen) * table.strides[0])
                self._buffers[grid, form].write(table[chosen])

    def array(
        self, program: moderngl.Program, grid: tuple[int, int], mesh: tuple[int, int] | None = None
    ) -> moderngl.VertexArray:
        forms = [
            _SHAPE,
            *(form for form in (_COLOUR, _CELL) if any(program.get(name, None) for name in form[1:])),
        ]
        return self._gpu.array(program, mesh or grid, *((self._buffers[grid, form], *form) for form in forms))

    def draw(self, program: moderngl.Program, mesh: tuple[int, int] | None = None) -> None:
        for grid, chosen in self.by_grid.items():
            if len(chosen):
                self.array(program, grid, mesh).render(instances=len(chosen))

    def draw_ground_maps(self, light: Light, needed: bool) -> None:
        gpu, view, cards = self._gpu, self._view, self.cards
        tallest = float((cards["origin"][:, 2] + cards["length"] * 1.2).max(initial=0.01))
        area = cards["length"] * cards["breadth"] + 1e-12
        canopy = float(np.average(self._heights, weights=area)) if len(cards) else 0.0
        to_source = towards_light(light)
        # Visible leaves stand over ground that lies outside the view, along the source's rays.
        beyond = view.footprint - to_source * (1, 1, 0) * min(2.5 * max(canopy, 0), tallest) / max(
            to_source[2], 0.25
        )
        side = max(view.lens.width, view.lens.height, 256)
        shadow_space, shadow_texel = _square_around(view, np.vstack([view.footprint, beyond]), side)
        cover_space, cover_texel = _square_around(view, view.footprint, _COVER_SIDE)
        lit = needed and light.diffuse < 0.97 and light.shadows > 0
        gpu.values |= {
            "tallest": tallest,
            "canopy_height": max(canopy, 0.004),
            "shadow_space": shadow_space,
            "shadow_texel": shadow_texel,
            "cover_space": cover_space,
            "cover_texel": cover_texel,
            "shadow_taps": 0 if not lit else 2 if light.softness < 2 else 5,
        }
        shadows = gpu.framebuffer([], gpu.target("shadow_map", (side, side), dtype="depth"))
        cover = gpu.framebuffer([gpu.target("cover_map", (_COVER_SIDE, _COVER_SIDE), 2)])
        if lit:
            shadows.use()
            shadows.clear()
            gpu.context.enable_only(moderngl.DEPTH_TEST)
            self.draw(gpu.program("geometry/shadow.vert", "geometry/shadow.frag"))
        if needed:
            cover.use()
            cover.clear()
            gpu.context.enable_only(moderngl.BLEND)
            gpu.context.blend_func = moderngl.ONE, moderngl.ONE
            self.draw(gpu.program("geometry/cover.vert", "geometry/cover.frag"), mesh=(1, 1))


def _square_around(view: View, points: np.ndarray, texels: int) -> tuple[np.ndarray, float]:
    """The matrix from the ground to a square that holds the points and is turned with the image, and its texel size."""
    angle = math.atan2(view.rotation[1, 0], view.rotation[0, 0])
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    turned = points[:, :2] @ turn.T
    side = float(np.ptp(turned, axis=0).max())
    return np.column_stack([turn, -turned.min(0)]) / side, side / texels
