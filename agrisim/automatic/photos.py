"""The photos that `auto` learns from, and whatever labels come with them."""

from dataclasses import dataclass, replace
from pathlib import Path

from agrisim.class_choice import ClassChoice
from agrisim.classes import Classes
from agrisim.datasets.read import Dataset, Sample, open_dataset
from agrisim.datasets.read.listing import find_listings
from agrisim.errors import AgrisimError
from agrisim.fit.photos import load_album
from agrisim.frame import CROP, WEED
from agrisim.learn.builtin import builtin
from agrisim.learn.photos import open_photos
from agrisim.prediction.instances import is_model_labelled
from agrisim.wording import counted

FEWEST = 3
_TRIED = 4
_BARE = 0.002  # The most plant cover that a photo may show and still be labelled as all soil.


@dataclass(frozen=True)
class FieldPhotos:
    everything: Dataset
    """Without their labels."""
    unlabelled: Dataset
    labelled: Dataset
    bands: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """What was left out, and why."""


def field_photos(
    folder: Path, bands: tuple[str, ...], labels: bool, classes: str | None, mm_per_pixel: float | None
) -> FieldPhotos:
    """Labels count only inside the folder, so that a folder of images alone means no labels."""
    ClassChoice.parse(classes)
    notes: list[str] = []
    photos = open_photos(folder, bands, notes.append, mm_per_pixel)
    if len(photos) < FEWEST:
        raise AgrisimError(
            f"{folder} holds {counted(len(photos), 'photo')}: `auto` needs at least {FEWEST}, and does best "
            "with 20 or more (give a map by its file name; `agrisim predict builtin` takes any number)"
        )
    load_album(photos.spread(_TRIED).samples, bands)  # What the fit would refuse is refused before any work.
    labelled = {}
    if labels and folder.is_dir():
        found, remarks = _labelled(folder, photos, bands, classes)
        labelled = {sample.name: sample for sample in found}
        notes = [note for note in notes if not (found and "mask" in note and "passed over" in note)] + remarks
    unlabelled = photos.keep([sample for sample in photos.samples if sample.name not in labelled])
    return FieldPhotos(photos, unlabelled, photos.keep(list(labelled.values())), bands, tuple(notes))


def _labelled(
    folder: Path, photos: Dataset, bands: tuple[str, ...], classes: str | None
) -> tuple[list[Sample], list[str]]:
    listings = find_listings(folder)
    spare = [path for listing in listings for path in listing.spare_labels]
    notes = [
        f"{counted(len(spare), 'label')} without a photo of that name left out, such as {path}"
        for path in spare[:1]
    ]
    if not any(sample.annotation for listing in listings for sample in listing.samples):
        return [], notes
    dataset = open_dataset(folder, classes)
    if dataset.classes != Classes():
        raise AgrisimError("`auto` tells soil, crop and weed apart: for other classes, use `agrisim train`")
    annotations = {sample.image.resolve(): sample.annotation for sample in dataset.samples}
    guessed = {file for file in {own.file for own in annotations.values() if own} if is_model_labelled(file)}
    notes += [
        f"{file} is marked as model-labelled, so it is not used: correct it in a labelling tool and export "
        "it, or clear its description once you have checked it"
        for file in sorted(guessed)
    ]
    pairs = ((sample, annotations.get(sample.image.resolve())) for sample in photos.samples)
    samples = [replace(sample, annotation=own) for sample, own in pairs if own and own.file not in guessed]
    blank = [sample.name for sample in samples if _left_blank(sample, bands)]
    notes += [
        f"{counted(len(blank), 'photo')} with plants but an empty label taken as unlabelled, such as {name}"
        for name in blank[:1]
    ]
    return [sample for sample in samples if sample.name not in blank], notes


def _left_blank(sample: Sample, bands: tuple[str, ...]) -> bool:
    """Labelling tools export every photo of a task, also those that nobody has started on."""
    frame = sample.load(bands)
    if ((frame.label == CROP) | (frame.label == WEED)).any():
        return False
    found = builtin().model(None, bands).predict(frame)
    return bool(((found == CROP) | (found == WEED)).mean() > _BARE)
