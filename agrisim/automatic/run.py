"""From a field's photos to a model, a recipe, labels to correct and a report."""

import itertools
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean

import torch

from agrisim.automatic.folder import MODEL, PHOTOS, PREDICTIONS, WORK, begin, keep_photos
from agrisim.automatic.method import Method
from agrisim.automatic.photos import FieldPhotos
from agrisim.automatic.report import REPORT, render_report
from agrisim.automatic.review import REVIEW, Review, look_over, on_labels, resemblance
from agrisim.automatic.stages import Stages, Tick
from agrisim.automatic.trust import Signs, judge
from agrisim.fit.fitting import RECIPE
from agrisim.io.cache import digest, file_digest
from agrisim.io.output import claim_folder
from agrisim.learn.builtin import builtin
from agrisim.learn.devices import keep_freed_memory
from agrisim.learn.model import Model
from agrisim.learn.photos import unlabelled_origin
from agrisim.prediction import photos as predicting
from agrisim.prediction.photo_files import COCO_FILE
from agrisim.recipe.yamlfile import is_file_name
from agrisim.wording import counted


@dataclass(frozen=True)
class Outcome:
    """What `agrisim.auto` made."""

    model: Model
    review: Review
    """Whether to trust the model, and which photos are most worth labelling."""
    folder: Path

    @property
    def recipe(self) -> Path:
        return self.folder / RECIPE

    @property
    def labels(self) -> Path:
        """The photos' plants as COCO polygons."""
        return self.folder / PREDICTIONS / COCO_FILE

    @property
    def report(self) -> Path:
        return self.folder / REPORT


class _Percent:
    """One count to 100 over stages of known cost."""

    def __init__(self, costs: dict[str, float], show: Callable[[int], None]) -> None:
        total, starts = sum(costs.values()), itertools.accumulate(costs.values(), initial=0.0)
        self._spans = {
            name: (start / total, cost / total)
            for (name, cost), start in zip(costs.items(), starts, strict=False)
        }
        self._show, self._shown = show, 0

    def of(self, stage: str) -> Tick:
        def tick(share: float) -> None:
            start, length = self._spans[stage]
            while self._shown < int(100 * (start + share * length) + 1e-6):
                self._shown += 1
                self._show(self._shown)

        return tick


def run(
    photos: FieldPhotos,
    crop: str,
    out: Path,
    method: Method,
    *,
    seed: int,
    loose_labels: bool,
    device: torch.device,
    overwrite: bool,
    extracted: bool,
    say: Callable[..., None],
    show: Callable[[int], None],
) -> Outcome:
    """`show` hears each percent that is done. `extracted` photos are frames or tiles, and are kept."""
    settings = {
        "photos": photos.everything.identity(photos.bands),
        "labels": photos.labelled.identity(photos.bands),
        "crop": file_digest(Path(crop).expanduser()) if is_file_name(crop) else crop,
        "bands": list(photos.bands),
        "mm_per_pixel": photos.everything.mm_per_pixel,
        "seed": seed,
        "loose_labels": loose_labels,
        "method": digest([asdict(method), builtin().facts["key"]]),
    }
    origin = unlabelled_origin(photos.everything) | photos.labelled.origin
    with claim_folder(out, "auto", settings, origin=origin, overwrite=overwrite) as output:
        used = f"using the labels of {len(photos.labelled):,}" if photos.labelled else "using no labels"
        say(
            *photos.notes,
            f"{counted(len(photos.everything), 'photo')} of {crop} in {'+'.join(photos.bands)}, {used}",
        )
        if output.has(REVIEW) and not overwrite:
            say(f"{out} is finished and stays as it is. Labels count only in the photos' folder")
        else:
            told = len(photos.notes)
            if aside := begin(output):
                say(f"The earlier results are now in {aside}")
            if extracted:
                keep_photos(photos.everything.root, output)
                photos = replace(photos, notes=(*photos.notes, _where_to_label(photos, out)))
            checked = _work(Stages(photos, crop, output, method, seed, loose_labels, device), show)
            output.write(REPORT, render_report(checked, out / PREDICTIONS / "overlay"))
            output.write(REVIEW, checked.encode())
            for note in checked.notes[told:]:
                say(note)
        shutil.rmtree(out / WORK, ignore_errors=True)
        return Outcome(Model.load(out / MODEL, device), Review.load(out / REVIEW), out)


def _where_to_label(photos: FieldPhotos, out: Path) -> str:
    mm = photos.everything.mm_per_pixel
    options = f"`mm_per_pixel={mm:.4g}` and another `out=`" if mm else "another `out=`"
    return f"To add labels, put them in {out / PHOTOS}, and give that folder to `auto` with {options}"


def _work(stages: Stages, show: Callable[[int], None]) -> Review:
    photos, method, out = stages.photos, stages.method, stages.output.root
    labelled, unlabelled = len(photos.labelled), len(photos.unlabelled)
    costs = {  # In training steps.
        "crop": 1.3 * method.steps_for_a_new_crop * (stages.crop not in builtin().crops),
        "labels": bool(labelled) * stages.label_steps,
        "study": 12 * min(len(photos.everything), method.most_photos),
        "fit": 130,
        "field": bool(unlabelled) * 1.2 * method.steps,
        "predict": 3 * len(photos.everything),
        "report": 3 * min(len(photos.everything), method.most_photos),
    }
    percent = _Percent(costs, show)
    keep_freed_memory()

    model = stages.knowing_the_crop(percent.of("crop"))
    best, side = stages.sides(model)
    native = photos.everything.mm_per_pixel
    working_mm = native and native * photos.everything.long_side / side
    model = replace(model, inputs=replace(model.inputs, long_side=side, mm_per_pixel=working_mm))
    studied = stages.studied_photos(side)
    looks_like = resemblance(photos.everything, model, best)
    before = on_labels(replace(model, inputs=model.inputs.for_frames(None, best)), photos.labelled)
    if labelled:
        model, best = stages.fine_tuned(model, percent.of("labels")), side
    zooms = [0.75 * best / side, best / side, 1.0 if best < 0.9 * side else 1.25]
    if not unlabelled:  # Nothing is left to decide.
        stages, zooms = replace(stages, method=replace(method, dino=False, likeness=False)), [1.0]
    found = stages.study(model, studied, zooms, percent.of("study"))
    origin = model.origin | unlabelled_origin(studied)
    fitted = stages.fit(studied, found, origin, percent.of("fit"))
    if unlabelled:
        model = stages.self_trained(model, studied, found, fitted, percent.of("field"))
    model.save(out / MODEL)

    samples, tick = photos.everything.samples, percent.of("predict")
    given = photos.everything.given_mm_per_pixel
    predicting.predict(
        model,
        samples,
        out / PREDICTIONS,
        given,
        True,
        lambda done: tick(done / len(samples)),
        instances="coco",
    )
    names = {sample.name for sample in studied.samples}
    others = studied.keep([sample for sample in samples if sample.name not in names]).spread(len(studied))
    seen = look_over(model, studied, others)
    signs = Signs(
        found.findings.agreement,
        fmean(photo.crop_cover for photo in seen),
        fmean(photo.weed_cover for photo in seen),
        looks_like,
        native,
        fitted.mm_by_the_plants,
        before,
        on_labels(model, photos.labelled),
    )
    percent.of("report")(1)
    asked, notes = found.findings.worth_labelling, [*photos.notes, *found.findings.notes]
    return Review(stages.crop, judge(signs, stages.crop), asked, signs, seen, labelled, notes)
