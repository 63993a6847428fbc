"""Frames to predict or to fit to, labelled or not."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from pathlib import Path

from agrisim.datasets.read.captures import band_files, band_named, join_bands
from agrisim.datasets.read.listing import all_frames, find_listings
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError, suggest
from agrisim.io.bands import RGB, read_picture
from agrisim.io.find import FORMATS, contents_of, fold, subfolders
from agrisim.wording import counted


def find_images(
    path: Path | str,
    bands: tuple[str, ...] = ("rgb",),
    note: Callable[[str], object] = lambda text: None,
    taken: Container[Path] = (),
) -> list[Sample]:
    """The frames of one file, of a folder and its subfolders, or of a dataset, without their labels.

    Args:
        bands: Those that are needed. Frames that lack one are left out.
        note: Called with a line for each kind of file that is passed over.
        taken: Files and folders that the caller reads by other means, and that need no note.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise AgrisimError(f"{path} does not exist: give an image or a folder")
    listings = [] if path.is_file() else find_listings(path, labels=False, taken=taken)
    found = (
        [_frame_of(path)] if path.is_file() else [replace(s, annotation=None) for s in all_frames(listings)]
    )
    notes = [line for listing in listings for line in listing.notes]
    if not found:
        raise AgrisimError(f"no {FORMATS} photos in {path}" + "".join(f": {line}" for line in notes[:1]))
    found = with_neighbours(found, path.parent if path.is_file() else path, bands)
    for band in bands:
        lacking = [sample for sample in found if not sample.has(band)]
        if len(lacking) == len(found) and not band_named(band):
            known = suggest(band, filter(found[0].has, ("rgb", *RGB, *found[0].bands)))
            raise AgrisimError(
                f"{found[0].image} has no band '{band}': put it in a {band}/ folder, or {known}"
            )
        if len(lacking) == len(found):
            raise AgrisimError(
                f"{found[0].image} has no {band} band, which the model needs: "
                f"put it under the same name in a {band}/ folder beside the image's folder"
            )
        notes += [
            f"{counted(len(lacking), 'frame')} without {band} left out, such as {s.image}"
            for s in lacking[:1]
        ]
        found = [sample for sample in found if sample.has(band)]
    names: dict[str, Sample] = {}
    for sample in found:
        if (first := names.setdefault(fold(sample.name), sample)) is not sample:
            raise AgrisimError(f"{first.image} and {sample.image} name the same frame: move one away")
    for line in notes:
        note(line)
    return found


def _frame_of(file: Path) -> Sample:
    """With the other bands of its capture."""
    images = contents_of(file.parent).images
    files = list(band_files(images if file in images else [file]))
    own = next(found for found in files if found.path == file)
    others = [found for found in files if fold(found.frame) == fold(own.frame) and found.band != own.band]
    return join_bands([own, *others])[0]


def with_neighbours(samples: Sequence[Sample], folder: Path, bands: Sequence[str]) -> list[Sample]:
    """The frames of a folder that holds one band, with further bands from the folders beside it."""
    here = folder.resolve()
    own = fold(here.name) if fold(here.name) in bands else "rgb"
    beside = subfolders(here.parent) if len(bands) > 1 else {}
    partners: dict[str, dict[str, Path]] = defaultdict(dict)
    for band in (band for band in bands if band in beside and band != own):
        for file in band_files(contents_of(beside[band]).images, band=band):
            partners[fold(file.frame)][band] = file.path

    # For a model of one band, files that say nothing of their band hold that one.
    lone = len(bands) == 1 and (band_named(bands[0]) or (samples and _is_grey(samples[0].image)))

    def joined(sample: Sample) -> Sample:
        if list(sample.bands) != ["rgb"] or sample.image.parent != folder:
            return sample
        band = bands[0] if lone and not sample.has(bands[0]) else own
        frame = fold(next(band_files([sample.image], band=band)).frame)
        return replace(sample, bands=partners[frame] | {band: sample.image})

    return list(map(joined, samples))


def _is_grey(path: Path) -> bool:
    pixels = read_picture(path).pixels
    return bool((pixels[..., 1:] == pixels[..., :1]).all())
