"""Every setting of a training run. `quick` and `paper` are its presets."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from agrisim.errors import AgrisimError, suggest
from agrisim.learn.inputs import Normalisation

BUILTIN = "builtin"
"""As a network: go on from the built-in model."""
MOST_STEPS = 10_000_000
_WARM_UP = 0.15  # Of the steps.
_EPOCHS_PER_CHECK = 10

Optimiser = Literal["adam", "muon"]


@dataclass(frozen=True)
class Augmentation:
    """How crops vary. Each factor is drawn between its inverse and itself."""

    zoom: float = 1.3
    rendered_zoom: float = 1.8
    """Wider, since the scale of the photos to come is unknown."""
    saturation: float = 1.3
    contrast: float = 1.3
    brightness: float = 1.25
    white_balance: float = 1.06
    plant_colour: float = 1.12
    """For each channel of rendered plants, apart from the soil."""
    stains: float = 0.1
    """The largest deviation of blotches of colour over rendered frames."""
    dapple: float = 0.3
    """The same for small blotches of light on rendered plants."""
    sharpen: float = 1.2
    """The strongest unsharp mask on rendered frames."""
    blur: float = 0.2
    """The share of crops that are blurred."""
    noise: float = 0.1
    """The largest deviation of the noise in half of the crops, in normalised units."""


@dataclass(frozen=True)
class _Needs:
    """What suits a network."""

    plant_weight: float = 1.0
    peak_rate: float = 3e-3
    step_cost: int = 1
    """How many times longer than usual a step takes. It divides the most steps of a crop schedule."""
    step_share: float = 1.0
    """Of the usual steps."""
    wide_crops: bool = True
    optimiser: Optimiser = "adam"
    """Muon gains much from a random start, and nothing on pretrained weights."""


_NEEDS = {
    BUILTIN: _Needs(step_share=0.75),  # It knows plants already.
    # Weighting fattens masks, but without it Bonnet is slow to leave "all soil" behind.
    "bonnet": _Needs(plant_weight=3.0, peak_rate=8e-3, step_cost=2, wide_crops=False, optimiser="muon"),
}


@dataclass(frozen=True)
class TrainingConfig:
    name: str = "quick"
    network: str = BUILTIN
    """`builtin`, `convnext`, `slim`, `bonnet` or a timm model. `untrained:NAME` starts at random."""

    steps: int = 0
    """0 leaves it to `for_frames`: `epochs` passes over the frames, within `step_range`."""
    epochs: int = 250
    step_range: tuple[int, int] = (1100, 4000)
    batch: int = 8
    epoch: int = 0
    """Steps in one pass over the frames. `for_frames` sets it."""

    frame_size: tuple[int, int] | None = None
    """Squeeze frames to this width and height and train on them whole, with Bonnet's augmentation."""
    crop: int = 160
    """Otherwise, the side of a crop in pixels."""
    rendered_crop: int = 224
    """The same on rendered frames alone, where a plant's whole form must tell the crop. Not for Bonnet."""
    on_plant: float = 0.75
    """The share of crops that are placed on a plant, with each class equally likely."""
    augmentation: Augmentation = Augmentation()
    widen: int = 1
    """Pixels by which rendered plants' labels are widened in a crop, to end where people's do."""
    normalisation: Normalisation = "gain"

    loss: Literal["dice", "focal"] = "dice"
    """Cross-entropy plus Dice, or Bonnet's focal loss with median-frequency weights."""
    stems: bool = True
    """Whether the network learns to find single plants too, where its data or its start can teach that."""
    plant_weight: float = 0.0
    """Of a plant pixel in the cross-entropy, where soil has 1. 0 takes what suits the network."""
    rendered_crop_weight: float = 2.0
    """A further factor for the crop on rendered frames, which are weedier than most fields."""
    optimiser: Optimiser | None = None
    """Muon moves the hidden convolutions and leaves the rest to Adam. None takes what suits the network."""
    peak_rate: float = 0.0
    """0 takes what suits the network."""
    encoder_rate: float = 0.1
    """The share of the rate that a pretrained encoder gets."""
    fine_tuning_rate: float = 0.5
    """The share of the rate with which a trained model goes on, so that what it knew survives."""
    decay: Literal["one-cycle", "stepwise"] = "one-cycle"
    clip: float | None = 1.0
    """The largest norm of the gradient."""
    train_depthwise: bool = False
    """Whether a pretrained encoder's depthwise kernels learn. On a CPU they take a third of a step."""
    identity_start: bool = True
    """Whether Bonnet's residual blocks start as the identity, which a short run needs."""
    keep: Literal["last", "best"] = "last"
    """The last weights, or the best on the validation frames."""
    mixing: Literal["fine-tune", "by-count"] = "fine-tune"
    """Of rendered and real data: train on one and then the other, or draw every frame alike."""

    @classmethod
    def preset(cls, name: str) -> "TrainingConfig":
        if name.casefold() not in PRESETS:
            raise AgrisimError(f"there is no schedule '{name}': {suggest(name, PRESETS)}")
        return PRESETS[name.casefold()]

    @property
    def learns_stems(self) -> bool:
        return self.stems and not self.frame_size

    @property
    def _needs(self) -> _Needs:
        return _NEEDS.get(self.network, _Needs())

    def for_frames(self, frames: int, steps: int | None = None) -> Self:
        """With all that was left open, for a run on so many frames. `steps` replaces the usual length."""
        if steps is not None and not 1 <= steps <= MOST_STEPS:
            raise AgrisimError(f"the number of steps must be between 1 and {MOST_STEPS:,}")
        batch = min(self.batch, frames) if self.frame_size else self.batch
        epoch = math.ceil(frames / batch)
        least, most = self.step_range
        most //= 1 if self.frame_size else self._needs.step_cost
        usual = math.ceil(self._needs.step_share * min(max(self.epochs * epoch, least), most))
        return replace(
            self,
            batch=batch,
            epoch=epoch,
            steps=steps or self.steps or usual,
            plant_weight=self.plant_weight or self._needs.plant_weight,
            peak_rate=self.peak_rate or self._needs.peak_rate,
            optimiser=self.optimiser or self._needs.optimiser,
        )

    def for_rendered(self, long_side: int) -> Self:
        """With wider crops and as many pixels in a batch, unless the frames are too small to fill them."""
        if self.frame_size or not self._needs.wide_crops or long_side < 2 * self.rendered_crop:
            return self
        batch = max(1, round(self.batch * (self.crop / self.rendered_crop) ** 2))
        return replace(self, crop=self.rendered_crop, batch=batch)

    def rate(self, step: int) -> float:
        if self.decay == "stepwise":
            return self.peak_rate / 1.5 ** (step // (_EPOCHS_PER_CHECK * self.epoch))
        done = (step + 0.5) / self.steps
        if done < _WARM_UP:
            return self.peak_rate * (0.04 + 0.96 * done / _WARM_UP)
        return self.peak_rate * (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2

    def validates_after(self, steps_done: int) -> bool:
        due = steps_done % (_EPOCHS_PER_CHECK * self.epoch) == 0 or steps_done == self.steps
        return self.keep == "best" and due


PRESETS = {
    "quick": TrainingConfig(),
    "paper": TrainingConfig(
        "paper",
        "bonnet",
        epochs=200,
        step_range=(1, MOST_STEPS),
        batch=60,
        frame_size=(512, 384),
        normalisation="fixed",
        loss="focal",
        optimiser="adam",
        peak_rate=1e-3,
        decay="stepwise",
        clip=None,
        identity_start=False,
        keep="best",
        mixing="by-count",
    ),
}
