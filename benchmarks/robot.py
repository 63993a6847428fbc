"""Frames a second through onnxruntime: agrisim's exports beside Bonnet and YOLO's nano segmenter.

python benchmarks/robot.py [--size 1024x768] [--threads 2] [--int8 PHOTOS]

All run in this process, in turns, on one frame. agrisim's graphs go from bytes to a label and stem maps.
YOLO's gets a frame that is already normalised, and stops before it picks boxes and assembles masks. The first
run installs ultralytics (AGPL) into .venv-yolo. Run it on an idle machine.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
from measure import print_table
from render import INSTALLS, peer_command

from agrisim.cli.options import number_pair
from agrisim.learn.builtin import builtin
from agrisim.learn.networks import create_network
from agrisim.learn.onnx_export import export
from agrisim.prediction.choose import choose_model

INSTALLS["yolo"] = [
    "torch==2.13.0 matplotlib onnx onnxscript opencv-python-headless polars psutil pyyaml requests scipy",
    "--no-deps --no-warn-conflicts torchvision==0.28.0 ultralytics==8.3.200",
]
WARM_UP = 2


def write_graphs(options: argparse.Namespace, size: tuple[int, int], folder: Path) -> dict[str, Path]:
    """Students that are not given have random weights: speed does not depend on them."""
    full = choose_model(builtin().model(options.crop), long_side=max(size))
    models = {"`builtin`": full}
    for name in ("slim", "bonnet"):
        net = create_network(name, ("red", "green", "blue"), 3, download=False, stems=True)
        models[f"`{name}`"] = replace(full, net=net.eval(), network=name)
    models |= {str(path): choose_model(path, device="cpu") for path in options.model}
    files = {}
    for name, model in models.items():
        export(model, files.setdefault(name, folder / f"{len(files)}.onnx"), size=size)
        if options.int8 and name not in ("`slim`", "`bonnet`"):
            file = files.setdefault(f"{name}, `--int8`", folder / f"{len(files)}.onnx")
            export(
                model,
                file,
                size=size,
                int8=options.int8,
                say=lambda line, name=name: print(f"{name}: {line}"),
            )
    if not options.no_yolo:
        files["YOLO11n-seg"] = folder / "yolo.onnx"
        command = [*peer_command("yolo"), files["YOLO11n-seg"], *size]
        subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
    return files


def milliseconds(files: dict[str, Path], threads: int, frames: int) -> dict[str, float]:
    """The median for each. They take turns, so that all meet the same load."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    # A session that has finished must not keep the cores busy while the next one runs.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    runs, rng = {}, np.random.default_rng(0)
    for name, file in files.items():
        session = onnxruntime.InferenceSession(file, settings, providers=["CPUExecutionProvider"])
        (taken,) = session.get_inputs()
        pixels = rng.integers(0, 256, (1, *taken.shape[1:]), np.uint8)
        runs[name] = (
            session,
            {taken.name: pixels if taken.type == "tensor(uint8)" else pixels / np.float32(255)},
        )
    seconds: dict[str, list[float]] = {name: [] for name in files}
    for _ in range(WARM_UP + frames):
        for name, (session, feed) in runs.items():
            started = time.perf_counter()
            session.run(None, feed)
            seconds[name].append(time.perf_counter() - started)
    return {name: 1000 * statistics.median(own[WARM_UP:]) for name, own in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", default="1024x768")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--crop", default="maize", help="of the built-in model (maize)")
    parser.add_argument("--model", type=Path, action="append", default=[], help="a trained model to time too")
    parser.add_argument(
        "--int8", type=Path, metavar="PHOTOS", help="of that size, to quantise trained models"
    )
    parser.add_argument("--no-yolo", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = write_graphs(options, number_pair(options.size, "x×", "--size", "1024x768"), Path(folder))
        times = milliseconds(files, options.threads, options.frames)
        print(f"{options.size}, onnxruntime {onnxruntime.__version__}, {options.threads} threads\n")
        rows = [
            (name, f"{ms:.0f}", f"{1000 / ms:.1f}", f"{files[name].stat().st_size / 1e6:.1f}")
            for name, ms in times.items()
        ]
        print_table(("Network", "ms a frame", "Frames a second", "MB"), *rows)


if __name__ == "__main__":
    main()
