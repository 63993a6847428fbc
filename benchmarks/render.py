"""agrisim beside pyrender and Blender, in one run: RGB, NIR and labels, to memory and to disk.

    ./run python benchmarks/render.py

The peers draw agrisim's own scenes, and pyrender a fixed yardstick scene too, which heavier plants can't
slow. Every renderer warms up first, and has a process a core and agrisim's PNG method. pyrender is also timed
as it is usually run: one process, and Pillow's PNGs. The first run installs the peers into .venv-pyrender and
.venv-blender; Blender's wheel needs Python 3.11. Run it on an idle machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peer
from measure import CHECKOUT, parser, print_table, recipe_of, render_command, run_agrisim
from peer_pictures import LAYERS, draw_side_by_side, mask_agreement
from peer_scenes import write_agrisim_scenes, write_yardstick_scenes

from agrisim import Renderer
from agrisim.batch.hardware import KEEP_MEMORY, usable_cores, worker_environment
from agrisim.datasets.files import stem
from agrisim.datasets.writer import encode_frame
from agrisim.wording import counted

HERE = Path(__file__).parent
# Each list is one `pip install`. pyrender needs NumPy 1, and a newer PyOpenGL than it pins.
INSTALLS = {
    "pyrender": [
        "numpy<2 PyOpenGL==3.1.7 freetype-py imageio networkx pillow pyglet scipy six trimesh isal",
        "--no-deps --no-warn-conflicts pyrender==0.1.45",
    ],
    "blender": ["bpy==5.0.1 isal"],
}


@dataclass
class Timing:
    name: str
    scenes: str  # `same` or `yardstick`
    out: Path
    ms: np.ndarray  # a row for each frame: to memory, and to disk


def peer_command(name: str) -> list[object]:
    environment = CHECKOUT / f".venv-{name}"
    python, done = environment / "bin/python", environment / "installed"
    if not done.exists():
        maker = shutil.which("python3.11") if sys.version_info[:2] != (3, 11) else None
        subprocess.run([maker or sys.executable, "-m", "venv", environment], check=True)
        for words in INSTALLS[name]:
            pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
            if subprocess.run([*pip, *words.split()]).returncode:
                sys.exit(f"cannot install {name}; --blender-scenes 0 leaves Blender out")
        done.touch()
    return [python, HERE / f"{name}_peer.py"]


def time_together(command: list[object], frames: int, processes: int) -> np.ndarray:
    """Each frame's milliseconds of the whole machine, over processes that start at once and share the frames.

    A frame's time is divided by the processes, as the idle end of a quicker share vanishes in a long run.
    """
    processes = min(processes, frames)
    environment = {**os.environ, **(worker_environment(processes) if processes > 1 else KEEP_MEMORY)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    shares = ([*command, "--frames", *range(number, frames, processes)] for number in range(processes))
    running = [subprocess.Popen([*map(str, share)], env=environment, **pipes) for share in shares]

    def next_report(process: subprocess.Popen) -> list:
        said = []
        for line in process.stdout:
            if line.startswith(peer.MARK):
                return json.loads(line.removeprefix(peer.MARK))
            said.append(line)
            if "Shadow buffer full" in line:  # EEVEE would look faster than it is
                print(line, end="", file=sys.stderr)
        sys.exit(f"{''.join(said[-20:])}failed: {process.args}")

    for process in running:
        next_report(process)
    for process in running:
        print(file=process.stdin, flush=True)
    seconds = sorted(row for process in running for row in next_report(process))
    for process in running:
        process.communicate()
    return 1000 * np.array(seconds)[:, 1:] / processes


def time_own_share() -> None:
    """agrisim's side of `time_together`. Unlike the peers', it includes building each scene."""
    options = argparse.ArgumentParser()
    for name in ("--own-share", "--preset", "--size"):
        options.add_argument(name)
    options.add_argument("--frames", type=int, nargs="+")
    arguments = options.parse_args()
    recipe, out = recipe_of(arguments), Path(arguments.own_share)
    out.mkdir(exist_ok=True)

    def save(index: int, frame: object) -> None:
        for part, (suffix, content) in encode_frame(frame, (*LAYERS, "meta")).items():
            (out / f"{index}_{part}{suffix}").write_bytes(content)

    with Renderer() as renderer:
        # Shaders are compiled as scenes first need them, so warm up on all. Another field comes last, so
        # that no timed frame follows itself.
        for seed, index in [*((0, index) for index in arguments.frames), (1, 0)]:
            renderer.render(recipe.scene(seed, index), LAYERS)
        peer.time_frames(arguments.frames, lambda i: renderer.render(recipe.scene(0, i), LAYERS), save)


def time_renderers(arguments: argparse.Namespace, work: Path) -> list[Timing]:
    recipe, cores, scenes = recipe_of(arguments), usable_cores(), arguments.scenes
    yardsticks, few = min(scenes, 4 * cores), min(scenes, arguments.blender_scenes)
    pyrender, blender = peer_command("pyrender"), peer_command("blender") if few else []
    write_agrisim_scenes(work / "same", recipe, scenes)
    write_yardstick_scenes(work / "yardstick", recipe.size, yardsticks)

    # Name, scenes, program, its options, frames and processes.
    plans = [
        ("pyrender, tuned", "same", pyrender, [], scenes, cores),
        ("pyrender, as usual", "same", pyrender, ["--pillow"], scenes, 1),
        ("pyrender, tuned", "yardstick", pyrender, [], yardsticks, cores),
        ("pyrender, as usual", "yardstick", pyrender, ["--pillow"], yardsticks, 1),
    ]
    engines = {"EEVEE": arguments.eevee_samples, "Cycles": arguments.cycles_samples} if few else {}
    for engine, samples in engines.items():
        options = ["--engine", engine.lower(), "--samples", samples, "--threads", cores // min(cores, few)]
        name = f"Blender {engine}, {counted(samples, 'sample')}"
        plans.append((name, "same", blender, options, few, cores))

    own = [sys.executable, __file__, "--preset", arguments.preset, "--size", arguments.size]
    timings = [
        Timing(name, "same", work / "own", time_together([*own, "--own-share", work / "own"], scenes, count))
        for name, count in (("agrisim", cores), ("agrisim, one process", 1))
    ]
    for name, folder, program, options, frames, processes in plans:
        out = work / f"{name} {folder}"
        ms = time_together([*program, work / folder, out, *options], frames, processes)
        timings.append(Timing(name, folder, out, ms))
    return timings


def print_timings(timings: list[Timing], whole_ms: float) -> None:
    ours, rows = timings[0], []
    for timing in timings:
        (memory, disk), frames = timing.ms.mean(axis=0), len(timing.ms)
        same = timing.scenes == "same"
        our_memory, our_disk = ours.ms[:frames].mean(axis=0) if same else (ours.ms[:, 0].mean(), whole_ms)
        times = f"{memory:.0f}", f"{disk:.0f}", f"{memory / our_memory:.1f}×", f"{disk / our_disk:.1f}×"
        agreement = f"{mask_agreement(ours.out, timing.out, frames):.2f}" if same else ""
        rows.append((timing.name, f"{frames} {timing.scenes}", *times, agreement))
    header = "Renderer", "Scenes", "ms to memory", "ms to disk", "Ratio, memory", "Ratio, disk", "Mask IoU"
    print_table(header, *rows)
    print("Ratios are to agrisim on just the same scenes. The yardstick's to disk is to the whole command.")
    print("Plant masks differ most by lens distortion, which the peers lack.")


def main() -> None:
    options = parser(__doc__, frames=1034)
    options.add_argument("--scenes", type=int, default=16, help="scenes that pyrender draws too (16)")
    options.add_argument("--blender-scenes", type=int, default=4, help="of them, Blender's; 0 for none (4)")
    options.add_argument("--eevee-samples", type=int, default=1, help="(1; Blender's own default is 64)")
    options.add_argument("--cycles-samples", type=int, default=4, help="not denoised (4)")
    options.add_argument("--picture", type=Path, default=CHECKOUT / "out/peers.jpg", help="(out/peers.jpg)")
    arguments = options.parse_args()
    with Renderer() as renderer:
        print(f"{arguments.preset}, {arguments.size}, {usable_cores()} cores, {renderer.name}\n", flush=True)

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        timings = time_renderers(arguments, work)
        shown = [timing for timing in timings if not timing.name.endswith(("as usual", "one process"))]
        shown.sort(key=lambda timing: timing.scenes)
        captions = (t.name.replace("tuned", f"{t.scenes} scene") for t in shown)
        draw_side_by_side(dict(zip(captions, (t.out for t in shown), strict=True)), arguments.picture)

        first_frame = Path("meta", f"{stem(0)}.json")  # a frame's last file
        no_cache = {**os.environ, "MESA_SHADER_CACHE_DIR": str(work / "cache")}
        cold, full = (
            run_agrisim(*render_command(arguments, out, frames), watch=out / first_frame, env=environment)
            for out, frames, environment in (
                (work / "cold", min(2 * usable_cores(), arguments.frames), no_cache),
                (work / "full", arguments.frames, None),
            )
        )
        whole_ms = 1000 * full.seconds / arguments.frames
        print_timings(timings, whole_ms)

    print(
        f"`agrisim render --n {arguments.frames}`, start to end: {full.seconds:.1f} s, "
        f"{whole_ms:.0f} ms a frame, at most {full.peak_mb:.0f} MB a process.",
        f"First frame on disk: {full.first_frame:.2f} s; {cold.first_frame:.2f} s with no shader cache.",
        f"Pictures: {arguments.picture}",
        sep="\n",
    )


if __name__ == "__main__":
    time_own_share() if "--own-share" in sys.argv else main()
