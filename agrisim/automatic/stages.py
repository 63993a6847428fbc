"""The stages of `auto`. Each keeps its result in the output folder, so that a stopped run goes on."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from agrisim.automatic.folder import WORK
from agrisim.automatic.method import Method
from agrisim.automatic.photos import FieldPhotos
from agrisim.automatic.self_training import WithLabels, going_on_from
from agrisim.automatic.study import Study, study
from agrisim.datasets.read import Dataset
from agrisim.fit.fitting import RECIPE, Effort
from agrisim.fit.geometry import Known
from agrisim.fit.quick import QUICK, quick_fit
from agrisim.io.output import OutputFolder
from agrisim.learn import scale
from agrisim.learn.builtin import builtin
from agrisim.learn.inputs import FrameSource, Inputs
from agrisim.learn.job import Job
from agrisim.learn.loose import loosen
from agrisim.learn.model import Model
from agrisim.learn.train import train_stages
from agrisim.origin import Origin
from agrisim.recipe import Recipe
from agrisim.stream import RenderedFrames

_WIDEST_LEAF = 30.0  # Pixels. A model that learns the field can take more detail than the built-in one.
_FRAMES_OF_A_NEW_CROP = 200
_LABELLED_SHARE = 0.5

Tick = Callable[[float], None]
"""Hears the share of a stage that is done."""


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe
    mm_per_pixel: float
    """Of the photos as stored."""
    mm_by_the_plants: float
    """The same, judged without what the user gave."""


@dataclass(frozen=True)
class Stages:
    photos: FieldPhotos
    crop: str
    output: OutputFolder
    method: Method
    seed: int
    loose_labels: bool
    device: torch.device

    def _trained(self, job: Job, name: str, tick: Tick) -> Model:
        path = self.output.root / WORK / f"{name}.safetensors"
        return train_stages(
            job, lambda _: path, self.device, lambda done, _: tick(done / job.total_steps), True
        )

    def knowing_the_crop(self, tick: Tick) -> Model:
        """The built-in model, which first learns a crop that it does not know from rendered frames."""
        known = self.crop in builtin().crops
        model = builtin().model(self.crop if known else None, self.photos.bands, self.device)
        if known:
            return model
        frames = RenderedFrames(
            Recipe.preset("default").with_crop(self.crop), _FRAMES_OF_A_NEW_CROP, self.seed
        )
        job = going_on_from(model, model.inputs, [(frames, 1)], self.method.steps_for_a_new_crop, self.seed)
        return self._trained(
            replace(job, config=job.config.for_rendered(model.inputs.long_side)), "crop", tick
        )

    def sides(self, model: Model) -> tuple[int, int]:
        """The long side at which the model sees the photos best, and that at which it will learn them."""
        some = [
            sample.load_bands(model.bands) for sample in self.photos.everything.spread(scale.PHOTOS).samples
        ]
        share = scale.leaf_share(model, some) if self.method.leaf_scale else None
        return scale.side_for(share, some), scale.side_for(share, some, _WIDEST_LEAF)

    def studied_photos(self, long_side: int) -> Dataset:
        """As many as time allows, evenly spread, with the labelled ones last."""
        most = min(self.method.most_photos, max(4, round(self.method.most_pixels / (0.75 * long_side**2))))
        labelled = self.photos.labelled.spread(most // 2 if len(self.photos.unlabelled) else most)
        return labelled.keep(
            [*self.photos.unlabelled.spread(most - len(labelled)).samples, *labelled.samples]
        )

    @property
    def label_steps(self) -> int:
        few = len(self.photos.unlabelled) > len(self.photos.labelled)
        return self.method.steps_on_labels if few else self.method.steps_on_all_labels

    def fine_tuned(self, model: Model, tick: Tick) -> Model:
        job = going_on_from(model, model.inputs, [(self.photos.labelled, 1)], self.label_steps, self.seed)
        return self._trained(job, "labels", tick)

    def study(self, model: Model, photos: Dataset, zooms: list[float], tick: Tick) -> Study:
        name = f"{WORK}/study.npz"
        if not self.output.has(name):
            self.output.write(name, study(model, photos, zooms, self.method, tick).encode())
        return Study.decode((self.output.root / name).read_bytes())

    def fit(self, photos: Dataset, found: Study, origin: Origin, tick: Tick) -> Fitted:
        name, root = f"{WORK}/fit.json", self.output.root
        if not self.output.has(name):

            def fitted(known: Known, folder: Path, effort: Effort) -> float:
                folder.mkdir()
                fit = quick_fit(
                    photos.samples,
                    self.photos.bands,
                    known,
                    found.labels,
                    folder,
                    origin=origin,
                    effort=effort,
                    seed=self.seed,
                    progress=lambda done, total: tick(done / total),
                )
                return fit.mm_per_pixel

            given, folder = photos.mm_per_pixel, self.output.scratch / "fit"
            judged = mm = fitted(Known(crop=self.crop, mm_per_pixel=given), folder, QUICK)
            if given:
                glance = replace(QUICK, trials=0, soil_photos=1)
                judged = fitted(Known(crop=self.crop), self.output.scratch / "scale", glance)
            for entry in sorted(folder.iterdir(), key=Path.is_file):
                shutil.rmtree(root / entry.name, ignore_errors=True)  # Of a run that was killed here.
                entry.replace(root / entry.name)
            self.output.write(name, json.dumps([mm, judged]).encode())
        return Fitted(Recipe.load(root / RECIPE), *json.loads((root / name).read_bytes()))

    def self_trained(self, model: Model, photos: Dataset, found: Study, fitted: Fitted, tick: Tick) -> Model:
        """Rendered frames keep the model true to outlines and stems, and to weeds that are rare here."""
        count = sum(not sample.annotation for sample in photos.samples)
        labels = [loosen(own, model.classes) if self.loose_labels else own for own in found.labels[:count]]
        guessed = WithLabels(photos.keep(photos.samples[:count]), labels)
        rendered, labelled = self.method.rendered_share, _LABELLED_SHARE * bool(len(self.photos.labelled))
        shares: list[tuple[FrameSource, float]] = [
            (self.photos.labelled, labelled),
            (guessed, (1 - labelled) * (1 - rendered)),
            (
                RenderedFrames(fitted.recipe, self.method.rendered_frames, self.seed),
                (1 - labelled) * rendered,
            ),
        ]
        side = model.inputs.long_side
        inputs = Inputs(model.bands, side, fitted.mm_per_pixel * photos.long_side / side)
        job = going_on_from(model, inputs, shares, self.method.steps, self.seed, self.loose_labels)
        return replace(self._trained(job, "field", tick), inputs=model.inputs)
