"""Arrays to image files and back: PNG where it can hold the array, otherwise TIFF, and JPEG on request."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from isal import isal_zlib

from agrisim.datasets.jpeg import decode_jpeg
from agrisim.frame import PALETTE, SKY_COLOUR
from agrisim.io.exif import Geotag

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _COLOUR, _INDEXED = 0, 2, 3
_FILTER_UP = 2
_SIZE, _DEPTH_AND_KIND = slice(16, 24), slice(24, 26)
_PALETTES = {"label": PALETTE, "sky": np.array([[0, 0, 0], SKY_COLOUR], np.uint8)}
_MOST_CHANNELS = 64  # 32 bands of a camera file, and 32 of a recipe

Size = tuple[int, int]  # width, height


def encode_layer(layer: str, pixels: np.ndarray, geotag: Geotag | None = None) -> tuple[str, bytes]:
    """The file's suffix and contents."""
    fits_png = pixels.dtype in (np.uint8, np.uint16) and pixels.shape[2:] in ((), (3,))
    # Three spectral bands in a PNG would pass for red, green and blue.
    if not fits_png or layer == "multispectral":
        return ".tif", encode_tiff(pixels)
    return ".png", encode_png(pixels, _PALETTES.get(layer), geotag)


def encode_png(pixels: np.ndarray, palette: np.ndarray | None = None, geotag: Geotag | None = None) -> bytes:
    """One fixed row filter and ISA-L's deflate: several times as fast as libpng on noisy images."""
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0] = _FILTER_UP
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])

    kind = _INDEXED if palette is not None else _COLOUR if pixels.ndim == 3 else _GREY
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, kind, 0, 0, 0))]
    if palette is not None:
        chunks.append((b"PLTE", palette.tobytes()))
    if geotag:
        chunks += [(b"eXIf", geotag.exif()), (b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + geotag.xmp())]
    chunks += [(b"IDAT", _deflate(filtered)), (b"IEND", b"")]
    parts = [_SIGNATURE]
    for name, body in chunks:
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(name))
        parts += [struct.pack(">I", len(body)), name, body, struct.pack(">I", checksum)]
    return b"".join(parts)


def _deflate(array: np.ndarray) -> bytes:
    """The same bytes every time.

    At a stream's start, ISA-L's fast loop hashes its own memory address in place of the data, which changes
    the output about once in 8,000 times. A first block that is too short for that loop avoids it.
    """
    data, stream = array.data.cast("B"), isal_zlib.compressobj(1)
    start = stream.compress(data[:8]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    return b"".join([start, stream.compress(data[8:]), stream.flush()])


def encode_tiff(pixels: np.ndarray) -> bytes:
    """One deflated strip, whose checksum also lets `check` find damage."""
    import tifffile

    pixels = np.ascontiguousarray(pixels)
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    vectors = pixels.shape[2:] == (3,) and pixels.dtype.kind == "f"
    # Normals shrink by under a tenth, so they are only wrapped.
    strip = zlib.compress(pixels.data, 0) if vectors else _deflate(pixels)
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        iter([strip]),
        shape=pixels.shape,
        dtype=pixels.dtype,
        compression="zlib",
        rowsperstrip=len(pixels),
        photometric="rgb" if vectors else "minisblack",
        planarconfig="contig" if pixels.ndim == 3 else None,
        metadata=None,
    )
    return file.getvalue()


def decode_layer(path: Path, size: Size | None = None) -> np.ndarray:
    """The array that `encode_layer` was given.

    Raises ValueError for a damaged file, and from the header alone for one that is not of this `size`.
    """
    with _damage_named(path) as content:
        return decode_content(content, path.suffix, size)


def decode_content(content: bytes, suffix: str, size: Size | None = None) -> np.ndarray:
    return {".tif": _decode_tiff, ".jpg": decode_jpeg}.get(suffix, _decode_png)(content, size)


def as_8_bits(path: Path, size: Size, allow_jpeg: bool) -> tuple[str, bytes]:
    """The suffix and contents of a stored image, for tools that know only 8 bits. Most stay as they are."""
    with _damage_named(path) as content:
        if path.suffix == ".jpg":
            pixels = decode_jpeg(content, size)
            return (".jpg", content) if allow_jpeg else (".png", encode_png(pixels))
        _verify_png(content, size)
        if content[_DEPTH_AND_KIND][0] == 8:
            return ".png", content
        return ".png", encode_png(to_8_bit(_decode_png(content, size)))


@contextmanager
def _damage_named(path: Path) -> Iterator[bytes]:
    content = path.read_bytes()
    try:
        yield content
    except MemoryError:  # says nothing about the file, which `check --delete-damaged` must not remove
        raise
    except Exception as error:  # each decoder has exceptions of its own
        raise ValueError(f"{path} is damaged") from error


def _decode_tiff(content: bytes, size: Size | None) -> np.ndarray:
    import tifffile

    with tifffile.TiffFile(io.BytesIO(content)) as tiff:
        page = tiff.pages.first
        if size and (page.shape[1::-1] != size or math.prod(page.shape[2:]) > _MOST_CHANNELS):
            raise ValueError("wrong size")
        return page.asarray()


def _verify_png(content: bytes, size: Size | None) -> None:
    """Decoding alone skips the checksums."""
    from PIL import Image

    if size and struct.unpack(">II", content[_SIZE]) != size:
        raise ValueError("wrong size")
    Image.open(io.BytesIO(content), formats=["PNG"]).verify()


def _decode_png(content: bytes, size: Size | None) -> np.ndarray:
    from PIL import Image

    _verify_png(content, size)
    if content[_DEPTH_AND_KIND] == bytes([16, _COLOUR]):  # Pillow would drop the low byte
        import cv2

        return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))[..., ::-1]
    return np.asarray(Image.open(io.BytesIO(content), formats=["PNG"]))


def to_8_bit(image: np.ndarray) -> np.ndarray:
    return (image >> 8).astype(np.uint8) if image.dtype == np.uint16 else image
