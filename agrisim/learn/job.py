"""Everything that decides a training run."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from agrisim.classes import Classes
from agrisim.datasets.files import MANIFEST
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.read import Dataset
from agrisim.datasets.read.rendered import RenderedLabel
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.io.cache import digest, file_digest
from agrisim.learn.builtin import builtin
from agrisim.learn.config import BUILTIN, TrainingConfig
from agrisim.learn.inputs import FrameSource, Inputs, classes_of
from agrisim.learn.loose import RULES
from agrisim.learn.model import Model
from agrisim.learn.scale import USUAL_SIDE
from agrisim.origin import Origin
from agrisim.recipe.flora import known_species
from agrisim.recipe.yamlfile import is_file_name
from agrisim.wording import counted

# Raise this when a change to the trainer changes its results, so that stored runs are not reused.
_TRAINER = 6
_WIDE_SPAN = 3  # From the finest tenth of the frames to the coarsest.


@dataclass(frozen=True)
class Feed:
    """A source of frames and its share of the batches."""

    source: FrameSource
    share: float = 1.0


@dataclass(frozen=True)
class Job:
    feeds: tuple[Feed, ...]
    inputs: Inputs
    config: TrainingConfig
    seed: int = 0
    loose_labels: bool = False
    validation: tuple[FrameSource, ...] = ()  # Read only if the configuration keeps the best weights.
    init: Path | Model | None = None  # Of it, the network takes the layers that both have.
    pretraining: "Job | None" = None  # Runs first. Its model takes the place of `init`.

    def __post_init__(self) -> None:
        first, *others = (feed.source for feed in self.feeds)
        for other in others:
            if classes_of(other) != self.classes:
                ours, theirs = (", ".join(classes_of(source).names) for source in (first, other))
                raise AgrisimError(
                    f"{first.name} is labelled {ours}, but {other.name} {theirs}: "
                    "give `classes=` that both have"
                )

    @property
    def classes(self) -> Classes:
        return classes_of(self.feeds[0].source)

    @property
    def from_builtin(self) -> bool:
        return self.config.network == BUILTIN and not self.init and not self.pretraining

    @cached_property
    def builtin_crop(self) -> str | None:
        """The one crop that the sources name, if the built-in model knows it."""
        named = [crop for feed in self.feeds if (crop := _crop_of(feed.source))]
        known = named and named[0] in builtin().crops
        return named[0] if known and all(crop == named[0] for crop in named) else None

    @property
    def stages(self) -> list["Job"]:
        return [*(self.pretraining.stages if self.pretraining else ()), self]

    @property
    def total_steps(self) -> int:
        return sum(stage.config.steps for stage in self.stages)

    @property
    def checked_on(self) -> tuple[FrameSource, ...]:
        """The frames that pick the checkpoint."""
        return tuple(filter(len, self.validation)) if self.config.keep == "best" else ()

    @property
    def sources(self) -> list[FrameSource]:
        """All that this stage learns from, or picks its checkpoint on."""
        return [*(feed.source for feed in self.feeds), *self.checked_on]

    @property
    def origin(self) -> Origin:
        """Of the sources of every stage, without that of `init`."""
        origin = Origin()
        for source in (source for stage in self.stages for source in stage.sources):
            real = not source.synthetic
            origin |= getattr(source, "origin", Origin(unlisted_photos=real, unlisted_labels=real))
        return origin

    @property
    def any_scale(self) -> bool:
        """Whether it learns only from rendered frames of many resolutions, as the built-in model did."""
        varied = all(feed.source.synthetic and _spans_scales(feed.source) for feed in self.feeds)
        return varied and self.inputs.long_side >= USUAL_SIDE

    def describe(self, device: str) -> list[str]:
        lines = []
        for stage in self.stages:
            verb = "Fine-tuning" if stage.init or stage.pretraining or stage.from_builtin else "Training"
            name = stage.config.network
            if stage.from_builtin:
                name = f"the built-in model for {stage.builtin_crop or 'any crop'}"
            length = counted(stage.config.steps, f"{stage.config.name} step")
            lines.append(f"{verb} {name} on {'+'.join(self.inputs.bands)}: {length} on {device}")
            lines += [
                f"  {feed.share:.0%} of each batch from {feed.source.name} "
                f"({counted(len(feed.source), 'frame')}), "
                + self.inputs.describe_scale(feed.source.mm_per_pixel)
                for feed in stage.feeds
            ]
        return lines

    def with_seed(self, seed: int) -> Self:
        return replace(self, seed=seed, pretraining=self.pretraining and self.pretraining.with_seed(seed))

    def loosens(self, source: FrameSource) -> bool:
        return self.loose_labels and source.synthetic

    def reads_plants(self, source: FrameSource) -> bool:
        """Whether it is a rendered dataset whose every frame has the `plant` layer and metadata."""
        return (
            self.config.learns_stems and isinstance(source, Dataset) and all(map(_has_plants, source.samples))
        )

    @property
    def real_share(self) -> float:
        return sum(f.share for f in self.feeds if not f.source.synthetic) / sum(f.share for f in self.feeds)

    @cached_property
    def key(self) -> str:
        """The same for two jobs that train the same model, wherever their data lies."""
        bands = self.inputs.bands

        def as_read(source: FrameSource) -> list:
            return [source.identity(bands), self.inputs.zoom(source.mm_per_pixel) or self.inputs.long_side]

        feeds = [
            [
                *as_read(feed.source),
                feed.share,
                self.loosens(feed.source) and RULES,
                self.reads_plants(feed.source),
            ]
            for feed in self.feeds
        ]
        validation = [as_read(source) for source in self.checked_on]
        settings = [asdict(self.config), self.inputs.normalisation, self.classes.to_json(), self.seed]
        facts = [_TRAINER, feeds, bands, settings, validation, self._start_key()]
        return digest(facts)

    def _start_key(self) -> str | None:
        if self.from_builtin:
            return f"{builtin().facts['key']} {self.builtin_crop}"
        if self.pretraining:
            return self.pretraining.key
        if isinstance(self.init, Model):
            return self.init.digest()
        return file_digest(self.init) if self.init else None


def _spans_scales(source: FrameSource) -> bool:
    known = getattr(source, "resolutions", None)
    if isinstance(source, Dataset):
        known = [mm for sample in source.spread(64).samples if (mm := sample.mm_per_pixel())]
    if not known or len(known) < 2:
        return False
    fine, *_, coarse = statistics.quantiles(known, n=10, method="inclusive")
    return coarse > _WIDE_SPAN * fine


def _crop_of(source: FrameSource) -> Any:
    """`crop.species` of its recipe, which may be a choice of several."""
    if isinstance(source, Dataset) and source.synthetic and (source.root / MANIFEST).is_file():
        crop = Manifest.load(source.root).recipe.get("crop", {}).get("species")
    else:
        crop = getattr(source, "crop", None)
    return known_species(crop) if isinstance(crop, str) and not is_file_name(crop) else crop


def _has_plants(sample: Sample) -> bool:
    label = sample.annotation
    return isinstance(label, RenderedLabel) and bool(
        label.instance_file and label.meta and label.meta.is_file()
    )


def fine_tuning(config: TrainingConfig) -> TrainingConfig:
    return replace(config, peak_rate=config.peak_rate * config.fine_tuning_rate)


def mix(sources: Sequence[FrameSource], real_share: float | None = 0.5) -> tuple[Feed, ...]:
    """Real sources together fill `real_share` of the batches. With None, every frame counts the same."""
    totals = {kind: sum(len(s) for s in sources if s.synthetic == kind) for kind in (False, True)}
    if real_share is None or not all(totals.values()):
        return tuple(Feed(s, len(s) / sum(totals.values())) for s in sources)
    shares = {False: real_share, True: 1 - real_share}
    return tuple(Feed(s, shares[s.synthetic] * len(s) / totals[s.synthetic]) for s in sources)
