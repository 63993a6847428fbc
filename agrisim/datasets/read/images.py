"""Finding and decoding image files."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
import pi_heif
import tifffile
from PIL import Image

from agrisim.errors import AgrisimError
from agrisim.wording import counted

MOST_PIXELS = 170_000_000
_MOST_VALUES = 6 * MOST_PIXELS  # over all bands and pages
_TIFF = (".tif", ".tiff")
SUFFIXES = (".png", ".jpg", ".jpeg", ".heic", ".heif", *_TIFF)
_ORIENTATION = 274

pi_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MOST_PIXELS is the limit here.


def natural_order(name: str) -> list[str]:
    """A sort key that puts frame2 before frame10."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]


def subfolders(folder: Path | None) -> dict[str, Path]:
    """By lower-case name."""
    entries = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    return {p.name.casefold(): p for p in entries if not p.name.startswith((".", "__")) and p.is_dir()}


def find_folder(root: Path, *candidates: str) -> Path | None:
    """The first of some relative paths that exists, in any letter case."""
    for candidate in candidates:
        folder: Path | None = root
        for part in candidate.casefold().split("/"):
            folder = subfolders(folder).get(part)
        if folder:
            return folder
    return None


def images_in(folder: Path | None, strip: str = "$^") -> dict[str, Path]:
    """A folder's images by lower-case stem, less whatever the pattern `strip` matches."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=lambda p: natural_order(p.name)) if folder else []:
        if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
            key = re.sub(strip, "", path.stem.casefold())
            if found.setdefault(key, path) != path:
                raise AgrisimError(f"{found[key]} and {path.name} name the same frame: move one away")
    return found


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (AgrisimError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except Exception as error:  # Each decoder has exceptions of its own.
        raise AgrisimError(
            f"{path} is damaged or not a PNG, JPEG, HEIC or TIFF image: replace or remove it"
        ) from error


def _too_large(path: Path) -> AgrisimError:
    return AgrisimError(f"{path} has over {MOST_PIXELS // 10**6} megapixels: cut it into tiles")


def image_size(path: Path) -> tuple[int, int]:
    """Width and height as stored, from the header alone."""
    with decoding(path):
        if path.suffix.lower() in _TIFF:
            with tifffile.TiffFile(path) as tiff:
                width, height = tiff.pages.first.imagewidth, tiff.pages.first.imagelength
        else:
            with Image.open(path) as image:
                width, height = image.size
    if width * height > MOST_PIXELS:
        raise _too_large(path)
    return width, height


def read_band(path: Path, band: str) -> np.ndarray:
    """An upright 8- or 16-bit image: H×W×3 for `rgb`, H×W×C for `multispectral`, otherwise H×W."""
    image_size(path)
    with decoding(path):
        pixels = _upright(*(_read_tiff if path.suffix.lower() in _TIFF else _read_photo)(path))
    if pixels.dtype not in (np.uint8, np.uint16):
        raise AgrisimError(f"{path} holds {pixels.dtype} values: save it with 8 or 16 bits")
    if band == "multispectral":
        return pixels
    if band == "rgb":
        if pixels.shape[2] not in (3, 4):
            raise AgrisimError(
                f"{path} has {counted(pixels.shape[2], 'channel')} where red, green and blue are needed"
            )
        return np.ascontiguousarray(pixels[..., :3])
    if pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any():
        raise AgrisimError(f"{path} is in colour, but the {band} band is one channel: save it as grey")
    return np.ascontiguousarray(pixels[..., 0])


def _read_photo(path: Path) -> tuple[np.ndarray, int]:
    with Image.open(path) as image:
        if image.format != "PNG":
            pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
            return pixels, image.getexif().get(_ORIENTATION, 1)
        # Pillow would drop the low byte of 16-bit colour, and decode every pixel just to look for EXIF.
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        return imagecodecs.png_decode(path.read_bytes()), exif.get(_ORIENTATION, 1)


def _read_tiff(path: Path) -> tuple[np.ndarray, int]:
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        if series.size > _MOST_VALUES:
            raise AgrisimError(f"{path} holds over {_MOST_VALUES // 10**6} million values: cut it into tiles")
        pixels = np.moveaxis(series.asarray(), (series.axes.index("Y"), series.axes.index("X")), (0, 1))
        return pixels, int(tiff.pages.first.tags.valueof(_ORIENTATION, 1))


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    pixels = pixels.reshape(*pixels.shape[:2], -1)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::rows, ::columns])
