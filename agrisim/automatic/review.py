"""A finished model looked over on its own photos."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter
from scipy.spatial.distance import cdist

from agrisim.automatic.descriptors import OwnFeatures
from agrisim.automatic.trust import Signs, Verdict
from agrisim.datasets.read import Dataset
from agrisim.errors import AgrisimError
from agrisim.frame import CROP, WEED
from agrisim.learn.builtin import builtin
from agrisim.learn.metrics import class_scores, confusion
from agrisim.learn.model import Model
from agrisim.learn.scale import PHOTOS

REVIEW = "review.json"
_UNUSUAL = 1.8  # Times the usual distance from a photo to the third of the photos that are most like it.


@dataclass(frozen=True)
class PhotoReview:
    name: str
    crop_cover: float
    weed_cover: float
    labelled: bool
    unusual: bool
    """Whether it is unlike every other photo that the model learned from."""


@dataclass(frozen=True)
class Review:
    crop: str
    verdict: Verdict
    worth_labelling: list[str]
    """Photos by name, the most useful first."""
    signs: Signs
    photos: list[PhotoReview]
    """Those that the model learned from, and as many of the others."""
    labels_used: int
    notes: list[str]

    def encode(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return TypeAdapter(cls).validate_json(path.read_bytes())
        except ValueError:
            raise AgrisimError(f"{path} is damaged: add `overwrite=True` to start again") from None


def resemblance(photos: Dataset, model: Model, long_side: int) -> dict[str, float]:
    frames = (sample.load_bands(model.bands) for sample in photos.spread(2 * PHOTOS).samples)
    return builtin().resemblance(builtin().model(None, model.bands, model.net.device), frames, long_side)


def look_over(model: Model, studied: Dataset, others: Dataset) -> list[PhotoReview]:
    describe, covers, looks = OwnFeatures(model), [], []
    samples = [*studied.samples, *others.samples]
    for sample in samples:
        image = model.inputs.prepare(sample.load_bands(model.bands), None)
        label = model.label(image)
        covers.append([float((label == kind).sum() / max(1, (label <= WEED).sum())) for kind in (CROP, WEED)])
        looks.append(describe(image, image.counted()).mean((0, 1)).numpy())
    return [
        PhotoReview(sample.name, crop, weed, bool(sample.annotation), bool(odd))
        for sample, (crop, weed), odd in zip(samples, covers, unusual(looks, len(studied)), strict=True)
    ]


def unusual(looks: Sequence[np.ndarray], learned: int) -> np.ndarray:
    """Which lie far from most of the first `learned`. A few strays that are alike do not hide each other."""
    reach = np.sort(cdist(np.stack(looks), np.stack(looks[:learned])))[:, -(-learned // 3)]
    return reach > _UNUSUAL * np.median(reach)


def on_labels(model: Model, labelled: Dataset) -> float | None:
    """Plant IoU on some of these photos. A class that their labels hardly have does not count."""
    if not labelled:
        return None
    frames = (sample.load(model.bands) for sample in labelled.spread(PHOTOS).samples)
    matrix = np.sum([confusion(frame.label, model.segment(frame, None)) for frame in frames], 0)
    pixels = matrix.sum(1)[1:]
    scores = class_scores(matrix)["iou"][1:3][pixels > 0.1 * pixels.max()]
    return float(scores.mean()) if len(scores) else None
