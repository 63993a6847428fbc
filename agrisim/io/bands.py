"""From an image file to upright bands of 8 or 16 bits, and the pixels that hold data."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from agrisim.io.images import (
    CMYK,
    MOST_PIXELS,
    DamagedImage,
    Raster,
    declares_alpha,
    decode,
    is_tiff,
    open_tiff,
    upright,
)
from agrisim.wording import counted

RGB = ("red", "green", "blue")
BAND_NAMES = {name: name for name in (*RGB, "nir")} | {"rededge": "red_edge", "nearinfrared": "nir"}
"""By their letters alone."""
_SHORT_NAMES = {"r": "red", "g": "green", "b": "blue", "re": "red_edge", "nearir": "nir"}
_FILLERS = ("band", "channel", "reflectance", "nm", "um", "m")
_FURTHER = ("nir", "red_edge")
_GDAL_METADATA = 42112
# The value of full reflectance, by the largest that data on that scale is taken to hold.
_FLOAT_SCALES = {2: 1, 255: 255, 11_000: 10_000, np.inf: 65_535}
_INTEGER_SCALES = {11_000: 10_000, np.inf: 65_535}


@dataclass(frozen=True)
class Picture:
    """An upright image. Where it holds no data, each channel has its mean, which skews no statistic."""

    path: Path
    pixels: np.ndarray
    """H×W×C, 8 or 16 bits. Floats and signed numbers are reflectance, scaled so that 1 is 65,535."""
    alpha: np.ndarray | None
    """H×W, 8 bits; None if all is opaque. No-data is transparent."""
    orientation: int
    """The EXIF turn that was applied."""

    @property
    def valid(self) -> np.ndarray | None:
        return None if self.alpha is None else self.alpha > 0

    def band(self, name: str) -> np.ndarray:
        """H×W×3 for `rgb`, H×W×C for `multispectral`, otherwise H×W."""
        pixels, count = self.pixels, self.pixels.shape[2]
        if name == "multispectral":
            return pixels
        if name == "rgb" and count < 3:
            raise DamagedImage(
                f"{self.path} has {counted(count, 'channel')} where red, green and blue are needed"
            )
        if name == "rgb" and count == 3:
            return pixels
        names = self.band_names()
        wanted = RGB if name == "rgb" else (name,)
        if set(wanted) <= set(names):
            chosen = pixels[..., [names.index(band) for band in wanted]]
            return np.ascontiguousarray(chosen if name == "rgb" else chosen[..., 0])
        if name != "rgb" and (pixels[..., 1:] == pixels[..., :1]).all():
            return np.ascontiguousarray(pixels[..., 0])
        if count == 3:
            raise DamagedImage(
                f"{self.path} is in colour, but the {name} band is one channel: save it as grey"
            )
        raise DamagedImage(
            f"none of the {count} channels of {self.path} is known to be {name}: "
            "give them band descriptions such as Red and NIR, or save a file for each"
        )

    def band_names(self) -> tuple[str, ...]:
        """By channel, as far as they can be told."""
        count = self.pixels.shape[2]
        if count > 1 and (described := _described_bands(self.path)):
            return described[:count]
        if count not in (4, 5):
            return RGB if count == 3 else ()
        # A field reflects more red than blue, and more NIR than red edge, which tells the orders apart.
        means = self.pixels[::4, ::4].mean((0, 1))
        if count == 4:  # Otherwise it could be blue to NIR, or green to NIR.
            return (*RGB, "nir") if means[0] >= means[2] else ()
        return (*RGB[:: 1 if means[0] >= means[2] else -1], *_FURTHER[:: 1 if means[3] >= means[4] else -1])


def read_picture(path: Path, most_pixels: int = MOST_PIXELS) -> Picture:
    raster = decode(path, most_pixels)
    alpha = alpha_of(raster)
    pixels = raster.pixels if raster.palette is None else raster.palette[raster.pixels[..., 0]]
    valid = None if alpha is None else alpha > 0
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = in_16_bits(pixels, full_scale(_some_of(pixels, valid)))
    if valid is not None:
        pixels = pixels.copy()
        seen = valid.view(np.uint8)
        pixels[~valid] = [round(cv2.mean(pixels[..., c], seen)[0]) for c in range(pixels.shape[2])]
    turn = raster.orientation
    return Picture(path, upright(pixels, turn), None if alpha is None else upright(alpha, turn), turn)


def count_tiff_bands(path: Path) -> int:
    """From the header, without declared alpha; 0 for a file that is no intact TIFF."""
    try:
        if not is_tiff(path):
            return 0
        with open_tiff(path) as tiff:
            page = tiff.pages.first
            count = tiff.series[0].size // (page.imagewidth * page.imagelength)
            return count - declares_alpha(page) - (page.photometric == CMYK)
    except DamagedImage:
        return 0


def stacked_bands(path: Path) -> tuple[str, ...]:
    """Bands beyond red, green and blue that a file's header promises."""
    if (count := count_tiff_bands(path)) < 2:
        return ()
    names = _described_bands(path) or _FURTHER[: max(count - 3, 0)]
    further = tuple(name for name in names if name and name not in RGB)
    return (*further, "multispectral") if further else ()


def _described_bands(path: Path) -> tuple[str, ...]:
    """By channel, as GDAL stores them. Empty unless some channel has a name that is known here."""
    if not is_tiff(path):
        return ()
    with open_tiff(path) as tiff:
        text = str(tiff.pages.first.tags.valueof(_GDAL_METADATA, ""))
    items = re.findall(r'sample="(\d{1,2})" role="description">([^<]*)', text)
    names = {int(n): _band_named(html.unescape(name)) for n, name in items}
    return tuple(names.get(n, "") for n in range(max(names) + 1)) if any(names.values()) else ()


def _band_named(description: str) -> str:
    """From such as `Red edge (717 nm)`, `band_4_nir` or `R`. Empty if it names none."""
    words = [word for word in re.findall("[a-z]+", description.lower()) if word not in _FILLERS]
    return (BAND_NAMES | _SHORT_NAMES).get("".join(words), "")


def alpha_of(raster: Raster) -> np.ndarray | None:
    """With no-data transparent. None if all is opaque."""
    pixels, alpha = raster.pixels, raster.alpha
    empty = ~np.isfinite(pixels).all(2) if pixels.dtype.kind == "f" else None
    if raster.no_data is not None:
        # A leaf may well be 0 in one band, but never -10,000.
        marked = (np.any if raster.no_data < 0 else np.all)(pixels == raster.no_data, axis=2)
        empty = marked if empty is None else empty | marked
    if empty is not None:
        alpha = np.where(empty, np.uint8(0), np.uint8(255) if alpha is None else alpha)
    return None if alpha is None or alpha.min() == 255 else alpha


def _some_of(pixels: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    step = 1 + max(pixels.shape[:2]) // 512
    return pixels[::step, ::step] if valid is None else pixels[::step, ::step][valid[::step, ::step]]


def full_scale(sample: np.ndarray) -> float:
    """The value of full reflectance, judged by some valid floats or signed integers."""
    bright = np.percentile(sample, 99) if sample.size else 0
    scales = _FLOAT_SCALES if sample.dtype.kind == "f" else _INTEGER_SCALES
    return next(full for largest, full in scales.items() if bright <= largest)


def in_16_bits(pixels: np.ndarray, full: float) -> np.ndarray:
    scaled = np.nan_to_num(pixels.astype(np.float32), copy=False).clip(0, full)
    scaled *= 65_535 / full
    return scaled.round(out=scaled).astype(np.uint16)
