"""Which frames of a folder are the field's own photos, and may be fitted to."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agrisim.datasets.read import Dataset, Sample
from agrisim.datasets.read.listing import all_frames, find_listings
from agrisim.datasets.read.pairing import IMAGE_WORDS
from agrisim.datasets.read.photos import with_neighbours
from agrisim.datasets.read.plain import is_mask_folder
from agrisim.errors import AgrisimError
from agrisim.io.find import find_file, fold, subfolders
from agrisim.wording import counted

FEWEST = 5
_LONE_BANDS = ("red", "green", "blue", "red_edge", "nir")
TEXTURES = "textures"


def home_of(folder: Path) -> Path:
    """Where the photos' labels would be: beside a folder such as `rgb`, otherwise in it."""
    here = folder.resolve()
    if fold(here.name) not in IMAGE_WORDS or any(map(is_mask_folder, subfolders(here))):
        return folder
    is_set = any(map(is_mask_folder, subfolders(here.parent))) or find_file(here.parent, "annotations.xml")
    return here.parent if is_set else folder


def find_field_photos(folder: Path, note: Callable[[str], object] = lambda text: None) -> list[Sample]:
    """The photos of a folder, with their further bands, but none that training would be tested on."""
    if not folder.is_dir():
        raise AgrisimError(
            f"{folder} is not a folder: give a folder of photos, a recording or an orthomosaic"
        )
    listings = find_listings(folder, labels=False)
    for line in (line for listing in listings for line in listing.notes):
        note(line)
    frames = with_neighbours(all_frames(listings), folder, _bands_beside(folder))
    # What an earlier render left among the photos is not the field.
    frames = _keep(
        frames, [s for s in frames if s.recorded_origin is None] or frames, "made by agrisim", note
    )
    # Whoever names a held-back split itself means it.
    if any(sample.split == "train" for sample in frames):
        frames = _keep(frames, [s for s in frames if s.split in ("train", None)], "of val and test", note)
    held_back = _held_back(home_of(folder))
    kept = [sample for sample in frames if sample.image.resolve() not in held_back]
    if len(kept) < min(FEWEST, len(frames)):
        note("too few photos to hold any back: test on others")
        return frames
    return _keep(frames, kept, "held back for testing", note)


def _bands_beside(folder: Path) -> tuple[str, ...]:
    """Those that may have a folder of their own beside this one."""
    return _LONE_BANDS if fold(folder.resolve().name) in _LONE_BANDS[:-1] else ("rgb", "nir")


def _keep(
    frames: list[Sample], kept: list[Sample], which: str, note: Callable[[str], object]
) -> list[Sample]:
    if len(kept) < len(frames):
        note(f"{counted(len(frames) - len(kept), 'frame')} {which} left out")
    return kept


def _held_back(root: Path) -> set[Path]:
    """The labelled photos that are not for training. Labels that make no dataset hold nothing back."""
    with suppress(AgrisimError):
        samples = tuple(sample for sample in all_frames(find_listings(root)) if sample.annotation)
        dataset = Dataset(root, "", samples).with_splits()
        if "train" in dataset.splits:
            return {sample.image.resolve() for sample in dataset.samples if sample.split != "train"}
    return set()
