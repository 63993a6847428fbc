"""COCO: exact masks as run lengths or polygons, boxes and a stem keypoint for each plant."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from pycocotools import mask as coco_mask

from agrisim.datasets.export.polygons import edge_polygons
from agrisim.datasets.export.source import Format, Source
from agrisim.datasets.splits import SPLITS

_HIDDEN, _VISIBLE = 1, 2


class Coco(Format):
    layers = ("rgb", "plant")

    def folders(self) -> Iterator[str]:
        yield "annotations"
        yield from (f"images/{split}" for split in SPLITS)

    def convert(self, source: Source) -> tuple[str, list[dict[str, Any]]]:
        image = source.copy_image("rgb", self.staging / "images" / source.split)
        ids = source.read("plant")
        whole = source.read("amodal") if self.options.amodal else ids[..., None]
        visible = run_length_masks(ids)
        layers = (
            [run_length_masks(layer) for layer in np.moveaxis(whole, 2, 0)] if self.options.amodal else []
        )
        annotations = []
        for plant in source.plants():
            seen = visible.get(number := plant["id"])
            if seen and coco_mask.area(seen) >= self.options.min_area:
                mask = (
                    coco_mask.merge([seen, *(own[number] for own in layers if number in own)])
                    if layers
                    else seen
                )
                keypoint = stem_keypoint(plant["stem"], *source.manifest.size)
                annotation = self._annotation(source, self.class_of(plant), mask)
                annotation |= {
                    "keypoints": keypoint,
                    "num_keypoints": int(keypoint[2] > 0),
                    "attributes": {key: plant[key] for key in ("uid", "species", "stage", "visible")},
                }
                if self.options.polygons:
                    x, y, w, h = annotation["bbox"]
                    rings = edge_polygons((whole[y : y + h, x : x + w] == number).any(2))
                    annotation["segmentation"] = [
                        (ring + np.array([x, y])).ravel().tolist() for ring in rings
                    ]
                if self.options.amodal:
                    hidden = 1 - float(coco_mask.area(seen)) / annotation["area"]
                    annotation |= {"visible_mask": _as_json(seen), "occlude_rate": round(hidden, 4)}
                annotations.append(annotation)
        roles = self.classes.roles[: len(self.classes)].tolist()
        crowd = {"iscrowd": 1, "keypoints": [0, 0, 0], "num_keypoints": 0}
        for role, mask in run_length_masks(source.far_canopy(ids)).items():
            categories = (value for value, own in enumerate(roles) if own == role)
            annotations += [self._annotation(source, category, mask) | crowd for category in categories]
        return image.name, annotations

    @staticmethod
    def _annotation(source: Source, category: int, mask: Any) -> dict[str, Any]:
        return {
            "image_id": source.number,
            "category_id": category,
            "segmentation": _as_json(mask),
            "area": int(coco_mask.area(mask)),
            "bbox": coco_mask.toBbox(mask).astype(int).tolist(),
            "iscrowd": 0,
        }

    def gather(self, converted: Iterator[tuple[Source, Any]]) -> None:
        """Each split's two long lists are spooled to disk, so memory stays flat."""
        annotation_ids = count(1)
        with ExitStack() as stack:
            spools = {
                (split, key): stack.enter_context(TemporaryFile(dir=self.staging))
                for split in SPLITS
                for key in ("images", "annotations")
            }
            for source, (file_name, annotations) in converted:
                width, height = source.manifest.size
                image = {
                    "id": source.number,
                    "file_name": file_name,
                    "width": width,
                    "height": height,
                }
                _append(spools[source.split, "images"], [image])
                _append(
                    spools[source.split, "annotations"],
                    [{"id": next(annotation_ids), **a} for a in annotations],
                )
            for split in SPLITS:
                with (self.staging / "annotations" / f"instances_{split}.json").open("wb") as file:
                    file.write(json.dumps(self._header()).encode().removesuffix(b"}"))
                    for key in ("images", "annotations"):
                        file.write(f',\n"{key}": ['.encode())
                        spools[split, key].seek(0)
                        shutil.copyfileobj(spools[split, key], file)
                        file.write(b"]")
                    file.write(b"}\n")

    def _header(self) -> dict[str, Any]:
        """Category ids are the label's values. None is 0, which some trainers keep for the background."""
        shared = {"supercategory": "plant", "keypoints": ["stem"], "skeleton": []}
        categories = [{"id": i, **entry, **shared} for i, entry in enumerate(self.classes.to_json()) if i]
        return {"info": {"description": "Rendered by agrisim"}, "licenses": [], "categories": categories}


def run_length_masks(ids: np.ndarray) -> dict[int, Any]:
    """Every id's mask from one pass over the image, so a thousand plants cost little more than one."""
    flat = ids.ravel(order="F")
    edges = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    owners = flat[edges[:-1]]
    runs = np.flatnonzero(owners)
    runs = runs[np.argsort(owners[runs], kind="stable")]
    present, firsts = np.unique(owners[runs], return_index=True)
    bounds = np.stack([edges[runs], edges[runs + 1]], axis=1)
    masks = {}
    for owner, own_bounds in zip(present.tolist(), np.split(bounds, firsts[1:]), strict=False):
        counts = np.diff(np.concatenate([[0], own_bounds.ravel(), [flat.size]])).tolist()
        plain: Any = {"size": list(ids.shape), "counts": counts if counts[-1] else counts[:-1]}
        masks[owner] = coco_mask.frPyObjects(plain, *ids.shape)
    return masks


def _as_json(mask: Any) -> dict[str, Any]:
    return {"size": mask["size"], "counts": mask["counts"].decode()}


def stem_keypoint(stem: dict[str, Any], width: int, height: int) -> list[float]:
    """COCO counts from a pixel's corner, where the metadata counts from its centre."""
    x, y = (value + 0.5 for value in stem["pixel"])
    if not (0 <= x < width and 0 <= y < height):
        return [0, 0, 0]
    return [round(x, 2), round(y, 2), _HIDDEN if stem["hidden"] else _VISIBLE]


def _append(spool: IO[bytes], records: list[dict[str, Any]]) -> None:
    if records:
        spool.write(
            (b",\n" if spool.tell() else b"") + json.dumps(records, separators=(",", ":"))[1:-1].encode()
        )
