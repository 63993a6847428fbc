"""Decoding image files: the one place that knows their formats."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from PIL import Image

from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.io.find import FORMATS, SUFFIXES

if TYPE_CHECKING:
    import tifffile

MOST_PIXELS = 170_000_000
_MOST_VALUES = 6 * MOST_PIXELS  # over all bands and pages
_ORIENTATION, NO_DATA_TAG = 274, 42113
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
_WHITE_IS_ZERO, _PALETTE, CMYK, _YCBCR, _LAB = 0, 3, 5, 6, 8  # TIFF's photometric interpretations
_JPEG_IN_TIFF, _MASK_PAGE = (6, 7), 4

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MOST_PIXELS is the limit here.
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # A damaged file gets one line, from here.


class DamagedImage(AgrisimError):
    """One file cannot serve as the image that is wanted. A run over many may go on without it."""


@dataclass(frozen=True)
class Raster:
    """An image's values as they are stored, not yet turned upright."""

    pixels: np.ndarray
    """H×W×C, without alpha."""
    alpha: np.ndarray | None = None
    """H×W, 8 bits."""
    orientation: int = 1
    """As in EXIF."""
    palette: np.ndarray | None = None
    """N×3 colours that the pixels index."""
    no_data: float | None = None
    lossy: bool = False


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """An image turned as an EXIF orientation says."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::rows, ::columns])


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (AgrisimError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(path, MOST_PIXELS) from None
    except PermissionError:
        raise DamagedImage(f"{path} cannot be read: allow reading it, or remove it") from None
    except Exception as error:  # Each decoder has exceptions of its own.
        if not path.name.lower().endswith(SUFFIXES):
            raise DamagedImage(f"{path} is not a {FORMATS} image: give one, or a folder of them") from error
        raise DamagedImage(f"{path} is damaged or not a {FORMATS} image: replace or remove it") from error


def _too_large(path: Path, most: int) -> AgrisimError:
    return AgrisimError(f"{path} has over {most // 10**6} megapixels: cut it into tiles")


def _start_of(path: Path, length: int = 11) -> bytes:
    with path.open("rb") as file:
        return file.read(length)


def is_tiff(path: Path) -> bool:
    """By its content: names lie, as when a phone shares HEIC as `.jpg`."""
    with _decoding(path):
        return _start_of(path)[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def open_tiff(path: Path) -> Iterator["tifffile.TiffFile"]:
    import tifffile

    with _decoding(path), tifffile.TiffFile(path) as tiff:
        yield tiff


@contextmanager
def open_photo(path: Path) -> Iterator[Image.Image]:
    with _decoding(path):
        if _start_of(path)[4:] in _HEIF_BRANDS:
            require("heic", "pillow_heif")
            import pillow_heif

            pillow_heif.register_heif_opener()
        Image.preinit()
        # Left to itself, Pillow also tries formats such as PostScript, which it hands to another program.
        formats = ["PNG", "JPEG", "BMP", *["HEIF"] * ("HEIF" in Image.OPEN), "WEBP", "TIFF"]
        with Image.open(path, formats=formats) as image:
            yield image


def image_size(path: Path, most_pixels: int = MOST_PIXELS) -> tuple[int, int]:
    """Width and height as stored, from the header alone."""
    if is_tiff(path):
        with open_tiff(path) as tiff:
            width, height = tiff.pages.first.imagewidth, tiff.pages.first.imagelength
    else:
        with open_photo(path) as image:
            width, height = image.size
    if width * height > most_pixels:
        raise _too_large(path, most_pixels)
    return width, height


def decode(path: Path, most_pixels: int = MOST_PIXELS) -> Raster:
    """Any supported file. CMYK, YCbCr and Lab become RGB; all else keeps its values and type."""
    image_size(path, most_pixels)
    return _decode_tiff(path) if is_tiff(path) else _decode_photo(path)


def _decode_photo(path: Path) -> Raster:
    with open_photo(path) as image:
        if image.mode == "P":
            indices = np.asarray(image)
            palette = _padded(np.array(image.getpalette(), np.uint8).reshape(-1, 3))
            alpha = np.asarray(image.convert("RGBA"))[..., 3] if image.has_transparency_data else None
            return Raster(indices[..., None], alpha, image.getexif().get(_ORIENTATION, 1), palette)
        if image.format == "PNG":
            import imagecodecs

            # Pillow would drop the low byte of 16-bit colour, and decode every pixel just to look for EXIF.
            pixels, exif = imagecodecs.png_decode(path.read_bytes()), Image.Exif()
            exif.load(image.info.get("exif", b""))
        else:
            plain = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
            pixels, exif = np.asarray(image if image.mode == plain else image.convert(plain)), image.getexif()
        lossy = image.format not in ("PNG", "BMP", "TIFF") and b"VP8L" not in _start_of(path, 64)
    raster = Raster(np.atleast_3d(pixels), None, exif.get(_ORIENTATION, 1), lossy=lossy)
    return _split_alpha(raster, np.iinfo(pixels.dtype).max) if raster.pixels.shape[2] in (2, 4) else raster


def _padded(palette: np.ndarray) -> np.ndarray:
    return np.pad(palette, ((0, max(256 - len(palette), 0)), (0, 0)))


def _split_alpha(raster: Raster, opaque: float) -> Raster:
    alpha = raster.pixels[..., -1]
    if alpha.dtype != np.uint8 or opaque != 255:
        alpha = cv2.convertScaleAbs(alpha.astype(np.float32), alpha=255 / opaque)
    return replace(raster, pixels=raster.pixels[..., :-1], alpha=alpha)


def _decode_tiff(path: Path) -> Raster:
    with open_tiff(path) as tiff:
        series, page = tiff.series[0], tiff.pages.first
        if series.size > _MOST_VALUES:
            raise AgrisimError(f"{path} holds over {_MOST_VALUES // 10**6} million values: cut it into tiles")
        lossy = page.compression in _JPEG_IN_TIFF
        if page.photometric in (CMYK, _LAB):
            return _decode_photo(path)
        pixels = np.moveaxis(series.asarray(), (series.axes.index("Y"), series.axes.index("X")), (0, 1))
        pixels = pixels.reshape(*pixels.shape[:2], -1)
        if pixels.dtype == bool:
            pixels = pixels * np.uint8(255)
        if page.photometric == _WHITE_IS_ZERO and pixels.dtype.kind == "u":
            pixels = ~pixels
        if page.photometric == _YCBCR and not lossy:
            pixels = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        no_data = page.tags.valueof(NO_DATA_TAG)
        raster = Raster(
            pixels,
            orientation=int(page.tags.valueof(_ORIENTATION, 1)),
            palette=_tiff_palette(page.colormap) if page.photometric == _PALETTE else None,
            no_data=None if no_data is None else float(no_data),
            lossy=lossy,
        )
        if opaque := opaque_value(pixels, declares_alpha(page)):
            return _split_alpha(raster, opaque)
        # GDAL keeps the transparency of a JPEG-compressed map on a page of its own.
        masks = (
            other for other in (frame.aspage() for frame in tiff.pages[1:3]) if other.subfiletype & _MASK_PAGE
        )
        mask = next((other for other in masks if other.shape == pixels.shape[:2]), None)
        return raster if mask is None else replace(raster, alpha=(mask.asarray() > 0) * np.uint8(255))


def _tiff_palette(colours: Any) -> np.ndarray:
    return _padded((colours >> 8 if colours.max() > 255 else colours).T.astype(np.uint8))


def declares_alpha(page: "tifffile.TiffPage") -> bool:
    return bool(page.extrasamples) and page.extrasamples[-1] != 0


def opaque_value(pixels: np.ndarray, declared: bool) -> float | None:
    """What stands for opaque in a TIFF's last channel, or None if that is a band.

    Mapping programs leave alpha undeclared, and libraries declare any fourth band alpha.
    """
    if pixels.shape[2] < (2 if declared else 4):
        return None
    last = pixels[..., -1]
    top = float(last.max())
    if declared and np.count_nonzero((last == 0) | (last >= 0.98 * top)) >= last.size / 2:
        return top or 1
    return top if top in (1, 255, 65535) and ((last == 0) | (last == top)).all() else None
