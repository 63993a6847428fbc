"""What a fit leaves for the user to read: the recipe with its remarks, and photos beside rendered frames."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from agrisim.recipe.recipe import FORMAT, Recipe
from agrisim.recipe.settings import Settings
from agrisim.recipe.values import is_section

_HEAD = """\
# Fitted by `agrisim fit`. Edit it freely, and move it with its folder.
# [a, b] is a range from which each frame draws. Lines without a remark are broad defaults, not estimates.
"""
_TILE, _DETAIL, _GAP = 480, 240, 6


def _plain(node: Any) -> str:
    """On one line, with three digits."""
    if isinstance(node, dict):
        return "{" + ", ".join(f"{key}: {_plain(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list):
        return f"[{', '.join(map(_plain, node))}]"
    if isinstance(node, float):
        return np.format_float_positional(round(node, 6) + 0.0, 3, fractional=False, trim="-")
    return node if isinstance(node, str) and node.isidentifier() else json.dumps(node, ensure_ascii=False)


def _lines(tree: dict[str, Any], usual: Any, remarks: Mapping[str, str], path: str = "") -> list[str]:
    lines = []
    for name, node in tree.items():
        key, default = path + name, usual.get(name) if isinstance(usual, dict) else None
        if is_section(node):
            inner = _lines(node, default if not path else None, remarks, f"{key}.")
            lines += [f"{name}:", *(f"  {line}" for line in inner)] if inner else []
        elif key in remarks:
            lines.append(f"{f'{name}: {_plain(node)}':<34}  # {remarks[key]}")
        elif node != default:
            lines.append(f"{name}: {_plain(node)}")
    return lines


def recipe_text(recipe: Recipe, remarks: Mapping[str, str], textures: str | None) -> str:
    """It names no preset, so it means the same whatever the presets become."""
    tree = {**recipe.to_dict(), "textures": textures}
    del tree["format"], tree["base"]
    lines = [f"format: {FORMAT}", "base: null", *_lines(tree, Settings().model_dump(), remarks)]
    return _HEAD + "\n".join(lines) + "\n"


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


def side_by_side(
    photos: Sequence[tuple[np.ndarray, np.ndarray]], frames: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Each item is an image and its plant mask."""
    height, width = frames[0][0].shape[:2]
    size = (_TILE, math.ceil(_TILE * height / width))
    columns = []
    for pair in zip(photos, frames, strict=False):
        for caption, (image, plants) in zip(("photo", "rendered"), pair, strict=True):
            densest = cv2.blur(
                plants.astype(np.float32), (_DETAIL // 2,) * 2, borderType=cv2.BORDER_CONSTANT
            ).argmax()
            columns.append(_column(image, size, divmod(int(densest), plants.shape[1]), caption))
    return np.hstack(columns)
