"""Where a dataset keeps its files, and how they get there whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

MANIFEST = "dataset.json"
META = "meta"
PARTIAL = ".partial"
SUFFIXES = (".png", ".tif", ".json")
_DESKTOP_LITTER = {".ds_store", "thumbs.db", "desktop.ini", ".directory", "lost+found"}


def stem(index: int) -> str:
    return f"{index:06d}"


def find_file(root: Path, layer: str, index: int) -> Path | None:
    """One frame's file of a layer, or of `meta`. The suffix follows the array's type."""
    candidates = (root / layer / f"{stem(index)}{suffix}" for suffix in SUFFIXES)
    return next((path for path in candidates if path.is_file()), None)


def stored_frames(root: Path, layer: str, frames: int) -> bytearray:
    """One byte per index below `frames`: 1 where the layer has a file."""
    stored = bytearray(frames)
    if (root / layer).is_dir():
        with os.scandir(root / layer) as entries:
            for entry in entries:
                name, dot, suffix = entry.name.partition(".")
                if name.isdecimal() and dot + suffix in SUFFIXES:
                    index = int(name)
                    if index < frames and name == stem(index):
                        stored[index] = 1
    return stored


def is_litter(name: str) -> bool:
    """Whether the system, not a person, put this in a folder."""
    return name.lower() in _DESKTOP_LITTER or name.startswith("._")


@contextmanager
def atomic_file(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """Write beside `path`, or in `scratch` on the same disk, and rename once complete."""
    partial = (scratch or path.parent) / f".{path.name}.{os.urandom(6).hex()}{PARTIAL}"
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
