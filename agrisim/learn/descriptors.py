"""What each patch of an image looks like to DINOv2 (Oquab et al. 2023), which has seen real plants.

Leaves of one species lie close together in its features, in photos and in rendered frames alike.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agrisim.learn.devices import training_dtype
from agrisim.learn.inputs import GAIN, resize
from agrisim.learn.networks.timm_encoder import import_timm

NAME = "vit_small_patch14_reg4_dinov2.lvd142m"
PATCH = 14
WIDTH = 384
_TILE = 27  # Patches. Attention takes time with the square of a tile's area.
_MEAN_LEVEL = 0.42
_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Describer:
    def __init__(self, device: torch.device) -> None:
        """Downloads the weights, 88 MB, the first time."""
        net = import_timm().create_model(NAME, pretrained=True, dynamic_img_size=True)
        self._device, self._dtype = device, training_dtype(device)
        self._net: Any = net.eval().to(device, self._dtype)

    @torch.inference_mode()
    def describe(self, picture: np.ndarray, wanted: np.ndarray | None = None) -> Tensor:
        """h×w×WIDTH for an H×W×3 normalised picture, which the patches cover evenly.

        Tiles in which the H×W mask `wanted` is all false are left at zero.
        """
        rows, columns = (max(1, round(side / PATCH)) for side in picture.shape[:2])
        levels = resize((picture / GAIN + 1) * _MEAN_LEVEL, (columns * PATCH, rows * PATCH)).clip(0, 1)
        x = torch.from_numpy((levels - _IMAGENET[0]) / _IMAGENET[1]).permute(2, 0, 1)
        features = torch.zeros(rows, columns, WIDTH, dtype=torch.float16)
        needed = np.ones((rows, columns)) if wanted is None else patch_means(wanted, (rows, columns))
        for top, bottom in _spans(rows):
            for left, right in _spans(columns):
                if needed[top:bottom, left:right].any():
                    tile = x[None, :, top * PATCH : bottom * PATCH, left * PATCH : right * PATCH]
                    tokens = self._net.forward_features(tile.to(self._device, self._dtype))
                    found = tokens[0, self._net.num_prefix_tokens :].view(bottom - top, right - left, -1)
                    features[top:bottom, left:right] = found.cpu()
        return features


def patch_means(values: np.ndarray, patches: tuple[int, ...]) -> np.ndarray:
    """Of an H×W array, over a grid of so many rows and columns."""
    return resize(values.astype(np.float32)[..., None], (patches[1], patches[0]))[..., 0]


def _spans(patches: int) -> list[tuple[int, int]]:
    ends = np.linspace(0, patches, math.ceil(patches / _TILE) + 1).round().astype(int).tolist()
    return list(zip(ends, ends[1:], strict=False))
