"""Training speed against the same network in plain float32 PyTorch, and whether the loader keeps up.

python benchmarks/train.py [DATASET] [--steps 30]

Without a dataset it renders a small one.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
import torch.nn.functional as F

from agrisim.datasets.read import open_dataset
from agrisim.learn.batches import Batch, Batches
from agrisim.learn.bonnet import Bonnet
from agrisim.learn.devices import training_dtype
from agrisim.learn.model import place
from agrisim.learn.plan import plan_training
from agrisim.learn.step import Stepper

WARM_UP = 3


def seconds_per_step(step: Callable[[Batch], object], batches: Iterable[Batch]) -> float:
    ends = [(step(batch), time.perf_counter())[1] for batch in batches]
    return (ends[-1] - ends[WARM_UP - 1]) / (len(ends) - WARM_UP)


def plain_step(channels: int) -> Callable[[Batch], None]:
    net = Bonnet(channels)
    optimiser = torch.optim.Adam(net.parameters())

    def step(batch: Batch) -> None:
        images, labels = map(torch.from_numpy, batch)
        logits = net(images.permute(0, 3, 1, 2).contiguous())
        F.cross_entropy(logits, labels.long(), ignore_index=255).backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def measure(data: Path, steps: int) -> None:
    job = plan_training([open_dataset(data)])[0]
    batches = Batches(job)
    ready = [batches.make(0)] * (steps + WARM_UP)
    # The plain network goes first, since the trainer changes how the process keeps freed memory.
    plain = seconds_per_step(plain_step(batches.channels), ready)
    stepper = Stepper(place(Bonnet(batches.channels, silent_blocks=True), "cpu"))
    alone = seconds_per_step(lambda batch: stepper.step(batch, 1e-3), ready)

    start = time.process_time()
    for step in range(job.schedule.steps):
        batches.make(step)
    loader = (time.process_time() - start) / job.schedule.steps
    last = range(job.schedule.steps - steps - WARM_UP, job.schedule.steps)
    fed = seconds_per_step(lambda batch: stepper.step(batch, 1e-3), batches.stream(last))

    frames = len(job.feeds[0].source)
    print(f"{torch.get_num_threads()} thread(s), {training_dtype(torch.device('cpu'))}, {frames} frames")
    print(f"plain float32 PyTorch   {1000 * plain:7.1f} ms a step")
    print(f"agrisim                 {1000 * alone:7.1f} ms a step, {plain / alone:.1f}× as fast")
    print(f"agrisim with its loader {1000 * fed:7.1f} ms a step, {plain / fed:.1f}× as fast")
    print(f"loader, over a full run {1000 * loader:7.1f} CPU ms a step, {loader / alone:.0%} of a step")
    print(f"peak memory             {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:7.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, nargs="?")
    parser.add_argument("--steps", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.dataset is None:
            command = [sys.executable, "-m", "agrisim", "render", "--n", "50", "--out", scratch]
            subprocess.run(command, check=True)
        measure(arguments.dataset or Path(scratch), arguments.steps)
