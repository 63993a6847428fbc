"""Telling crop from weed in the photos: by the built-in model, or by the rows where torch is missing."""

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.fit.bands import band_layers, shows_plants
from agrisim.fit.census import Labels, leaf_width
from agrisim.fit.photos import LONG_SIDE, Album, evenly
from agrisim.fit.rows import Stand, find_rows, label_by_rows
from agrisim.fit.survey import Labeller
from agrisim.fit.vegetation import find_plants, plant_index
from agrisim.frame import CROP, WEED, Frame

_PHOTOS_TO_NAME = 8
_WIDEST_LEAF, _LEAST_SIDE = 26, 400  # pixels
_CLEARLY = 4  # times as many pixels as look like the named crop


def by_rows(album: Album) -> list[Labels]:
    masks = [find_plants(plant_index(image)) for image in album.images]
    rows = find_rows([Stand(mask) for mask in masks])
    return [Labels(label_by_rows(mask, rows)) for mask in masks]


def recognise(album: Album, crop: str | None) -> tuple[str, Labeller, list[str]]:
    """The crop, which is suggested if none is named, a way to label the photos, and notes."""
    try:
        require("learn", "torch", "safetensors")
    except AgrisimError as missing:
        if not shows_plants(album.bands):
            raise AgrisimError(f"colour cannot find the plants in one band, so {missing}") from None
        install = str(missing).partition(": ")[2]
        notes = [
            f"without torch, plants on a row are taken for crop; the built-in model does better: {install}"
        ]
        notes += ["crop: sugar_beet, since none is named and none can be suggested: give `crop=`"] * (
            not crop
        )
        return crop or "sugar_beet", by_rows, notes
    return _by_model(album, crop)


def _long_side(labels: list[np.ndarray]) -> int:
    """Close-ups are shrunk further: the model tells a plant by more than one leaf."""
    masks = [((label == CROP) | (label == WEED)).view(np.uint8) for label in labels]
    widths = [leaf_width(mask) / max(mask.shape) for mask in masks if mask.any()]
    return round(np.clip(_WIDEST_LEAF / np.median(widths), _LEAST_SIDE, LONG_SIDE)) if widths else LONG_SIDE


def _by_model(album: Album, crop: str | None) -> tuple[str, Labeller, list[str]]:
    from agrisim.learn.builtin import builtin
    from agrisim.learn.inputs import WorkingImage, parse_bands
    from agrisim.learn.plants import plants_of

    bands, crops = parse_bands(album.bands), builtin().crops
    any_crop = builtin().model(None, bands)

    sample = evenly(album.images, _PHOTOS_TO_NAME)

    def prepared(image: np.ndarray, side: int) -> WorkingImage:
        return any_crop.inputs.for_frames(None, side).prepare(Frame(band_layers(image, album.bands)), None)

    side = _long_side([any_crop.label(prepared(image, LONG_SIDE)) for image in sample[::2]])
    pixels = sum(builtin().species(any_crop, prepared(image, side)) for image in sample)
    shares = dict(zip(crops, np.asarray(pixels)[:-1] / max(np.asarray(pixels)[:-1].sum(), 1e-9), strict=True))
    first, second = sorted(shares, key=shares.__getitem__, reverse=True)[:2]
    why = f"of the leaves that resemble a crop, {shares[first]:.0%} look like {first}"
    if crop is None:
        notes = [f"crop: {first}, since {why} and {shares[second]:.0%} like {second}; `crop=` names another"]
        notes += ["that is only a guess, and a wrong crop spoils the fit"] * bool(shares[first] < 0.6)
    elif crop not in crops:
        notes = [f"the built-in model does not know this crop, and looks for {first} in its place: {why}"]
    else:
        notes = [f"{why} and {shares[crop]:.0%} like {crop}: check `crop=`"]
        notes *= bool(shares[first] > max(_CLEARLY * shares[crop], 0.5))
    model = builtin().model(crop if crop in crops else first, bands)

    def label(image: np.ndarray) -> Labels:
        working = prepared(image, side)
        maps = model.maps(working)
        plants = plants_of(maps, working, model.classes, found := maps.label(working))
        return Labels(found, plants.ids, plants.stems)

    return crop or first, lambda album: list(map(label, album.images)), notes
