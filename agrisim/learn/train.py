"""The training loop, with checkpoints and resume."""

import copy
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import nn

from agrisim.classes import Classes
from agrisim.datasets.read.leaks import fingerprint
from agrisim.errors import AgrisimError
from agrisim.frame import CROP
from agrisim.learn.batches import Batches
from agrisim.learn.builtin import builtin
from agrisim.learn.config import BUILTIN
from agrisim.learn.evaluate import evaluate
from agrisim.learn.inputs import stack_bands
from agrisim.learn.job import Job
from agrisim.learn.losses import median_frequency_weights
from agrisim.learn.model import Model, Training, place, weights_path
from agrisim.learn.networks import Network, create_network
from agrisim.learn.step import Stepper
from agrisim.learn.storage import Checkpoint, Tensors, claim_out, claim_run

_CURVE_POINTS = 50
_SETTLING_BATCHES = 40

Progress = Callable[[int, float | None], None]  # Steps done, and the recent loss.


def train(
    job: Job, out: Path, device: torch.device, progress: Progress = lambda *_: None, overwrite: bool = False
) -> Model:
    """Train into `out`. The same job resumes from its checkpoint, or returns the model it finished."""
    path = weights_path(out)
    earlier = path.with_stem(f"{path.stem}-pretrained")
    with claim_out(out, path, "train", job.origin):
        return train_stages(job, lambda stage: path if stage is job else earlier, device, progress, overwrite)


def train_stages(
    job: Job,
    path_of: Callable[[Job], Path],
    device: torch.device,
    progress: Progress,
    overwrite: bool = False,
) -> Model:
    """Train each stage that is not finished into its own file."""
    path, before = path_of(job), job.total_steps - job.config.steps
    with claim_run(path, job.key, overwrite) as checkpoint:
        if checkpoint is None:
            model = Model.load(path, device)
            if model.inputs != job.inputs:  # The same pixels, but more is known about their scale.
                model.inputs = job.inputs
                model.save(path)
            return model
        start = Model.load(job.init) if isinstance(job.init, Path) else job.init
        if job.pretraining:
            start = train_stages(job.pretraining, path_of, device, progress, overwrite)
        model = _Run(job, start, device).finish(checkpoint, lambda done, loss: progress(before + done, loss))
        model.save(path)
        return model


