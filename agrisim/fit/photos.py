"""A folder of field photos as they come, brought to one working size."""

import math
import statistics
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from agrisim.datasets.read.images import decoding, image_size, read_band
from agrisim.errors import AgrisimError
from agrisim.fit.pairs import FEWEST, Pair, find_pairs
from agrisim.wording import counted

MOST_USED = 60
LONG_SIDE = 1024  # what training works at
_SHORTEST_SIDE = 128
_LOSSY = (".jpg", ".jpeg", ".heic", ".heif")
_FILM_DIAGONAL = 43.27  # mm
_MOST_OF_ONE_COLOUR = 1 / 3  # of an image


@dataclass(frozen=True)
class Album:
    paths: list[Path]
    images: list[np.ndarray]
    """8-bit red, green, blue and, if the photos have it, NIR laid exactly over them."""
    native_long_side: int
    """In the photos' own pixels, of the part that is used."""
    zoom: float
    """Above 1, only the middle of each photo is used."""
    fov: float | None
    nir_shift: float | None
    nir_scale: float | None
    notes: list[str]

    @property
    def has_nir(self) -> bool:
        return self.images[0].shape[2] == 4

    @property
    def compressed(self) -> bool:
        return any(path.suffix.lower() in _LOSSY for path in self.paths)

    @property
    def size(self) -> tuple[int, int]:
        """The commonest width and height."""
        return Counter((image.shape[1], image.shape[0]) for image in self.images).most_common(1)[0][0]


def open_album(folder: Path, zoom: float = 1, preferred: Container[Path] = ()) -> Album:
    """Of more photos than are used, the `preferred` ones, by their resolved paths, come first."""
    pairs, notes = find_pairs(folder), []
    if len(pairs) < FEWEST:
        raise AgrisimError(
            f"{folder} holds {counted(len(pairs), 'colour photo')} in PNG, JPEG, HEIC or TIFF: "
            f"fitting needs at least {FEWEST}, and works best with 10 to 50"
        )
    paired = [pair for pair in pairs if pair[1]]
    if len(paired) >= max(FEWEST, len(pairs) / 2):
        notes += [f"{counted(len(pairs) - len(paired), 'photo')} without NIR left out"] * (paired != pairs)
        pairs = paired
    elif paired:
        notes.append(f"NIR comes with only {counted(len(paired), 'photo')}, so the fit is to RGB alone")
        pairs = [(rgb, None) for rgb, _ in pairs]
    if len(pairs) > MOST_USED:
        notes.append(f"{MOST_USED} of the {len(pairs):,} photos used, evenly spread")
        first = _spread([pair for pair in pairs if pair[0].resolve() in preferred], MOST_USED)
        pairs = first + _spread([pair for pair in pairs if pair not in first], MOST_USED - len(first))

    sizes = [image_size(rgb) for rgb, _ in pairs]
    for (rgb, _), size in zip(pairs, sizes, strict=True):
        if min(size) < max(_SHORTEST_SIDE, max(size) / 4):
            raise AgrisimError(f"{rgb} is {size[0]}×{size[1]}, too small or narrow to fit to: move it away")
    native = round(statistics.median_low(map(max, sizes)) / zoom)
    images = _in_8_bits([_load(rgb, nir, min(native, LONG_SIDE), zoom) for rgb, nir in pairs])
    for (rgb, _), image in zip(pairs, images, strict=True):
        _refuse_stray(rgb, image)
    shift, scale = _align_nir(images) if pairs[0][1] else (None, None)
    fovs = [fov for (rgb, _), size in zip(pairs, sizes, strict=True) if (fov := _exif_fov(rgb, size))]
    fov = statistics.median(fovs) if fovs else None
    return Album([rgb for rgb, _ in pairs], images, native, zoom, fov, shift, scale, notes)


