"""Draws the soil: slow patches, then a height map the size of the image, then its surface."""

import functools
import math
import random
from collections.abc import Sequence

import cv2
import moderngl
import numpy as np
from numpy.typing import ArrayLike

from agrisim.recipe.camera import Band
from agrisim.recipe.files import Photo
from agrisim.render.gpu import Gpu
from agrisim.render.sky import rows_of
from agrisim.render.soil_photo import soil_photo_of
from agrisim.scene.detail import is_distant
from agrisim.scene.keyed_random import key_of
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics, random_tint
from agrisim.scene.textures import photos, shipped
from agrisim.scene.textures.soil_painter import TILES, paint_mottle
from agrisim.scene.view import View, plane_rotation

# Each layer's tile, and its texel in metres at a clod size of 1.
_LAYERS = {
    "clod": ("clods", 0.00062),
    "crumb": ("crumbs", 0.00047),
    "lump": ("lumps", 0.00121),
    "grain": ("grain", 0.00024),
}
_TILE_LEVELS = 6
# Reading the large tiles waits for memory, so they give up detail this many levels sooner.
_SOONER = np.array([0.5, 0, 0.5, 0])
# Fine noise does without interpolation, which costs three plain reads, from so many texels a pixel.
_BLOCKY = {"grain": 0.6, "crumb": 1.0}
_NO_CLODS = 0.022  # metres a pixel, from which no clod shows and the enlarged grain would look like boulders
_WHOLE = (1, 1, 0, 0)  # the `span` of a target that is the image
_PATCH_HEIGHT = 0.05  # metres; no track, crack or swell goes further


