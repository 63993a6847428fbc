"""A folder of field photos as they come, brought to one working size."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from agrisim.datasets.read import Sample
from agrisim.errors import AgrisimError
from agrisim.fit.bands import Bands, bands_of, best_bands, picture
from agrisim.fit.pairs import FEWEST, find_field_photos
from agrisim.io.exif import read_camera_notes
from agrisim.io.images import DamagedImage, image_size
from agrisim.wording import counted

MOST_USED = 60
LONG_SIDE = 1024  # what training works at
_SHORTEST_SIDE = 128
_MOST_OF_ONE_COLOUR = 1 / 3  # of an image

Window = tuple[slice, slice]
Result = TypeVar("Result")


class _Photo(NamedTuple):
    bands: list[np.ndarray]
    size: tuple[int, int]
    """Width and height at the working scale, before the window is cut out."""
    window: Window


@dataclass(frozen=True)
class Album:
    samples: list[Sample]
    bands: Bands
    images: list[np.ndarray]
    """Each photo's `picture`, with any NIR laid exactly over the rest."""
    native_long_side: int
    """In the photos' own pixels, of the part that is used."""
    zoom: float
    """Above 1, only the middle of each photo is used."""
    fov: float | None
    nir_shift: float | None
    nir_scale: float | None
    notes: list[str]
    sizes: list[tuple[int, int]]
    """Each photo's width and height at the working scale."""
    windows: list[Window]
    """The part of that which its image shows: all of it, unless some is transparent."""

    @property
    def paths(self) -> list[Path]:
        return [sample.image for sample in self.samples]

    @property
    def mm_per_pixel(self) -> float | None:
        """Of the photos' own pixels, if they are GeoTIFFs."""
        known = [place.mm_per_pixel for sample in self.samples if (place := sample.georeference())]
        return statistics.median(known) if known else None

    def fit_label(self, number: int, label: np.ndarray) -> np.ndarray:
        """A photo's label, cropped and shrunk as its image was."""
        shrunk = cv2.resize(
            _middle(label, self.zoom), self.sizes[number], interpolation=cv2.INTER_NEAREST_EXACT
        )
        return shrunk[self.windows[number]]

    def fit_points(self, number: int, points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The same of x and y in a photo of this height and width, but for a common offset."""
        return points * self.zoom * max(self.sizes[number]) / max(shape)

    @property
    def has_nir(self) -> bool:
        return self.images[0].shape[2] == 4

    @property
    def size(self) -> tuple[int, int]:
        """The commonest width and height."""
        return Counter(self.sizes).most_common(1)[0][0]


def choose_photos(folder: Path) -> tuple[list[Sample], Bands, list[str]]:
    """The field's photos, the bands that they share, and notes on those left out."""
    notes: list[str] = []
    samples = find_field_photos(folder, notes.append)
    if len(samples) < FEWEST:
        why = f" ({notes[0]})" if notes else ""
        raise AgrisimError(
            f"{folder} holds {counted(len(samples), 'photo')}{why}: "
            f"fitting needs at least {FEWEST}, and works best with 10 to 50"
        )
    counts = Counter(band for sample in samples for band in bands_of(sample))
    bands = tuple(band for band, count in counts.most_common() if count >= max(FEWEST, len(samples) / 2))
    kept = [sample for sample in samples if all(map(sample.has, bands))]
    if not bands or len(kept) < FEWEST:
        raise AgrisimError(f"fewer than {FEWEST} photos in {folder} have the same bands: fit one camera's")
    if len(kept) < len(samples):
        notes.append(
            f"{counted(len(samples) - len(kept), 'photo')} without all of {', '.join(bands)} left out"
        )
    for band in counts.keys() - set(bands):
        notes.append(f"{band} comes with only {counted(counts[band], 'photo')}, so it is not used")
    return kept, bands, notes


def open_album(folder: Path, zoom: float = 1, preferred: Container[Path] = ()) -> Album:
    samples, bands, notes = choose_photos(folder)
    return load_album(samples, bands, zoom, preferred, notes, FEWEST)


def load_album(
    chosen: Sequence[Sample],
    bands: Bands,
    zoom: float = 1,
    preferred: Container[Path] = (),
    earlier_notes: Sequence[str] = (),
    fewest: int = 1,
) -> Album:
    """Of more photos than are used, the `preferred` ones, by their resolved paths, come first."""
    samples, notes = list(chosen), list(earlier_notes)
    bands = best_bands(bands_of(samples[0]) if "multispectral" in bands else bands)
    if len(samples) > MOST_USED:
        notes.append(f"{MOST_USED} of the {len(samples):,} photos used, evenly spread")
        first = evenly([sample for sample in samples if sample.image.resolve() in preferred], MOST_USED)
        samples = first + evenly(
            [sample for sample in samples if sample not in first], MOST_USED - len(first)
        )

    faults: list[DamagedImage] = []
    samples, sizes = _usable(samples, _stored_size, faults, fewest)
    native = round(statistics.median_low(map(max, sizes)) / zoom)
    samples, photos = _usable(
        samples, lambda s: _load(s, bands, min(native, LONG_SIDE), zoom), faults, fewest
    )
    notes += [f"{counted(len(faults), 'photo')} left out: {fault}" for fault in faults[:1]]
    images = _in_8_bits([photo.bands for photo in photos])
    shift, scale = _align_nir(images) if len(bands) > 1 else (None, None)
    if bands[0] != "rgb":
        images = [picture(cv2.split(image)) for image in images]
    fovs = [
        fov for sample, photo in zip(samples, photos, strict=True) if (fov := _exif_fov(sample, photo.size))
    ]
    fov = statistics.median(fovs) if fovs else None
    sizes, windows = [photo.size for photo in photos], [photo.window for photo in photos]
    return Album(samples, bands, images, native, zoom, fov, shift, scale, notes, sizes, windows)


def _usable(
    samples: list[Sample], read: Callable[[Sample], Result], faults: list[DamagedImage], fewest: int
) -> tuple[list[Sample], list[Result]]:
    """A bad photo ends the fit only if too few are left."""
    kept, results = [], []
    for sample in samples:
        try:
            results.append(read(sample))
            kept.append(sample)
        except DamagedImage as fault:
            faults.append(fault)
    if len(kept) < fewest:
        raise faults[0]
    return kept, results


def evenly(samples: Sequence[Result], most: int) -> list[Result]:
    count = min(most, len(samples))
    return [samples[number * len(samples) // count] for number in range(count)]


def _stored_size(sample: Sample) -> tuple[int, int]:
    size = image_size(sample.image)
    if min(size) < max(_SHORTEST_SIDE, max(size) / 4):
        raise DamagedImage(
            f"{sample.image} is {size[0]}×{size[1]}, too small or narrow to fit to: move it away"
        )
    return size


def _refuse_stray(path: Path, image: np.ndarray) -> None:
    """What is no colour photo would skew the fit, and become the soil of some frames."""
    sample = image[::4, ::4].reshape(-1, 3)
    if (sample == sample[:, :1]).all():
        raise DamagedImage(f"{path} has no colour: move it away or, if it is NIR, into a folder named nir")
    commonest = np.unique(sample @ [1 << 32, 1 << 16, 1], return_counts=True)[1].max() / len(sample)
    if commonest > _MOST_OF_ONE_COLOUR:
        raise DamagedImage(
            f"{commonest:.0%} of {path} is one flat colour, as in a screenshot or at a map's edge: "
            "crop it or move it away"
        )


def _load(sample: Sample, names: Bands, long_side: int, zoom: float) -> _Photo:
    """One band at a time, since NIR may come at another size."""
    frames = [sample.load_bands((name,)) for name in names]
    bands = [frame.layers[name] for frame, name in zip(frames, names, strict=True)]
    height, width = bands[0].shape[:2]
    if abs(bands[-1].shape[1] / bands[-1].shape[0] * height / width - 1) > 0.02:
        raise AgrisimError(
            f"{sample.files_of(names[-1])[0]} has another shape than {sample.image}: crop and turn them alike"
        )
    size = (round(width * long_side / max(width, height)), round(height * long_side / max(width, height)))

    def shrunk(layer: np.ndarray) -> np.ndarray:
        return cv2.resize(_middle(layer, zoom), size, interpolation=cv2.INTER_AREA)

    holes = [shrunk(~frame.valid * np.uint8(255)) for frame in frames if "valid" in frame.layers]
    window = _window_without(np.max(holes, 0) > 0) if holes else np.s_[:, :]
    bands = [shrunk(band)[window] for band in bands]
    if holes and min(bands[0].shape[:2]) < min(size) / 3:
        raise DamagedImage(f"too much of {sample.image} is transparent to fit to: move it away")
    if names[0] == "rgb":
        _refuse_stray(sample.image, bands[0])
    return _Photo(bands, size, window)


def _window_without(holes: np.ndarray) -> Window:
    """A large rectangle with no holes but specks, found by trimming the worst edge over and over."""
    holes = cv2.morphologyEx(holes.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    top, bottom, left, right = 0, holes.shape[0], 0, holes.shape[1]
    while (part := holes[top:bottom, left:right]).any():
        edge = int(np.argmax([line.mean() for line in (part[0], part[-1], part[:, 0], part[:, -1])]))
        top, bottom, left, right = (
            top + (edge == 0),
            bottom - (edge == 1),
            left + (edge == 2),
            right - (edge == 3),
        )
    return np.s_[top:bottom, left:right]


def _middle(image: np.ndarray, zoom: float) -> np.ndarray:
    top, left = (round(side * (1 - 1 / zoom) / 2) for side in image.shape[:2])
    return image[top : image.shape[0] - top, left : image.shape[1] - left]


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


def _exif_fov(sample: Sample, size: tuple[int, int]) -> float | None:
    diagonal = read_camera_notes(sample.image).diagonal
    return diagonal and 2 * math.degrees(math.atan(diagonal * max(size) / math.hypot(*size) / 2))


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
                red, nir = (corner[..., band].astype(np.float32) for band in (0, -1))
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
        image[..., -1] = cv2.warpAffine(image[..., -1], to_nir, size, None, flags, cv2.BORDER_REFLECT)
    return float(np.hypot(*shift)), scale
