"""Splits that a dataset brings: in folder names, or in lists that people edit."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agrisim.datasets.read.sample import Sample
from agrisim.datasets.read.text import read_lines
from agrisim.datasets.splits import SPLITS
from agrisim.errors import AgrisimError
from agrisim.io.find import SUFFIXES, contents_of, find_folder, fold
from agrisim.wording import counted

SPLIT_FOLDERS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val"}
SPLIT_FOLDERS |= {"test": "test", "testing": "test"}


def split_of_folder(name: str) -> str | None:
    """For `val` and for COCO's `val2017`."""
    return SPLIT_FOLDERS.get(re.sub(r"20\d\d$", "", fold(name)))


def split_named_in(text: str) -> str | None:
    """For a name such as `instances_val2017`."""
    named = {SPLIT_FOLDERS[word] for word in re.findall("[a-z]+", fold(text)) if word in SPLIT_FOLDERS}
    return named.pop() if len(named) == 1 else None


def find_split_lists(root: Path) -> dict[str, Path]:
    """In `splits/`, where Pascal VOC has them, or beside the data."""
    for folder in (find_folder(root, "splits"), find_folder(root, "ImageSets/Segmentation"), root):
        files = (path for path in contents_of(folder).others if path.suffix.lower() == ".txt")
        if lists := {split: path for path in files if (split := SPLIT_FOLDERS.get(fold(path.stem)))}:
            return lists
    return {}


def _parts(name: str) -> tuple[str, ...]:
    """A spreadsheet saves 000005 as 5."""
    *folders, file = fold(name).strip("\"' ,;\t").replace("\\", "/").split("/")
    stem = file.rpartition(".")[0] if file.endswith(SUFFIXES) else file
    return (*folders, stem.lstrip("0") if stem.isdecimal() else stem)


class PathIndex:
    """Finds frames by a path that may have been written on another machine: by its longest known ending."""

    def __init__(self, names: Iterable[tuple[str, int]]) -> None:
        self._endings: dict[tuple[str, ...], set[int]] = {}
        for name, number in names:
            parts = _parts(name)
            for start in range(len(parts)):
                self._endings.setdefault(parts[start:], set()).add(number)

    @classmethod
    def of(cls, samples: Sequence[Sample], copies: Mapping[Path, Path] | None = None) -> "PathIndex":
        """A frame is also known by the path of its image's copy."""
        paths = ((*s.bands.values(), (copies or {}).get(s.image, s.image)) for s in samples)
        names = ((s.name, *{path.as_posix() for path in own}) for s, own in zip(samples, paths, strict=True))
        return cls((name, number) for number, own in enumerate(names) for name in own)

    def find(self, name: str) -> set[int]:
        parts = _parts(name)
        return next(filter(None, (self._endings.get(parts[start:]) for start in range(len(parts)))), set())


def apply_split_lists(samples: Sequence[Sample], lists: Mapping[str, Path]) -> tuple[list[Sample], list[str]]:
    """The frames with their listed splits, and notes. A frame that was taken off its list is left out."""
    index, listed, strangers, twice = PathIndex.of(samples), dict[int, str](), [], []
    for split in (split for split in SPLITS if split in lists):
        for number, line in read_lines(lists[split]):
            # mmsegmentation and Cityscapes put the mask's path after the image's.
            found = index.find(line) or index.find(line.split()[0])
            found = {n for n in found if samples[n].split == split} or found
            if len(found) > 1:
                first, second, *_ = (samples[n].image for n in sorted(found))
                raise AgrisimError(
                    f"{lists[split]}, line {number}, could be {first} or {second}: add its folder"
                )
            for frame in found:
                twice += [line] * (listed.get(frame, split) != split)
                listed[frame] = split
            strangers += [f"'{line[:80]}' in {lists[split]}"] * (not found)
    if strangers and not listed:
        raise AgrisimError(f"no frame has a listed name such as {strangers[0]}: correct or remove the lists")
    splits = [listed.get(n) or _unlisted(sample.split, lists) for n, sample in enumerate(samples)]
    if samples and not any(splits):
        raise AgrisimError(f"{min(lists.values())} lists no frame: fill it in or remove it")
    left_out = [s.name for s, split in zip(samples, splits, strict=True) if not split and s.annotation]
    notes = [
        f"{counted(len(cases), noun)} {what}, such as {cases[0]}"
        for cases, noun, what in (
            (left_out, "frame", "in no split list left out"),
            (twice, "frame", "in two split lists kept out of training"),
            (strangers, "listed name", "without a frame"),
        )
        if cases
    ]
    return [replace(s, split=split) for s, split in zip(samples, splits, strict=True) if split], notes


def _unlisted(own: str | None, lists: Mapping[str, Path]) -> str | None:
    """Someone who lists only the test frames means the rest for training."""
    return None if (own or "train") in lists else own or "train"


def yolo_splits(samples: Sequence[Sample], config: Path, values: Mapping[str, Any]) -> list[Sample]:
    """With the splits of a `data.yaml`, which names folders or lists. One place for all is no split."""
    places: dict[str, list[Path]] = {}
    for split in SPLITS:
        entries = values.get(split) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            # Its paths often start on another machine, or one folder further down.
            parts = [part for part in re.split(r"[\\/]", str(entry)) if part not in ("", ".", "..")]
            endings = (config.parent.joinpath(*parts[start:]) for start in range(len(parts)))
            if place := next(filter(os.path.exists, endings), None):
                places.setdefault(split, []).append(place.resolve())
    places = {split: own for split, own in places.items() if split == "train" or own != places.get("train")}
    if len(places) < 2:
        return list(samples)
    if lists := {split: own[0] for split, own in places.items() if own[0].is_file()}:
        return apply_split_lists(samples, lists)[0]
    by_folder = {place: split for split, own in places.items() for place in own}
    homes = {home: home.resolve() for home in {sample.image.parent for sample in samples}}
    splits = {
        home: next(filter(None, map(by_folder.get, (real, *real.parents))), None)
        for home, real in homes.items()
    }
    return [replace(sample, split=splits[sample.image.parent] or sample.split) for sample in samples]
