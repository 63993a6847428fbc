"""The arms of `agrisim compare`: real, synthetic and mixed, for each set of bands."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import Fingerprints, refuse_shared_files
from agrisim.errors import AgrisimError
from agrisim.learn.compare.baseline import INDEX_NAMES
from agrisim.learn.compare.runner import Arm, ThresholdJob
from agrisim.learn.config import TrainingConfig
from agrisim.learn.inputs import Inputs, parse_bands
from agrisim.learn.job import Job
from agrisim.learn.networks import available_network
from agrisim.learn.plan import check_real_share, plan_stages, training_split

KINDS = ("real", "synthetic", "mixed")
_PAPER_FRAMES = {"train": 734, "val": 150, "test": 820}
_PAPER_REAL_IN_MIX = 100


@dataclass(frozen=True)
class Options:
    kinds: str = ",".join(KINDS)
    bands: tuple[str, ...] = ()
    schedule: str | None = None
    network: str = "bonnet"
    steps: int | None = None
    paper_protocol: bool = False
    loose_labels: bool = False
    exact_labels: bool = False
    real_share: float | None = None
    label_counts: str | None = None  # "auto", or numbers such as "2,5"
    footprint: float | None = None
    long_side: int | None = None
    resolution: float | None = None

    def config(self) -> TrainingConfig:
        """The same for every arm: that of a run on the paper's number of frames, on masks alone."""
        config = TrainingConfig.preset(self.schedule or ("paper" if self.paper_protocol else "quick"))
        config = replace(
            config,
            network=available_network(self.network),
            stems=False,
            widen=0 if self.exact_labels else config.widen,
        )
        return config.for_frames(_PAPER_FRAMES["train"], self.steps)


@dataclass
class Plan:
    arms: list[Arm]
    test: Dataset
    data: list[str]  # How each folder was read.
    notes: list[str]  # What is done, in sentences.
    title: str = "How good is the synthetic data?"


@dataclass(frozen=True)
class _Frames:
    train: Dataset
    val: Dataset

    def at_most(self, train: int, val: int) -> "_Frames":
        return _Frames(self.train.spread(train), self.val.spread(val))


def plan_comparison(real: Dataset, synthetic: list[Dataset], options: Options) -> Plan:
    check_real_share(options.real_share)
    kinds = set(re.findall(r"[^,\s]+", options.kinds.casefold()))
    if not kinds or kinds - set(KINDS):
        raise AgrisimError(f"`arms=` takes some of {','.join(KINDS)}, not '{options.kinds}'")
    if "real" not in kinds and not synthetic:
        raise AgrisimError("these arms need synthetic data: add `synthetic=`")
    asked = [parse_bands(text) for text in options.bands]
    usual = [bands for bands in INDEX_NAMES if _mostly_has(real, bands)]
    band_sets = list(dict.fromkeys(usual + asked))
    band_sets = band_sets or [real.bands]
    needed = parse_bands([band for bands in band_sets for band in bands])
    # Every arm learns from, and is tested on, the same real frames.
    real = split_real(real.with_bands(needed).readable(needed), options)
    held_back = list(real.splits)[-1]
    test = real.split(held_back)
    frames = _Frames(training_split(real), real.split("val") if held_back == "test" else real.keep([]))
    sets = {name: replace(s, synthetic=True).with_splits() for name, s in _named(synthetic).items()}
    refuse_shared_files(frames.train.samples + frames.val.samples, test.samples)
    for dataset in sets.values():
        refuse_shared_files(dataset.samples, real.samples)
        refuse_made_from(dataset, test)

    schedule = options.config()
    inputs = common_scale(frames.train, schedule, options)
    data = [line for dataset in (real, *sets.values()) for line in dataset.describe()]
    arms: list[Arm] = []
    for bands in band_sets:
        usable = {}
        for name, dataset in sets.items():
            if bands in asked or _mostly_has(dataset, bands):
                complete = dataset.with_bands(bands)
                data += [f"{dataset.root}: {note}" for note in complete.notes[len(dataset.notes) :]]
                usable[name] = _Frames(training_split(complete), complete.split("val"))
            else:
                data.append(f"{dataset.root} lacks a band of {'+'.join(bands)}, so it has no such arm")
        for arm in _arms(frames, usable, replace(inputs, bands=bands), schedule, options):
            wanted = arm.kind in kinds | {"baseline"} and (not asked or bands in asked)
            arms.append(replace(arm, wanted=wanted))
    order = {name: place for place, name in enumerate(dict.fromkeys(arm.name for arm in arms))}
    arms.sort(key=lambda arm: (arm.kind == "baseline", arm.on_curve_only, order[arm.name]))
    notes = describe_plan(test, held_back, sets, inputs, schedule, options)
    notes += [f"Making {name} took {dataset.origin}." for name, dataset in sets.items()]
    if any(isinstance(arm.job, Job) and arm.job.pretraining for arm in arms):
        notes.append(
            "A mixed arm goes on from its synthetic arm's network, for as many steps on the real frames."
        )
    return Plan(arms, test, data, notes)


def refuse_made_from(dataset: Dataset, test: Dataset) -> None:
    photos = Fingerprints(dataset.origin.photos)
    for sample in test.samples if dataset.origin.photos else ():
        if sample.fingerprint() in photos:
            raise AgrisimError(
                f"{dataset.root} was made from the test photo {sample.image}: "
                "make it from the training photos alone"
            )


def _mostly_has(dataset: Dataset, bands: tuple[str, ...]) -> bool:
    return 2 * sum(all(map(sample.has, bands)) for sample in dataset.samples) > len(dataset)


