"""An image encoder with a thin decoder."""

from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from agrisim.learn.maps import STEM_STRIDE
from agrisim.learn.networks.base import Network
from agrisim.learn.networks.norm import BatchNorm

_WIDTHS = {8: 64, 4: 32, 2: 16}  # Of the decoder, by stride.
_COLOURS = ("red", "green", "blue")


class Encoder(nn.Module):
    """Maps normalised RGB images to a list of features, from fine to coarse."""

    widths: dict[int, int]
    """The channels of each, by its stride."""

    def load_pretrained(self) -> None:
        raise NotImplementedError


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(conv, BatchNorm(outputs), nn.ReLU(inplace=True))


def false_colour(channels: Sequence[str]) -> Tensor:
    """The 3×channels matrix of a picture in which plants are still green: infrared counts as green."""
    shown = [name if name in _COLOURS else "green" for name in channels]
    weights = torch.tensor([[name == colour for name in shown] for colour in _COLOURS]).float()
    spare = weights[0] if "red" in shown else torch.ones(len(shown))
    weights[weights.sum(1) == 0] = spare.clone()
    return weights / weights.sum(1, keepdim=True)


def _to_colour(channels: Sequence[str]) -> nn.Module:
    if tuple(channels) == _COLOURS:
        return nn.Identity()
    conv = nn.Conv2d(len(channels), 3, 1, bias=False)
    conv.weight.data = false_colour(channels)[..., None, None]
    return conv


def stem_head(width: int) -> nn.Module:
    last = nn.Conv2d(width, 3, 1)
    last.bias = nn.Parameter(torch.tensor([-4.0, 0, 0]))  # Few cells hold a stem.
    return nn.Sequential(_convolution(width, width, 3), last)


class UNet(Network):
    """The encoder sees the bands mixed into three. They also join the last stage, for sharp edges."""

    margin = 256

    def __init__(self, encoder: Encoder, channels: Sequence[str], classes: int, stems: bool = False) -> None:
        super().__init__()
        self.stride = max(16, *encoder.widths)
        self.to_colour, self.encoder = _to_colour(channels), encoder
        *finer, (_, deepest) = encoder.widths.items()
        self.skips = nn.ModuleDict(
            {str(s): nn.Conv2d(width, _WIDTHS[s], 1, bias=False) for s, width in finer if s in _WIDTHS}
        )
        self.edges = _convolution(len(channels), _WIDTHS[2], 4, 2)
        widths = list(_WIDTHS.values())
        self.narrow = nn.ModuleList(
            nn.Conv2d(wide, narrow, 1, bias=False)
            for wide, narrow in zip([deepest, *widths], widths, strict=False)
        )
        self.fuse = nn.ModuleList(_convolution(width, width, 3) for width in widths)
        self.head = nn.Conv2d(widths[-1], 4 * classes, 3, padding=1)
        self.stem_head = stem_head(_WIDTHS[STEM_STRIDE]) if stems else None

    def encoder_parameters(self) -> Iterable[nn.Parameter]:
        return self.encoder.parameters()

    def encode(self, x: Tensor) -> dict[int, Tensor]:
        """The encoder's features, by stride."""
        return dict(zip(self.encoder.widths, self.encoder(self.to_colour(x)), strict=True))

    def decode(self, x: Tensor, found: dict[int, Tensor], stems: bool) -> tuple[Tensor, Tensor | None]:
        """The logits from those features, and the stem maps if they are wanted."""
        y, maps = found[max(found)], None
        for stride, narrow, fuse in zip(_WIDTHS, self.narrow, self.fuse, strict=True):
            y = F.interpolate(narrow(y), (x.shape[2] // stride, x.shape[3] // stride), mode="bilinear")
            if str(stride) in self.skips:
                y = y + self.skips[str(stride)](found[stride])
            y = fuse(y + self.edges(x) if stride == 2 else y)
            if stems and self.stem_head is not None and stride == STEM_STRIDE:
                maps = self.stem_head(y)
        return F.pixel_shuffle(self.head(y), 2), maps

    def with_stems(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        return self.decode(x, self.encode(x), True)

    def forward(self, x: Tensor) -> Tensor:
        return self.decode(x, self.encode(x), False)[0]