class _Run:
    def __init__(self, job: Job, start: Model | None, device: torch.device) -> None:
        self.job, self.batches = job, Batches(job)
        if job.from_builtin:
            start = builtin().model(job.builtin_crop, job.inputs.bands, channels=self.batches.channels)
        self.model = _starting_model(job, start, self.batches)
        self.net, self.record = place(self.model.net, device).train(), self.model.training
        if start and start.net.stem_head is not None and self.net.stem_head is not None:
            self.batches.learn_from(replace(self.model, net=copy.deepcopy(self.net).eval()))
        if job.config.loss == "focal":
            weights = median_frequency_weights(torch.from_numpy(self.batches.class_pixels()))
        else:
            weights = torch.tensor([1.0] + [job.config.plant_weight] * (len(job.classes) - 1))
            if not job.real_share:
                weights[job.classes.roles[: len(weights)] == CROP] *= job.config.rendered_crop_weight
        self.stepper = Stepper(self.net, job.config, weights)
        self.best: Tensors = {}

    def finish(self, checkpoint: Checkpoint, progress: Progress) -> Model:
        if stored := checkpoint.restore(self.stepper.descent.optimisers):
            self.net.load_state_dict(stored[0]["net"])
            self.best = stored[0].get("best", {})
            self.record = self.model.training = Training(**stored[1])
        config, record = self.job.config, self.record
        losses: list[torch.Tensor] = []
        recent, clock = None, time.monotonic()
        progress(record.steps, None)
        for batch in self.batches.stream(range(record.steps, config.steps)):
            losses.append(self.stepper.step(batch, config.rate(record.steps)))
            record.steps += 1
            validates = config.validates_after(record.steps) and self.job.checked_on
            if validates or record.steps % max(1, config.steps // _CURVE_POINTS) == 0:
                recent, losses = torch.stack(losses).mean().item(), []
                record.curve.append({"step": record.steps, "loss": recent})
            if validates:
                self._validate()
            now = time.monotonic()
            record.seconds, clock = record.seconds + now - clock, now
            if checkpoint.due:
                self._note_seen()
                groups = {"net": self.net.state_dict(), "best": self.best}
                checkpoint.save(groups, self.stepper.descent.optimisers, asdict(record))
            progress(record.steps, recent)
        if self.best:
            self.net.load_state_dict(self.best)
        elif config.keep == "last":
            self._settle_norms()
        self._note_seen()
        self.net.eval()
        return self.model

    def _validate(self) -> None:
        if not self.best:  # Frames that pick the checkpoint are no fair test either.
            for source in self.job.checked_on:
                frames = (source.load(index, self.model.bands) for index in range(len(source)))
                self.batches.seen.update(fingerprint(stack_bands(f, self.model.bands)) for f in frames)
        self.net.eval()
        score = evaluate(self.model, self.job.checked_on, allow_seen=True)["pooled"]["iou"]["mean"] or 0.0
        self.net.train()
        if score > max((point.get("val_mean_iou", -1) for point in self.record.curve), default=-1):
            self.best = {name: tensor.clone() for name, tensor in self.net.state_dict().items()}
        self.record.curve[-1]["val_mean_iou"] = score

    @torch.no_grad()
    def _settle_norms(self) -> None:
        """Replace the running statistics, which lag behind, by plain means under the final weights."""
        norms = {
            module: module.momentum for module in self.net.modules() if isinstance(module, nn.BatchNorm2d)
        }
        steps = self.job.config.steps
        for count, batch in enumerate(self.batches.stream(range(max(0, steps - _SETTLING_BATCHES), steps))):
            for norm in norms:
                norm.momentum = 1 / (count + 1)
            self.stepper.outputs(batch.images)
        for norm, momentum in norms.items():
            norm.momentum = momentum

    def _note_seen(self) -> None:
        self.record.seen = sorted(self.batches.seen.copy().union(self.record.seen))


def _starting_model(job: Job, earlier: Model | None, batches: Batches) -> Model:
    config, channels = job.config, batches.channels
    network = earlier.network if earlier and config.network == BUILTIN else config.network
    inherited = earlier is not None and earlier.net.stem_head is not None
    stems = config.learns_stems and (inherited or batches.teaches_stems)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(job.seed)
        names = job.inputs.channel_names(channels)
        net = create_network(network, names, len(job.classes), not earlier, config.identity_start, stems)
    if any(side < net.stride or side % net.stride for side in config.frame_size or [config.crop]):
        raise AgrisimError(f"{network} trains on crops or frames whose sides are multiples of {net.stride}")
    origin, before = job.origin, earlier.training if earlier else Training()
    if earlier:
        if earlier.channels != channels:
            raise AgrisimError(
                f"the model to fine-tune takes {earlier.channels} channels, and these frames have {channels}"
            )
        _take_over(net, job.classes, earlier)
        origin |= earlier.origin
    record = Training(
        job.key,
        config.name,
        seed=job.seed,
        seconds=before.seconds if job.pretraining else 0.0,
        frames=[len(feed.source) for feed in job.feeds],
        real_share=job.real_share,
        real_labels=origin.used_labels,
        loose_labels=any(map(job.loosens, job.sources)),
        any_scale=job.any_scale,
        seen=before.seen,
    )
    return Model(net, network, job.inputs, channels, job.classes, origin, record)


def _take_over(net: Network, classes: Classes, earlier: Model) -> None:
    """Each class starts as the earlier one of its name, or else as the mean of those of its role."""
    rows = []
    for member in classes:
        alike = torch.tensor([[old == member, old.role == member.role, True] for old in earlier.classes]).T
        rows.append(next(row / row.sum() for row in alike if row.any()))
    state = earlier.net.state_dict()
    for name in ("head.weight", "head.bias"):
        by_class = state[name].cpu().reshape(len(earlier.classes), -1)
        state[name] = (torch.stack(rows) @ by_class).view(-1, *state[name].shape[1:])
    # The stem head may be new or be left behind, and a student has fewer blocks.
    net.load_state_dict({name: state.get(name, own) for name, own in net.state_dict().items()})
