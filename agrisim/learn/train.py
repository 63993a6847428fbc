"""The training loop, with checkpoints and resume."""

import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from torch import nn

from agrisim.errors import AgrisimError
from agrisim.learn.batches import Batches
from agrisim.learn.bonnet import Bonnet
from agrisim.learn.evaluate import evaluate, fingerprints
from agrisim.learn.job import Job
from agrisim.learn.model import Model, Training, load_tensors, place, save_tensors, weights_path
from agrisim.learn.step import Stepper

_CHECKPOINT_SECONDS = 30
_CURVE_POINTS = 50
_SETTLING_BATCHES = 40

Progress = Callable[[int, float | None], None]  # Steps done, and the recent loss.


def train(
    job: Job, out: Path, device: torch.device, progress: Progress = lambda *_: None, overwrite: bool = False
) -> Model:
    """Train into `out`. The same job resumes from its checkpoint, or returns the model it finished."""
    path = weights_path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = path.with_name(f"{path.stem}.checkpoint")
    try:
        with FileLock(path.with_name(f".{path.stem}.lock"), timeout=0):
            if path.exists() and (model := Model.load(path, device)).training.key == job.key:
                if model.inputs != job.inputs:  # The same pixels, but more is known about their scale.
                    model.inputs = job.inputs
                    model.save(path)
                return model
            foreign = checkpoint.exists() and load_tensors(checkpoint)[1].get("key") != job.key
            if (path.exists() or foreign) and not overwrite:
                what = "a model trained" if path.exists() else "an unfinished run"
                raise AgrisimError(
                    f"{out} holds {what} with other data or settings: use another --out, or --overwrite"
                )
            run = _Run(job, device)
            if checkpoint.exists() and not foreign:
                run.restore(checkpoint)
            model = run.finish(checkpoint, progress)
            model.save(path)
            checkpoint.unlink(missing_ok=True)
            return model
    except Timeout:
        raise AgrisimError(
            f"another process is training into {out}: wait for it, or use another --out"
        ) from None


class _Run:
    def __init__(self, job: Job, device: torch.device) -> None:
        self.job, self.batches = job, Batches(job)
        self.model = _starting_model(job, self.batches.channels)
        self.net, self.record = place(self.model.net, device).train(), self.model.training
        self.stepper = Stepper(
            self.net, torch.from_numpy(self.batches.class_pixels()) if job.schedule.is_paper else None
        )
        self.best: dict[str, torch.Tensor] = {}

    def finish(self, checkpoint: Path, progress: Progress) -> Model:
        schedule, record = self.job.schedule, self.record
        losses: list[torch.Tensor] = []
        recent = None
        saved = clock = time.monotonic()
        progress(record.steps, None)
        for batch in self.batches.stream(range(record.steps, schedule.steps)):
            losses.append(self.stepper.step(batch, schedule.rate(record.steps)))
            record.steps += 1
            validates = schedule.validates_after(record.steps) and any(map(len, self.job.validation))
            if validates or record.steps % max(1, schedule.steps // _CURVE_POINTS) == 0:
                recent, losses = torch.stack(losses).mean().item(), []
                record.curve.append({"step": record.steps, "loss": recent})
            if validates:
                self._validate()
            now = time.monotonic()
            record.seconds, clock = record.seconds + now - clock, now
            if now - saved >= _CHECKPOINT_SECONDS:
                self._save(checkpoint)
                saved = now
            progress(record.steps, recent)
        if self.best:
            self.net.load_state_dict(self.best)
        elif not schedule.is_paper:
            self._settle_norms()
        self._note_seen()
        self.net.eval()
        return self.model

    def _validate(self) -> None:
        if not self.best:  # Frames that pick the checkpoint are no fair test either.
            for source in self.job.validation:
                self.batches.seen.update(fingerprints(source, self.job.inputs))
        self.net.eval()
        score = evaluate(self.model, self.job.validation, allow_seen=True)["pooled"]["iou"]["mean"] or 0.0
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
        steps = self.job.schedule.steps
        for count, (images, _) in enumerate(
            self.batches.stream(range(max(0, steps - _SETTLING_BATCHES), steps))
        ):
            for norm in norms:
                norm.momentum = 1 / (count + 1)
            self.stepper.logits(torch.from_numpy(images))
        for norm, momentum in norms.items():
            norm.momentum = momentum

    def _note_seen(self) -> None:
        self.record.seen = sorted(self.batches.seen.union(self.record.seen))

    def _save(self, checkpoint: Path) -> None:
        self._note_seen()
        groups = {"net": self.net.state_dict(), "best": self.best} | self.stepper.optimiser.state_dict()[
            "state"
        ]
        tensors = {
            f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()
        }
        save_tensors(checkpoint, tensors, {"key": self.job.key, "training": asdict(self.record)})

    def restore(self, checkpoint: Path) -> None:
        tensors, facts = load_tensors(checkpoint)
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for path, tensor in tensors.items():
            group, name = path.split("/")
            groups.setdefault(group, {})[name] = tensor
        self.net.load_state_dict(groups.pop("net"))
        self.best = groups.pop("best", {})
        for number, parameter in enumerate(self.net.parameters()):
            # Fused Adam walks raw memory, so its moments must be laid out as their parameter is.
            self.stepper.optimiser.state[parameter] = {
                name: tensor.to(parameter.device)
                if name == "step"
                else torch.empty_like(parameter).copy_(tensor)
                for name, tensor in groups[str(number)].items()
            }
        self.record = self.model.training = Training(**facts["training"])


def _starting_model(job: Job, channels: int) -> Model:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(job.seed)
        model = Model(Bonnet(channels, silent_blocks=not job.schedule.is_paper), job.inputs, channels)
    earlier = Model.load(job.init) if job.init else model
    if (earlier.inputs.bands, earlier.channels, earlier.inputs.paper) != (
        job.inputs.bands,
        channels,
        job.inputs.paper,
    ):
        raise AgrisimError(
            f"{job.init} takes {','.join(earlier.inputs.bands)} ({earlier.channels} channels) on the "
            f"{earlier.training.schedule} schedule: fine-tune it with the same bands and schedule"
        )
    sources = [feed.source for feed in job.feeds]
    consulted = [*sources, *(job.validation if job.schedule.is_paper else ())]
    record = Training(
        job.key,
        job.schedule.name,
        seed=job.seed,
        frames=[len(source) for source in sources],
        real_share=job.real_share,
        real_labels=earlier.training.real_labels or any(len(s) and not s.synthetic for s in consulted),
        loose_labels=any(map(job.loosens, sources)),
        seen=earlier.training.seen,
    )
    return Model(earlier.net, job.inputs, channels, record)
