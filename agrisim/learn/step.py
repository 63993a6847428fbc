"""One optimiser step."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agrisim.learn import losses
from agrisim.learn.batches import Batch
from agrisim.learn.config import TrainingConfig
from agrisim.learn.devices import keep_freed_memory, training_dtype
from agrisim.learn.muon import Muon
from agrisim.learn.networks import Network, is_pretrained
from agrisim.learn.stems import stem_loss

# Bonnet splits its 60 frames over two GPUs. Two passes halve the memory, and batch norm sees as many.
_MOST_PIXELS_AT_ONCE = 30 * 512 * 384
_NARROW = 8  # Channels. The first and last layers have fewer, and Adam suits them better.


class Descent:
    """The optimisers of a network. It may freeze the depthwise kernels of a pretrained encoder."""

    def __init__(self, net: Network, config: TrainingConfig, weight_decay: float = 0.0) -> None:
        pretrained = set(net.encoder_parameters() if is_pretrained(config.network) else ())
        convolutions = [module for module in net.modules() if isinstance(module, nn.Conv2d)]
        for module in convolutions:
            if module.groups > 1 and module.weight in pretrained:
                module.requires_grad_(config.train_depthwise)
        self._clip, self._learning = config.clip, [p for p in net.parameters() if p.requires_grad]
        inner = [module.weight for module in convolutions if module is not net.head]
        hidden = {w for w in inner if config.optimiser == "muon" and min(w.shape[:2]) >= _NARROW}

        def groups(parameters: list[nn.Parameter]) -> list[dict[str, Any]]:
            return [
                {"params": [p for p in parameters if (p in pretrained) == inside], "share": share}
                for inside, share in ((False, 1.0), (True, config.encoder_rate))
            ]

        others = groups([p for p in self._learning if p not in hidden])
        self.optimisers = [
            torch.optim.AdamW(others, weight_decay=weight_decay, fused=net.device.type != "mps"),
            Muon(groups([p for p in self._learning if p in hidden])),
        ]

    def step(self, rate: float) -> None:
        """Along the gradients, which are then cleared."""
        if self._clip:
            nn.utils.clip_grad_norm_(self._learning, self._clip)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"]
            optimiser.step()
            optimiser.zero_grad()


class Stepper:
    def __init__(self, net: Network, config: TrainingConfig, class_weights: Tensor) -> None:
        self.net = net
        self._device = net.device
        self._dtype = training_dtype(self._device)
        self._weights = class_weights.to(self._device)
        self._loss = {"dice": losses.cross_entropy_and_dice, "focal": losses.focal}[config.loss]
        self.descent = Descent(net, config)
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
        self.descent.step(rate)
        return total
