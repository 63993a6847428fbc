"""The three experiments of Fawakherji et al. (2024), as arms for the trainer and report of `compare`."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from agrisim.augment import ablation
from agrisim.augment.model import Gans
from agrisim.augment.sources import refuse_finer_classes, refuse_writing_into
from agrisim.augment.strategies import BASIC, SHAPE_AND_STYLE, STYLE, TEXTURE, Augmenter
from agrisim.augment.write import write_augmented
from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import Fingerprints, fingerprint, refuse_shared_files
from agrisim.errors import AgrisimError, suggest
from agrisim.io.cache import digest
from agrisim.learn.compare.arms import (
    Options,
    Plan,
    common_scale,
    describe_plan,
    refuse_made_from,
    split_real,
)
from agrisim.learn.compare.runner import Arm, Watch
from agrisim.learn.inputs import Inputs, stack_bands
from agrisim.learn.job import Feed, Job
from agrisim.learn.plan import training_split

TITLES = {
    "strategies": "Which augmentation helps?",
    "spectral": "Augmentation with RGB, and with RGB and NIR",
    "patches": "Augmentation on patches of one crop",
}
_RGB, _RGB_NIR = ("rgb",), ("rgb", "nir")
_ADDED_PATCHES = 0.25  # The paper adds 500 to 2,000.
_RENDERED = "rendered frames"


@dataclass
class Experiment:
    name: str
    real: Dataset
    model: Path
    out: Path
    device: torch.device
    options: Options
    rendered: Dataset | None = None
    copies: int = 8
    watch: Watch = lambda *_: nullcontext(lambda *_: None)

    def __post_init__(self) -> None:
        if self.name.casefold() not in TITLES:
            raise AgrisimError(f"there is no experiment '{self.name}': {suggest(self.name, TITLES)}")
        refuse_writing_into([self.real, self.rendered], self.out)
        refuse_finer_classes(self.real)

    def plan(self) -> Plan:
        """Writes the augmented sets under `out`, unless they are there."""
        name = self.name.casefold()
        gans = Gans.load(self.model)
        self._painted = gans.bands
        band_sets = [_RGB, _RGB_NIR] if name == "spectral" else [_RGB]
        if not set(band_sets[-1]) <= set(gans.bands):
            raise AgrisimError(
                f"{self.model} paints {','.join(gans.bands)}: this experiment needs GANs trained with "
                f'`bands="{",".join(band_sets[-1])}"`'
            )
        real = split_real(self.real.with_bands(gans.bands).readable(gans.bands), self.options)
        held_back = list(real.splits)[-1]
        self._train, test = replace(training_split(real), synthetic=False), real.split(held_back)
        refuse_shared_files(self._train.samples, test.samples)
        self._refuse_seen(test, gans)
        self._rendered = None
        if self.rendered:
            self._rendered = replace(self.rendered, synthetic=True).with_splits().with_bands(band_sets[-1])
            refuse_shared_files(self._rendered.samples, real.samples)
            refuse_made_from(self._rendered, test)
            self._rendered = training_split(self._rendered)
        data = [line for dataset in (real, self._rendered) if dataset for line in dataset.describe()]
        self._schedule = self.options.config()
        if name == "patches":
            return self._on_patches(test, data)

        inputs = common_scale(self._train, self._schedule, self.options)
        arms = [arm for bands in band_sets for arm in self._arms(name, replace(inputs, bands=bands))]
        sets = {"the rendered set": self._rendered} if self._rendered else {}
        notes = describe_plan(test, held_back, sets, inputs, self._schedule, self.options)
        notes.append(
            f"Half of each batch is real, and half comes from {self.copies} variants of each real frame or "
            "from rendered frames. Synthetic crop has variants only. Seeds share the GANs and variants."
        )
        return Plan(arms, test, data, notes, TITLES[name])

    def _refuse_seen(self, test: Dataset, gans: Gans) -> None:
        seen = Fingerprints(gans.record.seen)
        for sample in test.samples:
            if fingerprint(stack_bands(sample.load(gans.bands), gans.bands)) in seen:
                raise AgrisimError(
                    f"{self.model} was trained on the test frame {sample.name}, or on a copy of it: "
                    "train the GANs on a dataset that holds its test frames apart"
                )

    def _augmenter(self, strategy: str, shapes: Dataset | None = None) -> Augmenter:
        return Augmenter(strategy, None if strategy in (BASIC, TEXTURE) else self.model, shapes, self.device)

    def _folder(self, name: str, *facts: object) -> Path:
        return self.out / "sets" / f"{name}-{digest(list(facts))}"

    def _variants(self, strategy: str, shapes: Dataset | None = None) -> Dataset:
        augmenter, frames, bands = self._augmenter(strategy, shapes), self._train, self._painted
        folder = self._folder(strategy, augmenter.facts, frames.identity(bands), self.copies)
        with self.watch(f"Making {strategy} frames", len(frames)) as progress:
            return write_augmented(
                frames, bands, augmenter, folder, self.copies, 0, False, lambda done: progress(done, None)
            )

    def _arm(self, name: str, inputs: Inputs, real: Dataset, added: Dataset | None, share: float) -> Arm:
        """`share` of each batch comes from `added`."""
        feeds = tuple(Feed(s, part) for s, part in ((real, 1 - share), (added, share)) if s and part)
        kind = "real" if added is None else "mixed" if added.synthetic else "augmented"
        job = Job(feeds, inputs, self._schedule)
        return Arm(name, job, kind, len(real), augmented_share=share * (kind == "augmented"))

    def _arms(self, name: str, inputs: Inputs) -> Iterator[Arm]:
        real, generated = self._train, self._variants(SHAPE_AND_STYLE)
        yield self._arm("original", inputs, real, None, 0.0)
        if name == "strategies":
            yield self._arm("synthetic crop", inputs, real, generated, 1.0)
            for strategy in (BASIC, TEXTURE, STYLE):
                yield self._arm(strategy, inputs, real, self._variants(strategy), 0.5)
        yield self._arm("shape and style", inputs, real, generated, 0.5)
        if self._rendered and name == "strategies":
            simulated = self._variants(SHAPE_AND_STYLE, self._rendered)
            yield self._arm("simulator shapes and style", inputs, real, simulated, 0.5)
        if self._rendered:
            yield self._arm(_RENDERED, inputs, real, self._rendered, 0.5)

    def _on_patches(self, test_frames: Dataset, data: list[str]) -> Plan:
        if self.options.footprint or self.options.long_side:
            raise AgrisimError("patches are always 256 pixels wide: give no scale")
        real, test = (
            ablation.cut_out(frames, self._folder("patches", frames.identity(_RGB)))
            for frames in (self._train, test_frames)
        )
        count = math.ceil(_ADDED_PATCHES * len(real))
        added = {}
        for name, strategy in (("style", STYLE), ("shape and style", SHAPE_AND_STYLE)):
            augmenter = self._augmenter(strategy)
            folder = self._folder(f"{strategy}-patches", augmenter.facts, self._train.identity(self._painted))
            added[name] = ablation.cut_out_augmented(self._train, self._painted, augmenter, folder, count)
        if self._rendered:
            folder = self._folder("rendered-patches", self._rendered.identity(_RGB), count)
            added[_RENDERED] = replace(ablation.cut_out(self._rendered, folder, count), synthetic=True)
        inputs = Inputs(_RGB, ablation.SIDE)
        arms = [self._arm("original", inputs, real, None, 0.0)]
        arms += [self._arm(name, inputs, real, s, len(s) / (len(s) + len(real))) for name, s in added.items()]
        notes = [
            f"Each network trains for {self._schedule.steps} steps on {len(real)} real patches of "
            f"{ablation.SIDE} pixels, to which every row but the first adds {count}.",
            f"All are tested on {len(test)} patches of the {len(test_frames)} held-back frames.",
            "A patch is centred on one crop's stem. Weeds count as soil.",
        ]
        return Plan(arms, test, data, notes, TITLES["patches"])
