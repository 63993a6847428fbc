"""From the datasets and options of `agrisim train` to a job."""

from dataclasses import replace
from pathlib import Path

from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import refuse_shared_files
from agrisim.errors import AgrisimError
from agrisim.learn.inputs import FrameSource, Inputs, parse_bands
from agrisim.learn.job import Job, mix
from agrisim.learn.model import Model, weights_path
from agrisim.learn.schedule import Schedule

_FINE_TUNING_RATE = 0.25  # Of the schedule's, so that what the model knew survives the warm-up.


def training_split(dataset: Dataset) -> Dataset:
    if "train" not in dataset.splits:
        raise AgrisimError(
            f"{dataset.root} has only {' and '.join(dataset.splits)} frames: give frames to train on"
        )
    return dataset.split("train")


def check_real_share(share: float | None) -> None:
    if share is not None and not 0 < share < 1:
        raise AgrisimError("--real-share must lie between 0 and 1, as 0.25 does")


def plan_training(
    datasets: list[Dataset],
    bands: str | None = None,
    schedule: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    long_side: int | None = None,
    resolution: float | None = None,
    real_share: float | None = None,
    loose_labels: bool = False,
    init: Path | None = None,
    on_demand: FrameSource | None = None,
) -> tuple[Job, list[Dataset]]:
    """The job, and the datasets as it reads them. `on_demand` is the last source, if there is one."""
    check_real_share(real_share)
    earlier = Model.load(init) if init else None
    names = parse_bands(bands) if bands is not None else earlier.inputs.bands if earlier else ("rgb",)
    datasets = [dataset.with_splits().with_bands(names) for dataset in datasets]
    stored = [training_split(dataset) for dataset in datasets]
    held_back = [sample for d in datasets for sample in d.samples if sample.split in ("val", "test")]
    refuse_shared_files([sample for source in stored for sample in source.samples], held_back)
    sources: list[FrameSource] = [*stored, *([on_demand] if on_demand else [])]
    if not sources:
        raise AgrisimError("nothing to train on: give a dataset, --preset or --config")
    if loose_labels and not any(source.synthetic for source in sources):
        raise AgrisimError("--loose-labels changes rendered labels only, and none of this data was rendered")

    timetable = Schedule.named(
        schedule or (earlier and earlier.training.schedule) or "quick", sum(map(len, sources)), steps
    )
    # The real frames are what the model is for, so they set the scale.
    leader = min(sources, key=lambda source: source.synthetic)
    inputs = Inputs.suited_to(leader, names, timetable.is_paper)
    if earlier:
        inputs = replace(earlier.inputs, bands=names, paper=timetable.is_paper)
        timetable = replace(timetable, peak_rate=timetable.peak_rate * _FINE_TUNING_RATE)
    feeds = mix(sources, real_share or (None if timetable.is_paper else 0.5))
    validation = tuple(dataset.split("val") for dataset in datasets if "val" in dataset.splits)
    inputs = inputs.rescaled(leader, long_side, resolution)
    return Job(
        feeds, inputs, timetable, seed, loose_labels, validation, init and weights_path(init)
    ), datasets
