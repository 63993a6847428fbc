"""Writes what was taken from the photos as a texture pack, with the fitted camera's work undone."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from agrisim.fit import cutouts
from agrisim.fit.harvest import bare_soil
from agrisim.fit.photos import Album, evenly
from agrisim.io.marker import Marker
from agrisim.io.output import write_marker
from agrisim.io.threads import map_in_threads
from agrisim.origin import Origin
from agrisim.render.linearise import linearise
from agrisim.scene.scene import Scene
from agrisim.scene.textures.photos import METRES_PER_PIXEL, PHOTO_GAMMA

_MOST_WEED_PIXELS, _MOST_WEEDS, _MOST_LEAVES = 12_000_000, 1000, 100  # what a pack holds with ease
_FEWEST_LEAVES = 5
_FILTER_VARIANCE = 0.4  # square pixels


class Pack:
    """`typical` is a field with every setting at its fitted value."""

    def __init__(self, folder: Path, typical: Scene) -> None:
        self._folder, self._typical = folder, typical

    def _save(self, kind: str, number: int, reflectance: np.ndarray, solid: np.ndarray | None = None) -> None:
        levels = (255 * reflectance.clip(0, 1) ** (1 / PHOTO_GAMMA) + 0.5).astype(np.uint8)
        alpha = [] if solid is None else [255 * solid]
        for band, planes in (("rgb", levels[..., :3]), ("nir", levels[..., 3:])):
            if planes.size:
                (self._folder / kind / band).mkdir(parents=True, exist_ok=True)
                picture = Image.fromarray(np.dstack([planes, *alpha]).squeeze())
                picture.save(self._folder / kind / band / f"{number:03d}.png", compress_level=1)

    def _sharpened(self, image: np.ndarray) -> np.ndarray:
        """Against the blur that it gets a second time, from texture filtering and the rendered lens."""
        sensor = self._typical.sensor
        amount = min(max(_FILTER_VARIANCE + sensor.blur**2 - sensor.sharpen, 0), 1.5)
        return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 0), -amount, 0)

    def _reflectance(self, image: np.ndarray, album: Album) -> np.ndarray:
        """False colour's green is no colour of the ground."""
        return linearise(image if album.bands[0] == "rgb" else image[..., [0, 0, 0, 3]], self._typical)

    def add_soil(self, album: Album, labels: Sequence[np.ndarray], seed: int, most: int) -> int:
        """Returns how many photos gave some."""

        def harvest(number: int) -> bool:
            soil = bare_soil(album.images[number], np.random.default_rng([seed, number]), labels[number])
            if soil is not None:
                self._save("soil", number, self._reflectance(self._sharpened(soil), album))
            return soil is not None

        return sum(map_in_threads(harvest, evenly(range(len(album.images)), most)))

    def add_plants(
        self, album: Album, labels: Mapping[Path, np.ndarray], metres_per_pixel: float
    ) -> tuple[int, int]:
        """Returns how many weeds and leaves there now are."""
        weeds: list[cutouts.Cutout] = []
        leaves: list[cutouts.Cutout] = []
        for path, image in zip(album.paths, album.images, strict=True):
            if (label := labels.get(path)) is not None:
                reflectance = self._reflectance(image, album)
                weeds += cutouts.cut_weeds(image, label, reflectance)
                leaves += cutouts.cut_leaves(image, label, reflectance)
        zoom = metres_per_pixel / METRES_PER_PIXEL
        weeds = weeds[:: 1 + len(weeds) // _MOST_WEEDS]
        room = np.cumsum([solid.size * zoom**2 for _, solid in weeds]) < _MOST_WEED_PIXELS
        leaves = leaves[:_MOST_LEAVES] if len(leaves) >= _FEWEST_LEAVES else []
        self._save_cutouts("weeds", weeds[: room.sum()], zoom)
        self._save_cutouts("leaves", map(cutouts.with_stalk, leaves), 2)
        return int(room.sum()), len(leaves)

    def finish(self, origin: Origin) -> bool:
        """Record where the images came from, and return whether there are any."""
        names = sorted(path.relative_to(self._folder).as_posix() for path in self._folder.glob("*/rgb/*"))
        if names:
            write_marker(self._folder, Marker("fit", {"files": names}, origin))
        return bool(names)

    def _save_cutouts(self, kind: str, pieces: Iterable[cutouts.Cutout], zoom: float) -> None:
        for number, (bands, solid) in enumerate(pieces):
            padded = np.pad(bands, ((1, 1), (1, 1), (0, 0)), "edge"), np.pad(255 * solid, 1)
            bands, alpha = (cv2.resize(part, None, fx=zoom, fy=zoom) for part in padded)
            self._save(kind, number, bands, (alpha > 127).view(np.uint8))
