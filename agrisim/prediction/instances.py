"""Predicted plants as COCO and YOLO polygons."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
import yaml
from scipy.ndimage import find_objects

from agrisim.classes import Classes
from agrisim.datasets.export.coco import stem_keypoint
from agrisim.datasets.export.polygons import edge_polygons, outline
from agrisim.datasets.export.yolo import ring_coordinates
from agrisim.learn.plants import Plants

_DESCRIPTION = "Model-labelled by agrisim"
_SLACK = 0.9  # Pixels that an outline may move. A corner at every pixel would leave nothing to drag by hand.
_CRUMB = 16  # Pixels, below which a plant's loose part or hole is not worth a person's click.


def _cut_outs(plants: Plants) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each plant's row, its mask within its box, and the box's x and y."""
    for row, (rows, columns) in enumerate(find_objects(plants.ids, len(plants))):
        yield row, plants.ids[rows, columns] == row + 1, np.array([columns.start, rows.start])


def _without_crumbs(mask: np.ndarray) -> np.ndarray:
    def kept(part: np.ndarray, connectivity: int) -> np.ndarray:
        _, pieces, sizes, _ = cv2.connectedComponentsWithStats(part.view(np.uint8), connectivity=connectivity)
        areas = sizes[:, cv2.CC_STAT_AREA]
        return part & (areas >= min(_CRUMB, areas[1:].max())).take(pieces.astype(np.intp))

    return ~kept(~np.pad(kept(mask, 8), 1), 4)[1:-1, 1:-1]


def _simplified(ring: np.ndarray) -> np.ndarray:
    fewer = cv2.approxPolyDP(ring.astype(np.int32), _SLACK, True)[:, 0]
    # pycocotools takes four corners' worth of numbers or more; a thread has no width to spare.
    thin = len(fewer) < 4 or cv2.contourArea(fewer) < 0.8 * cv2.contourArea(ring.astype(np.int32))
    return ring if thin else fewer


def coco_annotations(plants: Plants) -> list[dict[str, Any]]:
    """Without the ids, which `write_coco` gives."""
    height, width = plants.ids.shape
    annotations = []
    for row, mask, corner in _cut_outs(plants):
        rings = [_simplified(ring) + corner for ring in edge_polygons(_without_crumbs(mask))]
        keypoint = stem_keypoint({"pixel": plants.stems[row].tolist(), "hidden": False}, width, height)
        annotations.append(
            {
                "category_id": int(plants.kind[row]),
                "segmentation": [ring.ravel().tolist() for ring in rings],
                "area": int(plants.area[row]),
                "bbox": [*corner.tolist(), *mask.shape[::-1]],
                "iscrowd": 0,
                "keypoints": keypoint,
                "num_keypoints": int(keypoint[2] > 0),
                "score": round(float(plants.confidence[row]), 3),
            }
        )
    return annotations


def write_coco(file: BinaryIO, classes: Classes, images: Iterable[dict[str, Any]]) -> None:
    """Each image has `file_name`, `width`, `height` and `annotations`, of which one image's are in memory."""
    shared = {"supercategory": "plant", "keypoints": ["stem"], "skeleton": []}
    categories = [
        {"id": i, **entry, **shared} for i, entry in enumerate(classes.to_json()) if entry["role"] != "soil"
    ]
    header = {"info": {"description": _DESCRIPTION}, "licenses": [], "categories": categories}
    file.write(json.dumps(header).encode().removesuffix(b"}") + b',\n"annotations": [')
    listed, numbers = [], count(1)
    for image_id, image in enumerate(images, 1):
        listed.append({"id": image_id} | {key: image[key] for key in ("file_name", "width", "height")})
        for annotation in image["annotations"]:
            record = {"id": next(numbers), "image_id": image_id} | annotation
            file.write(b",\n" * (record["id"] > 1) + json.dumps(record, separators=(",", ":")).encode())
    file.write(f'],\n"images": {json.dumps(listed)}}}\n'.encode())


def is_model_labelled(path: Path) -> bool:
    """Whether this is a file of `write_coco` that no labelling tool has written anew."""
    with path.open("rb") as file:
        return _DESCRIPTION.encode() in file.read(256)


def yolo_lines(plants: Plants) -> bytes:
    """One image's label file: a class and a polygon for each plant."""
    height, width = plants.ids.shape
    return "".join(
        f"{plants.kind[row] - 1} {ring_coordinates(outline(mask) + corner, width, height)}\n"
        for row, mask, corner in _cut_outs(plants)
    ).encode()


def yolo_names(classes: Classes) -> bytes:
    """`data.yaml`, for photos that are put in `images/` beside `labels/`."""
    plants = classes.members[1:]
    config = {"train": "images", "val": "images", "nc": len(plants)}
    config |= {"names": [plant.name for plant in plants], "roles": [plant.role for plant in plants]}
    return yaml.safe_dump(config, sort_keys=False).encode()
