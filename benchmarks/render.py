"""agrisim beside pyrender, in one run: RGB, NIR and labels, to memory and to disk.

    ./run python benchmarks/render.py

pyrender draws agrisim's own scenes, and a fixed yardstick scene that heavier plants can't slow. It is timed
as it is usually run (one process, Pillow's PNGs) and tuned (a process a core, and agrisim's PNG method).
The first run installs it into .venv-pyrender. Run it on an idle machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np
from measure import CHECKOUT, parser, print_table, recipe_of, render_command, run_agrisim
from peer_scenes import write_agrisim_scenes, write_yardstick_scenes
from PIL import Image

from agrisim import Recipe, Renderer
from agrisim.batch.hardware import usable_cores, worker_environment
from agrisim.datasets.codec import decode_layer, to_8_bit
from agrisim.datasets.files import stem
from agrisim.frame import PALETTE

LAYERS = ("rgb", "nir", "label")
PEER_ENVIRONMENT = CHECKOUT / ".venv-pyrender"
PICTURE = CHECKOUT / "out/pyrender.png"


def install_pyrender() -> Path:
    python, done = PEER_ENVIRONMENT / "bin/python", PEER_ENVIRONMENT / "installed"
    if not done.exists():
        venv.create(PEER_ENVIRONMENT, with_pip=True)
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        # pyrender needs NumPy 1, and a newer PyOpenGL than it pins.
        needs = [
            "numpy<2",
            "PyOpenGL==3.1.7",
            "freetype-py",
            "imageio",
            "networkx",
            "pillow",
            "pyglet",
            "scipy",
        ]
        subprocess.run([*pip, *needs, "six", "trimesh", "isal"], check=True)
        subprocess.run([*pip, "--no-deps", "--no-warn-conflicts", "pyrender==0.1.45"], check=True)
        done.touch()
    return python


def time_together(command: list[object], frames: int, processes: int) -> dict[str, float]:
    """Milliseconds a frame, over processes that warm up, start at once and share the frames."""
    processes = min(processes, frames)
    environment = {**os.environ, **(worker_environment(processes) if processes > 1 else {})}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    running = [
        subprocess.Popen([*map(str, [*command, *range(number, frames, processes)])], env=environment, **pipes)
        for number in range(processes)
    ]
    if not all(process.stdout.readline() for process in running):
        sys.exit(f"failed: {command}")
    for process in running:
        print(file=process.stdin, flush=True)
    results = [json.loads(process.communicate()[0]) for process in running]
    # The mean, because the idle end of the quicker share would vanish in a long run.
    return {key: 1000 * np.mean([result[key] for result in results]) / frames for key in results[0]}


def time_own_share(recipe: Recipe, indices: list[int], scratch: Path) -> None:
    """agrisim's side of `time_together`. Unlike pyrender's, it includes building each scene."""
    from agrisim.datasets.writer import encode_frame

    with Renderer() as renderer:
        for index in indices:  # shaders are compiled as scenes first need them
            renderer.render(recipe.scene(seed=1, index=index), LAYERS)
        print("ready", flush=True)
        sys.stdin.readline()
        started, saving = time.perf_counter(), 0.0
        for index in indices:
            frame = renderer.render(recipe.scene(seed=0, index=index), LAYERS)
            rendered = time.perf_counter()
            for part, (suffix, content) in encode_frame(frame, (*LAYERS, "meta")).items():
                (scratch / f"{index}_{part}{suffix}").write_bytes(content)
            saving += time.perf_counter() - rendered
        total = time.perf_counter() - started
    print(json.dumps({"memory": total - saving, "disk": total}))


def draw_comparison(dataset: Path, same: Path, yardstick: Path, frames: int) -> float:
    """Save both renderers' pictures, and return how far their plant masks agree, as IoU."""

    def strip(paths: list[Path]) -> np.ndarray:
        rgb, nir, label = (to_8_bit(decode_layer(path)) for path in paths)
        return np.hstack([rgb, np.dstack([nir] * 3), PALETTE[label]])

    def ours(index: int) -> list[Path]:
        return [dataset / layer / f"{stem(index)}.png" for layer in LAYERS]

    def theirs(folder: Path, index: int) -> list[Path]:
        return [folder / f"{index}_{layer}.png" for layer in LAYERS]

    PICTURE.parent.mkdir(exist_ok=True)
    Image.fromarray(np.vstack([*map(strip, (ours(0), theirs(same, 0), theirs(yardstick, 0)))])).save(PICTURE)
    masks = np.array([[decode_layer(p[-1]) > 0 for p in (ours(i), theirs(same, i))] for i in range(frames)])
    return masks.all(axis=1).sum() / max(masks.any(axis=1).sum(), 1)


