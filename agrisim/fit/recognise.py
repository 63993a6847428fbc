"""Telling crop from weed in the photos: by the built-in model, or by the rows where torch is missing."""

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.fit.bands import band_layers, shows_plants
from agrisim.fit.census import Labels
from agrisim.fit.photos import Album, evenly
from agrisim.fit.rows import Stand, find_rows, label_by_rows
from agrisim.fit.survey import Labeller
from agrisim.fit.vegetation import find_plants, plant_index
from agrisim.frame import Frame
from agrisim.learn.scale import best_long_side

_PHOTOS_TO_NAME = 8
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


def _by_model(album: Album, crop: str | None) -> tuple[str, Labeller, list[str]]:
    from agrisim.learn.builtin import builtin
    from agrisim.learn.inputs import parse_bands
    from agrisim.learn.plants import plants_of

    bands, crops = parse_bands(album.bands), builtin().crops
    any_crop = builtin().model(None, bands)

    frames = [Frame(band_layers(image, album.bands)) for image in evenly(album.images, _PHOTOS_TO_NAME)]
    side = best_long_side(any_crop, frames[::2])
    shares = builtin().resemblance(any_crop, frames, side)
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
        working = model.inputs.for_frames(None, side).prepare(Frame(band_layers(image, album.bands)), None)
        maps = model.maps(working)
        plants = plants_of(maps, working, model.classes, found := maps.label(working))
        return Labels(found, plants.ids, plants.stems)

    return crop or first, lambda album: list(map(label, album.images)), notes
