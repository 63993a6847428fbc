"""The numbers by which a photo and a rendered frame are compared. Nearly all are logarithms.

A measure that an image cannot give, such as the colour of weeds where there are none, is left out.
"""

import math
from enum import Flag, auto
from typing import NamedTuple

import cv2
import numpy as np

from agrisim.fit.vegetation import disc, find_plants, plant_index
from agrisim.frame import CROP, WEED

_LUMA = np.array([[0.3, 0.6, 0.1]], np.float32)
_BLACK = 4.0  # levels added before any logarithm
_TONES = (0.02, 0.1, 0.3, 0.7, 0.9, 0.98, 0.998, 0.9997)
_OCTAVES = 7
_FEWEST_PIXELS = 40


class Aspect(Flag):
    """What a measure tells of. Each setting names those that it can change."""

    SOIL_TONE = auto()
    SOIL_COLOUR = auto()
    SOIL_TEXTURE = auto()
    EVENNESS = auto()
    SHADOWS = auto()
    EDGES = auto()
    CROP_COLOUR = auto()
    WEED_COLOUR = auto()
    SOIL_NIR = auto()
    LEAF_NIR = auto()


class Measure(NamedTuple):
    name: str
    aspect: Aspect
    tolerance: float
    """How far a good likeness may still be off, since no render is a photo."""


Measures = dict[Measure, float]


def measure(image: np.ndarray, label: np.ndarray) -> Measures:
    # Labels miss some plants, and take in some soil.
    index = plant_index(image)
    plants = find_plants(index) | ((label == CROP) | (label == WEED))
    soil = 1 - cv2.dilate(plants, disc(2))
    light = cv2.transform(image[..., :3].astype(np.float32), _LUMA) + np.float32(_BLACK)
    found = _plants(image, light, label * (index > 0), soil) | _edges(light)
    if soil.mean() > 0.03:
        found |= _soil_colours(image, light, soil) | _textures(image, light, soil) | _shadows(light, soil)
        found |= _cast_shade(light, plants, soil)
    return found


