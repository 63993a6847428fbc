"""The frames to export, and what a format has to provide."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from agrisim.datasets.codec import as_8_bit_png, decode_layer
from agrisim.datasets.files import META, find_file
from agrisim.datasets.manifest import Manifest
from agrisim.frame import CLASSES

PLANT_CLASSES = CLASSES[1:]


@dataclass(frozen=True)
class Source:
    """One stored frame."""

    root: Path
    manifest: Manifest
    index: int
    name: str  # the file stem, unique in the export
    number: int  # from 1, unique in the export

    @property
    def split(self) -> str:
        return self.manifest.split_of(self.index)

    def read(self, layer: str) -> np.ndarray:
        return decode_layer(self._path(layer), self.manifest.size)

    def plants(self) -> list[dict[str, Any]]:
        return json.loads(self._path(META).read_bytes())["plants"]

    def copy_image(self, layer: str, folder: Path) -> Path:
        """A copy, not a link, since some trainers rewrite their images in place."""
        path = folder / f"{self.name}.png"
        path.write_bytes(as_8_bit_png(self._path(layer), self.manifest.size))
        return path

    def _path(self, part: str) -> Path:
        if path := find_file(self.root, part, self.index):
            return path
        raise ValueError(f"its {part} file is missing")


class Format:
    """Writes into `staging`, whose contents move to `out` once they are complete."""

    layers: ClassVar[tuple[str, ...]]

    def __init__(self, staging: Path, out: Path, manifests: list[Manifest]) -> None:
        self.staging, self.out, self.manifests = staging, out, manifests

    def folders(self) -> Iterator[str]:
        raise NotImplementedError

    def convert(self, source: Source) -> Any:
        """Write one frame's own files. Runs on many threads at once."""
        raise NotImplementedError

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        """Take what `convert` returned, in order, and write the files that frames share."""
        for _ in converted:
            pass
