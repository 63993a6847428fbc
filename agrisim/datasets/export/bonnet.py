"""Bonnet's layout: images, grey labels and the data.yaml of its crop and weed task."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import yaml

from agrisim.classes import Classes
from agrisim.datasets.codec import encode_png
from agrisim.datasets.export.source import Format, Source

_FOLDERS = {"train": "train", "val": "valid", "test": "test"}
_GREYS = {"soil": 0, "weed": 128, "crop": 255}  # in the order of Bonnet's class indices


class Bonnet(Format):
    layers = ("rgb", "label")

    @property
    def _greys(self) -> dict[str, int]:
        """Other classes than Bonnet's own are stored as their indices."""
        indices = {name: index for index, name in enumerate(self.classes.names)}
        return _GREYS if self.classes == Classes() else indices

    def folders(self) -> Iterator[str]:
        kinds = ("img", "lbl", *self.further_bands)
        return (f"{split}/{kind}" for split in _FOLDERS.values() for kind in kinds)

    def convert(self, source: Source) -> None:
        folder = self.staging / _FOLDERS[source.split]
        source.copy_image("rgb", folder / "img", allow_jpeg=False)  # Its label has the same name.
        for band in self.further_bands:
            source.copy_image(band, folder / band)
        greys = np.zeros(256, np.uint8)  # Bonnet can ignore no pixel.
        greys[: len(self.classes)] = [self._greys[name] for name in self.classes.names]
        (folder / "lbl" / f"{source.name}.png").write_bytes(encode_png(greys.take(self.label(source))))

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        super().gather(converted)
        colours = dict(zip(self.classes.names, self.classes.palette[:, ::-1].tolist(), strict=True))
        config = {
            "name": "general",
            "data_dir": str(self.out.resolve()),
            "buff": True,
            "buff_nr": 100,
            "label_map": {grey: name for name, grey in self._greys.items()},
            "label_remap": {grey: number for number, grey in enumerate(self._greys.values())},
            "color_map": {grey: colours[name] for name, grey in self._greys.items()},
            "img_prop": {"width": 512, "height": 384, "depth": 3},
            "force_resize": True,
            "force_remap": False,
        }
        (self.staging / "data.yaml").write_text(
            yaml.safe_dump(config, sort_keys=False, default_flow_style=None)
        )
