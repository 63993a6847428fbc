"""Training speed against the same network in plain float32 PyTorch, and `predict` in frames a second.

python benchmarks/train.py [DATASET] [--steps 30] [--network convnext --network bonnet]

Without a dataset it renders a small one.
"""

import argparse
import copy
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import torch
from torch import nn

import agrisim as ag
from agrisim.learn.batches import Batch, Batches
from agrisim.learn.devices import training_dtype
from agrisim.learn.job import Job
from agrisim.learn.losses import cross_entropy_and_dice, one_hot
from agrisim.learn.model import place
from agrisim.learn.networks import create_network
from agrisim.learn.networks.norm import BatchNorm
from agrisim.learn.plan import plan_training
from agrisim.learn.step import Descent, Stepper

WARM_UP = 3


def seconds_per_step(step: Callable[[Batch], object], batches: Iterable[Batch]) -> float:
    ends = [(step(batch), time.perf_counter())[1] for batch in batches]
    return (ends[-1] - ends[WARM_UP - 1]) / (len(ends) - WARM_UP)


def model_for(job: Job) -> ag.Model:
    """Untrained: speed does not depend on the weights."""
    channels, name = Batches(job).channels, job.config.network
    net = create_network(name, job.inputs.channel_names(channels), len(job.classes), download=False)
    return ag.Model(net, name, job.inputs, channels, job.classes)


def plain(net: nn.Module) -> nn.Module:
    """A copy with PyTorch's own batch norm."""
    net = copy.deepcopy(net)
    for module in net.modules():
        if isinstance(module, BatchNorm):
            module.__class__ = nn.BatchNorm2d
    return net


def plain_step(job: Job) -> Callable[[Batch], None]:
    """The same network, learning parameters, loss and clipping, with PyTorch's defaults."""
    net, count = model_for(job).net, len(job.classes)
    Descent(net, job.config)  # Freezes the same layers.
    net = plain(net)
    optimiser = torch.optim.Adam(net.parameters())

    def step(batch: Batch) -> None:
        images, labels = torch.from_numpy(batch.images), torch.from_numpy(batch.labels)
        logits = net(images.permute(0, 3, 1, 2).contiguous())
        cross_entropy_and_dice(logits, one_hot(labels, count), torch.ones(count)).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    return step


@torch.inference_mode()
def plain_frames_a_second(job: Job) -> float:
    """The network alone, on a frame that is already decoded and normalised."""
    model, source = model_for(job), job.feeds[0].source
    height, width = job.inputs.prepare(source.load(0, model.bands), None).pixels.shape[:2]
    x = torch.zeros(
        1, model.channels, *(-(-side // model.net.stride) * model.net.stride for side in (height, width))
    )
    return 1 / seconds_per_step(plain(model.net).eval(), [x] * (WARM_UP + 3))


def measure(data: Path, networks: list[str], steps: int, scratch: Path) -> None:
    print(f"{torch.get_num_threads()} thread(s), {training_dtype(torch.device('cpu'))}")
    jobs = {name: plan_training([ag.open_dataset(data)], network=name)[0] for name in networks}
    load = [Batches(jobs[networks[0]]).make(0)] * (steps + WARM_UP)
    # The plain networks go first, since the trainer changes how the process keeps freed memory.
    peers = {
        name: (seconds_per_step(plain_step(job), load), plain_frames_a_second(job))
        for name, job in jobs.items()
    }
    for number, (name, job) in enumerate(jobs.items()):
        model, (peer_step, peer_rate) = model_for(job), peers[name]
        stepper = Stepper(place(model.net, "cpu"), job.config, torch.ones(len(job.classes)))
        step = partial(stepper.step, rate=1e-3)
        ours, batches = seconds_per_step(step, load), Batches(job)
        for early in range(100):  # Fills the window of frames.
            batches.make(early)
        fed = seconds_per_step(step, batches.stream(range(100, 100 + len(load))))
        print(
            f"{name}, ms a step: plain {1000 * peer_step:.0f}, agrisim {1000 * ours:.0f} "
            f"({peer_step / ours:.1f}×), fed by the loader {1000 * fed:.0f}"
        )
        model.net.eval()
        start = time.perf_counter()
        rate = len(ag.predict(model, data, scratch / f"masks-{number}").masks) / (time.perf_counter() - start)
        print(
            f"{name}, frames a second at a long side of {job.inputs.long_side}: the plain network alone "
            f"{peer_rate:.1f}, predict from file to mask and overlay {rate:.1f} ({rate / peer_rate:.1f}×)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, nargs="?")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--network", action="append")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        dataset = arguments.dataset or Path(folder, "frames")
        if arguments.dataset is None:
            ag.render_dataset(ag.Recipe.preset("default"), dataset, 40)
        measure(dataset, arguments.network or ["convnext", "bonnet"], arguments.steps, Path(folder))
