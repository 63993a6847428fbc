"""Scores, in percent. A class that is neither labelled nor predicted has no IoU and is left out of means."""

from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from agrisim.classes import Classes
from agrisim.datasets.read import IGNORE
from agrisim.frame import CLASSES, CROP, SOIL, WEED

# Sizes are areas in the label's own pixels. Smaller specks are crumbs of a label, not plants.
WEED_SIZES = {"small": 16, "medium": 256, "large": 2048}
COLUMNS = (*CLASSES, "mean", "plants")


def confusion(label: np.ndarray, predicted: np.ndarray, count: int = len(CLASSES)) -> np.ndarray:
    """Pixels by true class (rows) and predicted class (columns)."""
    plants = (label | predicted) != SOIL  # Most pixels are soil on both sides, and need only be counted.
    counted = plants & (label != IGNORE)
    # Where a prediction gives no class, it has found no plant.
    called = np.where(predicted[counted] == IGNORE, SOIL, predicted[counted])
    pairs = label[counted].astype(np.intp) * count + called
    matrix = np.bincount(pairs, minlength=count**2).reshape(count, count)
    matrix[SOIL, SOIL] += plants.size - np.count_nonzero(plants)
    return matrix


def _percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(100.0 * part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    return _percent(np.nansum(values, axis), np.isfinite(values).sum(axis)) / 100


def class_scores(matrices: np.ndarray) -> dict[str, np.ndarray]:
    """For confusion matrices on the last two axes: each class's score, their mean, and that without soil."""
    hits = np.diagonal(matrices, axis1=-2, axis2=-1)
    labelled, predicted, total = matrices.sum(-1), matrices.sum(-2), matrices.sum((-2, -1))[..., None]
    scores = {
        "iou": _percent(hits, labelled + predicted - hits),
        "accuracy": _percent(total - labelled - predicted + 2 * hits, total),
        "recall": _percent(hits, labelled),
        "precision": _percent(hits, predicted),
    }
    return {
        name: np.concatenate([v, _mean(v, -1)[..., None], _mean(v[..., 1:], -1)[..., None]], -1)
        for name, v in scores.items()
    }


def _number(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)


def percent(part: float, whole: float) -> float | None:
    return float(100 * part / whole) if whole else None


def share(row: np.ndarray) -> dict[str, Any]:
    """Of a whole and a part of it."""
    return {"of": int(row[0]), "count": int(row[1]), "percent": percent(row[1], row[0])}


def _named(values: np.ndarray) -> dict[str, float | None]:
    return dict(zip(COLUMNS, map(_number, values), strict=True))


def _plants(label: np.ndarray, predicted: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """Each connected blob's area, and whether at least half of it was called weed."""
    mask = label == kind
    count, blobs = cv2.connectedComponents(mask.view(np.uint8))
    areas = np.bincount(blobs[mask], minlength=count)
    called = np.bincount(blobs[mask & (predicted == WEED)], minlength=count)
    kept = areas >= WEED_SIZES["small"]
    return areas[kept], 2 * called[kept] >= areas[kept]


@dataclass
class ScoreAccumulator:
    """Scores by role: soil, crop and weed. Finer classes are scored too, if both sides have the same."""

    true_classes: Classes = field(default_factory=Classes)
    predicted_classes: Classes = field(default_factory=Classes)
    by_class: np.ndarray | None = None
    names: list[str] = field(default_factory=list)
    matrices: list[np.ndarray] = field(default_factory=list)
    # Rows are the weed sizes and then crops. Columns: how many, and how many of them were called weed.
    plants: np.ndarray = field(default_factory=lambda: np.zeros((len(WEED_SIZES) + 1, 2), np.int64))

    def add(self, name: str, label: np.ndarray, predicted: np.ndarray) -> None:
        self.names.append(name)
        if self.true_classes == self.predicted_classes != Classes():
            matrix = confusion(label, predicted, len(self.true_classes))
            self.by_class = matrix if self.by_class is None else self.by_class + matrix
        label, predicted = (
            cv2.LUT(label, self.true_classes.roles),
            cv2.LUT(predicted, self.predicted_classes.roles),
        )
        self.matrices.append(confusion(label, predicted))
        areas, found = _plants(label, predicted, WEED)
        sizes = np.digitize(areas, list(WEED_SIZES.values())) - 1
        np.add.at(self.plants[:, 0], sizes, 1)
        np.add.at(self.plants[:, 1], sizes[found], 1)
        areas, harmed = _plants(label, predicted, CROP)
        self.plants[-1] += len(areas), harmed.sum()

    def scores(self) -> dict[str, Any]:
        """Ready for JSON."""
        matrices = np.array(self.matrices)
        each = class_scores(matrices)

        weeds = dict(zip(WEED_SIZES, map(share, self.plants[:-1]), strict=True))
        return {
            "images": len(self.names),
            "pooled": {name: _named(values) for name, values in class_scores(matrices.sum(0)).items()},
            "per_image": {name: _named(_mean(values, 0)) for name, values in each.items()},
            "weeds_found": {"all": share(self.plants[:-1].sum(0))} | weeds,
            "crops_called_weed": share(self.plants[-1]),
            "confusion": matrices.sum(0).tolist(),
            "mean_iou_by_image": dict(zip(self.names, map(_number, each["iou"][:, -2]), strict=True)),
            "plant_iou_by_image": dict(zip(self.names, map(_number, each["iou"][:, -1]), strict=True)),
        } | self._class_scores()

    def _class_scores(self) -> dict[str, Any]:
        if self.by_class is None:
            return {}
        scores = class_scores(self.by_class)
        rows = {
            member.name: {"role": member.role} | {name: _number(v[number]) for name, v in scores.items()}
            for number, member in enumerate(self.true_classes)
        }
        return {"classes": rows, "class_confusion": self.by_class.tolist()}
