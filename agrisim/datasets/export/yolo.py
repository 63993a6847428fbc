"""YOLO: one polygon for each plant, and beside them the same dataset with plain boxes."""

import shutil
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np
import yaml

from agrisim.datasets.export.source import PLANT_CLASSES, Format, Source
from agrisim.datasets.splits import SPLITS

_VARIANTS = (".", "boxes")
# Polygons join pixel centres. Some readers round and others truncate: both land on the pixel from here.
_INTO_PIXEL = 0.45


class Yolo(Format):
    layers = ("rgb", "plant")

    def folders(self) -> Iterator[str]:
        return (f"{v}/{kind}/{split}" for v in _VARIANTS for kind in ("images", "labels") for split in SPLITS)

    def convert(self, source: Source) -> None:
        image = source.copy_image("rgb", self.staging / "images" / source.split)
        twin = self.staging / "boxes/images" / source.split / image.name
        try:
            twin.hardlink_to(image)
        except OSError:  # FAT and some network drives have no links
            shutil.copyfile(image, twin)

        ids = source.read("plant")
        height, width = ids.shape
        segments, boxes = [], []
        for plant in source.plants():
            x, y, w, h = plant["box"]
            mask = ids[y : y + h, x : x + w] == plant["id"]
            if mask.any():
                kind = PLANT_CLASSES.index(plant["class"])
                segments.append(f"{kind} {_coordinates(outline(mask) + np.array([x, y]), width, height)}\n")
                box = ((x + w / 2) / width, (y + h / 2) / height, w / width, h / height)
                boxes.append(f"{kind} {' '.join(f'{value:.6f}' for value in box)}\n")
        for variant, lines in zip(_VARIANTS, (segments, boxes), strict=True):
            path = self.staging / variant / "labels" / source.split / f"{source.name}.txt"
            path.write_bytes("".join(lines).encode())

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        super().gather(converted)
        # Without a `path`, the folders are found beside this file, wherever it is moved.
        config = {**{split: f"images/{split}" for split in SPLITS}, "nc": 2, "names": list(PLANT_CLASSES)}
        for variant in _VARIANTS:
            (self.staging / variant / "data.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def outline(mask: np.ndarray) -> np.ndarray:
    """One ring of (x, y) for the whole mask. Lines of no width lead to its other parts and its holes."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    ring, *others = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    x, y = ring.mean(axis=0)
    for part in sorted(others, key=lambda part: (part[0, 0] - x) ** 2 + (part[0, 1] - y) ** 2):
        entry = _nearest(part, ring[_nearest(ring, part[0])])
        departure = _nearest(ring, part[entry])
        ring = np.concatenate([ring[: departure + 1], part[entry:], part[: entry + 1], ring[departure:]])
    return ring


def _nearest(points: np.ndarray, target: np.ndarray) -> int:
    return int(((points[:, 0] - target[0]) ** 2 + (points[:, 1] - target[1]) ** 2).argmin())


def _coordinates(ring: np.ndarray, width: int, height: int) -> str:
    words = np.stack([_fractions(width)[ring[:, 0]], _fractions(height)[ring[:, 1]]], axis=1).ravel().tolist()
    # A dot or a line has too few points and no area: two more inside its first pixel give it both.
    if len(ring) < 3 or (ring == ring[0]).all(axis=0).any():
        x, y = ring[0].tolist()
        words += [f"{(x + 0.05) / width:.6f}", words[1], words[0], f"{(y + 0.05) / height:.6f}"]
    return " ".join(words)


@cache
def _fractions(side: int) -> np.ndarray:
    return np.array([f"{(pixel + _INTO_PIXEL) / side:.6f}" for pixel in range(side)], object)
