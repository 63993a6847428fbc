"""A folder of predicted masks, which is scored without PyTorch."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from agrisim.classes import Classes
from agrisim.datasets.read import Dataset
from agrisim.datasets.read.leaks import Fingerprints, fingerprint
from agrisim.datasets.read.masks import IGNORE, read_mask
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.find import fold, images_under
from agrisim.io.marker import read_marker
from agrisim.learn.inputs import resize_label
from agrisim.learn.plant_metrics import Guess
from agrisim.origin import Origin
from agrisim.prediction.sources import Sources

_MOST_STRETCH = 1.02  # Rounding a resized mask's sides changes its proportions by less.


def holds_masks(path: Path) -> bool:
    """Whether this is a folder of masks, and not a model's or that of `auto`."""
    is_model = any(path.glob("model.*")) or (path / "review.json").is_file()
    return path.is_dir() and not is_model and bool(images_under(path))


class MaskFolder:
    """Masks named as their images are. They may be smaller or larger, in the same proportions."""

    def __init__(self, folder: Path) -> None:
        around = (folder.resolve(), *folder.resolve().parents)
        homes = (*around[:2], *(inner.parent for inner in around if inner.name == "mask"))
        self._home, marker = next(((home, m) for home in homes if (m := read_marker(home))), (folder, None))
        ours = marker if marker and marker.command == "predict" else None
        self._folder = folder / "mask" if (folder / "mask").is_dir() else folder
        self.bands: tuple[str, ...] = ()
        self.seen: list[str] = []
        self.origin = ours.origin if ours else Origin()
        self.own_classes = Classes.from_json(ours.settings.get("classes", Classes().names)) if ours else None
        """Known only of what `predict` wrote. Other masks are taken to have the truth's classes."""
        self.classes = self.own_classes or Classes()
        self._sources = Sources(self._home) if ours else None
        self._by_stem: dict[str, dict[str, Path]] = defaultdict(dict)
        self._used: dict[Path, str] = {}
        for key, path in images_under(self._folder).items():
            if not ours or path.stat().st_mtime_ns >= ours.stale_before:
                self._by_stem[key.rpartition("/")[2]][key] = path

    def adapt_to(self, dataset: Dataset) -> None:
        """Frames are then loaded with the band by which `predict` knew its images, if they have it."""
        known = next(iter(self._sources or ()), {}).get("band")
        self.bands = (known,) if known in dataset.bands else dataset.bands[:1]
        self.classes = self.own_classes or dataset.classes

    def _entry(self, path: Path) -> dict[str, Any]:
        """What `predict` recorded of a mask."""
        path, masks = path.parent.resolve() / path.stem, self._home / "mask"
        if self._sources is None or not path.is_relative_to(masks):
            return {}
        return self._sources.get(path.relative_to(masks).as_posix())

    def _find(self, name: str) -> Path:
        """Either side may have more folders before the name than the other."""
        key = fold(name)
        alike = self._by_stem[key.rpartition("/")[2]]
        ends = [p for k, p in alike.items() if key.endswith(f"/{k}") or k.endswith(f"/{key}")]
        found = [alike[key]] if key in alike else ends
        if not found:
            raise AgrisimError(
                f"{self._folder} has no mask for {name}: predict every image that is scored, or give `split=`"
            )
        if len(found) > 1 or self._used.setdefault(found[0], name) != name:
            raise AgrisimError(
                f"it is unclear whether {found[0]} is the mask of {name}: give masks their images' folders"
            )
        return found[0]

    def segment(self, frame: Frame, native_mm: float | None) -> np.ndarray:
        return self.guess(frame, native_mm).label

    def guess(self, frame: Frame, native_mm: float | None) -> Guess:
        path = self._find(frame.meta["name"])
        entry = self._entry(path)
        if not _is_of(entry, frame):
            raise AgrisimError(
                f"{path} was predicted from another image than the {frame.meta['name']} that is scored: "
                "predict these images, or give `split=`"
            )
        mask, (height, width) = read_mask(path, self.classes), frame.label.shape
        if not self.own_classes and mask.max() == IGNORE and not mask[mask != IGNORE].any():
            raise AgrisimError(
                f"{path} holds only 0 and 255, which is no class: write each class's index, from 0"
            )
        if not 1 / _MOST_STRETCH <= mask.shape[1] * height / (mask.shape[0] * width) <= _MOST_STRETCH:
            raise AgrisimError(
                f"{path} is {mask.shape[1]}×{mask.shape[0]} but its image is {width}×{height}: "
                "undo any padding, squeezing or turning"
            )
        label = resize_label(mask, (width, height))
        if "plants" not in entry:
            return Guess(label)
        stems = np.reshape([row[1:3] for row in entry["plants"]], (-1, 2))
        kind = np.array([self.classes.names.index(row[0]) for row in entry["plants"]], np.intp)
        return Guess(label, (stems + 0.5) * (width / mask.shape[1]) - 0.5, kind)


def _is_of(entry: dict[str, Any], frame: Frame) -> bool:
    """Whether the image behind a line of sources.jsonl is this one, or a copy. True if it cannot be told."""
    if entry.get("band") not in frame.layers:
        return True
    look = fingerprint(frame.layers[entry["band"]])
    return look == entry["look"] or look in Fingerprints([entry["look"]])