def _pixels(image: np.ndarray, where: np.ndarray, most: int = 40_000) -> np.ndarray:
    places = np.flatnonzero(where.view(bool))
    places = places[:: 1 + len(places) // most]
    return image.reshape(-1, image.shape[2])[places] + np.float32(_BLACK)


def _hue(name: str, pixels: np.ndarray, aspect: Aspect, tolerance: float) -> Measures:
    red, green, blue = np.log(pixels[:, :3].mean(0))
    return {
        Measure(f"{name} red", aspect, tolerance): red - green,
        Measure(f"{name} blue", aspect, 1.5 * tolerance): blue - green,
    }


def _soil_colours(image: np.ndarray, light: np.ndarray, soil: np.ndarray) -> Measures:
    counts = cv2.calcHist([light], [0], soil, [1040], [0, 260]).ravel()
    middle, *tones = np.log(
        np.interp((0.5, *_TONES), np.cumsum(counts) / counts.sum(), np.arange(1, 1041) / 4)
    )
    found = {Measure("soil level", Aspect.SOIL_TONE, 0.02): middle}
    for share, tone in zip(_TONES, tones, strict=True):
        tolerance = 0.01 + 0.012 * abs(math.log(share / (1 - share)))
        found[Measure(f"soil tone {share}", Aspect.SOIL_TONE, tolerance)] = tone - middle
    pixels = _pixels(image, soil)
    dark, *rest = np.array_split(pixels[np.argsort(pixels[:, 1])], 5)
    found |= _hue("shaded soil", dark, Aspect.SOIL_COLOUR, 0.02)
    found |= _hue("soil", rest[1], Aspect.SOIL_COLOUR, 0.008)
    found |= _hue("lit soil", rest[3], Aspect.SOIL_COLOUR, 0.012)
    if image.shape[2] == 4:
        found[Measure("soil NIR", Aspect.SOIL_NIR, 0.02)] = math.log(pixels[:, 3].mean())
    return found


def _textures(image: np.ndarray, light: np.ndarray, soil: np.ndarray) -> Measures:
    """Contrast at each octave of size, with the plants weighed out."""
    hue = cv2.subtract(image[..., 0], image[..., 1], dtype=cv2.CV_32F)
    weight: np.ndarray = soil.astype(np.float32)
    level = float(cv2.mean(light, soil)[0])
    layers = cv2.merge([light * weight, hue * weight, weight])
    fine, found = cv2.merge([light, hue]), {}
    for octave in range(_OCTAVES):
        layers = cv2.pyrDown(layers)
        coarse = layers[..., :2] / np.maximum(layers[..., 2:], 1e-4)
        detail = fine - cv2.pyrUp(coarse, dstsize=fine.shape[1::-1])
        clear = (weight > min(0.5, float(weight.mean()))).view(np.uint8)
        strength = np.array(cv2.mean(np.abs(detail), clear)[:2]) / level + 1e-3
        aspect = Aspect.SOIL_TEXTURE if octave < 5 else Aspect.EVENNESS
        found[Measure(f"contrast {octave}", aspect, 0.04 + 0.01 * octave)] = math.log(strength[0])
        if octave % 3 == 0:
            found[Measure(f"hue contrast {octave}", aspect, 0.15)] = math.log(strength[1])
        if octave in (1, 3):
            spikes = cv2.meanStdDev(detail, mask=clear)[1][0, 0] / level + 1e-3
            found[Measure(f"spikiness {octave}", aspect, 0.04)] = math.log(spikes / strength[0])
        if octave == 3:
            found[Measure("dark corners", Aspect.EVENNESS, 0.02)] = _falloff(coarse[..., 0], layers[..., 2])
        fine, weight = coarse, layers[..., 2]
    return found


def _edges(light: np.ndarray) -> Measures:
    """How much more blur flattens the strongest edges. Contrast alone takes smooth soil for blur."""
    steepest = []
    for image in (light, cv2.GaussianBlur(light, (7, 7), 1.2)):
        slope = cv2.magnitude(image[1::2, 1:] - image[1::2, :-1], image[1::2, 1:] - image[:-1:2, 1:])
        steepest.append(np.quantile(slope, (0.999, 0.9998)).mean() + 0.1)
    return {Measure("sharpness", Aspect.EDGES, 0.015): math.log(steepest[0] / steepest[1])}


def _falloff(light: np.ndarray, weight: np.ndarray) -> float:
    y, x = np.indices(light.shape) + 0.5 - np.reshape(light.shape, (2, 1, 1)) / 2
    outward = 4 * (x * x + y * y) / np.square(light.shape).sum()
    return np.polyfit(outward.ravel(), np.log(light.clip(1)).ravel(), 1, w=weight.ravel() + 1e-6)[0]


def _cast_shade(light: np.ndarray, plants: np.ndarray, soil: np.ndarray) -> Measures:
    """How dark the soil beside plants gets over more than a crumb's width: there only the fill lights it."""
    weight = cv2.blur(soil.astype(np.float32), (5, 5))
    smooth = cv2.blur(light * soil, (5, 5)) / np.maximum(weight, 0.01)
    beside = smooth[(cv2.dilate(plants, np.ones((25, 25), np.uint8)) > 0) & (weight > 0.7)]
    if len(beside) < 500:
        return {}
    depth = math.log(np.quantile(beside, 0.03) / cv2.mean(light, soil)[0])
    return {Measure("cast shade", Aspect.SHADOWS, 0.04): depth}


def _shadows(light: np.ndarray, soil: np.ndarray) -> Measures:
    """How much darker the soil is on the plants' shady side, near them and farther away."""
    size = (light.shape[1] // 4, light.shape[0] // 4)
    bare = cv2.resize(soil.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    if (1 - bare).sum() < 20:
        return {}
    tone = np.log(cv2.resize(light, size, interpolation=cv2.INTER_AREA))
    tone = (tone - np.average(tone, weights=bare)) * bare
    y, x = np.nonzero(bare < 0.5)
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)[:, None]
    found = {}
    for reach in (2, 5, 11):
        at = (
            (y[::3] + np.round(reach * np.sin(turns)).astype(int)).clip(0, size[1] - 1),
            (x[::3] + np.round(reach * np.cos(turns)).astype(int)).clip(0, size[0] - 1),
        )
        around = tone[at].sum(1) / (bare[at].sum(1) + 5)
        found[Measure(f"shadow at {reach}", Aspect.SHADOWS, 0.04)] = around.min() - around.max()
    return found


def _plants(image: np.ndarray, light: np.ndarray, label: np.ndarray, soil: np.ndarray) -> Measures:
    level = math.log(cv2.mean(light, soil)[0] or _BLACK)
    found: Measures = {}
    for name, kind, colour in (("crop", CROP, Aspect.CROP_COLOUR), ("weed", WEED, Aspect.WEED_COLOUR)):
        own = label == kind
        if own.sum() < _FEWEST_PIXELS:
            continue
        # The inside of blades: rims are half soil or shadow.
        thickness = cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3)
        blades = thickness >= np.median(thickness[own])
        pixels = _pixels(image, blades)
        low, middle, high = np.log(np.quantile(light[blades], (0.1, 0.5, 0.95)))
        found |= {
            Measure(f"{name} level", colour, 0.02): middle - level,
            Measure(f"{name} shade", colour, 0.06): low - middle,
            Measure(f"{name} shine", colour, 0.05): high - middle,
        }
        found |= _hue(name, pixels, colour, 0.015)
        if image.shape[2] == 4:
            found[Measure(f"{name} NIR", Aspect.LEAF_NIR, 0.04)] = math.log(pixels[:, 3].mean())
    return found
