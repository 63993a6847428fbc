"""Labels for a field's photos, from a network that has not seen them and from the field's own consensus."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from agrisim.automatic.consensus import SURE, consensus
from agrisim.automatic.descriptors import Describer
from agrisim.automatic.patches import PlantPatches
from agrisim.datasets.read import IGNORE
from agrisim.frame import CROP, SOIL, WEED
from agrisim.learn.inputs import WorkingImage, resize
from agrisim.learn.model import Model

_FEWEST_PATCHES = 30  # Fewer cannot outvote anything.
_CLEAR = 1.0  # Log-odds against soil, somewhere in a piece.
_DOUBTFUL = 0.5  # Log-odds below which a pixel teaches nothing.
_OWN_PIXEL = 0.1  # The network's say within a patch, where a weed touches the crop.


@dataclass(frozen=True)
class FirstLabels:
    labels: list[np.ndarray]
    """At working scale, with IGNORE where crop or weed is in doubt."""
    patches: PlantPatches
    first: Tensor
    """The network's belief for each patch."""
    agreed: Tensor
    """The field's."""


def margins_at(model: Model, image: WorkingImage, zooms: Sequence[float]) -> np.ndarray:
    """The mean over these enlargements of the image, at its own size.

    A seedling that only the greatest enlargement shows would be outvoted, so there that one counts alone.
    """
    height, width = image.pixels.shape[:2]
    total = closest = np.zeros((2, height, width), np.float32)
    for zoom in sorted(zooms):
        size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
        margins = model.maps(replace(image, pixels=resize(image.pixels, size))).margins
        closest = np.stack([cv2.resize(margin, (width, height)) for margin in margins])
        total = total + closest
    mean, strongest = total / len(zooms), closest.max(0)
    count, piece = cv2.connectedComponents((strongest > 0).view(np.uint8))
    sure, shared = (
        np.bincount(piece[mask], minlength=count) for mask in (strongest > _CLEAR, mean.max(0) > 0)
    )
    seedling = (sure > 0) & (2 * shared < np.bincount(piece.ravel()))
    return np.where(seedling[piece], closest, mean)


def first_labels(
    model: Model,
    images: Sequence[WorkingImage],
    truths: Sequence[np.ndarray | None],
    zooms: Sequence[float],
    describe: Describer,
    *,
    likeness: bool = True,
    rows: bool = True,
    tick: Callable[[int], None] = lambda _: None,
) -> FirstLabels:
    """`truths` are the labels that some photos have, at working scale."""
    plants, leads, outside = [], [], []
    for image, truth in zip(images, truths, strict=True):
        crop, weed = margins_at(model, image, zooms)
        outside.append(~image.counted())
        found = np.maximum(crop, weed) > 0 if truth is None else (truth == CROP) | (truth == WEED)
        plants.append(found & ~outside[-1])
        leads.append((crop - weed).clip(-SURE, SURE).astype(np.float16))
        tick(len(plants))

    def described() -> Iterator[Tensor]:
        for done, (image, mask) in enumerate(zip(images, plants, strict=True), 1):
            yield describe(image, mask)
            tick(len(images) + done)

    patches = PlantPatches(plants, described())
    first = agreed = patches.means(leads)
    if likeness and len(patches) >= _FEWEST_PATCHES:
        known = patches.means(np.zeros(1) if truth is None else 2.0 * (truth == CROP) - 1 for truth in truths)
        agreed = consensus(patches, first, torch.where(known.abs() > 0.5, known.sign(), 0), rows)
    labels = []
    for belief, lead, mask, unseen in zip(patches.spread(agreed), leads, plants, outside, strict=True):
        belief += _OWN_PIXEL * lead
        kind = np.select([belief > _DOUBTFUL, belief < -_DOUBTFUL], [CROP, WEED], IGNORE)
        labels.append(np.select([unseen, mask], [IGNORE, kind], SOIL).astype(np.uint8))
    return FirstLabels(labels, patches, first, agreed)
