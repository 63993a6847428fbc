"""From a mask's values or colours to classes."""

import functools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from PIL import ImageColor

from agrisim.class_choice import ClassChoice, PlantKind
from agrisim.classes import SKY, Classes
from agrisim.datasets.read.annotation import (
    IGNORE,
    IGNORED_KIND,
    SOIL_KIND,
    Annotation,
    Labelling,
    Shape2D,
    UnknownNames,
    is_plant,
    value_of,
)
from agrisim.errors import AgrisimError
from agrisim.io.cache import file_digest
from agrisim.io.images import Raster, decode, upright

_UNKNOWN = 254
BLACK, RED, GREEN = 0x000000, 0xFF0000, 0x00FF00
IGNORE_COLOUR = 0x7F8081  # In labels that agrisim writes. Nobody picks this grey for a class.
_GREY, _TRANSPARENT = 0x010101, 1 << 24
_COLOUR_NAMES = {"black": BLACK, "red": RED, "green": GREEN, "white": 0xFFFFFF}  # CSS's green is darker.
_COLOUR_NAMES |= {"blue": 0x0000FF, "transparent": _TRANSPARENT}
_EXAMPLE = '`classes="0=soil,1=crop,2=weed"` or `classes="black=soil,green=crop,#ff0000=weed"`'
_MOST_CLEAN_COLOURS = 32  # A mask with more has been compressed or smoothly resized.
_NOISE, _FAR = 16, 110  # Distances in RGB: what JPEG blurs together, and what it never moves a patch by.
CROP_KIND, WEED_KIND = PlantKind("crop", "crop"), PlantKind("weed", "weed")


