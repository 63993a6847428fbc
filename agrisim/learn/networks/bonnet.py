"""Bonnet's crop/weed network (Milioto and Stachniss 2019), layer for layer."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from agrisim.learn.devices import computing_in
from agrisim.learn.networks.base import Network
from agrisim.learn.networks.norm import LANES, BatchNorm, pixel_rows
from agrisim.learn.networks.unet import stem_head

SLOPE = 0.2
_STEM = 8
_FINE_LAYERS = 8  # The last two stages, which work on a finer grid than the stem maps.


class Down(nn.Module):
    """Halves the resolution: a strided convolution beside a max-pooled copy of the input."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs - inputs, 5, stride=2, bias=False)
        self.norm = BatchNorm(outputs - inputs, eps=1e-3, momentum=0.05)

    def forward(self, x: Tensor) -> Tensor:
        learned = F.leaky_relu(self.norm(self.conv(F.pad(x, (1, 2, 1, 2)))), SLOPE)
        return torch.cat([learned, F.max_pool2d(x, 2).to(learned.dtype)], 1)


class NonBottleneck(nn.Module):
    """A residual block of two k×k convolutions, each split into a column and a row."""

    def __init__(self, width: int, k: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(width, width, size, padding=(size[0] // 2, size[1] // 2), bias=False)
            for size in [(k, 1), (1, k)] * 2
        )
        self.norm = BatchNorm(width, eps=1e-3, momentum=0.01)

    def forward(self, x: Tensor) -> Tensor:
        y = F.leaky_relu(self.convs[1](self.convs[0](x)), SLOPE)
        return F.leaky_relu(self.norm(self.convs[3](self.convs[2](y))) + x, SLOPE)


class Up(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.ConvTranspose2d(inputs, outputs, 2, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x))


class Bonnet(Network):
    """The stem has room for seven channels. More than that are first mixed down to four by a 1×1 convolution.
    `identity_start` starts each residual block as the identity, which a short schedule needs.
    With `stems`, a head that Bonnet does not have branches off the decoder's first stage.
    """

    stride, margin = 8, 256

    def __init__(
        self, channels: int, classes: int = 3, identity_start: bool = False, stems: bool = False
    ) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        if channels >= _STEM:
            layers.append(nn.Conv2d(channels, 4, 1, bias=False))
            channels = 4
        stages = [(Down, _STEM, 2, 3), (Down, 16, 4, 5), (Down, 64, 8, 7), (Up, 32, 4, 3), (Up, 16, 4, 3)]
        for resample, width, blocks, k in [*stages, (Up, 8, 2, 3)]:
            layers.append(resample(channels, width))
            layers += [NonBottleneck(width, k) for _ in range(blocks)]
            channels = width
        self.layers = nn.Sequential(*layers)
        self.head = nn.Conv2d(channels, classes, 1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
                _initialise(module, bias=0.1 if module is self.head else 0.0)
            elif identity_start and isinstance(module, NonBottleneck):
                nn.init.zeros_(module.norm.weight)
        self.stem_head = stem_head(32) if stems else None

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.layers(x))

    def with_stems(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        coarse = self.layers[:-_FINE_LAYERS](x)
        logits = self.head(self.layers[-_FINE_LAYERS:](coarse))
        return logits, None if self.stem_head is None else self.stem_head(coarse)

    def outputs(self, x: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        if not self.training:  # In float32, so that a stored model keeps giving the masks that it gave.
            return self.with_stems(x)
        if not x.is_cpu:
            return super().outputs(x, dtype)
        coarse = _trained(list(self.layers)[:-_FINE_LAYERS], x.to(dtype))
        logits = _head(self.head, _trained(list(self.layers)[-_FINE_LAYERS:], coarse))
        with computing_in(x.device, dtype):
            return logits, None if self.stem_head is None else self.stem_head(coarse)


def _initialise(conv: nn.Conv2d | nn.ConvTranspose2d, bias: float) -> None:
    """A normal cut at two deviations, with variance 1 / fan-in after the cut."""
    taps = 1 if conv.transposed else math.prod(conv.kernel_size)
    deviation = (conv.in_channels * taps) ** -0.5 / 0.8796
    nn.init.trunc_normal_(conv.weight, std=deviation, a=-2 * deviation, b=2 * deviation)
    if conv.bias is not None:
        nn.init.constant_(conv.bias, bias)


def _trained(layers: list[nn.Module], x: Tensor) -> Tensor:
    """These layers in training mode, computed in the precision of `x`.

    The block convolutions already run near the processor's peak. The narrow layers are rearranged.
    """
    x = x.contiguous(memory_format=torch.channels_last)
    for layer in layers:
        if isinstance(layer, NonBottleneck):
            y = F.leaky_relu_(_conv(layer.convs[1], _conv(layer.convs[0], x)), SLOPE)
            y = layer.norm(_conv(layer.convs[3], _conv(layer.convs[2], y)))
            x = F.leaky_relu_(y.add_(x), SLOPE)
        elif isinstance(layer, Down):
            y = layer.norm(_conv(layer.conv, F.pad(x, (1, 2, 1, 2))))
            x = torch.cat([F.leaky_relu_(y, SLOPE), _pool(x)], 1)
        elif isinstance(layer, Up):
            x = _up(layer.conv, x)
        else:
            x = _conv(layer, x)
    return x


def _conv(conv: Any, x: Tensor) -> Tensor:
    return F.conv2d(x, conv.weight.to(x.dtype), None, conv.stride, conv.padding)


def _pool(x: Tensor) -> Tensor:
    if x.requires_grad:
        return F.max_pool2d(x, 2)
    rows = torch.maximum(x[:, :, 0::2], x[:, :, 1::2])
    return torch.maximum(rows[..., 0::2], rows[..., 1::2])


def _up(conv: Any, x: Tensor) -> Tensor:
    """Each input row makes two output rows, so a 2×2 transposed convolution is a 1×1 one and a shuffle."""
    n, _, h, w = x.shape
    weight = conv.weight.permute(2, 3, 1, 0).flatten(0, 2)[..., None, None]
    y = F.relu_(F.conv2d(x, weight.to(x.dtype), conv.bias.repeat(4).to(x.dtype)))
    y = y.permute(0, 2, 3, 1).reshape(n, h, w, 2, -1).transpose(2, 3)
    return y.reshape(n, 2 * h, 2 * w, -1).permute(0, 3, 1, 2)


def _head(conv: Any, x: Tensor) -> Tensor:
    n, c, h, w = x.shape
    k = LANES // c
    weight = torch.einsum("oi,pq->opqi", conv.weight.flatten(1), torch.eye(k)).reshape(-1, LANES)
    y = F.linear(pixel_rows(x, k), weight.to(x.dtype), conv.bias.repeat_interleave(k).to(x.dtype))
    return y.view(n, h * w // k, -1, k).transpose(1, 2).reshape(n, -1, h, w)
