"""The patches of a field's photos that show a plant, as one table."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from agrisim.automatic.descriptors import patch_means

_LEAST_COVER = 0.02
_OWN_LOOK = 0.3  # Of a photo's mean descriptor is taken out: it holds the light and the soil too.
_FEW_PATCHES = 20


class PlantPatches:
    """Every tensor has a row for each such patch, photo after photo."""

    def __init__(self, plants: Sequence[np.ndarray], descriptors: Iterable[Tensor]) -> None:
        """For each photo, an H×W mask of its plants and its h×w×D descriptors."""
        self._plants, self._covers, rows = plants, [], []
        for mask, grid in zip(plants, descriptors, strict=True):
            cover = patch_means(mask, grid.shape[:2])
            self._covers.append(cover * (cover > _LEAST_COVER))
            rows.append(grid[torch.from_numpy(self._covers[-1] > 0)])
        self.photos = len(plants)
        self.photo = torch.repeat_interleave(torch.tensor([len(own) for own in rows]))
        self.cover = self._gathered(self._covers)
        places = [(np.argwhere(cover) + 0.5) / cover.shape for cover in self._covers]
        self.place = torch.from_numpy(np.concatenate(places)).float()
        """Down and across its photo, from 0 to 1."""
        self.look = torch.cat(rows)
        """Its descriptor, centred and with a deviation of about 1."""
        if len(self.look) > 1:
            self.look -= self.look.mean(0)
            self.look /= self.look.std().clamp(min=1e-6)
        own = self.by_photo(self.look * self.cover[:, None]) / (
            self.by_photo(self.cover)[:, None] + _FEW_PATCHES
        )
        self.look -= _OWN_LOOK * own[self.photo]

    def __len__(self) -> int:
        return len(self.cover)

    def by_photo(self, values: Tensor) -> Tensor:
        """Their sum over each photo."""
        return values.new_zeros(self.photos, *values.shape[1:]).index_add_(0, self.photo, values)

    def means(self, pixels: Iterable[np.ndarray]) -> Tensor:
        """Of an H×W array for each photo, over each patch's plant pixels."""
        each = zip(pixels, self._plants, self._covers, strict=True)
        return self._gathered([patch_means(x * mask, cover.shape) for x, mask, cover in each]) / self.cover

    def smoothed(self, values: Tensor, patches: float) -> Tensor:
        """Averaged with the plants around, over a Gaussian of this deviation."""
        blurred = ([cv2.GaussianBlur(x, (0, 0), patches) for x in pair] for pair in self._grids(values))
        return self._gathered([total / (weight + 1e-6) for total, weight in blurred])

    def spread(self, values: Tensor) -> Iterator[np.ndarray]:
        """As an H×W array for each photo. 0 where no patch is near."""
        for pair, mask in zip(self._grids(values), self._plants, strict=True):
            total, weight = (cv2.resize(x, mask.shape[::-1]) for x in pair)
            yield total / (weight + 1e-6)

    def _grids(self, values: Tensor) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for number, cover in enumerate(self._covers):
            grid = np.zeros_like(cover)
            grid[cover > 0] = values[self.photo == number].numpy()
            yield grid * cover, cover

    def _gathered(self, grids: Sequence[np.ndarray]) -> Tensor:
        kept = [grid[cover > 0] for grid, cover in zip(grids, self._covers, strict=True)]
        return torch.from_numpy(np.concatenate(kept))
