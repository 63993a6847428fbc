"""Bonnet's layout: images, grey labels and the data.yaml of its crop and weed task."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import yaml

from agrisim.datasets.codec import encode_png
from agrisim.datasets.export.source import Format, Source
from agrisim.frame import CLASSES, PALETTE

_FOLDERS = {"train": "train", "val": "valid", "test": "test"}
_GREYS = {"soil": 0, "weed": 128, "crop": 255}  # in the order of Bonnet's class indices


class Bonnet(Format):
    layers = ("rgb", "label")

    @property
    def _has_nir(self) -> bool:
        return all(manifest.layers.get("nir") == manifest.frames for manifest in self.manifests)

    def folders(self) -> Iterator[str]:
        kinds = ("img", "lbl", "nir") if self._has_nir else ("img", "lbl")
        return (f"{split}/{kind}" for split in _FOLDERS.values() for kind in kinds)

    def convert(self, source: Source) -> None:
        folder = self.staging / _FOLDERS[source.split]
        source.copy_image("rgb", folder / "img")
        if self._has_nir:
            source.copy_image("nir", folder / "nir")
        greys = np.array([_GREYS[name] for name in CLASSES], np.uint8).take(source.read("label"))
        (folder / "lbl" / f"{source.name}.png").write_bytes(encode_png(greys))

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        super().gather(converted)
        config = {
            "name": "general",
            "data_dir": str(self.out.resolve()),
            "buff": True,
            "buff_nr": 100,
            "label_map": {grey: name for name, grey in _GREYS.items()},
            "label_remap": {grey: number for number, grey in enumerate(_GREYS.values())},
            "color_map": {grey: PALETTE[CLASSES.index(name), ::-1].tolist() for name, grey in _GREYS.items()},
            "img_prop": {"width": 512, "height": 384, "depth": 3},
            "force_resize": True,
            "force_remap": False,
        }
        (self.staging / "data.yaml").write_text(
            yaml.safe_dump(config, sort_keys=False, default_flow_style=None)
        )
