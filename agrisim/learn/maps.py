"""A network's answer for one image."""

from dataclasses import dataclass

import cv2
import numpy as np

from agrisim.datasets.read import IGNORE
from agrisim.learn.inputs import WorkingImage, resize

STEM_STRIDE = 4
OFFSET_UNIT = 32.0


@dataclass(frozen=True)
class Maps:
    margins: np.ndarray
    """(classes − 1)×H×W at working scale: by how much each logit exceeds soil's."""
    stems: np.ndarray | None = None
    """The maps that `learn.stems` describes, if the network has them."""

    def label(self, image: WorkingImage) -> np.ndarray:
        """Class indices at the frame's own size."""
        label, best = np.zeros(image.shape, np.uint8), np.zeros(image.shape, np.float32)
        for kind, margin in enumerate(self.margins, 1):
            margin = resize(margin[..., None], (image.shape[1], image.shape[0]), cv2.INTER_LINEAR)[..., 0]
            label[margin > best] = kind
            np.maximum(best, margin, out=best)
        if image.valid is not None:
            label[~image.valid] = IGNORE
        return label

    def confidence(self, image: WorkingImage) -> np.ndarray:
        """The likeliest class's probability in percent, at the frame's own size. IGNORE where transparent."""
        best = np.maximum(self.margins.max(0), 0)
        chance = 1 / (np.exp(-best) + sum(np.exp(margin - best) for margin in self.margins))
        percent = cv2.resize(cv2.convertScaleAbs(chance, alpha=100), image.shape[::-1])
        if image.valid is not None:
            percent[~image.valid] = IGNORE
        return percent
