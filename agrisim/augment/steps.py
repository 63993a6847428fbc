"""One training step of each GAN."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrize

from agrisim.augment.dcgan import LATENT
from agrisim.augment.model import Gans
from agrisim.augment.spade import one_hot
from agrisim.learn.devices import computing_in

_MATCHING_WEIGHT = _PERCEPTUAL_WEIGHT = 10.0
_KL_WEIGHT = 0.05

Losses = dict[str, Tensor]


@contextmanager
def computing(*nets: nn.Module) -> Iterator[None]:
    """Runs in bfloat16 where the hardware has it. Spectral norms are taken once, in full precision."""
    device = next(nets[0].parameters()).device
    with parametrize.cached():
        for net in nets:
            for module in filter(parametrize.is_parametrized, net.modules()):
                _ = module.weight
        with computing_in(device):
            yield


class _Learner:
    def __init__(self, nets: Iterable[nn.Module], rate: float, betas: tuple[float, float]) -> None:
        self.parameters = [parameter for net in nets for parameter in net.parameters()]
        self._rate = rate
        fused = self.parameters[0].device.type != "mps"
        self.optimiser = torch.optim.Adam(self.parameters, rate, betas, fused=fused)

    def update(self, done: float) -> None:
        """The rate falls to zero over the last third of the run."""
        self.optimiser.param_groups[0]["lr"] = self._rate * min(1.0, 3 * (1 - done))
        self.optimiser.step()
        self.optimiser.zero_grad()


class ShapeStepper:
    def __init__(self, gans: Gans) -> None:
        self._generator, self._discriminator = gans.shape_generator, gans.shape_discriminator
        self.learners = [
            _Learner([net], gans.size.shape.rate, (0.5, 0.999))
            for net in (self._generator, self._discriminator)
        ]

    def step(self, masks: Tensor, done: float) -> Losses:
        """One update each on real masks, on generated ones, and of the generator."""
        generator, discriminator = self.learners
        with computing(self._generator):
            fake = self._generator(torch.randn(len(masks), LATENT, device=masks.device))
        losses = {}
        for name, learner, shown, target in (
            ("real", discriminator, masks, 1.0),
            ("fake", discriminator, fake.detach(), 0.0),
            ("generator", generator, fake, 1.0),
        ):
            with computing(self._discriminator):
                logits = self._discriminator(shown)
            losses[name] = F.binary_cross_entropy_with_logits(logits, torch.full_like(logits, target))
            losses[name].backward(inputs=learner.parameters)
            learner.update(done)
        return losses


class StyleStepper:
    def __init__(self, gans: Gans, perceptual: nn.Module, beta2: float = 0.999) -> None:
        self._gans, self._perceptual = gans, perceptual
        groups: tuple[list[nn.Module], ...] = (
            [gans.style_generator, gans.style_encoder],
            [gans.style_discriminator],
        )
        self.learners = [
            _Learner(nets, rate, (0.0, beta2))
            for nets, rate in zip(groups, gans.size.style.rates, strict=True)
        ]

    def step(self, images: Tensor, labels: Tensor, done: float) -> Losses:
        gans, condition = self._gans, one_hot(labels)
        # The generator's update leaves the discriminator as it is, so both updates share its two passes.
        with computing(gans.style_generator, gans.style_encoder, gans.style_discriminator):
            mean, log_variance = gans.style_encoder(images)
            fake = gans.style_generator(mean + (log_variance / 2).exp() * torch.randn_like(mean), condition)
            on_fake, on_real = (gans.style_discriminator(x, condition) for x in (fake, images))
            losses = {
                "adversarial": -_mean(scale[-1].mean() for scale in on_fake),
                "matching": _MATCHING_WEIGHT * feature_matching(on_fake, on_real),
                "perceptual": _PERCEPTUAL_WEIGHT * self._perceptual(fake, images),
                "kl": _KL_WEIGHT * kl_divergence(mean, log_variance),
                "pixel": gans.size.style.pixel_weight * F.l1_loss(fake, images),
            }
        judged = hinge(on_fake, on_real)
        generator, discriminator = self.learners
        judged.backward(inputs=discriminator.parameters, retain_graph=True)
        torch.stack(list(losses.values())).sum().backward(inputs=generator.parameters)
        for learner in self.learners:
            learner.update(done)
        return losses | {"discriminator": judged}


def _mean(terms: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(terms)).mean()


def hinge(on_fake: list[list[Tensor]], on_real: list[list[Tensor]]) -> Tensor:
    return _mean(
        (1 - real[-1]).relu().mean() + (1 + fake[-1]).relu().mean()
        for fake, real in zip(on_fake, on_real, strict=True)
    )


def feature_matching(on_fake: list[list[Tensor]], on_real: list[list[Tensor]]) -> Tensor:
    """Summed over hidden layers, averaged over scales."""
    return _mean(
        torch.stack([F.l1_loss(f, r.detach()) for f, r in zip(fake[:-1], real[:-1], strict=True)]).sum()
        for fake, real in zip(on_fake, on_real, strict=True)
    )


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Per patch, so that its weight means the same at any batch size."""
    return (mean**2 + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2
