"""The ground resolution at which each image is taken."""

import statistics
from collections.abc import Sequence

from agrisim.datasets.read.sample import Sample
from agrisim.learn.inputs import Inputs


class Resolutions:
    """Each image's millimetres per pixel. Rendered frames share their median, and so keep their variety."""

    def __init__(self, samples: Sequence[Sample], given: float | None) -> None:
        self._surveyed, self.given = samples[:: 1 + len(samples) // 200], given
        recorded = [mm for s in self._surveyed if not s.georeference() and (mm := s.mm_per_pixel())]
        self.rendered = statistics.median(recorded) if recorded else None

    def of(self, sample: Sample) -> float | None:
        if place := sample.georeference():
            return place.mm_per_pixel
        own = sample.mm_per_pixel()
        return (self.rendered or own) if own else self.given

    def describe(self, inputs: Inputs) -> str:
        scales = list(dict.fromkeys(inputs.describe_scale(self.of(sample)) for sample in self._surveyed))
        return " or ".join(scales[:3]) + " or the like" * (len(scales) > 3)
