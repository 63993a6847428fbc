"""Which photos are most worth a person's labels."""

import torch
from torch import Tensor

from agrisim.automatic.patches import PlantPatches

_KINDS = 48
_ROUNDS = 5
_ENOUGH = 8.0  # Patches of one kind, after which more of them teach little.


def worth_labelling(
    patches: PlantPatches, first: Tensor, agreed: Tensor, done: list[int], count: int
) -> list[int]:
    """The photos that together show the most kinds of leaf, the common and the doubtful ones first."""
    if not len(patches):
        return []
    kinds = _kinds(patches) * patches.cover[:, None]
    doubt = 1 - torch.tanh(first / 2) * torch.tanh(agreed / 2)
    worth = ((0.5 + doubt) @ kinds).sqrt()
    shown, chosen = patches.by_photo(kinds), list(done)
    for _ in range(min(count, patches.photos - len(done))):
        gains = -torch.expm1(-(shown[chosen].sum(0) + shown) / _ENOUGH) @ worth
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return chosen[len(done) :]


def _kinds(patches: PlantPatches) -> Tensor:
    """One-hot clusters of the patches' looks, by k-means on their directions."""
    look = torch.nn.functional.normalize(patches.look)
    centres = look[:: max(1, len(look) // _KINDS)]
    for _ in range(_ROUNDS):
        members = torch.nn.functional.one_hot((look @ centres.T).argmax(1), len(centres)).float()
        centres = torch.nn.functional.normalize((members.T * patches.cover) @ look)
    return members
