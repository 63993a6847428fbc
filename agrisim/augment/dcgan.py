"""The DCGAN that draws a crop's outline: a mask in [-1, 1], with the stem at its centre."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from agrisim.augment.sizes import ShapeSize

LATENT = 100
_NOISE = 0.2


def _norm(width: int) -> nn.Module:
    return nn.BatchNorm2d(width, momentum=0.2)


class ShapeGenerator(nn.Module):
    def __init__(self, size: ShapeSize) -> None:
        super().__init__()
        *widths, last = size.generator
        start = size.side >> (len(widths) - 1)
        self.dense = nn.Sequential(
            nn.Linear(LATENT, widths[0] * start**2), nn.ReLU(), nn.Unflatten(1, (start, start, widths[0]))
        )
        self.layers = nn.Sequential(_norm(widths[0]))
        for before, after in pairwise(widths):
            self.layers.extend(
                [nn.Upsample(scale_factor=2), nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), _norm(after)]
            )
        self.layers.extend([nn.Conv2d(widths[-1], last, 3, padding=1), nn.ReLU(), _norm(last)])
        self.layers.append(nn.Conv2d(last, 1, 3, padding=1))

    def forward(self, z: Tensor) -> Tensor:
        return self.layers(self.dense(z).permute(0, 3, 1, 2)).float().tanh()


class ShapeDiscriminator(nn.Module):
    """Gives logits: the sigmoid is part of the loss."""

    def __init__(self, size: ShapeSize) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for before, after in pairwise((1, *size.discriminator)):
            self.layers.extend([nn.Conv2d(before, after, 3, 2, 1), nn.LeakyReLU(0.2), nn.Dropout(0.25)])
            if before > 1:
                self.layers.append(_norm(after))
        end = size.side >> len(size.discriminator)
        self.layers.extend([nn.Flatten(), nn.Linear(size.discriminator[-1] * end**2, 1)])

    def forward(self, masks: Tensor) -> Tensor:
        return self.layers(masks + _NOISE * torch.randn_like(masks)).float()
