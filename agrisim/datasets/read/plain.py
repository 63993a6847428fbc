"""Folders in no named layout: photos at any depth, and masks or annotation files that go with them."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from agrisim.class_names import role_of
from agrisim.datasets.read.annotation import Annotation
from agrisim.datasets.read.captures import BandFile, band_files, band_named, join_bands
from agrisim.datasets.read.copies import find_copies
from agrisim.datasets.read.formats import LabelledImage
from agrisim.datasets.read.formats.coco import parse_coco
from agrisim.datasets.read.formats.cvat import parse_cvat, parse_label_map
from agrisim.datasets.read.formats.labelme import parse_labelme
from agrisim.datasets.read.formats.yolo import YoloLabel, read_config
from agrisim.datasets.read.layouts import Listing
from agrisim.datasets.read.masks import AGRISIM, Mask
from agrisim.datasets.read.named_splits import SPLIT_FOLDERS, PathIndex, split_of_folder, yolo_splits
from agrisim.datasets.read.outlines import Outlines
from agrisim.datasets.read.pairing import IMAGE_WORDS, MASK_WORDS, labelled, pair, words_of
from agrisim.datasets.read.sample import Sample
from agrisim.datasets.read.text import parse_json, read_bytes, read_lines
from agrisim.datasets.splits import SPLITS
from agrisim.errors import AgrisimError
from agrisim.io.find import Contents, find_file, fold, subfolders
from agrisim.io.marker import MARKER
from agrisim.wording import counted

_MASK_FOLDERS = {"segmentation", "segmentations", "segmentationclass", "segmentationclasspng", "truth"}
_NOT_LABELS = {"classes", "labelmap", "readme", "trainval", *SPLIT_FOLDERS}  # text files
_SPLIT = "|".join(sorted(SPLIT_FOLDERS, key=len, reverse=True))
_SPLIT_AND_KIND = re.compile(
    rf"(?P<first>{_SPLIT})[_\- ]?(?P<after>[a-z]+)|(?P<before>[a-z]+)[_\- ](?P<last>{_SPLIT})"
)


def _is_image_folder(name: str) -> bool:
    return fold(name).removesuffix("_dir") in IMAGE_WORDS


def is_mask_folder(name: str) -> bool:
    """Such as `Plant_Masks`, `ann_dir` or `SegmentationClass`, but not `weed_segmentation`."""
    words = [word for word in words_of(name) if not word.isdecimal()]
    return "".join(words) in _MASK_FOLDERS or bool({*words[:1], *words[-1:]} & MASK_WORDS)


def _as_nested(name: str) -> tuple[str, ...]:
    """`train_images`, `masks_val` and CamVid's `testannot` say what `train/images` does."""
    if match := _SPLIT_AND_KIND.fullmatch(fold(name)):
        split, kind = match["first"] or match["last"], match["after"] or match["before"]
        if _is_image_folder(kind) or kind in MASK_WORDS:
            return split, kind
    return (name,)


