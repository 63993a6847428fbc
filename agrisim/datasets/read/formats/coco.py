"""COCO: polygons, run-length masks and keypoints."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from agrisim.class_names import role_of
from agrisim.classes import ROLES
from agrisim.datasets.read.formats import LabelledImage
from agrisim.datasets.read.named_splits import split_named_in
from agrisim.datasets.read.outlines import Category, Outlines, Shape
from agrisim.datasets.read.regions import CocoRuns, Polygons, Region, as_points
from agrisim.datasets.read.text import expecting
from agrisim.errors import AgrisimError


def parse_coco(values: dict[str, Any], path: Path, digest: str) -> list[LabelledImage]:
    """An image that is listed without annotations is bare soil."""
    with expecting("COCO", path):
        # Roboflow adds a category named after the project, such as "weed", as every class's supercategory.
        projects = [entry["name"] for entry in values["categories"] if entry.get("supercategory") == "none"]
        categories = {str(entry["id"]): _category(entry, projects) for entry in values["categories"]}
        images = {str(image["id"]): image for image in values["images"]}
        if len(images) < len(values["images"]) or len(categories) < len(values["categories"]):
            raise ValueError("two images or two categories have the same id")
        on_centres = _is_traced(values["annotations"])
        shapes = defaultdict(list)
        for entry in values["annotations"]:
            for key, known in (("image_id", images), ("category_id", categories)):
                if str(entry[key]) not in known:
                    raise AgrisimError(f"{path} has an annotation with the unknown {key} {entry[key]!r:.40}")
            category = categories[str(entry["category_id"])]
            shapes[str(entry["image_id"])].append(_shape(entry, category, on_centres))
        labelled = []
        for key, image in images.items():
            size = (int(image["height"]), int(image["width"])) if image.get("height") else None
            outlines = Outlines(path, "COCO", digest + key, shapes[key], size)
            labelled.append(LabelledImage(str(image["file_name"]), outlines, split_named_in(path.stem)))
        return labelled


def _category(category: dict[str, Any], projects: list[str]) -> Category:
    name, parent = str(category["name"]).strip(), category.get("supercategory")
    roles = (category.get("role"), role_of(name), None if parent in projects else parent)
    return Category(name, next((role for role in roles if role in (*ROLES, "ignore")), None))


def _shape(entry: dict[str, Any], category: Category, on_centres: bool) -> Shape:
    # An amodal set's `segmentation` includes what is hidden.
    outline, points = entry.get("visible_mask") or entry.get("segmentation"), entry.get("keypoints")
    # COCO counts from a pixel's corner.
    stem = (float(points[0]) - 0.5, float(points[1]) - 0.5) if points and float(points[2]) else None
    region: Region | None = None
    if isinstance(outline, dict):
        height, width = map(int, outline["size"])
        region = CocoRuns(outline["counts"], (height, width))
    elif rings := _rings(outline):
        region = Polygons(rings, on_centres)
    elif entry.get("bbox"):
        left, top, across, down = map(float, entry["bbox"])
        return Shape(category, Polygons.box(left, top, left + across, top + down), is_box=True, stem=stem)
    return Shape(category, region, stem=stem)


def _rings(outline: Any) -> list[np.ndarray]:
    if not outline or isinstance(outline, dict):
        return []
    return [as_points(ring) for ring in (outline if isinstance(outline[0], list) else [outline]) if ring]


def _is_traced(annotations: list[dict[str, Any]]) -> bool:
    """Whether the polygons were traced from masks through pixel centres, as OpenCV does.

    Their points are whole, and their edges straight or diagonal. Read by COCO's rule, as pixels' corners,
    each plant would lose a rim of half a pixel. A trace along the corners has hardly any diagonals.
    """
    rings = [ring for entry in annotations[:200] for ring in _rings(entry.get("segmentation"))]
    if not rings or (np.concatenate(rings) % 1).any():
        return False
    across, down = np.abs(np.concatenate([ring - np.roll(ring, 1, 0) for ring in rings])).T
    slanted = np.minimum(across, down) > 0
    return bool(slanted.mean() > 0.1 and (across == down)[slanted].mean() > 0.9)
