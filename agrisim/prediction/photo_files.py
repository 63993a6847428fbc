"""The files that `predict` writes for photos."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from agrisim.datasets.codec import encode_png
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.io.cache import digest, file_digest
from agrisim.io.geotiff import encode_mask
from agrisim.io.output import OutputFolder
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.maps import Maps
from agrisim.learn.model import Model
from agrisim.learn.pictures import encode_jpeg, label_palette, mark_stems, overlay
from agrisim.learn.plants import plants_of
from agrisim.prediction.instances import coco_annotations, write_coco, yolo_lines, yolo_names
from agrisim.prediction.orthomosaic.run import finished_maps
from agrisim.prediction.plant_table import PLANT_TABLE, plant_rows, read_rows, write_table
from agrisim.prediction.sources import SOURCES, Sources
from agrisim.prediction.video.files import recorded_plants

COCO_FILE, YOLO_FILE = "instances.json", "data.yaml"
_GREYS = np.arange(256, dtype=np.uint8).repeat(3).reshape(-1, 3)


@dataclass(frozen=True)
class Photo:
    """An image that is ready for the network."""

    sample: Sample
    picture: np.ndarray
    look: str
    """The fingerprint of its first band, by which `evaluate` knows it."""
    image: WorkingImage


class PhotoFiles:
    """`extras` are any of confidence, coco and yolo. A folder goes on writing those that it has."""

    def __init__(self, output: OutputFolder, model: Model, extras: set[str]) -> None:
        self.output, self._model = output, model
        if (output.root / SOURCES).exists() and not output.has(SOURCES):  # Of the settings being replaced.
            for name in (PLANT_TABLE, COCO_FILE, YOLO_FILE, SOURCES):
                (output.root / name).unlink(missing_ok=True)
        self._sources = Sources(output.root)
        self.extras = extras | self._sources.extras

    def _source(self, sample: Sample) -> str:
        return digest([file_digest(path) for band in self._model.bands for path in sample.files_of(band)])

    def earlier_mask(self, sample: Sample, overwrite: bool) -> Path | None:
        """If an earlier run wrote all that is wanted of this image."""
        entry = self._sources.get(sample.name)
        if not entry or not self.output.has(entry["mask"]):
            return None
        mask = self.output.root / entry["mask"]
        if entry["source"] == self._source(sample):
            listed = "plants" in entry and self.extras <= set(entry["extras"])
            return mask if listed and all(map(self.output.has, entry["files"])) else None
        if not overwrite:
            raise AgrisimError(
                f"{mask} is of another image than {sample.image}: "
                "give `out=` another folder, or add `overwrite=True`"
            )
        return None

    def write(self, photo: Photo, maps: Maps) -> tuple[str, Path]:
        sample, classes = photo.sample, self._model.classes
        name, place = sample.name, sample.georeference()
        label = maps.label(photo.image)
        plants = plants_of(maps, photo.image, classes, label)
        marked = mark_stems(overlay(photo.picture, label, classes), plants.stems, plants.kind, classes)
        suffix = "tif" if place else "png"
        mask = f"mask/{name}.{suffix}"
        files = {
            f"overlay/{name}.jpg": encode_jpeg(marked, 90),
            mask: encode_mask(label, classes.palette, place)
            if place
            else encode_png(label, label_palette(label, classes)),
        }
        entry: dict[str, Any] = {"name": name, "source": self._source(sample), "mask": mask}
        entry |= {"band": self._model.bands[0], "look": photo.look, "extras": sorted(self.extras)}
        entry["plants"] = plant_rows(classes, plants.kind, plants.stems, plants.area, plants.confidence)
        if "confidence" in self.extras:
            percent = maps.confidence(photo.image)
            files[f"confidence/{name}.{suffix}"] = (
                encode_mask(percent, _GREYS, place) if place else encode_png(percent)
            )
        if "yolo" in self.extras:
            files[f"labels/{name}.txt"] = yolo_lines(plants)
        if "coco" in self.extras:
            entry["coco"] = {
                "file_name": str(PurePosixPath(name).parent / sample.image.name),
                "width": label.shape[1],
                "height": label.shape[0],
                "annotations": coco_annotations(plants),
            }
        for path, content in files.items():
            self.output.write(path, content)
        self._sources.add(entry | {"files": list(files)})
        return name, self.output.root / mask

    def write_shared(self) -> int:
        """The files that cover every finished result of the folder. Returns how many plants they list."""
        classes, maps = self._model.classes, finished_maps(self.output)
        replaced = {f"mask/{name}.tif" for name in maps}
        photos = (entry for entry in self._sources if entry["mask"] not in replaced)
        rows = chain(
            ([entry["name"], *row] for entry in photos for row in entry.get("plants", ())),
            recorded_plants(self.output),
            chain.from_iterable(map(read_rows, maps.values())),
        )
        with self.output.open(PLANT_TABLE) as file:
            count = write_table(file, rows)
        if "coco" in self.extras:
            with self.output.open(COCO_FILE) as file:
                write_coco(file, classes, (entry["coco"] for entry in self._sources if "coco" in entry))
        if "yolo" in self.extras:
            self.output.write(YOLO_FILE, yolo_names(classes))
        return count
