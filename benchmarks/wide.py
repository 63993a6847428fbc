"""Every kind of frame and every quick command, as ratios to a default frame in the same run.

    ./run install learn && ./run python benchmarks/wide.py

Each kind of frame gets a fresh process on one thread, as a worker of `agrisim render` is. It warms up and
then builds, draws, describes and encodes frames one by one; on a software driver their CPU time counts.
Commands are timed from before Python starts. Run it on an idle machine.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Run, print_table, run_agrisim, run_python

from agrisim import Recipe, Renderer
from agrisim.batch.hardware import usable_cores, worker_environment
from agrisim.datasets.export import FORMATS
from agrisim.datasets.files import META
from agrisim.datasets.writer import encode_frame
from agrisim.render.context import is_software
from agrisim.resources import ASSETS

COLD_START = "import agrisim as ag; ag.Renderer().render(ag.Recipe.preset('default').scene())"


def square(side: int) -> dict[str, int]:
    return {"camera.image_width": side, "camera.image_height": side}


def kinds_of_frame() -> dict[str, tuple[str, dict]]:
    """Each one's preset and changes. The first is the unit."""
    cameras = sorted(path.stem for path in ASSETS.glob("cameras/*.yaml") if path.stem != "generic")
    drone = {"camera.height": 20, "camera.fov": 45, "crop.stage": 16, "weeds.per_m2": 12, **square(2048)}
    return {
        **{f"Preset `{name}`": (name, {}) for name in sorted(Recipe.presets(), key="default".__ne__)},
        **{f"Camera `{name}`": ("default", {"camera.model": name}) for name in cameras},
        **{f"Size {side}": ("default", square(side)) for side in (256, 512, 2048, 4096)},
        "Bare soil": ("default", {"crop.gaps": 1, "weeds.per_m2": 0}),
        "Cotyledons": ("default", {"crop.stage": 10, "weeds.stage": 10}),
        "Half-closed canopy": ("default", {"crop.stage": 32}),
        "Closed canopy": ("default", {"crop.stage": 39, "crop.gaps": 0}),
        "Drone at 20 m": ("uav", drone),
        "Drone at 40 m": ("aerial", {"camera.height": 40}),
        "Drone at 120 m": ("aerial", {"camera.height": 120}),
        "Drone at 40 m, oblique": ("aerial", {"camera.height": 40, "camera.tilt": 60}),
        "Orthographic, 2 cm a pixel": ("aerial", {"camera.projection": "orthographic", "camera.gsd": 0.02}),
        "Forward over a closed canopy": ("forward", {"crop.stage": 39}),
        "Forward fisheye": ("forward", {"camera.projection": "fisheye", "camera.fov": 170}),
        "Ridges from above": ("default", {"terrain.ridges": 0.15}),
        "One field of 6 frames": ("default", {"survey.frames": 6}),
        "One field of 200 frames": ("default", {"survey.frames": 200}),
    }


def time_frames(kind: str, frames: int, report: Path) -> None:
    preset, changes = kinds_of_frame()[kind]
    recipe = Recipe.preset(preset).with_values(changes)
    width, height = recipe.size
    frames = max(1, min(frames, 2 * frames * 2**20 // (width * height)))
    with Renderer() as renderer:
        clock = time.process_time if is_software(renderer.name) else time.perf_counter
        for _ in ("to compile the shaders", "to time"):
            started, plants = clock(), []
            for index in range(frames):
                frame = renderer.render(recipe.scene(0, index))
                encode_frame(frame, (*frame.layers, META))
                plants.append(len(frame.meta["plants"]))
            seconds = (clock() - started) / frames
    facts = {"size": recipe.size, "seconds": seconds, "plants": statistics.mean(plants), "on": renderer.name}
    report.write_text(json.dumps(facts))


def print_frames(arguments: argparse.Namespace, work: Path) -> float:
    """Returns a default frame's seconds."""
    measured = {}
    for kind in kinds_of_frame():
        if not measured or any(text in kind.lower() for text in arguments.only.lower().split(",")):
            child = __file__, "--frames", arguments.frames, "--child", kind, work / "report"
            run = run_python(*child, env=os.environ | worker_environment(usable_cores()))
            measured[kind] = json.loads((work / "report").read_text()) | {"peak": run.peak_mb}
    unit, rows = next(iter(measured.values())), []
    for kind, facts in measured.items():
        (width, height), ratio = facts["size"], facts["seconds"] / unit["seconds"]
        per_pixel = ratio * unit["size"][0] * unit["size"][1] / (width * height)
        times = f"{1000 * facts['seconds']:.0f}", f"{ratio:.2f}×", f"{per_pixel:.2f}×"
        rows.append((kind, f"{width}×{height}", f"{facts['plants']:,.0f}", *times, f"{facts['peak']:.0f}"))
    print(f"{usable_cores()} cores, {unit['on']}\n")
    print_table(("Frame", "Pixels", "Plants seen", "ms", "Ratio", "Ratio per pixel", "Peak MB"), *rows)
    return unit["seconds"]


def time_commands(arguments: argparse.Namespace, work: Path) -> dict[str, Run]:
    dataset, count, quiet = work / "set", arguments.dataset_frames, {"stderr": subprocess.DEVNULL}
    render = "render", "--n", count, "--out", dataset, "--layers", "rgb,nir,label,plant,leaf"
    runs = {
        "`--help`": run_agrisim("--help"),
        "One frame through the API, from a cold start": run_python("-c", COLD_START),
        "`render`, 1 frame": run_agrisim("render", "--n", 1, "--out", work / "one"),
        f"`render`, five layers, {count} frames": run_agrisim(*render),
        "`render`, with nothing left to do": run_agrisim(*render),
        f"`check`, {count} frames": run_agrisim("check", dataset),
    }
    for name in FORMATS:
        export = "export", dataset, "--format", name, "--out", work / name
        runs[f"`export` to {name}, {count} frames"] = run_agrisim(*export)
    run_agrisim("train", work / "one", "--out", work / "model", "--steps", 1, **quiet)
    for name, images in (("1 frame", work / "one/rgb"), (f"{count} frames", dataset / "rgb")):
        predict = "predict", work / "model", images, "--out", work / name
        runs[f"`predict`, {name}"] = run_agrisim(*predict, **quiet)
    if arguments.fit:
        (work / "photos").mkdir()
        for path in sorted(dataset.glob("rgb/*"))[:10]:
            shutil.copy(path, work / "photos")
        fit = "fit", work / "photos", "--out", work / "fitted"
        runs[f"`fit`, {min(count, 10)} rendered frames"] = run_agrisim(*fit, **quiet)
    return runs


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--frames", type=int, default=6, help="of each kind, and fewer of large ones (6)")
    options.add_argument("--dataset-frames", type=int, default=48, help="for the commands; 0 for none (48)")
    options.add_argument("--only", default="", metavar="TEXT", help="kinds with this in their name: A,B")
    options.add_argument("--fit", action="store_true", help="time `fit` too, which takes a minute or more")
    options.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = options.parse_args()
    if arguments.child:
        time_frames(arguments.child[0], arguments.frames, Path(arguments.child[1]))
        sys.exit()
    with tempfile.TemporaryDirectory() as work:
        unit = print_frames(arguments, Path(work))
        if arguments.dataset_frames:
            rows = (
                (name, f"{run.seconds:.2f}", f"{run.seconds / unit:.1f}×", f"{run.peak_mb:.0f}")
                for name, run in time_commands(arguments, Path(work)).items()
            )
            print_table(("Command", "Seconds", "Ratio to one default frame", "Peak MB"), *rows)


if __name__ == "__main__":
    main()