def split_real(real: Dataset, options: Options) -> Dataset:
    if not options.paper_protocol:
        real = real if len(real.splits) > 1 or "test" in real.splits else real.in_blocks()
        if list(real.splits) == ["train"]:
            raise AgrisimError(f"{real.root} has too few labelled frames to hold any back: label more")
        return real
    if len(real.splits) < 2:
        real = real.in_blocks((_PAPER_FRAMES["train"], _PAPER_FRAMES["val"], _PAPER_FRAMES["test"]))
    _check_paper_sizes(real, _PAPER_FRAMES)
    return real.keep(
        [s for split, count in _PAPER_FRAMES.items() for s in real.split(split).spread(count).samples]
    )


def _check_paper_sizes(dataset: Dataset, needed: dict[str, int]) -> None:
    for split, count in needed.items():
        if (found := dataset.splits.get(split, 0)) < count:
            raise AgrisimError(
                f"the paper's protocol needs {count} {split} frames, and {dataset.root} gives {found}: "
                'add frames, or use `schedule="paper"` without `paper_protocol=True`'
            )


def _named(datasets: list[Dataset]) -> dict[str, Dataset]:
    """By folder name, with as many parent folders as it takes to tell them apart."""
    paths = {dataset.root.resolve(): dataset for dataset in datasets}
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return {"/".join(path.parts[-depth:]): dataset for path, dataset in paths.items()}


def common_scale(real: Dataset, schedule: TrainingConfig, options: Options) -> Inputs:
    inputs = Inputs.suited_to(real, (), schedule)
    if options.footprint is None:
        return inputs.rescaled(real, options.long_side, options.resolution)
    if not 0 < options.footprint < math.inf or real.mm_per_pixel or schedule.frame_size:
        raise AgrisimError(
            "`footprint=` takes metres above zero, and neither `mm_per_pixel=` nor the paper schedule"
        )
    millimetres = 1000 * options.footprint
    measured = replace(real, given_mm_per_pixel=millimetres / real.long_side)
    inputs = inputs.rescaled(measured, options.long_side, options.resolution)
    return replace(inputs, mm_per_pixel=millimetres / inputs.long_side)


def _label_counts(text: str | None, available: int) -> list[int]:
    if text == "auto":
        return [
            count for power in range(6) for digit in (1, 2, 5) if (count := digit * 10**power) < available
        ]
    words = re.findall(r"[^,\s]+", (text or "").casefold())
    if not all(
        word == "all" or (word.isdecimal() and len(word) < 10 and int(word) <= available) for word in words
    ):
        raise AgrisimError(
            f"`label_counts=` takes numbers up to the {available} real training frames, such as 1,2,5"
        )
    return sorted({int(word) for word in words if word != "all"} - {0, available})


def _arms(
    real: _Frames, synthetic: dict[str, _Frames], inputs: Inputs, schedule: TrainingConfig, options: Options
) -> Iterator[Arm]:
    def job(*parts: _Frames) -> Job:
        sources, validation = [part.train for part in parts], [part.val for part in parts if len(part.val)]
        return plan_stages(
            sources, validation, inputs, lambda _: schedule, options.real_share, options.loose_labels
        )

    real = _Frames(replace(real.train, synthetic=False), replace(real.val, synthetic=False))
    in_mix = real.at_most(_PAPER_REAL_IN_MIX, _PAPER_REAL_IN_MIX) if options.paper_protocol else real
    # A point of the curve has only its own labels, so none are left to pick a checkpoint with.
    few = {count: real.at_most(count, 0) for count in _label_counts(options.label_counts, len(real.train))}
    yield Arm("real", job(real), "real", len(real.train))
    for count, frames in few.items():
        yield Arm(f"real, {count} labelled", job(frames), "real", count, on_curve_only=True)
    for name, rendered in synthetic.items():
        if options.paper_protocol:
            _check_paper_sizes(rendered.train, {"train": _PAPER_FRAMES["train"]})
            rendered = rendered.at_most(_PAPER_FRAMES["train"], _PAPER_FRAMES["val"])
        yield Arm(f"synthetic: {name}", job(rendered), "synthetic", 0, name)
        yield Arm(f"mixed: {name}", job(in_mix, rendered), "mixed", len(in_mix.train), name)
        for count, frames in few.items():
            yield Arm(f"mixed: {name}, {count} labelled", job(frames, rendered), "mixed", count, name, True)
    if inputs.bands in INDEX_NAMES:
        yield Arm(
            f"{INDEX_NAMES[inputs.bands]} threshold",
            ThresholdJob(real.train, inputs),
            "baseline",
            len(real.train),
        )


def describe_plan(
    test: Dataset,
    split: str,
    sets: dict[str, Dataset],
    inputs: Inputs,
    schedule: TrainingConfig,
    options: Options,
) -> list[str]:
    kept = (
        "its best checkpoint, if it has validation frames" if schedule.keep == "best" else "its last weights"
    )
    notes = [
        f"Each network ({schedule.network}) trains for {schedule.steps} steps of {schedule.batch} examples "
        f"on the {schedule.name} schedule, and keeps {kept}.",
        f"All are tested on the same {len(test)} real frames (the {split} split), at full resolution.",
        f"Real frames are {inputs.describe_scale(test.mm_per_pixel)}.",
    ]
    for name, dataset in sets.items():
        native = dataset.mm_per_pixel
        note = f"Frames of {name} are {inputs.describe_scale(native)}"
        if native and not inputs.zoom(native) and not inputs.frame_size:
            note += (
                f", which is right if a real frame's long side also covers about "
                f"{native * dataset.long_side / 1000:.2f} m; if not, give the real frames' scale"
            )
        notes.append(f"{note}.")
    if options.loose_labels and sets:
        notes.append("Synthetic labels are loosened: tiny and thin weeds dropped, small gaps closed.")
    return notes
