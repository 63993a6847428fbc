"""Where a frame's time goes: each pass on the GL side, and each step in Python.

    ./run python benchmarks/passes.py [--preset NAME] [--set KEY=VALUE]...

It runs as a worker of `agrisim render` does, on one thread, and gives CPU time. For a GPU, give --wall.
Each pass is waited for, and a step's time leaves out the steps within it.
"""

import argparse
import functools
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from measure import print_table

from agrisim import Recipe, Renderer
from agrisim.batch.hardware import usable_cores, worker_environment
from agrisim.datasets.files import META
from agrisim.datasets.writer import encode_frame
from agrisim.render import annotate, cards, distant, gpu, ground_map, renderer, sensor


class Stopwatch:
    def __init__(self, clock: Callable[[], float], wait: Callable[[], None]) -> None:
        self.seconds: Counter[str] = Counter()
        self._clock, self._wait = clock, wait

    def timed(self, function: Callable, name: str | Callable[..., str], on_gl: bool = False) -> Callable:
        @functools.wraps(function)
        def run(*arguments: object, **options: object) -> object:
            started, within = self._clock(), self.seconds.total()
            result = function(*arguments, **options)
            if on_gl:
                self._wait()
            key = name if isinstance(name, str) else name(*arguments)
            self.seconds[key] += self._clock() - started - (self.seconds.total() - within)
            return result

        return run

    def attach(self, owner: object, method: str, name: str | Callable[..., str], on_gl: bool = False) -> None:
        setattr(owner, method, self.timed(getattr(owner, method), name, on_gl))


def attach_all(watch: Stopwatch) -> None:
    watch.attach(gpu.Gpu, "fill", lambda _, vertex, fragment, *__: f"GL: {Path(fragment).stem}", True)
    watch.attach(cards.Cards, "draw", lambda _, vertex, *__: f"GL: cards, {vertex}", True)
    watch.attach(
        distant.Distant, "draw_impostors", lambda _, vertex, fragment, *__: f"GL: {vertex}, {fragment}", True
    )
    watch.attach(distant.Distant, "load", "load impostors")
    watch.attach(ground_map.GroundMap, "draw", "GL: ground mesh", True)
    watch.attach(gpu.Gpu, "read", "GL: read back", True)
    watch.attach(gpu.Gpu, "copy", "GL: copy", True)
    watch.attach(gpu.Gpu, "array", "bind")
    watch.attach(cards.Cards, "load", "load cards")
    watch.attach(renderer, "lay_out", "lay out")
    watch.attach(renderer, "visible_shares", "annotate")
    for method in ("__init__", "layer", "describe_plants"):
        watch.attach(annotate.InstanceAnnotations, method, "annotate")
    watch.attach(sensor, "develop", "sensor")
    watch.attach(sensor, "_process", "sharpen and JPEG")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--preset", default="default")
    options.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options.add_argument("--frames", type=int, default=40, help="(40)")
    options.add_argument("--wall", action="store_true", help="wall time in place of CPU time")
    arguments = options.parse_args()
    recipe = Recipe.preset(arguments.preset).override(arguments.set)
    layers = (*recipe.default_layers, "plant")
    with Renderer() as drawing:
        watch = Stopwatch(time.perf_counter if arguments.wall else time.process_time, drawing._context.finish)
        attach_all(watch)
        scene_at = watch.timed(recipe.scene, "draw the recipe")
        render, encode = watch.timed(drawing.render, "the rest"), watch.timed(encode_frame, "encode")
        for _ in ("to compile the shaders", "to time"):
            watch.seconds.clear()
            for index in range(arguments.frames):
                encode(render(scene_at(0, index), layers), (*layers, META))
    rows = [*watch.seconds.most_common(), ("All", watch.seconds.total())]
    print_table(("Step", "ms"), *((name, f"{1000 * spent / arguments.frames:.1f}") for name, spent in rows))


if __name__ == "__main__":
    environment = worker_environment(usable_cores())
    if environment.items() <= os.environ.items():
        main()
    else:  # Libraries read these as they load.
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | environment)
