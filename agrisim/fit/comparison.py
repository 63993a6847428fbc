"""The picture of photos beside rendered frames."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from agrisim.fit.look import Labelled

_TILE, _DETAIL, _GAP, _HEAD = 480, 240, 6, 30


def _whole(image: np.ndarray, size: tuple[int, int], caption: str) -> np.ndarray:
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    whole = cv2.resize(image[..., :3], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    whole = whole[: size[1], : size[0]]
    missing = ((_HEAD, size[1] - whole.shape[0]), (0, size[0] - whole.shape[1]), (0, 0))
    tile = np.pad(whole, missing, constant_values=255)
    return cv2.putText(tile, caption, (4, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 1, cv2.LINE_AA)


def _details(image: np.ndarray, label: np.ndarray) -> list[np.ndarray]:
    """The part with the most plants at twice its size, then the same of NIR."""
    half = _DETAIL // 2
    crowd = cv2.blur((label > 0).astype(np.float32), (half, half), borderType=cv2.BORDER_CONSTANT)
    top, left = (
        int(np.clip(at - half, 0, max(side - _DETAIL, 0)))
        for at, side in zip(divmod(int(crowd.argmax()), label.shape[1]), label.shape, strict=True)
    )
    detail = image[top : top + _DETAIL, left : left + _DETAIL]
    bands = [detail[..., :3], *([detail[..., [3, 3, 3]]] if image.shape[2] == 4 else [])]
    return [cv2.resize(band, (_TILE, _TILE)) for band in bands]


def side_by_side(
    photos: Sequence[Labelled], alike: Sequence[Labelled], varied: Sequence[np.ndarray]
) -> np.ndarray:
    """Each photo beside a frame like it, and under each of those one of the `varied` frames."""
    height, width = alike[0][0].shape[:2]
    size = (_TILE, math.ceil(_TILE * height / width))
    shown = [
        one
        for pair in zip(photos, alike, strict=True)
        for one in zip(("photo", "as measured"), pair, strict=True)
    ]
    columns = [
        [_whole(image, size, caption), *_details(image, label), _whole(below, size, "the recipe's variety")]
        for (caption, (image, label)), below in zip(shown, varied, strict=True)
    ]
    gap = ((0, _GAP), (0, _GAP), (0, 0))
    return np.hstack([np.vstack([np.pad(tile, gap, constant_values=255) for tile in one]) for one in columns])
