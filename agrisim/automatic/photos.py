"""The photos that `auto` learns from, and whatever labels come with them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from agrisim.classes import Classes
from agrisim.datasets.read import Dataset, open_dataset
from agrisim.datasets.read.listing import find_listings
from agrisim.errors import AgrisimError
from agrisim.fit.photos import load_album
from agrisim.learn.photos import open_photos
from agrisim.wording import counted

FEWEST = 3
_TRIED = 4


@dataclass(frozen=True)
class FieldPhotos:
    everything: Dataset
    """Without their labels."""
    unlabelled: Dataset
    labelled: Dataset
    bands: tuple[str, ...]


def labels_in(folder: Path, classes: str | Classes | None) -> Dataset | None:
    """Only those inside the folder, so that giving a folder of images alone means no labels."""
    if not any(sample.annotation for listing in find_listings(folder) for sample in listing.samples):
        return None
    labelled = open_dataset(folder, classes)
    if labelled.classes != Classes():
        raise AgrisimError("`auto` tells soil, crop and weed apart: for other classes, use `agrisim train`")
    return labelled


def field_photos(
    folder: Path,
    bands: tuple[str, ...],
    labels: Dataset | None,
    mm_per_pixel: float | None,
    say: Callable[..., None],
) -> FieldPhotos:
    photos = open_photos(folder, bands, say, mm_per_pixel)
    if len(photos) < FEWEST:
        raise AgrisimError(
            f"{folder} holds {counted(len(photos), 'photo')}: `auto` needs at least {FEWEST}, and does best "
            "with 20 or more (`agrisim predict builtin` takes any number)"
        )
    load_album(photos.spread(_TRIED).samples, bands)  # What the fit would refuse is refused before any work.
    annotations = {sample.image.resolve(): sample.annotation for sample in labels.samples} if labels else {}
    pairs = [(sample, annotations.get(sample.image.resolve())) for sample in photos.samples]
    labelled = photos.keep([replace(sample, annotation=own) for sample, own in pairs if own])
    return FieldPhotos(photos, photos.keep([sample for sample, own in pairs if not own]), labelled, bands)
