"""PhenoBench: semantics, plant and leaf instances, and how much of each is visible."""

from collections.abc import Iterator

import numpy as np

from agrisim.datasets.codec import encode_png
from agrisim.datasets.export.source import Format, Source
from agrisim.datasets.splits import SPLITS
from agrisim.errors import AgrisimError
from agrisim.frame import CROP

_MAPS = ("semantics", "plant_instances", "leaf_instances", "plant_visibility", "leaf_visibility")
_PARTIAL = 2  # added to the class of a plant that is at most half visible
_LARGEST_ID = 32767  # the devkit's evaluation reads 16-bit PNGs as signed


class PhenoBench(Format):
    layers = ("rgb", "plant", "leaf")

    def folders(self) -> Iterator[str]:
        return (f"{split}/{kind}" for split in SPLITS for kind in ("images", *_MAPS))

    def convert(self, source: Source) -> None:
        folder = self.staging / source.split
        source.copy_image("rgb", folder / "images", allow_jpeg=False)  # Its labels have the same name.
        ids, classes = source.read("plant"), source.by_plant(self.class_of)
        shares = source.by_plant(lambda plant: round(255 * plant["visible"]))
        edge_shares = shares[_edge(ids)]
        plant_visibility = _visibility(ids, edge_shares, len(classes))
        semantics = (
            (classes + _PARTIAL * ((classes > 0) & (plant_visibility < 128))).astype(np.uint16).take(ids)
        )
        semantics += source.far_canopy(ids)
        # PhenoBench has the leaves of crops only.
        leaves = source.read("leaf") * ((semantics == CROP) | (semantics == CROP + _PARTIAL))
        leaf_visibility = _visibility(leaves, edge_shares, int(leaves.max()) + 1)
        instances = (_small_ids(ids), _small_ids(leaves))
        maps = (semantics, *instances, plant_visibility.take(ids), leaf_visibility.take(leaves))
        for kind, pixels in zip(_MAPS, maps, strict=True):
            (folder / kind / f"{source.name}.png").write_bytes(encode_png(pixels))


def _edge(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _visibility(ids: np.ndarray, edge_shares: np.ndarray, count: int) -> np.ndarray:
    """By id. In PhenoBench only the image's edge takes visibility away: a weed under a leaf still counts."""
    visibility = np.full(count, 255, np.uint8)
    visibility[_edge(ids)] = edge_shares
    visibility[0] = 0
    return visibility


def _small_ids(ids: np.ndarray) -> np.ndarray:
    if ids.max() > _LARGEST_ID:
        present = np.union1d(ids, [0])
        if len(present) > _LARGEST_ID + 1:
            raise AgrisimError(f"PhenoBench holds {_LARGEST_ID:,} plants or leaves a frame: lower the camera")
        ids = np.searchsorted(present, ids)
    return ids.astype(np.uint16, copy=False)
