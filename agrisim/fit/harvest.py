"""Bare soil from field photos. Whatever might be a plant is patched over, as it would be labelled soil."""

import cv2
import numpy as np

from agrisim.fit.vegetation import disc, find_plants, plant_index

_SURE, _LIKELY = 0.1, 0.06  # lower than for measuring: deviation counts against a pixel
_BLOCK, _FEATHER = 20, 4
_CANDIDATES = 24
_MOST_COVERED = 0.7


def _pallid_index(image: np.ndarray) -> np.ndarray:
    """For grey, waxy leaves without excess green: they are less red than lit soil, or bright in NIR."""
    red, green, _, *nir = cv2.split(cv2.blur(image, (3, 3)).astype(np.float32))
    band = nir[0] if nir else green
    above_red = (band - red) / (band + red + 8)
    above_red -= np.median(above_red[::8, ::8])
    # Shadows lit by a blue sky are less red too.
    return above_red * (0.55 if nir else 0.8) * (band > 0.9 * np.median(band[::8, ::8]))


def doubtful(image: np.ndarray) -> np.ndarray:
    """1 on plants and around them. The rim grows with a plant, which has more shaded and pale parts."""
    plants = find_plants(np.maximum(plant_index(image), _pallid_index(image)), _SURE, _LIKELY)
    crowd = cv2.GaussianBlur(plants.astype(np.float32), (0, 0), 6)
    return cv2.dilate(plants | (crowd > 0.07).view(np.uint8), disc(4))


def bare_soil(
    image: np.ndarray, rng: np.random.Generator, label: np.ndarray | None = None
) -> np.ndarray | None:
    """The image with soil from elsewhere in it over each plant. None if too little soil shows."""
    side, holes = _BLOCK + 2 * _FEATHER, doubtful(image)
    if label is not None:
        holes |= cv2.dilate((label > 0).view(np.uint8), disc(4))
    crowded = cv2.dilate(holes, np.ones((side, side), np.uint8), anchor=(0, 0))[: 1 - side, : 1 - side]
    sources = np.argwhere(crowded == 0)
    if holes.mean() > _MOST_COVERED or len(sources) < 0.01 * holes.size:
        return None

    blocks = np.lib.stride_tricks.sliding_window_view(image, (side, side), (0, 1))
    # 1 over every hole, fading only outside it.
    cover = cv2.blur(cv2.dilate(holes, np.ones((5, 5), np.uint8)).astype(np.float32), (5, 5))
    ramp = np.minimum(np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5, 2 * _FEATHER) ** 2
    fade = np.outer(ramp, ramp).astype(np.float32)
    patches, weight = np.zeros(image.shape, np.float32), np.full(holes.shape, 1e-9, np.float32)
    soil = 1 - holes.astype(np.float32)
    around = cv2.GaussianBlur(image * soil[..., None], (0, 0), 25)
    around /= cv2.GaussianBlur(soil, (0, 0), 25)[..., None] + 1e-12
    tops, lefts = ([*range(0, length - side, _BLOCK), length - side] for length in holes.shape)
    for top in tops:
        for left in lefts:
            window = np.s_[top : top + side, left : left + side]
            if not cover[window].any():
                continue
            y, x = sources[rng.integers(len(sources), size=_CANDIDATES)].T
            candidates = np.moveaxis(blocks[y, x], 1, 3).astype(np.float32)
            # The best one continues the soil that shows, and has the tone of the soil nearby.
            misfit = (np.abs(candidates - image[window]).mean(3) * soil[window]).mean((1, 2))
            nearby = around[top + side // 2, left + side // 2]
            misfit += np.abs(candidates.mean((1, 2)) - nearby).mean(1) * nearby.any()
            patches[window] += candidates[misfit.argmin()] * fade[..., None]
            weight[window] += fade
    patched = image + cover[..., None] * (patches / weight[..., None] - image)
    return patched.round().astype(np.uint8)
