"""JPEG files with a checksum, which the format itself lacks."""

import io
import re
import struct

import cv2
import numpy as np
from isal import isal_zlib

from agrisim.io.exif import Geotag

_COMMENT, _APP_1 = b"\xff\xfe", b"\xff\xe1"
_CHECKSUM = re.compile(rb"agrisim: CRC-32 ([0-9a-f]{8}) of the last (\d{1,10}) bytes")


def encode_jpeg(rgb: np.ndarray, quality: int, geotag: Geotag | None = None) -> bytes:
    """The file that a sensor of this quality passes its image through."""
    packed = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ]
    content = packed.tobytes()
    header_end = 4 + int.from_bytes(content[4:6])  # of JFIF
    scan = content[content.index(b"\xff\xda") :]  # Tools that edit the tags leave this part alone.
    segments = [
        (_COMMENT, f"agrisim: CRC-32 {isal_zlib.crc32(scan):08x} of the last {len(scan)} bytes".encode())
    ]
    if geotag:
        segments[:0] = [
            (_APP_1, b"Exif\0\0" + geotag.exif()),
            (_APP_1, b"http://ns.adobe.com/xap/1.0/\0" + geotag.xmp()),
        ]
    added = (marker + struct.pack(">H", len(body) + 2) + body for marker, body in segments)
    return b"".join([content[:header_end], *added, content[header_end:]])


def decode_jpeg(content: bytes, size: tuple[int, int] | None = None) -> np.ndarray:
    from PIL import Image

    image = Image.open(io.BytesIO(content), formats=["JPEG"])
    if size and image.size != size:
        raise ValueError("wrong size")
    stated = _CHECKSUM.fullmatch(image.info.get("comment", b""))
    if stated and isal_zlib.crc32(content[-int(stated[2]) :]) != int(stated[1], 16):
        raise ValueError("wrong checksum")
    return np.asarray(image)
