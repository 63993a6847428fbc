"""The picture of photos beside rendered frames."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from agrisim.fit.vegetation import find_plants, plant_index

_TILE, _DETAIL, _GAP = 480, 240, 6


def _column(image: np.ndarray, size: tuple[int, int], focus: tuple[int, int], caption: str) -> np.ndarray:
    """The whole image, then a detail at twice its size, then the same of NIR."""
    half = _DETAIL // 2
    top, left = (
        int(np.clip(at - half, 0, max(side - _DETAIL, 0)))
        for at, side in zip(focus, image.shape, strict=False)
    )
    detail = image[top : top + _DETAIL, left : left + _DETAIL]
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    whole = cv2.resize(image[..., :3], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[
        : size[1], : size[0]
    ]
    missing = ((0, size[1] - whole.shape[0]), (0, size[0] - whole.shape[1]), (0, 0))
    head = np.full((30, size[0], 3), 255, np.uint8)
    cv2.putText(head, caption, (4, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 1, cv2.LINE_AA)
    bands = [detail[..., :3], *([detail[..., [3, 3, 3]]] if image.shape[2] == 4 else [])]
    tiles = [
        np.pad(whole, missing, constant_values=255),
        *(cv2.resize(band, (size[0],) * 2) for band in bands),
    ]
    edges = ((0, _GAP), (0, 0), (0, 0))
    column = np.vstack([head, *(np.pad(tile, edges, constant_values=255) for tile in tiles)])
    return np.pad(column, ((0, 0), (0, _GAP), (0, 0)), constant_values=255)


def side_by_side(photos: Sequence[np.ndarray], frames: Sequence[np.ndarray]) -> np.ndarray:
    height, width = frames[0].shape[:2]
    size = (_TILE, math.ceil(_TILE * height / width))
    columns = []
    for pair in zip(photos, frames, strict=False):
        for caption, image in zip(("photo", "rendered"), pair, strict=True):
            plants = find_plants(plant_index(image))
            densest = cv2.blur(
                plants.astype(np.float32), (_DETAIL // 2,) * 2, borderType=cv2.BORDER_CONSTANT
            ).argmax()
            columns.append(_column(image, size, divmod(int(densest), plants.shape[1]), caption))
    return np.hstack(columns)
