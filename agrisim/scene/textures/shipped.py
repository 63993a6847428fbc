"""The textures that ship with agrisim: how each is made and where it is kept."""

import functools
import math
from pathlib import Path

import cv2
import numpy as np

from agrisim.recipe.species import LeafShape, load_species, shipped_species
from agrisim.recipe.yamlfile import cached_until_edited
from agrisim.resources import TEXTURES
from agrisim.scene.textures import clutter_painter, soil_painter
from agrisim.scene.textures.leaf_painter import DAMAGED, INTACT, paint_leaves, sprite_size
from agrisim.scene.textures.sprite import Sprite, read_png, read_sheet, write_sheet

_CLUTTER = {
    "stone": (clutter_painter.paint_stone, 24),
    "straw": (clutter_painter.paint_straw, 16),
    "litter": (clutter_painter.paint_litter, 16),
    "stem": (clutter_painter.paint_stem, 2),
}
_PLANES = 24


def _shapes(species: str) -> dict[int, LeafShape]:
    """By sheet number within the species: 0 is the cotyledon."""
    one = load_species(species)
    return {number: shape for number, shape in enumerate((one.cotyledon, *one.shapes)) if shape}


def leaf_texels(species: str) -> int:
    """The area of all its sprites, known without painting them."""
    return (INTACT + DAMAGED) * sum(math.prod(sprite_size(shape)) for shape in _shapes(species).values())


@cached_until_edited
def leaf_sheets(species: str) -> dict[int, list[Sprite]]:
    """A user's species is painted on the spot."""
    if species not in shipped_species():
        return {number: paint_leaves(shape) for number, shape in _shapes(species).items()}
    return {
        number: read_sheet(TEXTURES / "leaves", f"{species}-{number}", INTACT + DAMAGED)
        for number in _shapes(species)
    }


def clutter_sheet(name: str) -> list[Sprite]:
    return read_sheet(TEXTURES / "clutter", name, _CLUTTER[name][1])


def weed_planes() -> list[tuple[Sprite, float]]:
    """With their lengths in metres."""
    return list(
        zip(read_sheet(TEXTURES / "weeds", "planes", _PLANES), np.geomspace(0.02, 0.08, _PLANES), strict=True)
    )


@functools.cache
def soil_tile(name: str) -> np.ndarray:
    return read_png(TEXTURES / "soil" / f"{name}.png")


def paint_sheets(folder: Path) -> None:
    weeds = []
    for species in shipped_species():
        for number, shape in _shapes(species).items():
            sprites = paint_leaves(shape)
            write_sheet(folder / "leaves", f"{species}-{number}", sprites)
            if number == 1 and load_species(species).role == "weed":
                weeds.append(sprites)
    rng = np.random.default_rng(0)
    for name, (paint, count) in _CLUTTER.items():
        write_sheet(folder / "clutter", name, [paint(rng) for _ in range(count)])
    planes = [clutter_painter.paint_weed_plane(rng, weeds[number % len(weeds)]) for number in range(_PLANES)]
    write_sheet(folder / "weeds", "planes", planes)


def paint_soil(folder: Path) -> None:
    (folder / "soil").mkdir(parents=True, exist_ok=True)
    for name in soil_painter.TILES:
        cv2.imencode(".png", soil_painter.paint_tile(name)[..., ::-1])[1].tofile(
            folder / "soil" / f"{name}.png"
        )
