"""All the sprites that a scene can use, packed into one image."""

import functools

import cv2
import numpy as np

from agrisim.errors import AgrisimError
from agrisim.recipe.files import find_photos
from agrisim.recipe.flora import is_generated, load_species
from agrisim.recipe.stands import GENERATED
from agrisim.scene import cards as sheets
from agrisim.scene.cards import direction
from agrisim.scene.textures import photos, shipped
from agrisim.scene.textures.leaf_painter import DAMAGED, INTACT
from agrisim.scene.textures.levels import LEVELS
from agrisim.scene.textures.sprite import Sprite

_CELL = 2**LEVELS  # sprites start on this grid, so that no smaller copy mixes two
_MAX_SIDE = 8192
SLICES = 42  # of a sprite, from base to tip, each with its own width


class Atlas:
    """`species` are as in `Layout.stock`. Where a sprite lies depends on them alone, so pixels repeat."""

    def __init__(self, species: tuple[str, ...], textures: str | None) -> None:
        if sum(map(shipped.leaf_texels, species)) > _MAX_SIDE**2:
            raise AgrisimError(
                f"the species' leaves do not fit in {_MAX_SIDE}×{_MAX_SIDE} pixels; "
                "use fewer species, or lower their shapes' `pixels`"
            )
        pack = find_photos(textures)
        planes = [weed for photo in pack.get("weeds", ()) for weed in photos.cut_weeds(photo)]
        if "weeds" in pack and not planes:
            raise AgrisimError(f"textures: the weed photos in {textures} hold no opaque plant")
        planes = planes or shipped.weed_planes()
        groups = {
            number: shipped.clutter_sheet(name)
            for number, name in enumerate(sheets.COMMON_SHEETS[: sheets.PLANE])
        }
        groups[sheets.PLANE] = [sprite for sprite, _ in planes]
        groups[sheets.MESH] = []
        groups[sheets.PHOTO_LEAF] = [photos.cut_leaf(photo) for photo in pack.get("leaves", ())]
        self._organs: dict[object, int] = {}
        self._own_groups = functools.lru_cache(256)(self._find_groups)
        for name in species:
            for organ, variants in shipped.organ_sprites(name).items():
                number = self._organs[name, _look(organ)] = len(groups)
                groups[number] = variants

        self._counts = np.array([len(groups.get(number, ())) for number in range(max(groups) + 1)])
        self._firsts = np.cumsum(self._counts) - self._counts
        sprites = [sprite for number in sorted(groups) for sprite in groups[number]]
        self._plane_lengths = np.array([length for _, length in planes])
        self._photo_bands = np.array([sprite.photo_bands for sprite in sprites])
        self.colour, relief, boxes = _pack(sprites)
        self.slope, self.mask = relief, cv2.extractChannel(relief, 2)
        self.half_widths = np.array([_half_widths(self.mask[y : y + h, x : x + w]) for x, y, w, h in boxes])
        """How far from its midline each sprite is solid in each slice, from 0 to 1."""
        self._aspects = boxes[:, 2] / boxes[:, 3]
        self._rects = boxes / (self.colour.shape[1::-1] * 2)

    def dress(
        self, cards: np.ndarray, species: tuple[str, ...]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Give each card a sprite. `species` are those whose sheets the cards name.

        Returns the cards with `breadth` in metres, how many bands of each a photo supplies, and each
        one's sprite: its number, and its corner and extent in texture space.
        """
        sheet = self._groups(species)[cards["sheet"]]
        is_mesh = sheet == sheets.MESH  # brings its own picture
        worn = (sheet >= len(sheets.COMMON_SHEETS)) & (self._counts[sheet] == INTACT + DAMAGED)
        choices = np.where(worn, np.where(cards["damaged"], DAMAGED, INTACT), self._counts[sheet] + is_mesh)
        choice, mirrored = np.divmod(np.minimum(cards["pick"] * 2 * choices, 2 * choices - 1).astype(int), 2)
        sprite = (self._firsts[sheet] + choice + INTACT * (worn & cards["damaged"])) * ~is_mesh

        cards, flat = sheets.concatenate([cards]), sheet == sheets.PLANE
        cards["length"][flat] *= self._plane_lengths[choice[flat]]
        cards["origin"][flat] -= direction(cards["yaw"][flat]) * cards["length"][flat, None] / 2
        cards["breadth"] *= cards["length"] * self._aspects[sprite]
        cards["gloss"][self._photo_bands[sprite] > 0] = 0  # a photo shows its own highlights
        left, top, width, height = self._rects[sprite].T
        rects = np.stack([left + mirrored * width, top + height, width * (1 - 2 * mirrored), -height], 1)
        return cards, np.where(is_mesh, 3, self._photo_bands[sprite]), sprite, rects

    def _groups(self, species: tuple[str, ...]) -> np.ndarray:
        """From a card's sheet to its group of sprites here."""
        return np.concatenate([np.arange(len(sheets.COMMON_SHEETS)), *map(self._own_groups, species)])

    def _find_groups(self, name: str) -> np.ndarray:
        groups = np.zeros(sheets.SHEETS_PER_SPECIES, int)
        for number, organ in load_species(name).organs.items():
            groups[number] = self._organs[GENERATED if is_generated(name) else name, _look(organ)]
        return groups


def _look(organ: shipped.Organ) -> tuple:
    """All that its picture depends on."""
    return tuple(value for key, value in vars(organ).items() if key not in ("from_leaf", "size", "colour"))


def _half_widths(mask: np.ndarray) -> np.ndarray:
    rows, columns = mask.shape
    # Interpolation carries a solid texel as far as the centres of its neighbours.
    reach = np.minimum(np.abs(np.arange(columns) + 0.5 - columns / 2) + 1, columns / 2)
    by_row = np.pad(((mask[::-1] >= 128) * reach).max(1), 1) * 2 / columns
    by_row = np.maximum(by_row[1:-1], np.maximum(by_row[:-2], by_row[2:]))
    ends = np.arange(SLICES + 1) * rows // SLICES
    return np.maximum(np.maximum.reduceat(by_row, ends[:-1]), by_row[np.minimum(ends[1:], rows - 1)])


def _pack(sprites: list[Sprite]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shelves, tallest first. Returns the two images and each sprite's x, y, width and height."""
    sizes = np.array([sprite.colour.shape[1::-1] for sprite in sprites])
    cells = (sizes + 2 * _CELL - 1) // _CELL * _CELL
    width = 2048 if cells.prod(1).sum() < 2048 * 6000 else _MAX_SIDE
    corners = np.zeros_like(sizes)
    x = y = bottom = 0
    for number in np.argsort(-cells[:, 1], kind="stable"):
        if x + cells[number, 0] > width:
            x, y = 0, bottom
        corners[number] = x, y
        x, bottom = x + cells[number, 0], max(bottom, y + cells[number, 1])
    if bottom > _MAX_SIDE:
        raise AgrisimError(f"textures: the cut-outs do not fit in {_MAX_SIDE}×{_MAX_SIDE} pixels; use fewer")

    colour, relief = np.full((bottom, width, 4), 128, np.uint8), np.zeros((bottom, width, 3), np.uint8)
    relief[..., :2] = 128
    corners += _CELL // 2
    for sprite, (x, y), (columns, rows) in zip(sprites, corners, sizes, strict=True):
        colour[y : y + rows, x : x + columns], relief[y : y + rows, x : x + columns] = (
            sprite.colour,
            sprite.relief,
        )
    return colour, relief, np.hstack([corners, sizes])
