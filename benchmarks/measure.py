"""What the benchmarks share: running the real command under a stopwatch, and printing results."""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from agrisim import Recipe
from agrisim.cli.options import chosen_recipe

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass
class Run:
    seconds: float
    first_frame: float | None  # seconds until `watch` existed
    peak_mb: float  # of the largest single process


def parser(description: str, frames: int) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    arguments.add_argument("--frames", type=int, default=frames, help=f"frames of a full run ({frames})")
    arguments.add_argument("--preset", default="default")
    arguments.add_argument("--size", default="1024x1024")
    return arguments


def recipe_of(arguments: argparse.Namespace) -> Recipe:
    return chosen_recipe(arguments.preset, None, size=arguments.size)


def render_command(arguments: argparse.Namespace, out: Path, frames: int) -> list[object]:
    return ["render", "--preset", arguments.preset, "--size", arguments.size, "--n", frames, "--out", out]


def run_agrisim(*words: object, **options: object) -> Run:
    return run_python("-m", "agrisim", *words, **options)


def run_python(*words: object, watch: Path | None = None, **options: object) -> Run:
    """Time a whole command, from before Python starts."""
    started, first_frame, peak = time.perf_counter(), None, 0
    command = [sys.executable, *map(str, words)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, **options)
    sampled = started
    while process.poll() is None:
        now = time.perf_counter()
        if first_frame is None and watch is not None and watch.exists():
            first_frame = now - started
        if now - sampled > min(0.2, (now - started) / 20):
            sampled = now
            with suppress(psutil.Error, OSError):
                peak = max(peak, *map(peak_bytes, [process, *process.children()]))
        time.sleep(0.01)
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Run(time.perf_counter() - started, first_frame, peak / 1e6)


def peak_bytes(process: psutil.Process) -> int:
    """Linux keeps a high-water mark, so no peak falls between two samples."""
    if sys.platform != "linux":
        return process.memory_info().rss
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next((1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


def print_table(*rows: tuple[object, ...]) -> None:
    """As Markdown, ready for the docs."""
    header, *body = rows
    for row in (header, ("---",) * len(header), *body):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
