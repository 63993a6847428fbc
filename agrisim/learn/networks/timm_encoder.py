"""Any model of timm as an encoder."""

import importlib
from types import ModuleType

import torch
import torch.nn.functional as F
from torch import Tensor

from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.learn.networks.unet import Encoder

_COARSEST = 16  # Later stages cost much, and see little in a crop of 160 pixels.


def import_timm() -> ModuleType:
    require("learn", "timm")
    try:
        return importlib.import_module("timm")
    except RuntimeError:
        # The usual torchvision wheel cannot load its compiled operators beside a CPU build of torch,
        # and then fails to import for want of these two names. timm calls neither.
        for name in ("nms", "qnms"):
            torch.library.define(f"torchvision::{name}", "(Tensor dets, Tensor scores, float iou) -> Tensor")
        return importlib.import_module("timm")


class TimmEncoder(Encoder):
    """A transformer's input is enlarged so that a patch of 14 pixels stands for 16."""

    def __init__(self, name: str) -> None:
        super().__init__()
        timm = import_timm()
        # A name with a source, such as hf-hub:, could make a model file fetch what its author chose.
        if ":" in name or not timm.is_model(name):
            raise AgrisimError(
                f"there is no network '{name}': choose builtin, convnext, bonnet or a timm model's name"
            )
        self._name, self._options = name, {"features_only": True}
        try:
            net = timm.create_model(name, **self._options)
            last = {stride: place for place, stride in enumerate(net.feature_info.reduction())}
            stages = {stride: place for stride, place in last.items() if stride <= _COARSEST} or last
            if len(last) == 1:
                self._options["dynamic_img_size"] = True
                stages = dict.fromkeys(last, -1)
            self._options["out_indices"] = tuple(stages.values())  # type: ignore[assignment]
            self.net = timm.create_model(name, **self._options)
            strides = [1 << (stride - 1).bit_length() for stride in stages]
            self._patch = max(stages), max(strides)
            self.widths = dict(zip(strides, self.net.feature_info.channels(), strict=True))
            with torch.no_grad():
                self.eval()(torch.zeros(1, 3, 64, 96))
        except (RuntimeError, AssertionError, TypeError, ValueError):
            raise AgrisimError(
                f"timm's {name} gives no feature maps for images of any size: choose another network"
            ) from None

    def forward(self, x: Tensor) -> list[Tensor]:
        patch, stride = self._patch
        if patch != stride:
            x = F.interpolate(x, [side // stride * patch for side in x.shape[2:]], mode="bilinear")
        channels_last = getattr(self.net, "output_fmt", "NCHW") == "NHWC"
        return [y.permute(0, 3, 1, 2) if channels_last else y for y in self.net(x)]

    def load_pretrained(self) -> None:
        self.net = import_timm().create_model(self._name, pretrained=True, **self._options)
