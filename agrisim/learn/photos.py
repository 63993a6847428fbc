"""Photos that go into a model without their labels."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from agrisim.datasets.read.dataset import Dataset, find_images
from agrisim.origin import Origin
from agrisim.wording import counted


def open_photos(
    path: Path, bands: tuple[str, ...], say: Callable[..., None], mm_per_pixel: float | None = None
) -> Dataset:
    """An image, a folder or a dataset, of which held-back splits stay out. So do damaged files."""
    samples = find_images(path, bands, note=say)
    kept = [sample for sample in samples if sample.split not in ("val", "test")] or samples
    photos = Dataset(path, "photos", tuple(kept), given_mm_per_pixel=mm_per_pixel).readable(bands)
    if len(kept) < len(samples):
        say(f"{counted(len(samples) - len(kept), 'held-back photo')} left out")
    for note in photos.notes:
        say(note)
    return photos


def unlabelled_origin(photos: Dataset) -> Origin:
    real = photos.keep([sample for sample in photos.samples if sample.recorded_origin is None])
    made = photos.keep([sample for sample in photos.samples if sample.recorded_origin is not None])
    return replace(real.origin, labelled=frozenset()) | made.origin
