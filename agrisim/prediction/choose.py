"""From what the user gave as the model to a `Model` that is ready for their images."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.io.images import DamagedImage
from agrisim.learn.builtin import BANDS, builtin
from agrisim.learn.devices import choose_device
from agrisim.learn.inputs import parse_bands
from agrisim.learn.model import Model, weights_path
from agrisim.recipe.flora import known_species

BUILTIN = "builtin"
_RGB = ("rgb",)
_PHOTOS_FOR_A_GUESS = 4

SamplesWith = Callable[[tuple[str, ...]], Sequence[Sample]]
"""Gives the images that have these bands, and refuses if none has. Where their files are depends on that."""


def choose_model(
    model: Model | str | os.PathLike[str],
    samples_with: SamplesWith | None = None,
    *,
    crop: str | None = None,
    bands: str | Sequence[str] | None = None,
    mm_per_pixel: float | None = None,
    long_side: int | None = None,
    device: str | None = None,
) -> Model:
    """`model` is a model, its path, or `builtin`. Only that one takes `crop` and `bands`."""
    if not isinstance(model, Model) and _means_builtin(Path(model), crop):
        chosen = _builtin_model(samples_with, crop, bands, choose_device(device))
    elif crop is not None or bands is not None:
        raise AgrisimError(f"`crop=` and `bands=` are only for the model {BUILTIN}: leave them out")
    else:
        chosen = model if isinstance(model, Model) else Model.load(Path(model), choose_device(device))
    return replace(chosen, inputs=chosen.inputs.for_frames(mm_per_pixel, long_side))


def _means_builtin(path: Path, crop: str | None) -> bool:
    """A model in a folder of that name is meant, unless a crop is named."""
    return str(path).casefold() == BUILTIN and (crop is not None or not weights_path(path).is_file())


def _builtin_model(
    samples_with: SamplesWith | None,
    crop: str | None,
    bands: str | Sequence[str] | None,
    device: torch.device,
) -> Model:
    crop = None if crop is None else known_species(crop)
    chosen = parse_bands(bands) if bands is not None else _best_bands(samples_with) if samples_with else _RGB
    if "multispectral" in chosen:
        raise AgrisimError("name single bands for the built-in model, as in `bands=red,nir`")
    model = builtin().model(crop, chosen, device)
    if crop is None:
        guess = _likely_crop(model, samples_with(chosen)) if samples_with else None
        hint = f"these look like {guess}, so add `crop={guess}`, or" if guess else "add `crop=` with"
        others = ", ".join(name for name in builtin().crops if name != guess)
        raise AgrisimError(f"the built-in model needs the crop's name: {hint} one of {others}")
    return model


def _best_bands(samples_with: SamplesWith) -> tuple[str, ...]:
    """The first of `BANDS` that most images have. RGB alone is what the model has seen most of."""

    def images(bands: tuple[str, ...]) -> int:
        try:
            samples = samples_with(bands)
        except AgrisimError:
            return 0
        # A folder of one narrow band passes for grey photos, unless that band is asked for.
        narrow = samples[0].image.parent.name.casefold() in ("red", "nir")
        return 0 if narrow and "rgb" in bands else len(samples)

    return max(BANDS, key=images)


def _likely_crop(model: Model, samples: Sequence[Sample]) -> str | None:
    pixels = np.zeros(len(builtin().crops))
    for sample in samples[:: -(-len(samples) // _PHOTOS_FOR_A_GUESS)]:
        with suppress(DamagedImage):
            pixels += builtin().species(model, model.inputs.prepare(sample.load_bands(model.bands), None))[
                :-1
            ]
    return builtin().crops[pixels.argmax()] if pixels.any() else None
