"""Runs a list of arms. Each finished run is kept under a hash of its content, and never repeated."""

import base64
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from agrisim.datasets.read import Dataset
from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES
from agrisim.io.cache import digest
from agrisim.io.output import atomic_file
from agrisim.learn.compare.baseline import Threshold
from agrisim.learn.evaluate import Segmenter, evaluate
from agrisim.learn.inputs import Inputs, resize, resize_label
from agrisim.learn.job import Job
from agrisim.learn.pictures import brightened, encode_jpeg, overlay, picture_of
from agrisim.learn.train import Progress, train_stages
from agrisim.origin import Origin

_RUN_LOCK = ".run.lock"
_SCORER = 2  # Raise this when stored scores would come out differently.
_PICTURE_SIDE = 512


@dataclass(frozen=True)
class ThresholdJob:
    frames: Dataset
    inputs: Inputs

    @property
    def key(self) -> str:
        scale = self.inputs.zoom(self.frames.mm_per_pixel) or self.inputs.long_side
        return digest(["threshold", self.frames.identity(self.inputs.bands), scale, self.inputs.frame_size])

    @property
    def origin(self) -> Origin:
        return self.frames.origin


@dataclass(frozen=True, eq=False)
class Arm:
    """One row of the table. Arms of one name differ in their bands."""

    name: str
    job: Job | ThresholdJob
    kind: str = "other"  # "real" is what the others' shares refer to.
    real_images: int = 0  # How many labelled real images it learns from.
    synthetic: str | None = None  # The name of its synthetic set.
    on_curve_only: bool = False
    wanted: bool = True  # Otherwise it is reported only if an earlier run left its results.
    augmented_share: float = 0.0  # Of each batch: made from real frames, but not counted as real.

    @property
    def bands(self) -> str:
        return "+".join(self.job.inputs.bands).upper()


Results = dict[Arm, list[dict[str, Any]]]  # One result for each seed.
Watch = Callable[[str, int], AbstractContextManager[Progress]]


@dataclass
class Runner:
    test: Dataset
    out: Path
    device: torch.device
    watch: Watch = lambda *_: nullcontext(lambda *_: None)

    def run(self, arms: Sequence[Arm], seeds: Iterable[int]) -> Results:
        """Several processes may share `out`: each skips what another is on, and waits for it at the end."""
        runs: list[tuple[Arm, Job | ThresholdJob]] = [(a, a.job) for a in arms if not isinstance(a.job, Job)]
        runs += [(a, a.job.with_seed(seed)) for seed in seeds for a in arms if isinstance(a.job, Job)]
        paths = [self._scores_path(job) for _, job in runs]
        for patience in (0, -1):
            for (arm, job), path in zip(runs, paths, strict=True):
                if arm.wanted and not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with suppress(Timeout), FileLock(path.with_name(_RUN_LOCK), timeout=patience):
                        if not path.exists():
                            self._complete(arm, job, path)
        results: Results = {arm: [] for arm in arms}
        for (arm, _), path in zip(runs, paths, strict=True):
            results[arm] += [_read(path)] if path.exists() else []
        return {arm: found for arm, found in results.items() if found}

    def _scores_path(self, job: Job | ThresholdJob) -> Path:
        scale = job.inputs.zoom(self.test.mm_per_pixel) or job.inputs.long_side
        names = [sample.name for sample in self.test.samples]
        test = digest([_SCORER, self.test.identity(job.inputs.bands), names, scale])
        return self.out / "runs" / job.key / f"scores-{test}.json"

    def _model_path(self, job: Job) -> Path:
        return self.out / "runs" / job.key / "model.safetensors"

    def _complete(self, arm: Arm, job: Job | ThresholdJob, path: Path) -> None:
        model: Segmenter
        if isinstance(job, Job):
            with self.watch(f"{arm.name}, {arm.bands}, seed {job.seed}", job.total_steps) as progress:
                if job.pretraining:  # Usually the synthetic arm, which another process may be on.
                    with FileLock(self._model_path(job.pretraining).with_name(_RUN_LOCK)):
                        train_stages(job.pretraining, self._model_path, self.device, progress)
                model = train_stages(job, self._model_path, self.device, progress)
            facts = {name: value for name, value in asdict(model.training).items() if name != "seen"}
            facts["model"] = path.parent.relative_to(self.out).as_posix()
        else:
            model = Threshold.fit(job.frames, job.inputs)
            facts = {"threshold": round(model.level, 3), "called": CLASSES[model.plant], "real_labels": True}
        scores = evaluate(model, [self.test])
        ranked = sorted((iou, name) for name, iou in scores["plant_iou_by_image"].items() if iou is not None)
        ends = {"best": ranked[-1], "worst": ranked[0]} if ranked else {}
        pictures = {
            end: {"plant_iou": iou, "name": name} | self._pictures(model, name)
            for end, (iou, name) in ends.items()
        }
        with atomic_file(path) as file:
            file.write(json.dumps(facts | {"scores": scores, "pictures": pictures}).encode())

    def _pictures(self, model: Segmenter, name: str) -> dict[str, str]:
        frame = self.test.load([sample.name for sample in self.test.samples].index(name), model.bands)
        predicted = model.segment(frame, self.test.mm_per_pixel)
        size = Inputs((), _PICTURE_SIDE).size_for(predicted.shape[1], predicted.shape[0], None)
        photo = brightened(resize(picture_of(frame, model.bands[0]), size))
        labels = {"truth": (frame.label, self.test.classes), "predicted": (predicted, model.classes)}
        views = {"photo": photo} | {
            k: overlay(photo // 2, resize_label(v, size), classes, 0.85) for k, (v, classes) in labels.items()
        }
        return {view: base64.b64encode(encode_jpeg(pixels, 70)).decode() for view, pixels in views.items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise AgrisimError(f"{path} is damaged: remove it, and the run is scored again") from None
