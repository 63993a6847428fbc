"""Render whatever a dataset folder still lacks."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from agrisim.batch.hardware import check_workers, worker_devices
from agrisim.batch.job import RenderJob
from agrisim.batch.messages import Done, Task
from agrisim.batch.pool import Pool
from agrisim.batch.reproduction import first_difference, sample_tasks
from agrisim.datasets.files import MANIFEST, META, stored_frames
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.writer import Files
from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.recipe import Recipe

DEFAULT_FRAMES = 1034
# Frames differ in size, so only a disk that is short by more than this factor is refused beforehand.
_CLEARLY_SHORT = 1.25


@dataclass
class Status:
    total: int  # frames in this run's shard
    kept: int  # of them, complete before it started
    rendered: int = 0
    workers: int = 0
    renderer: str = ""  # of the latest frame
    earlier_renderers: list[str] = field(default_factory=list)


def render_dataset(
    recipe: Recipe,
    out: str | os.PathLike[str],
    n: int | None = None,
    *,
    seed: int = 0,
    layers: Sequence[str] | None = None,
    image_format: str | None = None,
    workers: int | None = None,
    device: int | None = None,
    shard: tuple[int, int] = (0, 1),
    scheduler: str | None = None,
    on_frame: Callable[[Status], None] = lambda status: None,
) -> Status:
    """Render a labelled dataset into a folder, or whatever that folder still lacks.

    Files that are there stay as they are, so the same call resumes a stopped run, a larger `n` adds frames,
    and other `layers` add to the existing frames.

    Args:
        recipe: The ranges from which each frame's field, light and camera are drawn.
        out: A new or empty folder, or one that holds frames of this recipe and seed.
        n: Frames 0 to n - 1 are written. By default a dataset keeps its length, and a new one gets 1,034.
        seed: Another seed gives other fields.
        layers: Some of `recipe.layers`. By default `rgb`, the camera's other bands, `label` and `plant`.
        image_format: "png", or "jpg" for `rgb` as the sensor's own JPEG. By default a dataset keeps its
            format, and a new one gets PNG.
        workers: Processes that render. By default one a core, as far as the memory allows.
        device: An OpenGL device as `agrisim doctor` numbers them. By default the best one.
        shard: With (I, N), only every Nth frame from frame I is rendered. Shards may run at the same time.
        scheduler: The address or file of a Dask scheduler, whose workers then render instead.
        on_frame: Called with the status after each frame is written.

    Returns:
        How many frames were `rendered` and how many were `kept`, and the name of the OpenGL `renderer`.

    Raises:
        AgrisimError: If `out` holds other files or other frames, another run is writing there, or the disk
            is too small. Nothing that was in the folder is changed.
    """
    stored = Manifest.load(Path(out)) if Path(out, MANIFEST).is_file() else None
    if n is None:
        n = stored.frames if stored else DEFAULT_FRAMES
    if image_format is None:
        image_format = stored.image_format if stored else "png"
    image_format = image_format.strip(" .").lower().replace("jpeg", "jpg")
    names = tuple(dict.fromkeys((*recipe.default_layers, "plant") if layers is None else layers))
    job = RenderJob(recipe, Path(out), n, seed, names, device, shard, image_format)
    if workers is not None and scheduler is not None:
        raise AgrisimError("give `workers=` or `scheduler=`, not both: each thread of a Dask worker renders")
    check_workers(workers)
    try:
        return _run(job, workers, scheduler, on_frame)
    except OSError as error:
        raise AgrisimError(
            f"cannot write to {out}: {error.strerror or error}. Fix that, and the same command resumes"
        ) from error


def _run(
    job: RenderJob, workers: int | None, scheduler: str | None, on_frame: Callable[[Status], None]
) -> Status:
    manifest = job.manifest()
    found = job.writer.inspect(manifest)
    if found and found.source != manifest.source:
        _refuse_other_pixels(job, found, manifest, workers, scheduler)
    stored = {part: stored_frames(job.out, part, job.frames) for part in (*job.layers, META)}
    complete = np.ones(job.frames, bool)
    for flags in stored.values():
        complete &= np.frombuffer(flags, bool)
    status = Status(total=len(job.indices), kept=int(complete[job.indices.start :: job.indices.step].sum()))
    status.earlier_renderers = found.renderers if found else []
    due = status.total - status.kept

    # The workers stop before the folder is let go, hence the order.
    tasks = _tasks(job, stored)
    with ExitStack() as claim, _rendering(job, tasks, due, workers, scheduler) as (status.workers, finished):
        for task, status.renderer, unwritten in finished:
            if status.renderer not in manifest.renderers:
                manifest.renderers = [*manifest.renderers, status.renderer]
                if status.rendered:
                    job.writer.record(manifest, found)
                else:
                    _refuse_small_disk(job.out, unwritten, stored)
                    claim.enter_context(job.writer.claim(manifest, found))
            if unwritten is not None:
                job.writer.write(task.frame, unwritten)
            status.rendered += 1
            on_frame(status)
        if not status.rendered:
            claim.enter_context(job.writer.claim(manifest, found))
        job.writer.list_new_frames()
    return status


@contextmanager
def _rendering(
    job: RenderJob, tasks: Iterator[Task], due: int, workers: int | None, scheduler: str | None
) -> Iterator[tuple[int, Iterator[Done]]]:
    """How many workers there are, and the tasks as they finish."""
    if scheduler is not None and due:
        require("cluster", "distributed")
        from agrisim.batch.cluster import Cluster

        with closing(Cluster(scheduler, job)) as cluster:
            yield cluster.threads(), cluster.run(tasks, due)
    else:
        devices = worker_devices(job.device, job.recipe.size, workers)[:due] if due else []
        with closing(Pool(job, devices)) as pool:
            yield len(devices), pool.run(tasks)


def _refuse_other_pixels(
    job: RenderJob, found: Manifest, wanted: Manifest, workers: int | None, scheduler: str | None
) -> None:
    tasks = sample_tasks(job.out, found, wanted, job.recipe.layers)
    trial = replace(job, token=f"{job.token}-trial")  # never holds the folder, so its files come back
    with _rendering(trial, iter(tasks), len(tasks), workers, scheduler) as (_, finished):
        difference = first_difference(job.out, found, finished)
    if difference:
        same_code = found.generator == wanted.generator
        cause = "other textures or assets" if same_code else f"frames from agrisim {found.generator}"
        raise AgrisimError(
            f"{job.out} holds a dataset with {cause}, and {difference}: give `out=` another folder"
        )


def _tasks(job: RenderJob, stored: dict[str, bytearray]) -> Iterator[Task]:
    for index in job.indices:
        if parts := tuple(part for part, flags in stored.items() if not flags[index]):
            # Another driver may number the plants otherwise, and the metadata must follow the layer.
            yield Task(index, (META, *parts) if "plant" in parts and META not in parts else parts)


def _refuse_small_disk(out: Path, sample: Files, stored: dict[str, bytearray]) -> None:
    """Counts what every shard lacks, since they fill one disk."""
    lacking = {part: flags.count(0) for part, flags in stored.items()}
    needed = sum(len(content) * lacking[part] for part, (_, content) in sample.items())
    refuse_short_disk(out, needed, "lower `n=` or the image size")
    # A file system that has no fixed number of files reports a total of 0.
    disk = os.statvfs(_existing(out)) if hasattr(os, "statvfs") else None
    if disk and disk.f_files and (files := sum(lacking.values())) > _CLEARLY_SHORT * disk.f_favail:
        raise AgrisimError(
            f"the frames need {files:,} files but the disk of {out} has inodes for {disk.f_favail:,}: "
            "lower `n=`, or give `out=` a folder on another disk"
        )


def refuse_short_disk(out: Path, needed: int, remedy: str) -> None:
    if needed > _CLEARLY_SHORT * (free := shutil.disk_usage(_existing(out)).free):
        raise AgrisimError(
            f"the images need about {_size(needed)} but the disk of {out} has {_size(free)} free: "
            f"{remedy}, or give `out=` a folder on another disk"
        )


def _existing(out: Path) -> Path:
    return next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
