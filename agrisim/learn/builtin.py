"""The built-in model: one network for every shipped crop, which has seen rendered frames only."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from agrisim.errors import AgrisimError
from agrisim.learn.devices import training_dtype
from agrisim.learn.inputs import Inputs, WorkingImage
from agrisim.learn.model import Model, Training, as_batch, place
from agrisim.learn.networks.convnext import ConvNeXt
from agrisim.learn.networks.unet import UNet, false_colour
from agrisim.learn.storage import Tensors, load_tensors
from agrisim.resources import ASSETS

WEIGHTS = ASSETS / "builtin.safetensors"
LONG_SIDE = 1024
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
        inputs = Inputs(bands, LONG_SIDE)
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

    @torch.inference_mode()
    def species(self, model: Model, image: WorkingImage) -> np.ndarray:
        """How many of the image's plant pixels look like each of `crops`, and last like none of them.

        `model` is any that `model()` gave for the image's bands.
        """
        assert isinstance(model.net, UNet)
        x = as_batch(image.normalised(), model.net.stride, model.net.device)
        with torch.autocast(x.device.type, torch.bfloat16, training_dtype(x.device) == torch.bfloat16):
            found = model.net.encode(x)
            logits = model.net.decode(x, found, False)[0]
        plants = F.avg_pool2d((logits.argmax(1, keepdim=True) > 0).float(), 16, divisor_override=1).cpu()
        named = F.conv2d(
            found[16].float().cpu(), self.tensors["species.weight"], self.tensors["species.bias"]
        )
        pixels: Tensor = (named.softmax(1) * plants).sum((0, 2, 3))
        return pixels.roll(-1).numpy()


@functools.cache
def builtin() -> Builtin:
    tensors, facts = load_tensors(WEIGHTS)
    return Builtin({name: tensor.float() for name, tensor in tensors.items()}, facts)
