"""The built-in model: one network for every shipped crop, which has seen rendered frames only."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.learn.devices import computing_in
from agrisim.learn.inputs import Inputs, WorkingImage
from agrisim.learn.model import Model, Training, as_batch, place
from agrisim.learn.networks.convnext import ConvNeXt
from agrisim.learn.networks.unet import UNet, false_colour
from agrisim.learn.scale import USUAL_SIDE
from agrisim.learn.storage import Tensors, load_tensors
from agrisim.resources import ASSETS

WEIGHTS = ASSETS / "builtin.safetensors"
BANDS = (("rgb",), ("rgb", "nir"), ("nir", "red"))
"""Those that it was trained on. It takes others as the false-colour picture that they give."""


@dataclass(frozen=True)
class Builtin:
    tensors: Tensors
    facts: dict[str, Any]

    @property
    def crops(self) -> list[str]:
        return self.facts["crops"]

    def model(
        self,
        crop: str | None,
        bands: tuple[str, ...] = ("rgb",),
        device: torch.device | str = "cpu",
        channels: int | None = None,
    ) -> Model:
        """An ordinary model for one of `crops`. None gives their mean, as a start for any other crop.

        `channels` is needed only for the band `multispectral`.
        """
        if crop is not None and crop not in self.crops:
            raise AgrisimError(
                f"the built-in model knows {', '.join(self.crops)}: for {crop}, run `agrisim auto`"
            )
        inputs = Inputs(bands, USUAL_SIDE)
        names = inputs.channel_names(channels or len(bands) + 2 * ("rgb" in bands))
        with torch.random.fork_rng(devices=[]):
            net = UNet(ConvNeXt(), names, 3, stems=True)
        state = {name: self.tensors.get(name, own) for name, own in net.state_dict().items()}
        for name in (name for name in self.tensors if name.endswith(".by_crop")):
            own = self.tensors[name][self.crops.index(crop)] if crop else self.tensors[name].mean(0)
            weight = name.replace(".by_crop", ".weight")
            state[weight] = state[weight] + own[..., None, None]
        state["edges.0.weight"] = torch.einsum("oihw,ic->ochw", state["edges.0.weight"], false_colour(names))
        net.load_state_dict(state)
        record = Training(self.facts["key"], "quick", self.facts["steps"])
        return Model(place(net, device).eval(), "convnext", inputs, len(names), training=record)

    def resemblance(self, model: Model, frames: Iterable[Frame], long_side: int) -> dict[str, float]:
        """Each crop's share of the leaves that look like any crop. All are 0 if there are none.

        `model` is any that `model()` gave for the frames' bands.
        """
        inputs = model.inputs.for_frames(None, long_side)
        pixels = torch.stack([self._species(model, inputs.prepare(frame, None)) for frame in frames]).sum(0)[
            1:
        ]
        return dict(zip(self.crops, (pixels / pixels.sum().clamp(min=1e-9)).tolist(), strict=True))

    @torch.inference_mode()
    def _species(self, model: Model, image: WorkingImage) -> Tensor:
        """How many plant pixels look like none of `crops`, and then like each."""
        assert isinstance(model.net, UNet)
        x = as_batch(image.normalised(), model.net.stride, model.net.device)
        with computing_in(x.device):
            found = model.net.encode(x)
            logits = model.net.decode(x, found, False)[0]
        plants = F.avg_pool2d((logits.argmax(1, keepdim=True) > 0).float(), 16, divisor_override=1).cpu()
        named = F.conv2d(
            found[16].float().cpu(), self.tensors["species.weight"], self.tensors["species.bias"]
        )
        return (named.softmax(1) * plants).sum((0, 2, 3))


@functools.cache
def builtin() -> Builtin:
    tensors, facts = load_tensors(WEIGHTS)
    return Builtin({name: tensor.float() for name, tensor in tensors.items()}, facts)
