"""PhenoBench: semantics, plant and leaf instances, and how much of each is visible."""

from collections.abc import Iterator

import numpy as np

from agrisim.datasets.codec import encode_png
from agrisim.datasets.export.source import Format, Source
from agrisim.datasets.splits import SPLITS
from agrisim.errors import AgrisimError
from agrisim.frame import CLASSES, CROP

_MAPS = ("semantics", "plant_instances", "leaf_instances", "plant_visibility", "leaf_visibility")
_PARTIAL = 2  # added to the class of a plant that is at most half visible
_LARGEST_ID = 32767  # the devkit's evaluation reads 16-bit PNGs as signed


class PhenoBench(Format):
    layers = ("rgb", "plant", "leaf")

    def folders(self) -> Iterator[str]:
        return (f"{split}/{kind}" for split in SPLITS for kind in ("images", *_MAPS))

    def convert(self, source: Source) -> None:
        folder = self.staging / source.split
        source.copy_image("rgb", folder / "images")
        ids, plants = source.read("plant"), source.plants()
        # Looked up by plant id: the class in the low byte, the visibility in the high one.
        table = np.zeros(max([int(ids.max()), *(plant["id"] for plant in plants)]) + 1, np.uint16)
        for plant in plants:
            visibility = round(255 * plant["visible"])
            table[plant["id"]] = (
                CLASSES.index(plant["class"]) + _PARTIAL * (visibility < 128) + (visibility << 8)
            )
        looked_up = table.take(ids)
        semantics, visible = looked_up & 255, (looked_up >> 8).astype(np.uint8)
        # PhenoBench has the leaves of crops only.
        leaves = source.read("leaf") * ((semantics == CROP) | (semantics == CROP + _PARTIAL))
        maps = (semantics, _small_ids(ids), _small_ids(leaves), visible, visible * (leaves > 0))
        for kind, pixels in zip(_MAPS, maps, strict=True):
            (folder / kind / f"{source.name}.png").write_bytes(encode_png(pixels))


def _small_ids(ids: np.ndarray) -> np.ndarray:
    if ids.max() > _LARGEST_ID:
        present = np.union1d(ids, [0])
        if len(present) > _LARGEST_ID + 1:
            raise AgrisimError(f"PhenoBench holds {_LARGEST_ID:,} plants or leaves a frame: lower the camera")
        ids = np.searchsorted(present, ids)
    return ids.astype(np.uint16, copy=False)
