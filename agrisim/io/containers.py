"""What a video file's outermost structure says, which OpenCV does not tell."""

import io
from typing import BinaryIO

_AVI, _MATROSKA = b"RIFF", b"\x1aE\xdf\xa3"
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")  # MP4 and QuickTime
_MOST_PARTS = 1_000_000


def is_container(start: bytes) -> bool:
    """By a file's first 8 bytes."""
    return start[:4] in (_AVI, _MATROSKA) or start[4:8] in _FIRST_BOXES


def is_cut_off(file: BinaryIO) -> bool:
    """Whether a part claims to go on beyond the end of the file.

    Counting frames does not tell: a trimmed video claims more than it shows, as does one with longer sound.
    """
    end, place = file.seek(0, io.SEEK_END), file.seek(0)
    kind = file.read(4)
    length_of = _avi_length if kind == _AVI else _matroska_length if kind == _MATROSKA else _box_length
    for _ in range(_MOST_PARTS):
        file.seek(place)
        header = file.read(16)
        if len(header) < 16 or not (length := length_of(header)):
            break
        place += length
    return place > end


# Each gives the length of a part with its header, or 0 if it is not stated.
def _avi_length(header: bytes) -> int:
    return 8 + int.from_bytes(header[4:8], "little") if header.startswith(_AVI) else 0


def _matroska_length(header: bytes) -> int:
    width = 9 - header[4].bit_length()
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(header[4 : 4 + width]) & unknown
    return 0 if size == unknown or header[:4] not in (_MATROSKA, b"\x18S\x80g") else 4 + width + size


def _box_length(header: bytes) -> int:
    size = int.from_bytes(header[:4])
    if not header[4:8].isalnum():  # Phones append data of their own.
        return 0
    return int.from_bytes(header[8:]) if size == 1 else size