def main() -> None:
    options = parser(__doc__, frames=1034)
    options.add_argument("--scenes", type=int, default=24, help="frames that both renderers draw (24)")
    options.add_argument("--own-share", nargs="+", help="internal")
    arguments = options.parse_args()
    recipe, scenes, cores = recipe_of(arguments), min(arguments.scenes, arguments.frames), usable_cores()
    if arguments.own_share:
        scratch, *indices = arguments.own_share
        return time_own_share(recipe, [*map(int, indices)], Path(scratch))

    peer = [install_pyrender(), Path(__file__).with_name("pyrender_peer.py")]
    with Renderer() as renderer:
        print(f"{arguments.preset}, {arguments.size}, {cores} cores, {renderer.name}\n", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        same, yardstick, dataset = work / "same", work / "yardstick", work / "dataset"
        yardsticks = min(scenes, 4 * cores)
        write_agrisim_scenes(same, recipe, scenes)
        write_yardstick_scenes(yardstick, recipe.size, yardsticks)

        first_frame = Path("meta", f"{stem(0)}.json")  # a frame's last file
        no_cache = {**os.environ, "MESA_SHADER_CACHE_DIR": str(work / "cache")}
        cold = run_agrisim(
            *render_command(arguments, work / "cold", 2 * cores),
            watch=work / "cold" / first_frame,
            env=no_cache,
        )
        full = run_agrisim(*render_command(arguments, dataset, arguments.frames), watch=dataset / first_frame)
        whole = 1000 * full.seconds / arguments.frames

        own = [
            sys.executable,
            __file__,
            "--preset",
            arguments.preset,
            "--size",
            arguments.size,
            "--own-share",
            work,
        ]
        alone, ours = (time_together(own, scenes, processes) for processes in (1, cores))
        rows = [
            ("agrisim, a process a core", "same", f"{ours['memory']:.0f}", f"{ours['disk']:.0f}", "", ""),
            ("agrisim, one process", "same", f"{alone['memory']:.0f}", f"{alone['disk']:.0f}", "", ""),
            (f"`agrisim render --n {arguments.frames}`, start to end", "new", "", f"{whole:.0f}", "", ""),
        ]
        for folder, frames, our_disk in ((same, scenes, ours["disk"]), (yardstick, yardsticks, whole)):
            for name, png, processes in (("as usual", "pillow", 1), ("tuned", "isal", cores)):
                memory, disk = time_together([*peer, folder, folder, png], frames, processes).values()
                ratios = (f"{memory / ours['memory']:.1f}×", f"{disk / our_disk:.1f}×")
                rows.append((f"pyrender, {name}", folder.name, f"{memory:.0f}", f"{disk:.0f}", *ratios))
        agreement = draw_comparison(dataset, same, yardstick, scenes)

    print_table(("Renderer", "Scenes", "ms to memory", "ms to disk", "Ratio, memory", "Ratio, disk"), *rows)
    print("Ratios are to agrisim's first row, but the yardstick's to disk is to the whole command.")
    print(f"{arguments.frames:,} frames in {full.seconds:.1f} s, at most {full.peak_mb:.0f} MB a process.")
    print(
        f"First frame on disk: {full.first_frame:.2f} s; {cold.first_frame:.2f} s with an empty shader cache."
    )
    print(f"Plant masks of the {scenes} same scenes agree with IoU {agreement:.2f}.")
    print(f"They differ most by lens distortion, which pyrender lacks. Pictures: {PICTURE}")


if __name__ == "__main__":
    main()
