"""A list of labelled frames on disk, decoded one at a time."""

import contextlib
import hashlib
import math
import operator
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Self, TypeVar

from agrisim.class_choice import ClassChoice
from agrisim.classes import Classes
from agrisim.datasets.read.blocks import SHARES, split_in_blocks
from agrisim.datasets.read.layouts import recognise
from agrisim.datasets.read.leaks import file_fingerprint
from agrisim.datasets.read.listing import find_listings
from agrisim.datasets.read.masks import mask_mapping
from agrisim.datasets.read.opening import find_labels, labelled_frames, with_classes
from agrisim.datasets.read.overlap import find_overlaps
from agrisim.datasets.read.photos import find_images
from agrisim.datasets.read.sample import Sample
from agrisim.datasets.splits import SPLITS
from agrisim.errors import AgrisimError, blaming
from agrisim.frame import Frame
from agrisim.io.cache import file_digest
from agrisim.io.images import DamagedImage, image_size
from agrisim.io.threads import map_in_threads
from agrisim.origin import Origin
from agrisim.wording import counted

__all__ = ["Dataset", "find_images", "open_dataset"]

Fact = TypeVar("Fact")


@dataclass(frozen=True)
class Dataset:
    """Labelled frames, real or rendered. `open_dataset` makes one."""

    root: Path
    layout: str
    samples: tuple[Sample, ...]
    synthetic: bool = False
    notes: tuple[str, ...] = ()  # What the user should know about how the folder was read.
    given_mm_per_pixel: float | None = None
    classes: Classes = field(default_factory=Classes)
    opened_with: dict[str, object] = field(default_factory=dict, compare=False)  # How labels were to be read.

    def __len__(self) -> int:
        return len(self.samples)

    def load(self, index: int, bands: tuple[str, ...] = ("rgb",)) -> Frame:
        return self.samples[index].load(bands)

    @property
    def name(self) -> str:
        return str(self.root)

    @property
    def bands(self) -> tuple[str, ...]:
        """Those that at least one frame has."""
        bands = {band for sample in self.samples for band in sample.bands}
        bands |= {band for s in self.spread(3).samples for band in s.further_bands if band != "multispectral"}
        return tuple(sorted(bands, key=lambda band: (band != "rgb", band)))

    @property
    def splits(self) -> dict[str, int]:
        counts = Counter(sample.split for sample in self.samples)
        return {split: counts[split] for split in SPLITS if counts[split]}

    @cached_property
    def long_side(self) -> int:
        """Of the largest among frames spread through the set."""
        return max(self._surveyed(lambda sample: max(image_size(sample.image))), default=1)

    @cached_property
    def mm_per_pixel(self) -> float | None:
        """The median ground resolution where frames record theirs, otherwise what the user gave."""
        known = [mm for mm in self._surveyed(Sample.mm_per_pixel) if mm]
        return statistics.median(known) if known else self.given_mm_per_pixel

    def at_resolution(self, mm_per_pixel: float) -> "Dataset":
        """With this for the frames that record none."""
        _check_resolution(mm_per_pixel)
        return replace(self, given_mm_per_pixel=mm_per_pixel)

    def _surveyed(self, fact: Callable[[Sample], Fact]) -> Iterator[Fact]:
        for sample in self.spread(200).samples:
            with contextlib.suppress(DamagedImage):  # `readable` counts it
                yield fact(sample)

    @cached_property
    def origin(self) -> Origin:
        """The real photos and labels behind these frames: their own, or those that their maker recorded."""
        real = [sample for sample in self.samples if sample.recorded_origin is None]
        photos = frozenset(filter(None, map_in_threads(_fingerprint_if_intact, real)))
        recorded = {id(s.recorded_origin): s.recorded_origin for s in self.samples if s.recorded_origin}
        return reduce(operator.or_, recorded.values(), Origin(photos, photos))

    def identity(self, bands: tuple[str, ...]) -> str:
        """Changes with the frames' content and classes, not with where they are kept."""

        def describe(sample: Sample) -> str:
            digests = [file_digest(path) for band in bands for path in sample.files_of(band)]
            return f"{digests}{sample.annotation and sample.annotation.digest()}"

        parts = [str(self.classes.to_json()), *map_in_threads(describe, self.samples)]
        return hashlib.sha256("".join(parts).encode(errors="replace")).hexdigest()

    def keep(self, samples: Sequence[Sample]) -> Self:
        return replace(self, samples=tuple(samples))

    def spread(self, count: int) -> Self:
        """At most so many frames, evenly spaced."""
        count = min(count, len(self))
        return self.keep([self.samples[(2 * i + 1) * len(self) // (2 * count)] for i in range(count)])

    def split(self, name: str) -> Self:
        return self.keep([sample for sample in self.samples if sample.split == name])

    def with_bands(self, bands: Sequence[str]) -> Self:
        """The frames that have all these bands. Those left out are counted in the notes."""
        dataset = self
        for band in bands:
            lacking = [sample for sample in dataset.samples if not sample.has(band)]
            if lacking and len(lacking) == len(dataset):
                raise AgrisimError(
                    f"{self.root} has no {band} band, only {', '.join(dataset.bands)}: "
                    f"add a {band}/ folder, or choose other `bands=`"
                )
            if lacking:
                note = f"{counted(len(lacking), 'frame')} without {band} left out, such as {lacking[0].image}"
                kept = tuple(sample for sample in dataset.samples if sample.has(band))
                dataset = replace(dataset, samples=kept, notes=(*dataset.notes, note))
        return dataset

    def readable(self, bands: Sequence[str] = ("rgb",)) -> Self:
        """Without the real frames that have a damaged file. Those left out are counted in the notes.

        It decodes each file once, and remembers the result until the file changes.
        """

        def damage(sample: Sample) -> DamagedImage | None:
            files = {sample.image, *(path for band in bands for path in sample.files_of(band))}
            try:
                for path in (*files, *(sample.annotation.images() if sample.annotation else ())):
                    file_fingerprint(path)
            except DamagedImage as error:
                return error
            return None

        faults = [] if self.synthetic else list(map_in_threads(damage, self.samples))
        if not (found := list(filter(None, faults))):
            return self
        if len(found) == len(self):
            raise found[0]
        kept = tuple(sample for sample, fault in zip(self.samples, faults, strict=True) if not fault)
        return replace(
            self, samples=kept, notes=(*self.notes, f"{counted(len(found), 'frame')} left out: {found[0]}")
        )

    def in_blocks(self, shares: tuple[int, int, int] = SHARES) -> Self:
        """Split in blocks, whatever splits it had, so that no ground is seen in two of them."""
        overlaps = find_overlaps([sample.image for sample in self.samples])
        with blaming(self.root):
            splits = split_in_blocks([sample.name for sample in self.samples], shares, overlaps)
        samples = tuple(replace(s, split=split) for s, split in zip(self.samples, splits, strict=True))
        why = "that overlap another block" if overlaps else "where blocks meet"
        note = "split in blocks" + f", leaving out {counted(splits.count(None), 'frame')} {why}" * (
            None in splits
        )
        return replace(self, samples=samples, notes=(*self.notes, note))

    def with_splits(self) -> Self:
        return self if self.splits else self.in_blocks()

    def describe(self) -> list[str]:
        splits = ", ".join(f"{count} {split}" for split, count in self.splits.items()) or counted(
            len(self), "frame"
        )
        meanings = dict.fromkeys(m for s in self.samples if s.annotation for m in s.annotation.meanings())
        head = f"{self.root}: {self.layout} layout, {splits}; bands {', '.join(self.bands)}"
        head += f"; labels {', '.join(meanings)}"
        head += f"; classes {', '.join(self.classes.names)}" * (self.classes != Classes())
        return [head, *(f"  {note}" for note in self.notes)]


def with_shared_classes(datasets: Sequence[Dataset]) -> list[Dataset]:
    """For datasets opened by species or group: each with all classes that any of its kind has.

    Rendered and real ones stay apart, as real labels are mostly coarser.
    """

    def widened(dataset: Dataset) -> Dataset:
        alike = (other.classes for other in datasets if other.synthetic == dataset.synthetic)
        plants = (member for classes in alike for member in classes.members[1:])
        classes = ClassChoice(roles={member.name: member.role for member in plants}).classes_for(())
        samples = tuple(replace(sample, classes=classes) for sample in dataset.samples)
        return replace(dataset, samples=samples, classes=classes)

    return list(map(widened, datasets))


def _fingerprint_if_intact(sample: Sample) -> str | None:
    try:
        return sample.fingerprint()
    except DamagedImage:
        return None


def _check_resolution(mm_per_pixel: float | None) -> None:
    if mm_per_pixel is not None and not 0 < mm_per_pixel < math.inf:
        raise AgrisimError("`mm_per_pixel=` must be above zero")


def open_dataset(
    root: Path | str,
    classes: str | Sequence[str] | Classes | None = None,
    ignore: str | int | None = None,
    mm_per_pixel: float | None = None,
    masks: Path | str | None = None,
) -> Dataset:
    """Recognise and list a dataset. No image is decoded until a frame is loaded.

    Args:
        root: A rendered or exported dataset, or real photos with masks or annotation files.
        classes: The classes to label in, such as "beet,grass,broadleaf", "species" or "group", or what real
            labels mean, such as "0=soil,1=crop,2=weed". By default soil, crop and weed; "sky" adds that.
        ignore: Mask values, colours or class names that count for nothing, such as "255" or "sky".
        mm_per_pixel: The ground resolution of frames that record none.
        masks: The folder or file that holds the labels, if it is not found or there are several.
    """
    root = Path(root).expanduser()
    _check_resolution(mm_per_pixel)
    if not root.is_dir():
        raise AgrisimError(f"{root} is not a folder: give a dataset's folder")
    choice = ClassChoice.parse(classes)
    masks_first, choice = bool(mask_mapping(choice)), choice.ignoring(ignore)
    labels = find_labels(root, masks) if masks and not recognise(root, only_rendered=True) else None
    listings, notes = labelled_frames(root, find_listings(root, masks=labels, masks_first=masks_first))
    samples, chosen = with_classes(root, listings, choice)
    first = listings[0]
    options: dict[str, object] = {"classes": classes, "ignore": ignore, "masks": masks}
    return Dataset(
        root, first.layout, tuple(samples), first.rendered, tuple(notes), mm_per_pixel, chosen, options
    )