class PlainFolder:
    """Sorts the files of some folders under `root` into frames and labels.

    A frame's name is its path without the folders that only say what a file is, so `images/train/a.jpg`,
    `train/nir/a.png` and `masks/train/a.png` are all `train/a`.
    """

    def __init__(self, root: Path, folders: Mapping[Path, Contents], labels_in: Path | None = None) -> None:
        self._root, self._folders, self._labels_in = root, folders, labels_in
        self._places: dict[Path, tuple[str, str | None]] = {}
        self.masks: list[tuple[str, Path]] = []
        files = [file for folder, contents in folders.items() for file in self._sort(folder, contents)]
        found = find_copies(files, lambda path: self._place(path.parent)[1] == "rgb")
        # One photo in two splits is a leak, which training names.
        self._copies = {
            copy: own
            for copy, own in found.items()
            if self._split_of(own.path) in (None, self._split_of(copy.path))
        }
        self._copy_of = {own.path: copy.path for copy, own in self._copies.items()}
        self.frames = [
            replace(sample, split=self._split_of(self._copy_of.get(sample.image, sample.image)))
            for sample in join_bands(file for file in files if file not in self._copies)
        ]

    def _parts(self, folder: Path) -> tuple[str, ...]:
        """From the root, or from labels that lie outside it."""
        homes = (home for home in (self._root, self._labels_in) if home and folder.is_relative_to(home))
        return folder.relative_to(next(homes, folder)).parts

    def _place(self, folder: Path) -> tuple[str, str | None]:
        """The folders of a frame's name, and what the innermost of the others says: a band, or `mask`."""
        if folder not in self._places:
            self._places[folder] = self._work_out_place(folder)
        return self._places[folder]

    def _work_out_place(self, folder: Path) -> tuple[str, str | None]:
        if not self._parts(folder):
            return "", None if folder.is_relative_to(self._root) and folder != self._labels_in else "mask"
        place, holds = self._place(folder.parent)
        *split, name = _as_nested(folder.name)
        place = "/".join([place, *split]).lstrip("/")
        if folder == self._labels_in or is_mask_folder(name):
            return place, "mask"
        if _is_image_folder(name):
            return place, "mask" if self._labels_in in folder.parents else "rgb"
        band = band_named(folder.name)
        if band == "multispectral" or (band and "nir" in subfolders(folder.parent)):
            return place, band
        return f"{place}/{folder.name}".lstrip("/"), holds

    def _sort(self, folder: Path, contents: Contents) -> Iterator[BandFile]:
        place, holds = self._place(folder)
        # A tool that saves its files beside the photos may have been pointed at a folder named "labels".
        described = {fold(path.stem) for path in contents.others if path.suffix.lower() in (".json", ".txt")}
        photos = []
        for path in contents.images:
            words = words_of(path.stem)
            telling = {"mask"} if path.suffix.lower() in (".jpg", ".jpeg") else MASK_WORDS
            by_name = len(words) > 1 and bool({words[0], words[-1]} & telling)
            if by_name or (
                holds == "mask" and (fold(path.stem) not in described or path.suffix.lower() == ".png")
            ):
                self.masks.append((f"{place}/{path.stem}".lstrip("/"), path))
            else:
                photos.append(path)
        return band_files(photos, place, None if holds == "mask" else holds)

    def _split_of(self, path: Path) -> str | None:
        folders = (_as_nested(name)[0] for name in reversed(self._parts(path.parent)))
        return next(filter(None, map(split_of_folder, folders)), None)

    def unlabelled(self) -> Listing:
        """Without opening any annotation file."""
        masks = [path for _, path in self.masks]
        notes = [f"{counted(len(masks), 'mask')} passed over, such as {masks[0]}"] if masks else []
        return Listing("plain", self._root, self.frames, notes=notes + self._copy_notes())

    def _copy_notes(self) -> list[str]:
        copies = [copy.path for copy in self._copies]
        return [f"{counted(len(copies), 'copied photo')} passed over, such as {path}" for path in copies[:1]]

    def labelled(self, masks_first: bool) -> Listing:
        """A frame that has labels of several kinds takes one kind."""
        listing, samples = Listing("plain", self._root, [], notes=self._copy_notes()), list(self.frames)
        originals = {fold(copy.frame): own.frame for copy, own in self._copies.items()}
        listed, by_name = self._annotation_files()
        sources = [self._pair_listed(listed, samples, listing)]
        for labels in (by_name, self._yolo_labels(samples), self._mask_labels()):
            paired, spare = pair(
                samples, ((originals.get(fold(name), name), label) for name, label in labels)
            )
            sources.append(paired)
            # Text files that match no photo at all are something else.
            listing.spare_labels += [s.file for s in spare if paired or not isinstance(s, YoloLabel)]
        chosen: dict[int, Annotation] = {}
        for source in sources[::-1] if masks_first else sources:
            if unused := [label.file for number, label in source.items() if number in chosen]:
                listing.notes.append(f"{counted(len(unused), 'second label')} not used, such as {unused[0]}")
            if outlines := [label for label in source.values() if isinstance(label, Outlines)]:
                if (count := _count_boxes(outlines, others=len(chosen) + len(sources[-1]))) is None:
                    continue
                listing.notes += [f"{counted(count, 'plant')} with only a box ignored"] * bool(count)
            chosen = source | chosen
        listing.samples = [labelled(s, chosen[n]) if n in chosen else s for n, s in enumerate(samples)]
        formats = (getattr(label, "format", "plain") for label in chosen.values())
        listing.layout = " and ".join(sorted(set(formats))) or "plain"
        return listing

    def _files(self, suffix: str) -> Iterator[tuple[str, Path]]:
        for folder, contents in self._folders.items():
            place = self._place(folder)[0]
            for path in contents.others:
                if path.suffix.lower() == suffix and self._is_wanted(path) and path.name != MARKER:
                    yield f"{place}/{path.stem}".lstrip("/"), path

    def _is_wanted(self, path: Path) -> bool:
        return self._labels_in is None or path.is_relative_to(self._labels_in)

    def _annotation_files(self) -> tuple[list[LabelledImage], list[tuple[str, Annotation]]]:
        """From files that list their images, and from those named after one."""
        listed = [image for _, path in self._files(".xml") for image in parse_cvat(path)]
        by_name: list[tuple[str, Annotation]] = []
        photos = {fold(sample.name) for sample in self.frames}
        for name, path in self._files(".json"):
            content = read_bytes(path)
            is_telling = fold(name) in photos or re.search("coco|annot|instances|label", fold(path.stem))
            ends = (content[:65536] + content[-65536:]).replace(b"\0", b"")
            if not (is_telling or re.search(rb'"(shapes|categories|images|image_id)"', ends)):
                continue
            values, digest = parse_json(content, path), hashlib.sha256(content).hexdigest()
            if isinstance(values, dict) and {"shapes", "imagePath"} <= set(values):
                by_name.append((name, parse_labelme(values, path, digest)))
            elif isinstance(values, dict) and {"annotations", "categories"} <= set(values):
                listed += parse_coco(values, path, digest)
        return listed, by_name

    def _pair_listed(
        self, listed: list[LabelledImage], samples: list[Sample], listing: Listing
    ) -> dict[int, Annotation]:
        """Gives each frame the split that its file names: the most held-back, if several do."""
        index, paired = PathIndex.of(samples if listed else [], self._copy_of), dict[int, Outlines]()
        drawn = {image.outlines.file for image in listed if image.outlines.categories()}
        for name, outlines, split in (image for image in listed if not drawn or image.outlines.file in drawn):
            found = index.find(name)
            if len(found) > 1:
                home = self._place(outlines.file.parent)[0]
                near = {n for n in found if samples[n].name.rpartition("/")[0] == home}
                found = {n for n in found if split and samples[n].split == split} or near or found
            if len(found) > 1:
                first, second, *_ = (samples[n].image for n in sorted(found))
                raise AgrisimError(
                    f"'{name}' in {outlines.file} could be {first} or {second}: add its folder"
                )
            if not found:
                listing.spare_labels.append(Path(f"{name} in {outlines.file}"))
            for number in found:
                earlier, sample = paired.setdefault(number, outlines), samples[number]
                if len(earlier.shapes) != len(outlines.shapes):
                    raise AgrisimError(
                        f"{earlier.file} and {outlines.file} label {name} differently: name one with `masks=`"
                    )
                split = max(filter(None, (split, sample.split)), key=SPLITS.index, default=None)
                samples[number] = replace(labelled(sample, outlines, name), split=split, annotation=None)
        return dict(paired)

    def _above(self, folder: Path) -> list[Path]:
        """Up to the root, and past it if that is one split of a larger set."""
        above = [folder, *folder.parents[: len(self._parts(folder))]]
        return above + [self._root.resolve().parent] * bool(split_of_folder(self._root.resolve().name))

    def _yolo_labels(self, samples: list[Sample]) -> list[tuple[str, Annotation]]:
        files = [
            (name, path)
            for name, path in self._files(".txt")
            if fold(path.stem).partition(".")[0] not in _NOT_LABELS
        ]
        homes = dict.fromkeys(path.parent for _, path in files)
        configs = {home: next(filter(None, map(read_config, self._above(home))), None) for home in homes}
        labels: list[tuple[str, Annotation]] = []
        for name, path in files:
            if (config := configs[path.parent]) or self._place(path.parent)[1] == "mask":
                names = config[1]["names"] if config else {}
                roles = config[1]["roles"] if config else {}
                labels.append((name, YoloLabel(path, "YOLO", "", is_upright=True, names=names, roles=roles)))
        for path, values in dict(filter(None, configs.values())).items():
            samples[:] = yolo_splits(samples, path, values)
        return labels

    def _mask_labels(self) -> list[tuple[str, Annotation]]:
        masks = [(name, path) for name, path in self.masks if self._is_wanted(path)]
        homes = dict.fromkeys(path.parent for _, path in masks)
        names = {home: next(filter(None, map(_mask_names, self._above(home))), ()) for home in homes}
        # agrisim's own layout, with subfolders.
        own = {home: AGRISIM for home in homes if "label" in map(fold, self._parts(home)[:-1])}
        return [(name, Mask(path, own.get(path.parent), names=names[path.parent])) for name, path in masks]


