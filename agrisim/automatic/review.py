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
from agrisim.automatic.stages import Fitted
from agrisim.automatic.study import Findings
from agrisim.automatic.trust import Signs, Verdict, judge
from agrisim.datasets.read import Dataset
from agrisim.frame import CROP, WEED
from agrisim.learn.builtin import builtin
from agrisim.learn.model import Model
from agrisim.learn.scale import PHOTOS

REVIEW = "review.json"
_UNUSUAL = 2.0  # Times the usual distance from a photo to the one most like it.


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
        return TypeAdapter(cls).validate_python(json.loads(path.read_bytes()))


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
    """Which lie far from each of the first `learned` but themselves."""
    distances = cdist(np.stack(looks), np.stack(looks[:learned]))
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(1)
    # Frames that overlap are far closer than photos of one field need to be.
    return nearest > max(_UNUSUAL * np.median(nearest), np.quantile(distances[np.isfinite(distances)], 0.75))


def review(
    crop: str,
    photos: list[PhotoReview],
    findings: Findings,
    looks_like: dict[str, float],
    fitted: Fitted,
    labels: int,
) -> Review:
    covers = np.mean([[photo.crop_cover, photo.weed_cover] for photo in photos], 0).tolist()
    given = fitted.mm_per_pixel if fitted.mm_per_pixel != fitted.mm_by_the_plants else None
    signs = Signs(
        findings.agreement, findings.clarity, covers[0], covers[1], looks_like, given, fitted.mm_by_the_plants
    )
    verdict = judge(signs, crop, bool(labels))
    return Review(crop, verdict, findings.worth_labelling, signs, photos, labels, fitted.notes)
