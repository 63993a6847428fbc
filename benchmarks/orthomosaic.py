"""Peak memory and time of mapping a large orthomosaic with the built-in model, against its valid area.

    python benchmarks/orthomosaic.py                       # 30,000×30,000, with 1, 10 and 100 % valid
    python benchmarks/orthomosaic.py --valid 1 --strips

The map is RGBA at 1 mm per pixel, with a square field of rendered frames in its middle. Its empty part is
stored too, as mapping programs do. Each run is the command `predict`, timed from before Python starts.
The full map takes 2.5 GB in the temporary folder.
"""

import argparse
import json
import math
import os
import zlib
from functools import cache
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from measure import print_table, run_agrisim

import agrisim as ag

FRAME, FRAMES, TILE = 1024, 2, 256
UTM = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32632)
PLACE = [(33550, "d", 3, (0.001, 0.001, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 56e5, 0)), (34735, "H", 16, UTM)]


def rendered_frames() -> np.ndarray:
    """One below the other, in RGBA."""
    camera = ag.Camera.nadir(height=9, fov=6.5, image_width=FRAME, image_height=FRAME)
    with ag.Renderer() as renderer:
        frames = []
        for seed in range(FRAMES):
            scene = ag.Scene(camera=camera, seed=seed)
            scene.add_field("sugar_beet", stage=14)
            scene.scatter_weeds(per_m2=15)
            frames.append(renderer.render(scene, ["rgb"]).rgb)
    return np.pad(np.vstack(frames), ((0, 0), (0, 0), (0, 1)), constant_values=255)


def write_map(path: Path, pattern: np.ndarray, side: int, percent: float, strips: bool) -> None:
    field = round(side * math.sqrt(percent / 100))
    low = (side - field) // 2
    height, width = (1, side) if strips else (TILE, TILE)

    def span(start: int, length: int, period: int) -> tuple[int, int, int]:
        """Where a block starts in the pattern, and the part of it that is in the field."""
        first, last = (min(max(edge - start, 0), length) for edge in (low, low + field))
        return (start % period, first, last) if first < last else (0, 0, 0)

    @cache
    def block(rows: tuple[int, int, int], columns: tuple[int, int, int]) -> bytes:
        pixels = np.zeros((height, width, 4), np.uint8)
        y, x = ((np.arange(a, b) + start) for start, a, b in (rows, columns))
        pixels[slice(*rows[1:]), slice(*columns[1:])] = pattern[np.ix_(y % len(pattern), x % FRAME)]
        return zlib.compress(pixels.data, 1)

    blocks = (
        block(span(top, height, len(pattern)), span(left, width, FRAME))
        for top in range(0, side, height)
        for left in range(0, side, width)
    )
    tifffile.imwrite(
        path,
        blocks,
        shape=(side, side, 4),
        dtype=np.uint8,
        photometric="rgb",
        extrasamples=["unassalpha"],
        compression="zlib",
        bigtiff=True,
        metadata=None,
        extratags=PLACE,
        **({"rowsperstrip": 1} if strips else {"tile": (TILE, TILE)}),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--side", type=int, default=30_000, help="in pixels (30000)")
    parser.add_argument("--valid", type=float, nargs="+", default=[1, 10, 100], help="percent (1 10 100)")
    parser.add_argument("--strips", action="store_true", help="store the map in strips instead of tiles")
    arguments = parser.parse_args()
    pattern = rendered_frames()
    header = ("Valid", "Megapixels", "Plants", "Seconds", "CPU seconds", "Peak MB", "Seconds a megapixel")
    rows: list[tuple[object, ...]] = [header]
    for percent in arguments.valid:
        with TemporaryDirectory() as folder:
            path, out = Path(folder, "field.tif"), Path(folder, "out")
            write_map(path, pattern, arguments.side, percent, arguments.strips)
            before = sum(os.times()[2:4])
            run = run_agrisim(
                "predict", "builtin", path, "--crop", "sugar_beet", "--out", out, stderr=DEVNULL
            )
            cpu = sum(os.times()[2:4]) - before
            found = json.loads((out / "map/field/summary.json").read_text())
        measured = found["area_m2"], found["crops"] + found["weeds"], run.seconds, cpu, run.peak_mb
        rate = run.seconds / found["area_m2"]  # At 1 mm, a square metre is a megapixel.
        rows.append((f"{percent:g} %", *(f"{value:,.0f}" for value in measured), f"{rate:.2f}"))
    print_table(*rows)


if __name__ == "__main__":
    main()
