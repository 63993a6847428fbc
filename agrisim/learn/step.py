"""One optimiser step."""

import torch
from torch import Tensor

from agrisim.learn import losses
from agrisim.learn.batches import Batch
from agrisim.learn.bonnet import Bonnet
from agrisim.learn.devices import training_dtype
from agrisim.learn.fast import keep_freed_memory, training_logits

# Bonnet splits its 60 frames over two GPUs. Two passes halve the memory, and batch norm sees as many.
_MOST_PIXELS_AT_ONCE = 30 * 512 * 384


class Stepper:
    def __init__(self, net: Bonnet, class_pixels: Tensor | None = None) -> None:
        """With `class_pixels` it uses the paper's loss, and otherwise the quick schedule's."""
        self.net = net
        self._device = net.head.weight.device
        self._dtype = training_dtype(self._device)
        self._paper = class_pixels is not None
        weights = (
            torch.tensor([1.0, 3, 3])
            if class_pixels is None
            else losses.median_frequency_weights(class_pixels)
        )
        self._weights = weights.to(self._device)
        self._parameters = list(net.parameters())
        self.optimiser = torch.optim.Adam(self._parameters, fused=self._device.type != "mps")
        keep_freed_memory()

    def logits(self, images: Tensor) -> Tensor:
        x = images.to(self._device).permute(0, 3, 1, 2)
        if self._device.type == "cpu":
            return training_logits(self.net, x.to(self._dtype))
        if self._dtype == torch.float32:
            return self.net(x)
        with torch.autocast(self._device.type, self._dtype):
            return self.net(x)

    def step(self, batch: Batch, rate: float) -> Tensor:
        """Returns the loss."""
        images, labels = map(torch.from_numpy, batch)
        parts = -(-labels.numel() // _MOST_PIXELS_AT_ONCE)
        total = torch.zeros((), device=self._device)
        for image, label in zip(images.chunk(parts), labels.chunk(parts), strict=True):
            criterion = losses.focal if self._paper else losses.cross_entropy_and_dice
            loss = (
                criterion(self.logits(image), losses.one_hot(label.to(self._device)), self._weights) / parts
            )
            loss.backward()
            total += loss.detach()
        if not self._paper:
            torch.nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=self._device.type != "mps")
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        return total
