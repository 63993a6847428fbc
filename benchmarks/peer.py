"""What the peers' programs share. They run in environments of their own, without agrisim."""

import argparse
import json
import struct
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

# Renderers print too, so the lines for benchmarks/render.py carry a mark.
MARK = "benchmark: "


def parser(description: str) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("scenes", type=Path)
    arguments.add_argument("out", type=Path)
    arguments.add_argument("--frames", type=int, nargs="+", required=True)
    return arguments


def time_frames(
    frames: Iterable[int], render: Callable[[int], Any], save: Callable[[int, Any], None]
) -> None:
    """Call it warmed up. Waits for the start, then reports each frame's seconds to memory and to disk."""
    print(f"\n{MARK}null", flush=True)
    sys.stdin.readline()
    seconds = []
    for index in frames:
        started = time.perf_counter()
        frame = render(index)
        rendered = time.perf_counter()
        save(index, frame)
        seconds.append([index, rendered - started, time.perf_counter() - started])
    print(f"\n{MARK}{json.dumps(seconds)}", flush=True)


def write_fast_png(path: Path, pixels: np.ndarray) -> None:
    """agrisim's own method, so that the comparison is one of renderers."""
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels).reshape(height, -1)
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if pixels.ndim == 3 else 0, 0, 0, 0)
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in (b"IHDR" + header, b"IDAT" + isal_zlib.compress(filtered, 1), b"IEND"):
            file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))


def saver(out: Path, write: Callable[[Path, np.ndarray], None] = write_fast_png) -> Callable[..., None]:
    def save(index: int, images: dict[str, np.ndarray]) -> None:
        for layer, pixels in images.items():
            write(out / f"{index}_{layer}.png", pixels)

    out.mkdir(exist_ok=True)
    return save


def label_of(weed: np.ndarray, crop: np.ndarray) -> np.ndarray:
    """From the red and green of a mask in agrisim's colours."""
    return np.where(weed > 127, np.uint8(2), crop > 127)
