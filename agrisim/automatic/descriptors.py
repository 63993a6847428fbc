"""What each patch of a photo looks like, as a vector. Leaves of one species lie close together."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from agrisim.learn.devices import computing_in, training_dtype
from agrisim.learn.inputs import GAIN, WorkingImage, resize
from agrisim.learn.model import Model, as_batch
from agrisim.learn.networks.timm_encoder import import_timm
from agrisim.learn.networks.unet import UNet, false_colour

DINO = "vit_small_patch14_reg4_dinov2.lvd142m"
_PATCH = 14
_TILE = 27  # Patches. Attention takes time with the square of a tile's area.
_MEAN_LEVEL = 0.42
_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Describer(Protocol):
    def __call__(self, image: WorkingImage, wanted: np.ndarray) -> Tensor:
        """h×w×D for patches that cover the image evenly. Only those under the H×W mask `wanted` count."""


class OwnFeatures:
    """The deepest features of a model's own encoder."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.net, UNet)
        self._net = model.net

    @torch.inference_mode()
    def __call__(self, image: WorkingImage, wanted: np.ndarray) -> Tensor:
        x = as_batch(image.normalised(), self._net.stride, self._net.device)
        with computing_in(x.device):
            return self._net.encode(x)[16][0].permute(1, 2, 0).float().cpu()


class Dino:
    """DINOv2 (Oquab et al. 2023), which has seen real plants. Its 88 MB are downloaded once."""

    def __init__(self, model: Model) -> None:
        self._colours = false_colour(model.inputs.channel_names(model.channels)).numpy()
        self._device, self._dtype = model.net.device, training_dtype(model.net.device)
        net = import_timm().create_model(DINO, pretrained=True, dynamic_img_size=True)
        self._net: Any = net.eval().to(self._device, self._dtype)

    @torch.inference_mode()
    def __call__(self, image: WorkingImage, wanted: np.ndarray) -> Tensor:
        rows, columns = (max(1, round(side / _PATCH)) for side in wanted.shape)
        levels = (image.normalised() @ self._colours.T / GAIN + 1) * _MEAN_LEVEL
        levels = resize(levels, (columns * _PATCH, rows * _PATCH)).clip(0, 1)
        x = torch.from_numpy((levels - _IMAGENET[0]) / _IMAGENET[1]).permute(2, 0, 1)
        features, needed = (
            torch.zeros(rows, columns, self._net.embed_dim),
            patch_means(wanted, (rows, columns)),
        )
        for top, bottom in _spans(rows):
            for left, right in _spans(columns):
                if needed[top:bottom, left:right].any():
                    tile = x[None, :, top * _PATCH : bottom * _PATCH, left * _PATCH : right * _PATCH]
                    tokens = self._net.forward_features(tile.to(self._device, self._dtype))
                    found = tokens[0, self._net.num_prefix_tokens :].view(bottom - top, right - left, -1)
                    features[top:bottom, left:right] = found.cpu()
        return features


def best_describer(model: Model, note: Callable[[str], object]) -> Describer:
    try:
        return Dino(model)
    except Exception as error:  # The hub's client, its HTTP library and timm each have their own.
        note(
            f"DINOv2 could not be downloaded ({type(error).__name__}), so plants were told apart less well: "
            "once you are online, run again with `overwrite=True`"
        )
        return OwnFeatures(model)


def patch_means(values: np.ndarray, patches: tuple[int, ...]) -> np.ndarray:
    """Of an H×W array, over a grid of so many rows and columns."""
    return resize(values.astype(np.float32)[..., None], (patches[1], patches[0]))[..., 0]


def _spans(patches: int) -> list[tuple[int, int]]:
    return list(
        pairwise(np.linspace(0, patches, math.ceil(patches / _TILE) + 1).round().astype(int).tolist())
    )
