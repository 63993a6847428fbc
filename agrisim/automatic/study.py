"""A field's photos studied together: their first labels, and what those say about the field."""

import io
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from torch import Tensor

from agrisim.automatic.asking import worth_labelling
from agrisim.automatic.descriptors import OwnFeatures, best_describer
from agrisim.automatic.first_labels import first_labels
from agrisim.automatic.method import Method
from agrisim.datasets.read import Dataset
from agrisim.io.threads import map_in_threads
from agrisim.learn.inputs import WorkingImage, resize_label
from agrisim.learn.model import Model

ASKED = 3


@dataclass(frozen=True)
class Findings:
    agreement: float
    """The plant IoU, from 0 to 1, of the network's labels against the field's consensus."""
    worth_labelling: list[str]
    """Photos by name, the most useful first."""
    notes: list[str]


@dataclass(frozen=True)
class Study:
    labels: list[np.ndarray]
    """For each photo, at working scale."""
    findings: Findings

    def encode(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, *self.labels, findings=json.dumps(asdict(self.findings)))
        return file.getvalue()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            labels = [stored[f"arr_{number}"] for number in range(len(stored) - 1)]
            return cls(labels, Findings(**json.loads(stored["findings"].item())))


def working_images(model: Model, photos: Dataset) -> list[tuple[WorkingImage, np.ndarray | None]]:
    """Each photo at the model's long side, with its label if it has one."""

    def prepared(index: int) -> tuple[WorkingImage, np.ndarray | None]:
        frame = photos.load(index, model.bands)
        image, label = model.inputs.prepare(frame, None), frame.layers.get("label")
        return image, None if label is None else resize_label(
            label, (image.pixels.shape[1], image.pixels.shape[0])
        )

    return list(map_in_threads(prepared, range(len(photos))))


def study(
    model: Model, photos: Dataset, zooms: list[float], method: Method, tick: Callable[[float], None]
) -> Study:
    """The model looks at the photos at these multiples of its long side. `tick` hears the share done."""
    images, truths = zip(*working_images(model, photos), strict=True)
    notes: list[str] = []
    found = first_labels(
        model,
        images,
        truths,
        zooms,
        best_describer(model, notes.append) if method.dino else OwnFeatures(model),
        likeness=method.likeness,
        rows=method.rows,
        tick=lambda done: tick(done / len(images) / 2),
    )
    done = [number for number, truth in enumerate(truths) if truth is not None]
    asked = worth_labelling(found.patches, found.first, found.agreed, done, ASKED)
    cover = found.patches.cover
    findings = Findings(
        _overlap(found.first > 0, found.agreed > 0, cover),
        [photos.samples[number].name for number in asked],
        notes,
    )
    return Study(
        [own if truth is None else truth for own, truth in zip(found.labels, truths, strict=True)], findings
    )


def _overlap(crop: Tensor, other: Tensor, cover: Tensor) -> float:
    """A class that neither finds much of says little, so a few patches count as agreed."""
    slack = 0.02 * float(cover.sum()) + 1e-6
    pairs = ((crop, other), (~crop, ~other))
    return sum(float((cover[a & b].sum() + slack) / (cover[a | b].sum() + slack)) for a, b in pairs) / 2
