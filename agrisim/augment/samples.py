"""Samples that show how training goes. They are the same each time, so that they can be compared."""

import numpy as np
import torch

from agrisim.augment.model import Gans
from agrisim.augment.patches import Patches, from_tones
from agrisim.augment.shapes import raw_shapes
from agrisim.augment.spade import one_hot
from agrisim.augment.steps import computing
from agrisim.frame import CROP

_COLUMNS = 12
_GAIN_PATCHES = 100


def shape_grid(gans: Gans, patches: Patches) -> np.ndarray:
    """A row of training outlines, above five of generated ones."""
    real = patches.outlines[np.arange(_COLUMNS) % len(patches)]
    generated = raw_shapes(gans, 5 * _COLUMNS, np.random.default_rng(0))
    rows = [np.hstack(list(row)) for row in (real, *np.split(generated, 5))]
    return (255 * np.vstack(rows)).astype(np.uint8)


@torch.inference_mode()
def style_grid(gans: Gans, patches: Patches) -> np.ndarray:
    """Rows: training patches, the same from their encoded style, and from two random styles.

    Bands after RGB follow in grey, in the same order.
    """
    chosen = np.linspace(0, len(patches) - 1, _COLUMNS).astype(int)
    real = torch.from_numpy(patches.tones[chosen]).float().permute(0, 3, 1, 2).to(gans.device)
    condition = one_hot(torch.from_numpy(patches.labels[chosen]).to(gans.device))
    random = np.random.default_rng(0).standard_normal((2, _COLUMNS, gans.size.style.latent), np.float32)
    with computing(gans.style_encoder, gans.style_generator):
        styles = (gans.style_encoder(real)[0], *torch.from_numpy(random).to(gans.device))
        rows = [real, *(gans.style_generator(z, condition) for z in styles)]
    tones = np.vstack([np.hstack(list(row.permute(0, 2, 3, 1).cpu().numpy())) for row in rows])
    colour = 3 if gans.bands[0] == "rgb" else 0
    views = [[0, 1, 2]] * bool(colour) + [[channel] * 3 for channel in range(colour, gans.channels)]
    # Frames taken under a shroud are too dark to judge by eye.
    levels = [patches.level[view] * max(1.0, 0.35 / patches.level[view].mean()) for view in views]
    pictures = [from_tones(tones[..., view], level) for view, level in zip(views, levels, strict=True)]
    return (255 * np.vstack(pictures).clip(0, 1)).astype(np.uint8)


@torch.inference_mode()
def crop_gain(gans: Gans, patches: Patches) -> list[float]:
    """For each channel, the mean of real crops over that of painted ones."""
    rng, sums = np.random.default_rng(0), np.zeros((2, gans.channels))
    for tones, labels in zip(patches.tones[:_GAIN_PATCHES], patches.labels, strict=False):
        z = torch.from_numpy(rng.standard_normal((1, gans.size.style.latent), np.float32)).to(gans.device)
        with computing(gans.style_generator):
            painted = gans.style_generator(z, one_hot(torch.from_numpy(labels[None]).to(gans.device)))
        both = np.stack([tones, painted[0].permute(1, 2, 0).cpu().numpy()])
        sums += from_tones(both[:, labels == CROP], patches.level).clip(0, 1).sum(1)
    return ((sums[0] + 1) / (sums[1] + 1)).tolist()
