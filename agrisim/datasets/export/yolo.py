"""YOLO: one polygon for each plant, and beside them the same dataset with plain boxes."""

import shutil
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import yaml

from agrisim.datasets.export.polygons import outline
from agrisim.datasets.export.source import Format, Source
from agrisim.datasets.splits import SPLITS

_VARIANTS = (".", "boxes")
# Polygons join pixel centres. Some readers round and others truncate: both land on the pixel from here.
_INTO_PIXEL = 0.45
_NEGLIGIBLE = 0.01


class Yolo(Format):
    layers = ("rgb", "plant")

    def folders(self) -> Iterator[str]:
        return (f"{v}/{kind}/{split}" for v in _VARIANTS for kind in ("images", "labels") for split in SPLITS)

    def convert(self, source: Source) -> tuple[int, int]:
        """Returns the pixels of plants that have an outline, and of those that are too far for one."""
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
            if np.count_nonzero(mask) >= max(1, self.options.min_area):
                kind = self.class_of(plant) - 1
                segments.append(
                    f"{kind} {ring_coordinates(outline(mask) + np.array([x, y]), width, height)}\n"
                )
                box = ((x + w / 2) / width, (y + h / 2) / height, w / width, h / height)
                boxes.append(f"{kind} {' '.join(f'{value:.6f}' for value in box)}\n")
        for variant, lines in zip(_VARIANTS, (segments, boxes), strict=True):
            path = self.staging / variant / "labels" / source.split / f"{source.name}.txt"
            path.write_bytes("".join(lines).encode())
        return int(np.count_nonzero(ids)), int(np.count_nonzero(source.far_canopy(ids)))

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        near, far = sum((np.array(pixels) for _, pixels in converted), np.zeros(2, int))
        if far > _NEGLIGIBLE * (near + far):
            self.notes.append(
                f"{far / (near + far):.0%} of the plants' pixels are too far away to have outlines, and YOLO "
                "takes them for background: masks and coco keep them"
            )
        plants = self.classes.members[1:]
        # Without a `path`, the folders are found beside this file, wherever it is moved.
        config = {**{split: f"images/{split}" for split in SPLITS}, "nc": len(plants)}
        config |= {"names": [plant.name for plant in plants], "roles": [plant.role for plant in plants]}
        for variant in _VARIANTS:
            (self.staging / variant / "data.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def ring_coordinates(ring: np.ndarray, width: int, height: int) -> str:
    words = np.stack([_fractions(width)[ring[:, 0]], _fractions(height)[ring[:, 1]]], axis=1).ravel().tolist()
    # A dot or a line has too few points and no area: two more inside its first pixel give it both.
    if len(ring) < 3 or (ring == ring[0]).all(axis=0).any():
        x, y = ring[0].tolist()
        words += [f"{(x + 0.05) / width:.6f}", words[1], words[0], f"{(y + 0.05) / height:.6f}"]
    return " ".join(words)


@cache
def _fractions(side: int) -> np.ndarray:
    return np.array([f"{(pixel + _INTO_PIXEL) / side:.6f}" for pixel in range(side)], object)
