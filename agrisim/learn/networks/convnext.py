"""The first three stages of ConvNeXt Atto (Liu et al. 2022), under timm's parameter names.

It is written out here because importing timm takes longer than labelling a folder of photos.
"""

from typing import Any, cast

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from agrisim.learn.networks.unet import Encoder

WEIGHTS = "timm/convnext_atto.d2_in1k"
BLOCKS = {"convnext": (2, 2, 6), "slim": (1, 1, 3)}


class _ChannelNorm(nn.LayerNorm):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(width, width, 7, padding=3, groups=width)
        self.norm = _ChannelNorm(width, 1e-6)
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Conv2d(width, 4 * width, 1), "fc2": nn.Conv2d(4 * width, width, 1)}
        )
        self.gamma = nn.Parameter(torch.full((width,), 0.1))

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.gelu(self.mlp["fc1"](self.norm(self.conv_dw(x))))
        # Scaling the weights instead of the result saves a pass over the pixels.
        out = cast(Any, self.mlp["fc2"])
        return x + F.conv2d(hidden, out.weight * self.gamma[:, None, None, None], out.bias * self.gamma)


class _Stage(nn.Module):
    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        halving = [] if inputs == width else [_ChannelNorm(inputs, 1e-6), nn.Conv2d(inputs, width, 2, 2)]
        self.downsample = nn.Sequential(*halving)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(blocks)))

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(self.downsample(x))


class ConvNeXt(Encoder):
    """With fewer `blocks` in its stages, it takes the weights of the first ones."""

    def __init__(self, blocks: tuple[int, int, int] = BLOCKS["convnext"]) -> None:
        super().__init__()
        self.widths = {4: 40, 8: 80, 16: 160}
        self.stem = nn.Sequential(nn.Conv2d(3, 40, 4, 4), _ChannelNorm(40, 1e-6))
        self.stages = nn.ModuleList(map(_Stage, (40, 40, 80), (40, 80, 160), blocks))

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [self.stem(x)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

    def load_pretrained(self) -> None:
        """ImageNet weights, downloaded once from the model hub."""
        import huggingface_hub

        file = (WEIGHTS, "model.safetensors")
        cached = huggingface_hub.try_to_load_from_cache(*file)
        path = cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(*file)
        tensors = safetensors.torch.load_file(path)
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})
