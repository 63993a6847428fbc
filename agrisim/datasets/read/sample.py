"""The files of one frame, and all that can be loaded from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from agrisim.classes import Classes
from agrisim.datasets.read.alignment import align_band, match_turn
from agrisim.datasets.read.annotation import IGNORE, Annotation, Stem
from agrisim.datasets.read.leaks import file_fingerprint
from agrisim.datasets.read.stems import listed_stems, recorded_stems, turned
from agrisim.datasets.read.text import parse_json, read_bytes
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.bands import RGB, Picture, read_picture, stacked_bands
from agrisim.io.geotiff import Georeference, read_georeference
from agrisim.io.images import DamagedImage, upright
from agrisim.origin import Origin

_BY_WAVELENGTH = ("blue", "green", "red", "red_edge", "nir")


@dataclass(frozen=True)
class Sample:
    name: str
    bands: dict[str, Path]
    """The files, by the band that each holds. `has` tells which further bands they give."""
    annotation: Annotation | None = None
    split: str | None = None
    meta: Path | None = None
    classes: Classes = field(default_factory=Classes)
    channels: dict[str, int] = field(default_factory=dict)
    """For bands that share a false-colour file."""
    aligned_to: str | None = None
    """For a camera with a lens for each band: the band that the others are moved onto."""
    stem_list: Path | None = None
    recorded_origin: Origin | None = None
    """None for a real photo, which is its own origin."""

    @property
    def image(self) -> Path:
        """The file that stands for the frame."""
        return self.bands.get("rgb") or self.bands.get("green") or self.bands[min(self.bands)]

    @cached_property
    def further_bands(self) -> tuple[str, ...]:
        """Those that have no file of their own, but are no mere channel of RGB either."""
        if "rgb" in self.bands:
            return stacked_bands(self.image)
        return ("rgb",) if set(RGB) <= set(self.bands) else ()

    def has(self, band: str) -> bool:
        return bool(self.files_of(band))

    def files_of(self, band: str) -> list[Path]:
        """Those that a band is made from; none if the frame lacks it."""
        if band in self.bands:
            return [self.bands[band]]
        if parts := self._parts_of(band):
            return [self.bands[part] for part in parts]
        return [self.image] if "rgb" in self.bands and (band in RGB or band in self.further_bands) else []

    def _parts_of(self, band: str) -> tuple[str, ...]:
        if band == "multispectral" and self.aligned_to:
            return tuple(part for part in _BY_WAVELENGTH if part in self.bands)
        return RGB if band == "rgb" and set(RGB) <= set(self.bands) else ()

    def load(self, bands: tuple[str, ...] = ("rgb",)) -> Frame:
        """These bands, upright and of one size, and `label` if there is one.

        If any pixel is transparent or no-data, a boolean layer `valid` is false there, and the label IGNORE.
        """
        frame, photo = self._load_bands(bands)
        if self.annotation:
            label = self._labelling(photo)[0]
            frame.layers["label"] = np.where(frame.valid, label, IGNORE) if "valid" in frame.layers else label
        return frame

    def load_bands(self, bands: tuple[str, ...]) -> Frame:
        """As `load`, without the label."""
        return self._load_bands(bands)[0]

    def _load_bands(self, bands: tuple[str, ...]) -> tuple[Frame, Picture]:
        if lacking := [band for band in bands if not self.has(band)]:
            raise AgrisimError(f"{self.image} has no {lacking[0]} band, only {', '.join(self.bands)}")
        picture = cache(read_picture)
        photo = picture(self.files_of(bands[0])[0])
        validities: list[np.ndarray] = []

        @cache
        def layer(band: str) -> np.ndarray:
            if band not in self.bands and (parts := self._parts_of(band)):
                return np.dstack([layer(part) for part in parts])
            pixels, valid = self._stored_band(band, picture, photo)
            validities.extend([] if valid is None else [valid])
            return pixels

        layers = {band: layer(band) for band in bands}
        if validities:
            layers["valid"] = np.logical_and.reduce(validities)
        return Frame(layers, {"name": self.name}), photo

    def _stored_band(
        self, band: str, picture: Callable[[Path], Picture], photo: Picture
    ) -> tuple[np.ndarray, np.ndarray | None]:
        own = picture(self.files_of(band)[0])
        pixels, valid = own.band(RGB[self.channels[band]] if band in self.channels else band), own.valid
        if self.aligned_to and own.pixels.shape[:2] != photo.pixels.shape[:2]:
            raise AgrisimError(
                f"{own.path} and {photo.path.name} come from unlike lenses and differ in size: "
                "use either rgb or the narrow bands, such as red and nir"
            )
        if own is not photo:
            turn = match_turn(np.atleast_3d(pixels)[..., 0], own.path, photo, own.orientation == 1)
            pixels, valid = upright(pixels, turn), None if valid is None else upright(valid, turn)
        if self.aligned_to not in (None, band) and band != "rgb" and band in self.bands:
            return align_band(pixels, valid, picture(self.bands[str(self.aligned_to)]).pixels[..., 0])
        return pixels, valid

    def _labelling(
        self, photo: Picture, instances: bool = False
    ) -> tuple[np.ndarray, np.ndarray | None, int]:
        """The label and the instances as they lie on the upright photo, and the turn that put them there."""
        assert self.annotation
        height, width = photo.pixels.shape[:2]
        label, ids, turn = self.annotation.read((height, width), self.classes, instances)
        if turn == 1:
            plants = (label != 0) & (label != IGNORE) if photo.orientation != 1 else label
            turn = match_turn(plants, self.annotation.file, photo, may_turn=True)
        else:
            turn = turn or 1
            match_turn(upright(label, turn), self.annotation.file, photo, may_turn=False)
        return upright(label, turn), None if ids is None else upright(ids, turn), turn

    def instances(self) -> np.ndarray | None:
        """H×W, with a number for each plant and 0 for none. None if the labels do not tell plants apart."""
        return self._labelling(read_picture(self.image), instances=True)[1] if self.annotation else None

    def stems(self) -> list[Stem] | None:
        """The plants' stem points, from rendered metadata, a `stems.json` or the annotation; None if none."""
        if (stems := recorded_stems(self.metadata(), self.meta)) is not None:
            return stems
        if self.stem_list and (stems := listed_stems(self.stem_list, self.name)) is not None:
            return stems
        if not self.annotation or not self.annotation.stems((1, 1)):
            return None
        photo = read_picture(self.image)
        height, width = photo.pixels.shape[:2]
        turn = self._labelling(photo)[2]
        return [turned(stem, turn, (height, width)) for stem in self.annotation.stems((height, width)) or ()]

    def fingerprint(self) -> str:
        """A hash of the photo's look, by which an `Origin` knows it."""
        return file_fingerprint(self.image)

    def georeference(self) -> Georeference | None:
        """None also for a damaged file, which is named when it is loaded."""
        try:
            return read_georeference(self.image)
        except DamagedImage:
            return None

    def mm_per_pixel(self) -> float | None:
        """The ground resolution that the frame's metadata or its GeoTIFF records, if any."""
        try:
            millimetres = 1000 * float(self.metadata()["camera"]["metres_per_pixel"])
        except (KeyError, TypeError, ValueError):
            return place.mm_per_pixel if (place := self.georeference()) else None
        return millimetres if 0 < millimetres < math.inf else None

    def metadata(self) -> dict:
        """What was recorded of a rendered frame. Empty for a photo."""
        return parse_json(read_bytes(self.meta), self.meta) if self.meta and self.meta.is_file() else {}
