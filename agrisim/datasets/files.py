"""Where a dataset keeps its files."""

import os
from pathlib import Path

MANIFEST = "dataset.json"
META = "meta"
SUFFIXES = (".png", ".json", ".jpg", ".tif")


def stem(index: int) -> str:
    return f"{index:06d}"


def find_file(root: Path, layer: str, index: int) -> Path | None:
    """One frame's file of a layer, or of `meta`. The suffix follows the array's type and the image format."""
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
