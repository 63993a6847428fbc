"""One optimiser step."""

import numpy as np
import torch
from torch import Tensor, nn

from agrisim.learn import losses
from agrisim.learn.batches import Batch
from agrisim.learn.config import TrainingConfig
from agrisim.learn.devices import keep_freed_memory, training_dtype
from agrisim.learn.networks import Network, is_pretrained
from agrisim.learn.stems import stem_loss

# Bonnet splits its 60 frames over two GPUs. Two passes halve the memory, and batch norm sees as many.
_MOST_PIXELS_AT_ONCE = 30 * 512 * 384


def freeze_depthwise(net: Network, config: TrainingConfig) -> None:
    """Of a pretrained encoder, unless the configuration trains them."""
    pretrained = set(net.encoder_parameters() if is_pretrained(config.network) else ())
    for module in net.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1 and module.weight in pretrained:
            module.requires_grad_(config.train_depthwise)


class Stepper:
    def __init__(self, net: Network, config: TrainingConfig, class_weights: Tensor) -> None:
        self.net, self._config = net, config
        self._device = net.device
        self._dtype = training_dtype(self._device)
        self._weights = class_weights.to(self._device)
        self._loss = {"dice": losses.cross_entropy_and_dice, "focal": losses.focal}[config.loss]
        pretrained = set(net.encoder_parameters() if is_pretrained(config.network) else ())
        freeze_depthwise(net, config)
        self._parameters = [parameter for parameter in net.parameters() if parameter.requires_grad]
        groups = [
            {"params": [p for p in self._parameters if (p in pretrained) == inside], "share": share}
            for inside, share in ((False, 1.0), (True, config.encoder_rate))
        ]
        self.optimiser = torch.optim.Adam(groups, fused=self._device.type != "mps")
        keep_freed_memory()

    def outputs(self, images: np.ndarray) -> tuple[Tensor, Tensor | None]:
        return self.net.outputs(self._tensor(images).permute(0, 3, 1, 2), self._dtype)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def step(self, batch: Batch, rate: float) -> Tensor:
        """Returns the loss."""
        count = len(batch.labels)
        parts = min(count, -(-batch.labels.size // _MOST_PIXELS_AT_ONCE))
        total = torch.zeros((), device=self._device)
        for part in (slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)):
            logits, maps = self.outputs(batch.images[part])
            truth = losses.one_hot(self._tensor(batch.labels[part]), len(self._weights))
            loss = self._loss(logits, truth, self._weights) / parts
            if maps is not None and batch.stems is not None:
                loss = loss + stem_loss(maps, self._tensor(batch.stems[part])) / parts
            loss.backward()
            total += loss.detach()
        if self._config.clip:
            nn.utils.clip_grad_norm_(self._parameters, self._config.clip, foreach=self._device.type != "mps")
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["share"]
        self.optimiser.step()
        self.optimiser.zero_grad()
        return total
