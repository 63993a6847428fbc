"""Trained GANs, made ready to paint many patches from several threads."""

from pathlib import Path

import numpy as np
import torch
from torch.nn.utils import parametrize

from agrisim.augment.model import Gans
from agrisim.augment.spade import one_hot
from agrisim.learn.devices import training_dtype


class Painter:
    def __init__(self, model: Path, device: torch.device) -> None:
        self.gans = Gans.load(model, device)
        self.side = self.gans.size.style.side
        self._dtype = training_dtype(device)
        for net in (self.gans.style_generator, self.gans.style_encoder):
            for module in list(filter(parametrize.is_parametrized, net.modules())):
                parametrize.remove_parametrizations(module, "weight")
            net.to(self._dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.gans.device, self._dtype)

    def random_styles(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal((count, self.gans.size.style.latent), np.float32)

    @torch.inference_mode()
    def styles_of(self, tones: np.ndarray) -> np.ndarray:
        return self.gans.style_encoder(self._tensor(tones).permute(0, 3, 1, 2))[0].cpu().numpy()

    @torch.inference_mode()
    def paint(self, labels: np.ndarray, styles: np.ndarray) -> np.ndarray:
        """One label patch in each of several styles, as N×S×S×C tones."""
        condition = one_hot(torch.from_numpy(labels[None]).to(self.gans.device))
        return self.gans.style_generator(self._tensor(styles), condition).permute(0, 2, 3, 1).cpu().numpy()