def _spread(pairs: list[Pair], most: int) -> list[Pair]:
    count = min(most, len(pairs))
    return [pairs[number * len(pairs) // count] for number in range(count)]


def _refuse_stray(path: Path, image: np.ndarray) -> None:
    """What is no colour photo would skew the fit, and become the soil of some frames."""
    sample = image[::4, ::4, :3].reshape(-1, 3)
    if (sample == sample[:, :1]).all():
        raise AgrisimError(f"{path} has no colour: move it away or, if it is NIR, into a folder named nir")
    commonest = np.unique(sample @ [1 << 16, 1 << 8, 1], return_counts=True)[1].max() / len(sample)
    if commonest > _MOST_OF_ONE_COLOUR:
        raise AgrisimError(
            f"{commonest:.0%} of {path} is one flat colour, as in a screenshot or at a map's edge: "
            "crop it or move it away"
        )


def _load(rgb: Path, nir: Path | None, long_side: int, zoom: float) -> list[np.ndarray]:
    bands = [read_band(rgb, "rgb"), *([read_band(nir, "nir")] if nir else [])]
    height, width = bands[0].shape[:2]
    if abs(bands[-1].shape[1] / bands[-1].shape[0] * height / width - 1) > 0.02:
        raise AgrisimError(f"{nir} has another shape than {rgb}: crop and turn them alike")
    size = [round(side * long_side / max(width, height)) for side in (width, height)]
    return [cv2.resize(_middle(band, zoom), size, interpolation=cv2.INTER_AREA) for band in bands]


def _middle(image: np.ndarray, zoom: float) -> np.ndarray:
    top, left = (round(side * (1 - 1 / zoom) / 2) for side in image.shape[:2])
    return image[top : image.shape[0] - top, left : image.shape[1] - left]


def fit_label(label: np.ndarray, zoom: float, image: np.ndarray) -> np.ndarray:
    """A photo's label, cropped and shrunk as its image was."""
    return cv2.resize(_middle(label, zoom), image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _in_8_bits(photos: list[list[np.ndarray]]) -> list[np.ndarray]:
    """Many cameras fill only 10, 12 or 14 bits of their 16. A dark photo alone would not tell how many."""
    brightest = np.max([[band.max() for band in bands] for bands in photos], 0)
    spare = [max(2 * math.ceil(int(level).bit_length() / 2) - 8, 0) for level in brightest]
    return [
        np.dstack(
            [
                band if band.dtype == np.uint8 else (band >> bits).astype(np.uint8)
                for band, bits in zip(bands, spare, strict=True)
            ]
        )
        for bands in photos
    ]


def _exif_fov(path: Path, size: tuple[int, int]) -> float | None:
    if path.suffix.lower() not in _LOSSY:
        return None
    with decoding(path), Image.open(path) as image:
        focal = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    if not isinstance(focal, int) or not 13 <= focal <= 1000:
        return None
    return 2 * math.degrees(math.atan(_FILM_DIAGONAL * max(size) / math.hypot(*size) / 2 / focal))


def _align_nir(images: list[np.ndarray]) -> tuple[float | None, float | None]:
    """Moves each NIR band onto its RGB. Returns how far off it was in pixels, and its magnification."""
    places, offsets = [], []
    for image in images[:12]:
        side = min(image.shape[:2]) // 2
        while cv2.getOptimalDFTSize(side) % 2:  # OpenCV is half a pixel off at an odd size
            side -= 1
        window = cv2.createHanningWindow((side, side), cv2.CV_32F)
        for top in (0, image.shape[0] - side):
            for left in (0, image.shape[1] - side):
                corner = image[top : top + side, left : left + side]
                red, nir = (corner[..., band].astype(np.float32) for band in (0, 3))
                offset, strength = cv2.phaseCorrelate(red - red.mean(), nir - nir.mean(), window)
                if strength > 0.05:
                    places.append([left + (side - image.shape[1]) / 2, top + (side - image.shape[0]) / 2])
                    offsets.append(offset)
    if len(places) < 8:
        return None, None
    shift = np.median(offsets, 0)
    outward = ((offsets - shift) * places).sum(1) / np.square(places).sum(1).clip(1)
    scale = 1 + float(np.median(outward))
    for image in images:
        size = image.shape[1::-1]
        to_nir = np.column_stack([scale * np.eye(2), shift + (1 - scale) * (np.array(size) - 1) / 2])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        image[..., 3] = cv2.warpAffine(image[..., 3], to_nir, size, None, flags, cv2.BORDER_REFLECT)
    return float(np.hypot(*shift)), scale
