"""Crop against weed, decided over a whole field at once.

A network that has seen only rendered plants is often wrong about one leaf, and right about most. The crop is
one species, so the leaves that look alike across the photos can outvote its mistakes. Beliefs are log-odds
of crop against weed, one for each patch.
"""

import torch
from torch import Tensor

from agrisim.automatic.patches import PlantPatches

# Rounds, stiffness, balance. A stiff fit follows only the broad differences between species, and so cannot
# learn the mistakes. More rounds would let the commoner class swallow the other. A supple fit adds detail.
_COARSE, _FINE = (7, 3.0, 1.0), (2, 0.2, 0.5)
_FIRST_BELIEF = 0.2  # Its weight in every round, which keeps the rounds from drifting.
_COMMONNESS = 0.85  # How far the commoner class gets the benefit of the doubt.
_CONTRAST = 6.0  # Log-odds between the typical crop patch and the typical weed patch.
_NEIGHBOURS = 0.8  # Patches.
_STRIPS = 32
_ROW_EVIDENCE = 0.15  # Nats for each crop patch, below which the rows have no fixed place.
_ROW_WEIGHT, _ROW_WEIGHT_AT_LAST = 2.0, 0.6
_RAREST = 0.03  # The share of a class below which there is nothing to compare.
SURE = 6.0


def consensus(patches: PlantPatches, first: Tensor, known: Tensor, rows: bool = True) -> Tensor:
    """`known` is 1 where a label says crop, −1 where it says weed, and otherwise 0."""
    labelled = known != 0
    # A few labelled photos count as much as all the others.
    boost = (patches.cover[~labelled].sum() / patches.cover[labelled].sum().clamp(min=1)).clamp(1, 10)
    weight = patches.cover * torch.where(labelled, boost, 1)
    crop = weight @ _chance(torch.where(labelled, SURE * known, first)) / weight.sum()
    if not _RAREST < crop < 1 - _RAREST:  # The rounds would find two classes even within one species.
        return first

    def off_row(belief: Tensor) -> Tensor:
        return _off_row(patches, _chance(belief)) if rows else torch.zeros_like(belief)

    def refitted(belief: Tensor, stiffness: float, balance: float) -> Tensor:
        chance = _chance(torch.where(labelled, SURE * known, belief))
        return _by_likeness(patches.look, chance, weight, stiffness, balance)

    belief = first
    for _ in range(_COARSE[0]):
        belief = refitted(belief + _ROW_WEIGHT * off_row(belief), *_COARSE[1:])
        belief = patches.smoothed(belief, _NEIGHBOURS) + _FIRST_BELIEF * first
    for _ in range(_FINE[0]):
        belief = refitted(belief + _ROW_WEIGHT_AT_LAST * off_row(belief), *_FINE[1:]) + _FIRST_BELIEF * first
    return belief


def _chance(belief: Tensor) -> Tensor:
    """Sharpened, so that each round commits itself."""
    return torch.sigmoid(2 * belief)


def _by_likeness(look: Tensor, chance: Tensor, weight: Tensor, stiffness: float, balance: float) -> Tensor:
    """A ridge regression from the patches' looks to their chances. A `balance` of 1 weighs classes alike."""
    share = (weight @ chance / weight.sum()).clamp(0.02, 0.98)
    counted = weight * (chance / share + (1 - chance) / (1 - share)) ** balance
    counted /= counted.sum()
    centred = look - counted @ look
    scatter = (centred.T * counted) @ centred + stiffness * torch.eye(look.shape[1])
    score = centred @ torch.linalg.solve(scatter, centred.T @ (counted * chance))
    crop, weed = ((weight * p) @ score / (weight @ p).clamp(min=1e-9) for p in (chance, 1 - chance))
    likeness = _CONTRAST * (score - (crop + weed) / 2) / (crop - weed).clamp(min=1e-3)
    return likeness + _COMMONNESS * balance * torch.logit(share)


def _off_row(patches: PlantPatches, chance: Tensor) -> Tensor:
    """Negative where the other photos have little crop. A camera on a vehicle sees the rows in one place."""
    crop, strips = chance * patches.cover, torch.arange(_STRIPS)
    blur = torch.exp(-((strips[:, None] - strips) ** 2) / 2)
    best, evidence = torch.zeros_like(chance), _ROW_EVIDENCE
    for strip in (patches.place.T * _STRIPS).long():
        own = torch.zeros(patches.photos, _STRIPS).index_put_((patches.photo, strip), crop, accumulate=True)
        own /= own.sum(1, keepdim=True) + 0.3 * own.sum(1).mean() + 1e-9
        others = (own.sum(0) - own) @ (blur / blur.sum(0)) + 1e-9
        density = (0.9 * others / others.mean(1, keepdim=True) + 0.1).log()[patches.photo, strip]
        if (gain := float(crop @ density / crop.sum().clamp(min=1e-9))) > evidence:
            best, evidence = density.clamp(max=0), gain
    return best
