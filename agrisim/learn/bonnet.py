"""Bonnet's crop/weed network (Milioto and Stachniss 2019), layer for layer."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from agrisim.frame import CLASSES

STRIDE = 8  # The sides of an input are multiples of this.
SLOPE = 0.2
_STEM = 8


class Down(nn.Module):
    """Halves the resolution: a strided convolution beside a max-pooled copy of the input."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs - inputs, 5, stride=2, bias=False)
        self.norm = nn.BatchNorm2d(outputs - inputs, eps=1e-3, momentum=0.05)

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
        self.norm = nn.BatchNorm2d(width, eps=1e-3, momentum=0.01)

    def forward(self, x: Tensor) -> Tensor:
        y = F.leaky_relu(self.convs[1](self.convs[0](x)), SLOPE)
        return F.leaky_relu(self.norm(self.convs[3](self.convs[2](y))) + x, SLOPE)


class Up(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.ConvTranspose2d(inputs, outputs, 2, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x))


class Bonnet(nn.Module):
    """Maps N×channels×H×W images to N×3×H×W logits for soil, crop and weed.

    The stem has room for seven channels. More than that are first mixed down to four by a 1×1 convolution.
    `silent_blocks` starts each residual block as the identity, which a short schedule needs.
    """

    def __init__(self, channels: int, silent_blocks: bool = False) -> None:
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
        self.head = nn.Conv2d(channels, len(CLASSES), 1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
                _initialise(module, bias=0.1 if module is self.head else 0.0)
            elif silent_blocks and isinstance(module, NonBottleneck):
                nn.init.zeros_(module.norm.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.layers(x))


def _initialise(conv: nn.Conv2d | nn.ConvTranspose2d, bias: float) -> None:
    """A normal cut at two deviations, with variance 1 / fan-in after the cut."""
    taps = 1 if conv.transposed else math.prod(conv.kernel_size)
    deviation = (conv.in_channels * taps) ** -0.5 / 0.8796
    nn.init.trunc_normal_(conv.weight, std=deviation, a=-2 * deviation, b=2 * deviation)
    if conv.bias is not None:
        nn.init.constant_(conv.bias, bias)
