"""What the trainer asks of a network."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from agrisim.learn.devices import computing_in


class Network(nn.Module):
    """Maps N×channels×H×W normalised images to N×classes×H×W logits."""

    stride: int
    """The sides of an input are multiples of this."""
    margin: int
    """Pixels of context around a tile. Those farther off have next to no influence."""
    head: nn.Conv2d
    """The last layer, and the only one that depends on the classes."""
    stem_head: nn.Module | None
    """Gives the maps that `learn.stems` describes, if the network finds single plants."""

    def __init__(self) -> None:
        super().__init__()
        self.stem_head = None

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def encoder_parameters(self) -> Iterable[nn.Parameter]:
        """Those that pretraining on other images can fill."""
        return ()

    def with_stems(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """`self(x)`, and the stem maps if it has them."""
        return self(x), None

    def outputs(self, x: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        """`with_stems(x)`, computed in `dtype` by the quickest way there is."""
        with computing_in(x.device, dtype):
            return self.with_stems(x)
