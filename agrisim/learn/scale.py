"""The size at which a model of any scale sees a set of photos best, judged by how wide their leaves are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from agrisim.frame import Frame

if TYPE_CHECKING:
    from agrisim.learn.model import Model

PHOTOS = 6
"""How many are enough to judge by."""
# In pixels. Narrower leaves lose their outline, and of a plant with wider ones the network sees only parts.
NARROWEST_LEAF, WIDEST_LEAF = 7.5, 20.0
USUAL_SIDE = 1024
_SMALLEST_SIDE, _LARGEST_SIDE = 400, 6144
_MOST_ENLARGED = 1.5


def leaf_width(mask: np.ndarray) -> float:
    """In pixels, were the leaves strips."""
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5)[mask > 0].clip(max=max(mask.shape))
    return 4 * (float(depth.mean()) - 0.5)


def leaf_share(model: "Model", frames: Sequence[Frame]) -> float | None:
    """The typical width of the leaves, as a share of the long side. None if there are no plants."""

    def seen_at(side: int) -> float | None:
        inputs, widths = model.inputs.for_frames(None, side), []
        for frame in frames:
            image = inputs.prepare(frame, None)
            plants = (model.maps(image).margins.max(0) > 0) & image.counted()
            widths += [leaf_width(plants.view(np.uint8)) / side] if plants.any() else []
        return float(np.median(widths)) if widths else None

    native = _native_side(frames)
    share = seen_at(max(16, min(USUAL_SIDE, native)))
    # In a very large photo, the plants may have been shrunk to specks.
    if native > 2 * USUAL_SIDE and (share is None or share * USUAL_SIDE < NARROWEST_LEAF):
        return seen_at(min(native, 3 * USUAL_SIDE))
    return share


def side_for(share: float | None, frames: Sequence[Frame], widest: float = WIDEST_LEAF) -> int:
    """The long side nearest to the usual one at which leaves of this share are neither narrow nor wide."""
    native = _native_side(frames)
    side = float(min(USUAL_SIDE, native))
    if share:
        side = float(np.clip(side, NARROWEST_LEAF / share, widest / share))
    most = min(_MOST_ENLARGED * native, _LARGEST_SIDE)
    return max(16, 16 * round(np.clip(side, min(_SMALLEST_SIDE, native), most) / 16))


def best_long_side(model: "Model", frames: Sequence[Frame]) -> int:
    return side_for(leaf_share(model, frames), frames)


def _native_side(frames: Sequence[Frame]) -> int:
    return max(max(next(iter(frame.layers.values())).shape[:2]) for frame in frames)
