"""Read every file of a rendered dataset's listed frames, to find what is missing or damaged."""

import json
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from agrisim.classes import SKY
from agrisim.datasets.codec import decode_layer
from agrisim.datasets.files import META, find_file, stored_frames
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.split_lists import frame_splits
from agrisim.io.threads import map_in_threads


@dataclass
class Report:
    manifest: Manifest
    splits: Counter[str | None]  # None counts the frames that were taken off the lists
    class_pixels: np.ndarray
    sky_pixels: np.ndarray = field(default_factory=lambda: np.zeros(2, np.int64))  # ground, sky
    missing: dict[str, array] = field(default_factory=dict)  # layer or `meta` -> indices
    damaged: list[Path] = field(default_factory=list)

    @property
    def clean(self) -> bool:
        return not self.missing and not self.damaged

    @property
    def class_shares(self) -> dict[str, float]:
        total = self.class_pixels.sum()
        return dict(zip(self.manifest.classes, self.class_pixels / total, strict=True)) if total else {}

    @property
    def sky_share(self) -> float:
        """Of the frames that have that layer. The label counts it as soil."""
        return self.sky_pixels[1] / max(self.sky_pixels.sum(), 1)

    def repair_commands(self, root: Path) -> list[str]:
        """One for each length of layer, so that none renders more than was once asked for."""
        broken = {*self.missing, *(path.parent.name for path in self.damaged)}
        counts = self.manifest.layers
        if META in broken:
            broken.add(max(counts, key=counts.__getitem__))
        by_length: dict[int, list[str]] = {}
        for layer in filter(broken.__contains__, counts):
            by_length.setdefault(counts[layer], []).append(layer)
        return [self.manifest.render_command(root, layers, frames) for frames, layers in by_length.items()]


def check_dataset(root: Path) -> Report:
    manifest = Manifest.load(root)
    splits = frame_splits(root, manifest)
    report = Report(manifest, Counter(splits), np.zeros(len(manifest.classes), np.int64))
    parts = {**manifest.layers, META: manifest.frames}

    def found_files() -> Iterator[Path]:
        for part, frames in parts.items():
            for index, stored in enumerate(stored_frames(root, part, frames)):
                if splits[index] is None:
                    continue
                if path := stored and find_file(root, part, index):
                    yield path
                else:
                    report.missing.setdefault(part, array("I")).append(index)

    for path, class_pixels in map_in_threads(lambda path: (path, _examine(path, manifest)), found_files()):
        if class_pixels is None:
            report.damaged.append(path)
        elif path.parent.name == SKY:
            report.sky_pixels += class_pixels
        elif class_pixels:
            report.class_pixels += class_pixels
    return report


def _examine(path: Path, manifest: Manifest) -> list[int] | None:
    """The pixels of each class that a sound file adds, or None for a damaged one."""
    part = path.parent.name
    try:
        if part == META:
            meta = json.loads(path.read_bytes())
            return [] if isinstance(meta, dict) and "plants" in meta else None
        pixels = decode_layer(path, manifest.size)
    except (ValueError, RecursionError):
        return None
    if part == "rgb" and pixels.shape[2:] != (3,):
        return None
    if part == "amodal" and (pixels.ndim != 3 or pixels.dtype.kind != "u"):
        return None
    if part not in ("label", SKY):
        return []
    classes = range(2 if part == SKY else len(manifest.classes))
    counts = [int(np.count_nonzero(pixels == value)) for value in classes]
    return counts if pixels.ndim == 2 and sum(counts) == pixels.size else None