@dataclass(frozen=True)
class ClassMap:
    """Kinds of plant by grey value or palette index, by colour (0xRRGGBB), and for everything else."""

    values: dict[int, PlantKind] = field(default_factory=dict)
    colours: dict[int, PlantKind] = field(default_factory=dict)
    other: PlantKind | None = None
    label: str = ""  # A short description, for long tables.

    @classmethod
    def of(cls, classes: Classes) -> Self:
        """As agrisim writes labels: by index, or in the classes' colours."""
        kinds = [PlantKind.named(member.name, member.role) for member in classes]
        colours = [int.from_bytes(colour.tobytes()) for colour in classes.palette]
        return cls(
            dict(enumerate(kinds)), dict(zip(colours, kinds, strict=True)) | {IGNORE_COLOUR: IGNORED_KIND}
        )

    def overlaid(self, top: "ClassMap") -> Self:
        label = self.label and f"{self.label}, {top}"
        return type(self)(
            self.values | top.values, self.colours | top.colours, top.other or self.other, label
        )

    @functools.cached_property
    def kinds(self) -> set[PlantKind]:
        return {*self.values.values(), *self.colours.values(), self.other or SOIL_KIND}

    @functools.cached_property
    def description(self) -> str:
        names = {colour: name for name, colour in _COLOUR_NAMES.items()}
        entries = [(str(value), kind) for value, kind in sorted(self.values.items())]
        entries += [(names.get(c, f"#{c:06x}"), kind) for c, kind in sorted(self.colours.items())]
        entries += [] if self.other is None else [("other", self.other)]
        return self.label or ", ".join(f"{key}={kind.species}" for key, kind in entries)

    def __str__(self) -> str:
        return self.description

    def apply(self, raster: Raster, classes: Classes, path: Path) -> np.ndarray:
        """The H×W label, as stored. Transparent pixels are soil: a painter leaves them untouched."""
        if raster.lossy:
            return self._nearest(raster, classes, path)
        pixels, meanings = _distinct(raster)
        is_blurred = raster.pixels.shape[2] >= 3 and len(meanings) > _MOST_CLEAN_COLOURS
        if is_blurred and self.other in (None, IGNORED_KIND):
            return self._nearest(raster, classes, path)
        kinds = [self._kind_of(value, colour, raster.no_data) for value, colour in meanings]
        values = {kind: value_of(kind, classes) for kind in set(kinds) if kind}
        table = np.array([values[kind] if kind else _UNKNOWN for kind in kinds], np.uint8)
        label = cv2.LUT(pixels, table) if pixels.dtype == np.uint8 else table[pixels]
        self._clear_transparent(label, raster, classes)
        if (label == _UNKNOWN).any():
            unknown = [meanings[i] for i in np.unique(pixels[label == _UNKNOWN])]
            raise self._refusal(path, unknown, indexed=raster.palette is not None)
        return label

    def _clear_transparent(self, label: np.ndarray, raster: Raster, classes: Classes) -> None:
        # Some programs save a mask with no alpha set at all, and others paint it half transparent.
        if raster.alpha is not None and (raster.alpha.any() or np.ptp(label) == 0):
            clear = raster.alpha <= raster.alpha.max() // 2
            if raster.palette is not None:  # An index that has a class keeps it.
                clear &= ~np.isin(raster.pixels[..., 0], list(self.values)) | (label == _UNKNOWN)
            label[clear] = value_of(self.colours.get(_TRANSPARENT, SOIL_KIND), classes)

    def _kind_of(self, value: float | None, colour: int | None, no_data: float | None) -> PlantKind | None:
        claims = {self.values.get(value), self.colours.get(colour)} - {None}  # type: ignore[arg-type, call-overload]
        is_empty = value is not None and (value == no_data or value != value)
        if IGNORED_KIND in claims or (is_empty and not claims):
            return IGNORED_KIND
        # A palette whose index says crop while its colour says weed could mean either.
        return None if len(claims) > 1 else claims.pop() if claims else self.other

    def _nearest(self, raster: Raster, classes: Classes, path: Path) -> np.ndarray:
        """For a mask whose colours are not exact. Only whole patches far from every colour are `other`."""
        pixels = raster.pixels[..., :3].astype(np.float32)
        named = {c: kind for c, kind in self.colours.items() if c not in (IGNORE_COLOUR, _TRANSPARENT)}
        greys = sorted(value for value in self.values if value < 256)
        if np.diff(greys).min(initial=_NOISE) >= _NOISE:
            named |= {value * _GREY: self.values[value] for value in greys}
        elif not named or 0 < pixels.max() < _NOISE:
            raise AgrisimError(
                f"{path} is compressed or blurred, which mixes close values: save masks as PNG"
            )
        label = np.zeros(pixels.shape[:2], np.uint8)
        least = np.full(label.shape, np.inf, np.float32)
        for colour, kind in named.items():
            offsets = pixels - np.array(list(colour.to_bytes(3)), np.float32)
            distance = np.einsum("ijk,ijk->ij", offsets, offsets)
            label[distance < least] = value_of(kind, classes)
            np.minimum(least, distance, out=least)
        far = (
            cv2.morphologyEx((least > _FAR**2).view(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4), np.uint8)) > 0
        )
        label[far] = value_of(self.other, classes) if self.other else _UNKNOWN
        self._clear_transparent(label, raster, classes)
        if (label == _UNKNOWN).any():
            typical = np.broadcast_to(np.median(pixels[label == _UNKNOWN], 0), 3).astype(np.uint8)
            raise self._refusal(path, [(None, int.from_bytes(typical.tobytes()))], indexed=False)
        return label

    def _refusal(self, path: Path, unknown: list, indexed: bool) -> AgrisimError:
        names = [
            f"{value} (#{colour:06x})" if indexed else f"#{colour:06x}" if value is None else f"{value:g}"
            for value, colour in unknown[:6]
        ]
        listed = ", ".join(names) + (f" and {len(unknown) - 6} more" if len(unknown) > 6 else "")
        if len(unknown) > 20:
            return AgrisimError(
                f"{path} has unknown label values {listed}, as a smoothly resized mask or one of instances "
                "would: give masks that have one value for each class"
            )
        return AgrisimError(
            f"{path} has label value {listed}, which does not fit the mapping ({self}): "
            "give every value a class with `classes=`, or skip one with `ignore=`"
        )


