"""SPADE (Park et al. 2019): paints every band of a patch from its labels and a style."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from agrisim.augment.sizes import StyleSize
from agrisim.frame import CLASSES

# The paper has soil and crop only. Without a class of their own, weeds would be painted into bare soil.
CONDITIONS = len(CLASSES)


def one_hot(labels: Tensor) -> Tensor:
    return F.one_hot(labels.long(), CONDITIONS).permute(0, 3, 1, 2).float()


def _instance_norm(x: Tensor) -> Tensor:
    # F.instance_norm leaves the channels-last layout, and F.group_norm is several times as slow on a CPU.
    return torch.cat([F.batch_norm(one, None, None, training=True) for one in x.split(1)])


def _leaky(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2)


def _conv(
    size: StyleSize, before: int, after: int, kernel: int, stride: int = 1, spectral: bool = False
) -> nn.Module:
    conv = nn.Conv2d(before, after, kernel, stride, (kernel - 1) // 2, bias=kernel > 1)
    nn.init.xavier_normal_(conv.weight, size.gain)
    if conv.bias is not None:
        nn.init.zeros_(conv.bias)
    return spectral_norm(conv) if spectral else conv


class _Spade(nn.Module):
    def __init__(self, size: StyleSize, width: int) -> None:
        super().__init__()
        hidden, kernel = size.modulation
        self.shared = _conv(size, CONDITIONS, hidden, kernel)
        self.gamma, self.beta = (_conv(size, hidden, width, kernel) for _ in range(2))

    def forward(self, normalised: Tensor, condition: Tensor) -> Tensor:
        hidden = self.shared(condition).relu_()
        return torch.addcmul(normalised + self.beta(hidden), normalised, self.gamma(hidden))


class _Block(nn.Module):
    def __init__(self, size: StyleSize, before: int, after: int) -> None:
        super().__init__()
        middle = min(before, after)
        self.spade_in, self.conv_in = _Spade(size, before), _conv(size, before, middle, 3, spectral=True)
        self.spade_out, self.conv_out = _Spade(size, middle), _conv(size, middle, after, 3, spectral=True)
        self.resizes = before != after
        if self.resizes:
            self.spade_skip = _Spade(size, before)
            self.conv_skip = _conv(size, before, after, 1, spectral=True)

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        normalised = _instance_norm(x)
        y = self.conv_in(_leaky(self.spade_in(normalised, condition)))
        y = self.conv_out(_leaky(self.spade_out(_instance_norm(y), condition)))
        return y + (self.conv_skip(self.spade_skip(normalised, condition)) if self.resizes else x)


class StyleGenerator(nn.Module):
    def __init__(self, size: StyleSize, channels: int) -> None:
        super().__init__()
        widths = size.generator
        start = size.side >> (len(widths) - 1)
        self.dense = nn.Sequential(
            nn.Linear(size.latent, widths[0] * start**2), nn.Unflatten(1, (start, start, widths[0]))
        )
        self.blocks = nn.ModuleList(_Block(size, *pair) for pair in pairwise((widths[0], *widths)))
        self.head = _conv(size, widths[-1], channels, 3)

    def forward(self, z: Tensor, condition: Tensor) -> Tensor:
        x = self.dense(z).permute(0, 3, 1, 2)
        condition = condition.to(x.dtype)
        for number, block in enumerate(self.blocks):
            if number:
                x = F.interpolate(x, scale_factor=2, mode="bilinear").to(condition.dtype)
            x = block(x, F.interpolate(condition, x.shape[2:], mode="nearest-exact"))
        return self.head(_leaky(x)).float().tanh()


class StyleEncoder(nn.Module):
    def __init__(self, size: StyleSize, channels: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            _conv(size, *pair, 3, 2, spectral=True) for pair in pairwise((channels, *size.encoder))
        )
        features = size.encoder[-1] * (size.side >> len(size.encoder)) ** 2
        self.mean, self.log_variance = (nn.Linear(features, size.latent) for _ in range(2))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        for conv in self.convs:
            x = _leaky(_instance_norm(conv(x)))
        return self.mean(x.flatten(1)).float(), self.log_variance(x.flatten(1)).float()


class _PatchDiscriminator(nn.Module):
    def __init__(self, size: StyleSize, channels: int) -> None:
        super().__init__()
        pairs = pairwise((CONDITIONS + channels, *size.discriminator, 1))
        self.convs = nn.ModuleList(
            _conv(size, *pair, 4, 2 if number < 3 else 1, spectral=number > 0)
            for number, pair in enumerate(pairs)
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        first, *middle, last = self.convs
        features = [_leaky(first(x))]
        for conv in middle:
            features.append(_leaky(_instance_norm(conv(features[-1]))))
        return [*features, last(features[-1]).float()]


class StyleDiscriminator(nn.Module):
    """For each of two scales: the hidden layers' features, then the verdict on each region."""

    def __init__(self, size: StyleSize, channels: int) -> None:
        super().__init__()
        self.fine, self.coarse = (_PatchDiscriminator(size, channels) for _ in range(2))

    def forward(self, image: Tensor, condition: Tensor) -> list[list[Tensor]]:
        x = torch.cat([condition, image], 1)
        return [self.fine(x), self.coarse(F.avg_pool2d(x, 3, 2, 1, count_include_pad=False))]