class Ground:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._photo: Photo | None = None
        self._photo_mean = np.ones(4)
        self._tiles: dict[tuple[str, int | None], moderngl.Texture] = {}

    def load(self, scene: Scene, view: View) -> None:
        gpu, soil = self._gpu, scene.soil
        pixel = view.finest if view.oblique else view.metres_per_pixel
        rng = random.Random(key_of(scene.seed, "soil"))
        # The grain of the sand changes less than the clods do.
        texels = np.array([texel for _, texel in _LAYERS.values()]) * soil.clod_size ** np.array(
            [1, 1, 1, 0.4]
        )
        depths = texels * [TILES[tile].depth for tile, _ in _LAYERS.values()] * (1, 1, 1, soil.grain)
        # The march reaches as far as the tallest clod's shadow.
        start = 0.8 * pixel  # so that the first step lands on the next pixel
        reach = max(
            0.55 * depths[0] * soil.relief / math.tan(math.radians(min(scene.light.elevation, 89))), 3 * start
        )
        bound = (
            _PATCH_HEIGHT + 2 * soil.furrows + 1.5 * depths.max() + depths[3] + 3 * pixel * is_distant(view)
        )
        self._march_steps = 3 if is_distant(view) else 5  # From afar, that shadow is a few pixels long.
        self._clodless = pixel >= _NO_CLODS
        crack = 0.17 * soil.cracks**0.6
        names = (
            "clods",
            "lumps",
            "crust",
            "gravel",
            "dry_tops",
            "sheen",
            "furrows",
            "furrow_spacing",
            "tracks",
            "mottle",
            "relief",
        )
        gpu.values |= {name: getattr(soil, name) for name in names}
        gpu.values |= {
            "soil_key": rng.getrandbits(32),
            "row_spacing": scene.row_spacing or 0.5,
            "tile_depths": depths,
            "height_bound": bound,
            "height_scale": bound * soil.relief,
            "crack_shape": (crack, 1 / (0.04 + 0.03 * start / texels[2]), 0.001 * soil.cracks),
            # From the height and not the tilt, which wobbles in a survey and would move the crumbs.
            "fine_warp": 0.03 + 60 * max(view.finest - 0.0025, 0),
            "soil_top": 0.25 * depths[0] * soil.relief,
            "span": _WHOLE,
            "metres_per_pixel": pixel,
            "tile_levels": _SOONER - 0.5 - np.log2(texels),
            "march_start": start,
            "march_growth": (reach / start) ** (1 / self._march_steps),
        }
        for name, texel in zip(_LAYERS, texels, strict=True):
            gpu.values[f"{name}_space"] = _laid_at_random(rng, (TILES[_LAYERS[name][0]].side * texel,) * 2)
            if name == "grain" and is_distant(view):  # The shader enlarges it.
                tile = self._mottle if self._clodless else self._tile(name, 0.5)
            else:
                tile = (
                    self._mipmapped(name, pixel / texel) if view.oblique else self._tile(name, pixel / texel)
                )
            gpu.values[f"{name}_tile"] = tile
        self._choose_photo(scene, pixel, rng)

    def shape(self, view: View, level: bool) -> None:
        gpu, self._box = self._gpu, rows_of(view, view.descents > -0.01)
        # The map reaches past the image, so that the last row and column have neighbours.
        fours, rows = view.size[0] // 4 + 1, view.size[1] + 1
        knots = (fours + 1, math.ceil(rows / 4) + 1)
        gpu.values |= {"patch_texel": 1 / np.array(knots), "map_texel": (0.25 / fours, 1 / rows)}
        patches = [gpu.target("patch_shape", knots, 4, smooth=True), gpu.target("patch_look", knots, 4, "f1")]
        if not level:
            patches.append(gpu.target("patch_lie", knots, 4, smooth=True))
        self._fill(view, "soil_patches", patches, -2, 4 * np.array(knots))
        packed = gpu.target("soil_fours", (fours, rows), 4, "i4")
        self._fill(view, "soil_height", [packed], 0, (4 * fours, rows))
        gpu.copy(packed, gpu.target("soil_map", (4 * fours, rows), 1, "i4"))
        gpu.values["span"] = _WHOLE

    def _fill(
        self, view: View, shader: str, targets: Sequence[moderngl.Texture], start: int, extent: ArrayLike
    ) -> None:
        """Targets that cover this `extent` in pixels of the image, from `start` on both axes."""
        top, bottom = np.add((self._box[1] - 8, self._box[1] + self._box[3] + 8), -start).clip(0)
        rows = targets[0].height / np.asarray(extent)[1]
        box = (0, int(top * rows), targets[0].width, math.ceil((bottom - top) * rows))
        scale = np.divide(extent, view.size)
        self._gpu.values["span"] = np.r_[scale, scale + 2 * start / np.array(view.size) - 1]
        self._gpu.fill(
            "geometry/ground.vert",
            f"geometry/{shader}.frag",
            targets,
            defines="#define CLODLESS" * self._clodless,
            box=box,
        )

    def _tile(self, name: str, texels_per_pixel: float) -> moderngl.Texture:
        """One level of detail for the whole frame: it leaves no seam, and reads much faster than a mipmap."""
        sooner = _SOONER[list(_LAYERS).index(name)]
        level = min(max(math.floor(math.log2(texels_per_pixel) + sooner), 0), _TILE_LEVELS)
        if (name, level) not in self._tiles:
            self._tiles[name, level] = self._gpu.upload(_tile_level(name, level))
        blocky = texels_per_pixel > _BLOCKY.get(name, math.inf)
        self._tiles[name, level].filter = (moderngl.NEAREST if blocky else moderngl.LINEAR,) * 2
        return self._tiles[name, level]

    @functools.cached_property
    def _mottle(self) -> moderngl.Texture:
        return self._gpu.upload(cv2.cvtColor(paint_mottle(), cv2.COLOR_RGB2RGBA))

    def _mipmapped(self, name: str, texels_per_pixel: float) -> moderngl.Texture:
        if (name, None) not in self._tiles:
            tile = self._tiles[name, None] = self._gpu.upload(_tile_level(name, 0), _TILE_LEVELS)
            for level in range(1, _TILE_LEVELS + 1):
                tile.write(_tile_level(name, level), level=level)
        tile, blocky = self._tiles[name, None], texels_per_pixel > _BLOCKY.get(name, math.inf)
        tile.filter = (
            (moderngl.NEAREST_MIPMAP_NEAREST, moderngl.NEAREST)
            if blocky
            else (moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR)
        )
        return tile

    def _choose_photo(self, scene: Scene, pixel: float, rng: random.Random) -> None:
        if (photo := soil_photo_of(scene)) is None:
            self._photo = None
            return
        if photo != self._photo:
            image, self._photo_pixels = photos.read_soil(photo)
            if "soil_photo" in self._gpu.values:
                self._gpu.values["soil_photo"].release()
            self._gpu.values["soil_photo"] = self._gpu.upload(image, _TILE_LEVELS)
            self._photo, self._photo_mean = photo, ((image[::8, ::8] / 255) ** 2).mean((0, 1))
        metres = self._photo_pixels * scene.soil.photo_texel
        texel = metres[0] / self._gpu.values["soil_photo"].width
        self._gpu.values["photo_space"] = _laid_at_random(rng, tuple(metres))
        level = min(max(math.floor(math.log2(pixel / texel)), 0), _TILE_LEVELS)
        self._gpu.values["photo_level"] = float(level)
        self._gpu.values["photo_rim"] = (
            np.minimum(2**level / np.array(self._gpu.values["soil_photo"].size), 1) / 2
        )

    def clod_colour(self, scene: Scene, bands: Sequence[Band]) -> np.ndarray:
        """How this field's clods differ from the ground between them."""
        rng = random.Random(key_of(scene.seed, "clod colour"))
        warmer = np.interp([band.centre for band in bands], (460, 620), (-0.7, 0.4)) * rng.gauss(0, 1)
        return (0.4 * random_tint(rng, bands) + warmer + rng.gauss(0.3, 0.5)) * scene.soil.mottle

    def colour_photo(self, scene: Scene, optics: BandOptics, first_group: bool) -> np.ndarray:
        """A pattern takes on the soil's colour; other photos give it their own, in the bands returned."""
        if tone := scene.soil.photo_tone:
            self._gpu.values["photo_gain"] = tone * optics.soil / np.maximum(self._photo_mean, 1e-4)
            return np.zeros(4, bool)
        self._gpu.values["photo_gain"], bands = np.ones(4), self._photo_bands(first_group)
        optics.soil = np.where(bands, self._photo_mean, optics.soil)
        return bands

    def _photo_bands(self, first_group: bool) -> np.ndarray:
        """Which of the four bands the soil photo supplies."""
        return np.arange(4) < (0 if self._photo is None or not first_group else 4 if self._photo.nir else 3)

    def draw(
        self,
        targets: Sequence[moderngl.Texture],
        depth: moderngl.Texture,
        materials: str,
        defines: str,
        first_group: bool,
    ) -> None:
        self._gpu.values["photo_bands"] = self._photo_bands(first_group)
        defines += f"\n#define MARCH_STEPS {self._march_steps}"
        defines += "\n#define SOIL_PHOTO" if self._photo else ""
        self._gpu.fill(
            "geometry/ground.vert", "geometry/soil.frag", targets, materials, defines, depth, box=self._box
        )


def _tile_level(name: str, level: int) -> np.ndarray:
    whole, step = shipped.soil_tile(_LAYERS[name][0]), 2**level
    image = cv2.resize(whole, (len(whole) // step,) * 2, interpolation=cv2.INTER_AREA)
    if name == "crumb":  # an average of the crumbs' levels would lose the gravel
        image[..., 2] = whole[step // 2 :: step, step // 2 :: step, 2]
    return cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)


def _laid_at_random(rng: random.Random, metres: tuple[float, ...]) -> np.ndarray:
    """From the ground to a tile of this size."""
    turn = plane_rotation(rng.uniform(0, 2 * math.pi))
    return np.column_stack([turn / np.array(metres)[:, None], [rng.random(), rng.random()]])
