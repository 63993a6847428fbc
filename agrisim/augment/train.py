"""Trains the DCGAN and then SPADE, with checkpoints, resume and sample grids."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from pydantic import TypeAdapter

from agrisim.augment.model import WRITER, Gans, Record, gans_path
from agrisim.augment.patches import Patches, cut_patches
from agrisim.augment.perceptual import PerceptualLoss
from agrisim.augment.samples import crop_gain, shape_grid, style_grid
from agrisim.augment.shapes import GeneratedShapes, measure_shapes
from agrisim.augment.sizes import Size
from agrisim.augment.sources import refuse_writing_into
from agrisim.augment.steps import Losses, ShapeStepper, StyleStepper
from agrisim.datasets.codec import encode_png
from agrisim.datasets.read import Dataset
from agrisim.errors import AgrisimError
from agrisim.io.cache import digest, file_digest
from agrisim.io.output import atomic_file
from agrisim.learn.compare.runner import Watch
from agrisim.learn.devices import keep_freed_memory
from agrisim.learn.storage import Checkpoint, claim_out, claim_run
from agrisim.wording import counted

_TRAINER = 1  # Raise this when a change here changes the results.
_CURVE_POINTS = 50
_GRIDS = 10
_MEASURED_SHAPES = 256


@dataclass(frozen=True)
class GanJob:
    frames: Dataset  # Training frames only.
    bands: tuple[str, ...]
    size: Size
    shape_steps: int
    style_steps: int
    perceptual: str
    beta2: float = 0.999
    seed: int = 0
    init: Path | None = None

    @cached_property
    def key(self) -> str:
        init = self.init and file_digest(gans_path(self.init))
        schedule = [
            self.size.name,
            self.shape_steps,
            self.style_steps,
            self.perceptual,
            self.beta2,
            self.seed,
        ]
        return digest([_TRAINER, self.frames.identity(self.bands), self.bands, schedule, init])


def train_gans(
    job: GanJob,
    out: Path,
    device: torch.device,
    watch: Watch = lambda *_: contextlib.nullcontext(lambda *_: None),
    overwrite: bool = False,
    say: Callable[..., None] = lambda *_: None,
) -> Gans:
    """Train into `out`. The same job resumes from its checkpoint, or returns the GANs it finished."""
    refuse_writing_into([job.frames], out)
    path = gans_path(out)
    with (
        claim_out(out, path, "augment train", job.frames.origin),
        claim_run(path, job.key, overwrite, WRITER) as checkpoint,
    ):
        if checkpoint is None:
            return Gans.load(path, device)
        run = _Run(job, checkpoint, device, watch)
        plants = counted(len(run.patches), "plant")
        say(
            *job.frames.describe(),
            f"Training {job.size.name} GANs on {plants} ({'+'.join(job.bands)}) on {device}",
        )
        gans = run.finish(_starting_gans(job, run.patches))
        gans.save(path)
        return gans


def _starting_gans(job: GanJob, patches: Patches) -> Gans:
    channels = patches.tones.shape[3]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(job.seed)
        gans = Gans.load(job.init) if job.init else Gans(job.size, job.bands, channels)
    if (gans.size, gans.bands, gans.channels) != (job.size, job.bands, channels):
        raise AgrisimError(
            f"{job.init} is of size {gans.size.name} and paints {','.join(gans.bands)} "
            f"({gans.channels} channels): continue it with the same `size=` and `bands=`"
        )
    cover = (patches.outlines > 0.5).mean((1, 2))
    gans.record = Record(
        job.key,
        len(patches),
        job.perceptual,
        cover=(float(cover.min()), float(cover.max())),
        seen=sorted({*gans.record.seen, *patches.seen}),
        origin=(gans.origin | job.frames.origin).to_json(),
    )
    return gans


class _Run:
    def __init__(self, job: GanJob, checkpoint: Checkpoint, device: torch.device, watch: Watch) -> None:
        self._job, self._checkpoint, self._device, self._watch = job, checkpoint, device, watch
        # First, so that a failed download does not end the run after the DCGAN has trained.
        self._perceptual = PerceptualLoss(job.perceptual).to(device)
        self._perceptual.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.patches = cut_patches(job.frames, job.bands, job.size)
        keep_freed_memory()

    def finish(self, gans: Gans) -> Gans:
        job, patches, device = self._job, self.patches, self._device
        self._gans = gans.to(device).train()
        shape, style = ShapeStepper(gans), StyleStepper(gans, self._perceptual, job.beta2)
        self._optimisers = [learner.optimiser for learner in (*shape.learners, *style.learners)]
        if stored := self._checkpoint.restore(self._optimisers):
            gans.load_state_dict(stored[0]["gans"])
            gans.record = TypeAdapter(Record).validate_python(stored[1])

        def shape_step(rng: np.random.Generator, done: float) -> Losses:
            return shape.step(
                torch.from_numpy(patches.shape_batch(job.size.shape.batch, rng)).to(device), done
            )

        def style_step(rng: np.random.Generator, done: float) -> Losses:
            tones, labels = (
                torch.from_numpy(a).to(device) for a in patches.style_batch(job.size.style.batch, rng)
            )
            return style.step(tones.permute(0, 3, 1, 2), labels, done)

        with torch.random.fork_rng(devices=[]):
            self._train("shape", job.shape_steps, shape_step, shape_grid)
            self._train("style", job.style_steps, style_step, style_grid)
        gans.record.crop_gain = crop_gain(gans.eval(), patches)
        with contextlib.suppress(AgrisimError):  # Without usable outlines, style alone still works.
            drawn = GeneratedShapes(gans).draw(_MEASURED_SHAPES, np.random.default_rng(0))
            gans.record.shapes = measure_shapes(np.stack(drawn), patches.outlines)
        return gans

    def _train(
        self,
        name: str,
        steps: int,
        take_step: Callable[[np.random.Generator, float], Losses],
        draw_grid: Callable[[Gans, Patches], np.ndarray],
    ) -> None:
        """Step n depends only on the job and n, so a resumed run ends where an unbroken one does."""
        record = self._gans.record
        recent: list[torch.Tensor] = []
        loss = None
        clock = time.monotonic()
        with self._watch(f"Learning {name}s", steps) as progress:
            for step in range(record.steps[name], steps):
                rng = np.random.default_rng([self._job.seed, name == "style", step])
                torch.manual_seed(int(rng.integers(2**63)))
                losses = take_step(rng, step / steps)
                recent.append(torch.stack(list(losses.values())).detach())
                done = record.steps[name] = step + 1
                if done % max(1, steps // _CURVE_POINTS) == 0:
                    means, recent = dict(zip(losses, torch.stack(recent).mean(0).tolist(), strict=True)), []
                    record.curves[name].append({"step": done} | means)
                    loss = sum(means.values())
                if done == steps or done % max(100, steps // _GRIDS) == 0:
                    self._write_grid(f"{name}-{done:06d}", draw_grid(self._gans.eval(), self.patches))
                    self._gans.train()
                now = time.monotonic()
                record.seconds, clock = record.seconds + now - clock, now
                if self._checkpoint.due:
                    self._checkpoint.save({"gans": self._gans.state_dict()}, self._optimisers, asdict(record))
                progress(done, loss)

    def _write_grid(self, name: str, pixels: np.ndarray) -> None:
        folder = self._checkpoint.path.with_name(f"{self._checkpoint.path.stem}-samples")
        folder.mkdir(exist_ok=True)
        with atomic_file(folder / f"{name}.png") as file:
            file.write(encode_png(pixels))
