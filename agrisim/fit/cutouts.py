"""Weeds and crop leaves cut out of labelled photos, as Carbone et al. (2020) made their weeds."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from agrisim.fit.vegetation import disc, find_plants, plant_index
from agrisim.frame import CROP, WEED

_SMALLEST_WEED, _SMALLEST_LEAF = 60, 120  # pixels
_LEAST_SOLIDITY, _LEAF_SLENDERNESS = 0.88, (1.4, 4.5)

Cutout = tuple[np.ndarray, np.ndarray]  # the bands, and 1 where the plant is


def _whole_pieces(mask: np.ndarray, smallest: int) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Each piece that the image's edge does not cut: its box, and its mask within the box."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask)
    for number, (x, y, width, height, area) in enumerate(stats[1:], 1):
        inside = min(x, y) > 0 and x + width < mask.shape[1] and y + height < mask.shape[0]
        if inside and area >= smallest:
            box = np.s_[y : y + height, x : x + width]
            yield box, (pieces[box] == number).view(np.uint8)


def _trimmed(image: np.ndarray, label: np.ndarray, plant: int) -> np.ndarray:
    """Labels are drawn loosely, and soil inside a cut-out would be labelled plant."""
    green = cv2.morphologyEx(find_plants(plant_index(image), 0.1, 0.05), cv2.MORPH_CLOSE, disc(1))
    return green & (label == plant)


def cut_weeds(image: np.ndarray, label: np.ndarray, bands: np.ndarray) -> Iterator[Cutout]:
    """Found in `image`, and cut from `bands`."""
    weeds = _trimmed(image, label, WEED)
    for box, own in _whole_pieces((label == WEED).view(np.uint8), _SMALLEST_WEED):
        if (own & weeds[box]).sum() >= _SMALLEST_WEED:
            yield bands[box].copy(), own & weeds[box]


def cut_leaves(image: np.ndarray, label: np.ndarray, bands: np.ndarray) -> Iterator[Cutout]:
    """Blades that stand free of their plant, turned so that the stalk points down."""
    crop = _trimmed(image, label, CROP)
    for box, plant in _whole_pieces(cv2.dilate(crop, disc(2)), _SMALLEST_LEAF):
        own = plant & crop[box]
        centre = np.argwhere(own).mean(0)[::-1]
        # Opening by half a blade's width parts the blades at their stalks.
        radius = round(0.55 * float(cv2.distanceTransform(own, cv2.DIST_L2, 3).max()))
        blades = cv2.morphologyEx(own, cv2.MORPH_OPEN, disc(max(radius, 1)))
        for outline in cv2.findContours(blades, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            area = cv2.contourArea(outline)
            if area < max(_SMALLEST_LEAF, _LEAST_SOLIDITY * cv2.contourArea(cv2.convexHull(outline))):
                continue
            middle, (width, length), turn = cv2.fitEllipse(outline)
            if not _LEAF_SLENDERNESS[0] < length / width < _LEAF_SLENDERNESS[1]:
                continue
            downward = (-math.sin(math.radians(turn)), math.cos(math.radians(turn)))
            upright = cv2.getRotationMatrix2D(middle, turn + 180 * (np.dot(centre - middle, downward) < 0), 1)
            size = (round(1.5 * width) + 4, round(1.3 * length) + 4)
            upright[:, 2] += np.array(size) / 2 - middle
            blade = cv2.drawContours(np.zeros_like(own), [outline], 0, (255,), cv2.FILLED)
            yield (
                cv2.warpAffine(bands[box], upright, size, borderMode=cv2.BORDER_REPLICATE),
                (cv2.warpAffine(blade, upright, size) > 127).view(np.uint8),
            )


def with_stalk(blade: Cutout) -> Cutout:
    """A leaf texture starts at the stem, so a blade gets a plain stalk in its own colour."""
    bands, solid = (np.concatenate([part, np.zeros_like(part[: len(part) // 4])]) for part in blade)
    y, x = np.nonzero(solid)
    half, middle = max(round(0.07 * np.ptp(x)), 1), round(x[y == y.max()].mean())
    stalk = np.s_[y.max() : y.max() + np.ptp(y) // 5, max(middle - half, 0) : middle + half + 1]
    bands[stalk], solid[stalk] = np.quantile(bands[y, x], 0.7, axis=0), 1
    return bands, solid
