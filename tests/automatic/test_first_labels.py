"""Looking at a photo at several sizes."""

import numpy as np

from agrisim.automatic.first_labels import margins_at
from agrisim.learn.inputs import WorkingImage
from agrisim.learn.maps import Maps


class ByBrightness:
    """Calls whatever is bright a weed. Shrinking dims a speck, as it does for a network."""

    def maps(self, image):
        weed = (image.pixels[..., 0].astype(np.float32) - 200) / 10
        return Maps(np.stack([np.full_like(weed, -20), weed]))


def test_a_seedling_that_only_the_closest_look_finds_is_kept():
    pixels = np.zeros((64, 64, 1), np.uint8)
    pixels[8:40, 8:40] = pixels[51:53, 51:53] = 255
    pixels[51:53, 11:13] = 204  # Too faint to count.
    image = WorkingImage(pixels, np.zeros(1), np.ones(1), (64, 64))
    found = margins_at(ByBrightness(), image, [1, 0.25, 0.5])[1] > 0
    assert found[12:36, 12:36].all() and found[51:53, 51:53].all()
    assert found[44:].sum() == 4