def _mask_names(folder: Path) -> tuple[tuple[str, str], ...]:
    """Class names by colour or by value, from a list that came with the masks."""
    if path := find_file(folder, "labelmap.txt"):
        return tuple((f"#{colour:06x}", name) for colour, name in parse_label_map(path).items())
    if path := find_file(folder, "_classes.csv"):  # Roboflow's: a heading, then lines such as `1, crop`.
        rows = (line.partition(",") for _, line in read_lines(path))
        return tuple((value, name.strip()) for value, _, name in rows if value.isdecimal())
    names = (
        [line for _, line in read_lines(path)]
        if (path := find_file(folder, "classes.txt", "class_names.txt"))
        else []
    )
    # Without soil in first place, it is no list of the masks' values.
    return (
        tuple((str(value), name) for value, name in enumerate(names))
        if names and role_of(names[0]) == "soil"
        else ()
    )


def _count_boxes(labels: list[Outlines], others: int) -> int | None:
    """Among outlines. None for boxes alone, which are refused unless there are other labels."""
    shapes = (shape for label in labels for shape in label.shapes_on((1, 1)))
    if not any(shape.region and not shape.is_box for shape in shapes):
        if others:
            return None
        raise AgrisimError(
            f"{labels[0].file} has no outlines: export polygons or masks, as boxes show no plant's shape"
        )
    return sum(shape.is_box for label in labels for shape in label.shapes)
