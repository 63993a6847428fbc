"""From a mask's values or colours to soil, crop and weed."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageOps

from agrisim.datasets.read.images import decoding
from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES, CROP, SOIL, WEED

IGNORE = 255  # A pixel that counts neither in the loss nor in a score.
_UNKNOWN = 254
_TARGETS = {name: index for index, name in enumerate(CLASSES)} | {"ignore": IGNORE}
_NAMES = {index: name for name, index in _TARGETS.items()}
BLACK, RED, GREEN = 0x000000, 0xFF0000, 0x00FF00
IGNORE_COLOUR = 0x7F8081  # In labels that agrisim writes. Nobody picks this grey for a class.
_GREY = 0x010101
_COLOUR_NAMES = {"black": BLACK, "red": RED, "green": GREEN, "white": 0xFFFFFF}  # CSS's green is darker.
_EXAMPLE = "--classes 0=soil,1=crop,2=weed or --classes black=soil,green=crop,#ff0000=weed"


@dataclass(frozen=True)
class ClassMap:
    """Classes by grey value or palette index, by colour (0xRRGGBB), and for everything else."""

    values: dict[int, int] = field(default_factory=dict)
    colours: dict[int, int] = field(default_factory=dict)
    other: int | None = None
    label: str = ""  # A short description, for long tables.

    @classmethod
    def parse(cls, text: str) -> Self:
        """From text such as `0=soil,#ff0000=crop,255=ignore,other=weed`."""
        tables: dict[str, dict[int, int]] = {"value": {}, "colour": {}, "other": {}}
        for entry in filter(str.strip, text.casefold().split(",")):
            key, _, name = (part.strip() for part in entry.partition("="))
            if key in _TARGETS:
                key, name = name, key
            if name not in _TARGETS:
                raise AgrisimError(f"'{entry}' names none of {', '.join(_TARGETS)}: write {_EXAMPLE}")
            kind, number = _parse_key(key)
            if tables[kind].setdefault(number, _TARGETS[name]) != _TARGETS[name]:
                raise AgrisimError(f"'{key}' is given two classes: keep one")
        return cls(tables["value"], tables["colour"], tables["other"].get(0))

    def ignoring(self, keys: str) -> Self:
        extra = self.parse(",".join(f"{key}=ignore" for key in keys.split(",")))
        return replace(
            self,
            values=self.values | extra.values,
            colours=self.colours | extra.colours,
            other=self.other if extra.other is None else extra.other,
            label=self.label and f"{self.label}, {extra}",
        )

    def __str__(self) -> str:
        names = {colour: name for name, colour in _COLOUR_NAMES.items()}
        entries = [(str(value), target) for value, target in sorted(self.values.items())]
        entries += [(names.get(c, f"#{c:06x}"), target) for c, target in sorted(self.colours.items())]
        entries += [] if self.other is None else [("other", self.other)]
        return self.label or ", ".join(f"{key}={_NAMES[target]}" for key, target in entries)

    def read(self, path: Path) -> np.ndarray:
        """The upright H×W label: 0 soil, 1 crop, 2 weed, or IGNORE."""
        with decoding(path), Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            palette = image.getpalette() if image.mode == "P" else None
            coloured = image.mode in ("RGB", "RGBA", "CMYK", "YCbCr")
            if coloured:
                pixels = np.asarray(image.convert("RGB"))
            else:
                pixels = np.asarray(image.convert("L") if image.mode in ("1", "LA") else image)
        if coloured:
            packed = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA).view("<u4")[..., 0] & 0xFFFFFF
            keys = np.union1d(packed[:1, :1], packed[packed != packed[0, 0]])
            pixels = np.searchsorted(keys, packed)
            meanings = [(c // _GREY if c % _GREY == 0 else None, c) for c in keys.tolist()]
        elif pixels.dtype == np.uint8:
            colours = (
                [int.from_bytes(bytes(palette[i : i + 3])) for i in range(0, 768, 3)] if palette else None
            )
            meanings = [(i, colours[i] if colours else i * _GREY) for i in range(256)]
        else:
            keys, inverse = np.unique(pixels, return_inverse=True)
            pixels = inverse.reshape(pixels.shape)
            meanings = [(value, None) for value in keys.tolist()]
        table = np.array([self._class_of(*meaning) for meaning in meanings], np.uint8)
        label = cv2.LUT(pixels, table) if pixels.dtype == np.uint8 else table[pixels]
        if (label == _UNKNOWN).any():
            unknown = [meanings[i] for i in np.unique(pixels[label == _UNKNOWN])]
            raise self._refusal(path, unknown, indexed=palette is not None)
        return label

    def _class_of(self, value: int | None, colour: int | None) -> int:
        by_value = None if value is None else self.values.get(value)
        by_colour = None if colour is None else self.colours.get(colour)
        if IGNORE in (by_value, by_colour):
            return IGNORE
        claims = {by_value, by_colour} - {None} or {self.other}
        claim = claims.pop()
        # A palette whose index says crop while its colour says weed could mean either.
        return _UNKNOWN if claims or claim is None else claim

    def _refusal(self, path: Path, unknown: list, indexed: bool) -> AgrisimError:
        names = [
            f"{value} (#{colour:06x})" if indexed else f"#{colour:06x}" if value is None else str(value)
            for value, colour in unknown[:6]
        ]
        listed = ", ".join(names) + (f" and {len(unknown) - 6} more" if len(unknown) > 6 else "")
        if len(unknown) > 20:
            return AgrisimError(
                f"{path} has unknown label values {listed}, as a JPEG or smoothly resized mask would: "
                "save masks as PNG, or add other=ignore to --classes"
            )
        return AgrisimError(
            f"{path} has label value {listed}, which does not fit the mapping ({self}): "
            "give every value a class with --classes, or skip one with --ignore"
        )


def _parse_key(key: str) -> tuple[str, int]:
    if key in ("other", "*"):
        return "other", 0
    if re.fullmatch(r"\d{1,10}", key):
        return "value", int(key)
    if key in _COLOUR_NAMES:
        return "colour", _COLOUR_NAMES[key]
    try:
        return "colour", int.from_bytes(bytes(ImageColor.getrgb(key)[:3]))
    except ValueError:
        raise AgrisimError(f"'{key}' is neither a number nor a colour: write {_EXAMPLE}") from None


def needs_mapping(root: Path) -> AgrisimError:
    return AgrisimError(f"{root} holds plain images and masks: say what the masks mean, as in {_EXAMPLE}")


GREEN_IS_CROP = ClassMap(colours={BLACK: SOIL, GREEN: CROP, RED: WEED})
RED_IS_CROP = ClassMap(colours={BLACK: SOIL, RED: CROP}, other=WEED)
AGRISIM = ClassMap(
    {0: SOIL, 1: CROP, 2: WEED},
    GREEN_IS_CROP.colours | {IGNORE_COLOUR: IGNORE},
    label="0/black=soil, 1/green=crop, 2/red=weed",
)
BONNET = ClassMap({0: SOIL, 128: WEED, 255: CROP})
PHENOBENCH = ClassMap({0: SOIL, 1: CROP, 2: WEED, 3: CROP, 4: WEED})
BONN_IMAP = ClassMap(
    dict.fromkeys([0, 1, 97], SOIL)
    | dict.fromkeys(range(10000, 10003), CROP)
    | dict.fromkeys([2, *range(20000, 20012), *range(20100, 20106)], WEED),
    label="0/1/97=soil, 10000-10002=crop, 2/20000-20011/20100-20105=weed",
)