def _distinct(raster: Raster) -> tuple[np.ndarray, list[tuple[float | None, int | None]]]:
    """An index for each pixel, and the number and the colour that each index stands for."""
    pixels = raster.pixels
    if pixels.shape[2] >= 3:
        deep = pixels.dtype.itemsize > 1 and pixels.max() > 255
        rgb = (pixels[..., :3] // 257 if deep else pixels[..., :3]).astype(np.uint8, copy=False)
        packed = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view("<u4")[..., 0] & 0xFFFFFF
        keys = np.union1d(packed[:1, :1], packed[packed != packed[0, 0]])
        return np.searchsorted(keys, packed), [(None if c % _GREY else c // _GREY, c) for c in keys.tolist()]
    if pixels.dtype == np.uint8:
        palette = np.arange(256).repeat(3).reshape(-1, 3) if raster.palette is None else raster.palette[:256]
        return pixels[..., 0], list(enumerate((palette @ [1 << 16, 1 << 8, 1]).tolist()))
    keys = np.unique(pixels[..., 0])
    return np.searchsorted(keys, pixels[..., 0]), [(value, None) for value in keys.tolist()]


@dataclass(frozen=True)
class Mask(Annotation):
    file: Path
    mapping: ClassMap | None
    instance_file: Path | None = None
    names: tuple[tuple[str, str], ...] = ()
    """Values or colours and their classes' names, from a list that came with the masks."""

    def with_choice(self, choice: ClassChoice) -> Self:
        """A mapping that names a plant replaces the layout's. One that only ignores adds to it."""
        given, own = mask_mapping(choice), self.mapping
        if given and any(map(is_plant, given.kinds)):
            return replace(self, mapping=given)
        if self.names:
            kinds = {key: choice.meaning_of(*name.split(":")[:2]) for key, name in self.names}
            if unknown := [name for key, name in self.names if not kinds[key]]:
                raise UnknownNames(self.file.parent, unknown)
            own = _parse_mapping(tuple(kinds.items()))
        if own is None:
            raise AgrisimError(f"say what the masks in {self.file.parent} mean, as in {_EXAMPLE}")
        return replace(self, mapping=own.overlaid(given) if given else own)

    @property
    def _mapping(self) -> ClassMap:
        assert self.mapping, "with_choice comes first"
        return self.mapping

    def kinds(self) -> set[PlantKind]:
        return self._mapping.kinds

    def read(self, shape: Shape2D, classes: Classes, instances: bool = False) -> Labelling:
        raster = decode(self.file)
        ids = decode(self.instance_file).pixels[..., 0] if instances and self.instance_file else None
        return Labelling(self._mapping.apply(raster, classes, self.file), ids, raster.orientation)

    def digest(self) -> str:
        return f"{file_digest(self.file)}{self.mapping}"

    def meanings(self) -> list[str]:
        return [str(self.mapping)]

    def images(self) -> list[Path]:
        return [self.file]


def mask_mapping(choice: ClassChoice) -> ClassMap | None:
    """What the choice says about masks. Its other entries are names in annotation files."""
    return _parse_mapping(tuple((key, choice.kind_of(name)) for key, name in choice.mapping.items()))


@functools.lru_cache(16)
def _parse_mapping(entries: tuple[tuple[str, PlantKind], ...]) -> ClassMap | None:
    values, colours, other, names = {}, {}, None, []
    for key, kind in entries:
        if key in ("other", "*"):
            other = kind
        elif re.fullmatch(r"-?\d{1,10}", key):
            values[int(key)] = kind
        elif (colour := _parse_colour(key)) is not None:
            colours[colour] = kind
        elif key != SKY:
            names.append(key)
    if values or colours or (other and not names):
        # A misspelt colour would pass unseen as `other`.
        if names and other:
            raise AgrisimError(f"'{names[0]}' is neither a number nor a colour: write {_EXAMPLE}")
        return ClassMap(values, colours, other)
    return None


def _parse_colour(key: str) -> int | None:
    try:
        return (
            _COLOUR_NAMES[key] if key in _COLOUR_NAMES else int.from_bytes(bytes(ImageColor.getrgb(key)[:3]))
        )
    except ValueError:
        return None


def read_mask(path: Path, classes: Classes | None = None) -> np.ndarray:
    """The upright H×W label of a mask that holds these classes' indices or colours, and 255 for none."""
    classes, raster = classes or Classes(), decode(path)
    mapping = ClassMap.of(classes).overlaid(ClassMap({IGNORE: IGNORED_KIND}))
    if raster.palette is not None:  # Other programs have palettes of their own.
        mapping = replace(mapping, colours={})
    return upright(mapping.apply(raster, classes, path), raster.orientation)


GREEN_IS_CROP = ClassMap(colours={BLACK: SOIL_KIND, GREEN: CROP_KIND, RED: WEED_KIND})
RED_IS_CROP = ClassMap(colours={BLACK: SOIL_KIND, RED: CROP_KIND}, other=WEED_KIND)
AGRISIM = replace(ClassMap.of(Classes()), label="0/black=soil, 1/green=crop, 2/red=weed")
BONNET = ClassMap({0: SOIL_KIND, 128: WEED_KIND, 255: CROP_KIND})
PHENOBENCH = ClassMap({0: SOIL_KIND, 1: CROP_KIND, 2: WEED_KIND, 3: CROP_KIND, 4: WEED_KIND})
BONN_IMAP = ClassMap(
    dict.fromkeys([0, 1, 97], SOIL_KIND)
    | dict.fromkeys(range(10000, 10003), CROP_KIND)
    | dict.fromkeys([2, *range(20000, 20012), *range(20100, 20106)], WEED_KIND),
    label="0/1/97=soil, 10000-10002=crop, 2/20000-20011/20100-20105=weed",
)
