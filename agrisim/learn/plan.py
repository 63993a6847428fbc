"""From the datasets and options of `agrisim train` to a job."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import refuse_shared_files
from agrisim.errors import AgrisimError
from agrisim.learn.config import BUILTIN, PRESETS, TrainingConfig
from agrisim.learn.inputs import FrameSource, Inputs, parse_bands
from agrisim.learn.job import Job, fine_tuning, mix
from agrisim.learn.model import Model, weights_path
from agrisim.learn.networks import UNTRAINED, available_network


def training_split(dataset: Dataset) -> Dataset:
    if "train" not in dataset.splits:
        raise AgrisimError(
            f"{dataset.root} has only {' and '.join(dataset.splits)} frames: give frames to train on"
        )
    return dataset.split("train")


def check_real_share(share: float | None) -> None:
    if share is not None and not 0 < share < 1:
        raise AgrisimError("`real_share=` must lie between 0 and 1, as 0.25 does")


def plan_training(
    datasets: Sequence[Dataset],
    bands: str | Sequence[str] | None = None,
    schedule: str | TrainingConfig | None = None,
    steps: int | None = None,
    seed: int = 0,
    long_side: int | None = None,
    resolution: float | None = None,
    real_share: float | None = None,
    loose_labels: bool = False,
    init: Path | None = None,
    others: Sequence[FrameSource] = (),
    network: str | None = None,
    exact_labels: bool = False,
) -> tuple[Job, list[Dataset]]:
    """The job, and the datasets as it reads them. `others` are further sources. See `agrisim.train`."""
    check_real_share(real_share)
    earlier = Model.load(init) if init else None
    names = parse_bands(bands) if bands is not None else earlier.inputs.bands if earlier else None
    names = names or _usual_bands(datasets)
    datasets = [dataset.with_splits().with_bands(names).readable(names) for dataset in datasets]
    stored = [training_split(dataset) for dataset in datasets]
    held_back = [sample for d in datasets for sample in d.samples if sample.split in ("val", "test")]
    refuse_shared_files([sample for source in stored for sample in source.samples], held_back)
    sources: list[FrameSource] = [*stored, *others]
    if not sources:
        raise AgrisimError("nothing to train on: give a dataset or a recipe")
    if loose_labels and not any(source.synthetic for source in sources):
        raise AgrisimError(
            "`loose_labels=True` changes rendered labels only, and none of this data was rendered"
        )

    config = _configuration(schedule, network, earlier)
    config = replace(config, widen=0) if exact_labels else config
    # The real frames are what the model is for, so they set the scale.
    leader = min(sources, key=lambda source: source.synthetic)
    inputs = earlier.inputs if earlier else Inputs.suited_to(leader, names, config)
    if (inputs.bands, inputs.frame_size) != (names, config.frame_size):
        raise AgrisimError(
            f"{init} takes {','.join(inputs.bands)}, {inputs.describe_scale(None)}: "
            "fine-tune it with the same bands and schedule"
        )
    inputs = inputs.rescaled(leader, long_side, resolution)
    validation = [dataset.split("val") for dataset in datasets if "val" in dataset.splits]

    def configured(stage: Sequence[FrameSource]) -> TrainingConfig:
        return config.for_frames(sum(map(len, stage)), steps)

    job = plan_stages(
        sources, validation, inputs, configured, real_share, loose_labels, init and weights_path(init)
    )
    return job.with_seed(seed), datasets


def plan_stages(
    sources: Sequence[FrameSource],
    validation: Sequence[FrameSource],
    inputs: Inputs,
    configured: Callable[[Sequence[FrameSource]], TrainingConfig],
    real_share: float | None = None,
    loose_labels: bool = False,
    init: Path | None = None,
) -> Job:
    """Rendered frames and then real ones, or one mixed run if the configuration or `real_share` asks."""

    def stage(part: Sequence[FrameSource], init: Path | None, pretraining: Job | None = None) -> Job:
        config = configured(part)
        config = fine_tuning(config) if init or pretraining or config.network == BUILTIN else config
        kinds = {source.synthetic for source in part}
        config = config.for_rendered(inputs.long_side) if kinds == {True} else config
        checks = tuple(source for source in validation if source.synthetic in kinds)
        return Job(mix(part, real_share), inputs, config, 0, loose_labels, checks, init, pretraining)

    rendered, real = ([source for source in sources if source.synthetic == kind] for kind in (True, False))
    if rendered and real and real_share is None and configured(sources).mixing == "fine-tune":
        return stage(real, None, stage(rendered, init))
    return stage(sources, init)


def _usual_bands(datasets: Sequence[Dataset]) -> tuple[str, ...]:
    """RGB, unless a dataset has none: then what that one has."""
    return next((dataset.bands for dataset in datasets if "rgb" not in dataset.bands), ("rgb",))


def _configuration(
    schedule: str | TrainingConfig | None, network: str | None, earlier: Model | None
) -> TrainingConfig:
    if not isinstance(schedule, TrainingConfig):
        inherited = earlier.training.schedule if earlier and earlier.training.schedule in PRESETS else "quick"
        schedule = TrainingConfig.preset(schedule or inherited)
    if not earlier:
        return replace(schedule, network=available_network(network or schedule.network))
    if network and network.casefold().removeprefix(UNTRAINED) != earlier.network.removeprefix(UNTRAINED):
        raise AgrisimError(f"the model to fine-tune is a {earlier.network}: leave `network=` out")
    return replace(schedule, network=earlier.network)
