"""Muon (Jordan et al. 2024): momentum whose every direction is given the same length.

PyTorch's own takes matrices only, one at a time. A network of many small convolutions needs them batched.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from agrisim.learn.devices import training_dtype

_MOMENTUM = 0.9
_ROUNDS, _POLYNOMIAL = 5, (3.4445, -4.775, 2.0315)
_ADAM_STEP = 0.2  # The usual root mean square of Adam's step, so that both take the same rate.


def orthogonalised(matrices: Tensor) -> Tensor:
    """N×rows×columns, with each singular value brought near 1 by Newton–Schulz rounds."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(training_dtype(matrices.device))
    a, b, c = _POLYNOMIAL
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.to(matrices.dtype)


class Muon(torch.optim.Optimizer):
    """For weights whose first axis is the outputs."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                if not (state := self.state[weight]):
                    state["momentum"] = torch.zeros_like(weight)
                ahead = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                alike[len(weight), weight[0].numel()].append((weight, ahead.flatten(1)))
            for shape, pairs in alike.items():
                weights, directions = zip(*pairs, strict=True)
                length = group["lr"] * _ADAM_STEP * max(shape) ** 0.5
                for weight, direction in zip(weights, orthogonalised(torch.stack(directions)), strict=True):
                    weight.sub_(direction.reshape(weight.shape), alpha=length)
