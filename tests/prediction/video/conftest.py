import cv2
import numpy as np
import pytest

from agrisim.learn.plants import Plants

WIDTH, HEIGHT, LENGTH = 256, 192, 1400


class Strip:
    """A strip of ground with a plant every 50 pixels, crop and weed in turn, seen through a window."""

    def __init__(self, furrowed=False):
        rng = np.random.default_rng(0)
        clods = cv2.GaussianBlur(rng.normal(0, 1, (LENGTH, WIDTH)), (0, 0), 1.2)
        if furrowed:
            clods += 2 * np.tile(clods[:25], (LENGTH // 25, 1))
        self.rgb = np.clip(110 + 20 * clods[..., None] / clods.std() + [15, 0, -20], 0, 255).astype(np.uint8)
        self.stems = np.array([(110 + 70 * (n % 2), 45 + 50 * n) for n in range(LENGTH // 50 - 1)], float)
        self.ids = np.zeros((LENGTH, WIDTH), np.uint8)
        for number, stem in enumerate(self.stems.astype(int).tolist(), 1):
            cv2.circle(self.ids, stem, 9, number, -1)
        self.rgb[self.ids > 0] = 40, 160, 40

    def picture(self, top):
        return self.rgb[top : top + HEIGHT].copy()

    def plants(self, top, hidden=()):
        """With their numbers on the strip."""
        ids = self.ids[top : top + HEIGHT]
        numbers, rows, area = np.unique(ids * ~np.isin(ids, hidden), return_inverse=True, return_counts=True)
        own = numbers[1:].astype(int) - 1
        stems = self.stems[own] - (0, top)
        return Plants(rows.reshape(ids.shape), 1 + own % 2, stems, area[1:], np.ones(len(own))), own + 1

    def passed(self, tops):
        return sum(any(top <= y < top + HEIGHT for top in tops) for y in self.stems[:, 1])


@pytest.fixture(scope="session")
def strip():
    return Strip()


@pytest.fixture(scope="session")
def furrowed():
    return Strip(furrowed=True)
