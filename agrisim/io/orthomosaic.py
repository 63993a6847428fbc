"""A georeferenced TIFF of any size, read a window at a time."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.frame import Frame
from agrisim.io.bands import BAND_NAMES, RGB, Picture, alpha_of, full_scale, in_16_bits
from agrisim.io.geotiff import Georeference, read_georeference
from agrisim.io.images import DamagedImage, Raster, opaque_value, open_tiff
from agrisim.io.windows import Window, spread

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

_CACHE_BYTES = 192 * 2**20  # Left to itself, GDAL takes 5 % of the machine's memory.
_LARGEST_BLOCK = 512 * 2**20  # bytes
_PIECE = 2**20  # Pixels that are converted at a time.
_SAMPLED_BLOCKS, _SAMPLED_PER_BLOCK = 256, 4096
_CORNER = 16  # pixels


@dataclass(frozen=True)
class _Layout:
    """What a file's values mean. It is decided once, so that all windows agree."""

    has_alpha: bool
    no_data: float | None
    full: float | None
    """The value of full reflectance, unless the file holds 8 or 16 bits."""
    channels: dict[str, list[int]]
    """By band."""


class Orthomosaic:
    """`open_orthomosaic` gives one."""

    def __init__(self, path: Path, place: Georeference, dataset: "DatasetReader") -> None:
        self.path, self.place, self.dataset = path, place, dataset
        self.whole = Window(0, 0, dataset.height, dataset.width)
        self._block: tuple[int, int] = dataset.block_shapes[0]
        self._pixel_bytes = dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        self._has_mask = [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]
        if dataset.colorinterp[0].name in ("palette", "cyan") or "complex" in dataset.dtypes[0]:
            raise DamagedImage(f"{path} holds no RGB or reflectance: give the orthomosaic itself")
        if math.prod(self._block) * self._pixel_bytes > _LARGEST_BLOCK:
            raise AgrisimError(f"{path} is stored in one piece, too large to read: export it as a tiled TIFF")

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(self._layout.channels)

    @property
    def guessed_no_data(self) -> float | None:
        """The black or white that surrounds the field, in a file that does not say what is no data."""
        return self._layout.no_data if self.dataset.nodata is None else None

    def channels(self, bands: Sequence[str]) -> int:
        """How many these bands fill. Refuses one that the map lacks."""
        for band in (band for band in bands if band not in self.bands):
            raise DamagedImage(
                f"{self.path} has no {band} band, which the model needs: "
                "export the map with all its bands in one file, described as Red, NIR and so on"
            )
        return sum(len(self._layout.channels[band]) for band in bands)

    def may_hold_data(self, window: Window) -> bool:
        """False only if it holds none. Nothing of it is decoded."""
        (rows, columns), (top, left, bottom, right) = self._block, window
        return not self._empty[top // rows : -(-bottom // rows), left // columns : -(-right // columns)].all()

    def read(self, window: Window, bands: Sequence[str]) -> Frame:
        """These bands as H×W×C of 8 or 16 bits, and `valid`. Where that is false, they hold anything."""
        layout = self._layout
        dtype = self.dataset.dtypes[0] if layout.full is None else np.uint16
        layers = {band: np.zeros((*window.shape, self.channels([band])), dtype) for band in bands}
        layers["valid"] = np.zeros(window.shape, bool)
        for piece in filter(self.may_hold_data, window.split(max(1, _PIECE // window.shape[1]), 2**31)):
            pixels, valid = _apart(*self._stored(piece), layout.has_alpha, layout.no_data)
            layers["valid"][piece.slices(window)] = valid
            for band in bands:
                layers[band][piece.slices(window)] = _scaled(pixels[..., layout.channels[band]], layout.full)
        return Frame(layers)

    @contextmanager
    def in_tiles(self, scratch: Path) -> Iterator["Orthomosaic"]:
        """Itself, or a tiled copy in `scratch` if it is large and in strips.

        Each window would decode those across the map's whole width, in a time that grows with its square.
        """
        import rasterio
        import rasterio.shutil

        size = math.prod(self.whole.shape) * self._pixel_bytes
        if self._block[1] < self.dataset.width or size <= _CACHE_BYTES / 2:
            yield self
            return
        with TemporaryDirectory(dir=scratch) as folder:
            copy = Path(folder, "tiled.tif").absolute()
            with _reading(self.path, f", or {scratch} has no room for a tiled copy"):
                options = {"tiled": True, "compress": "zstd", "zstd_level": 1, "bigtiff": "yes"}
                rasterio.shutil.copy(self.dataset, copy, driver="GTiff", sparse_ok=True, **options)
            with rasterio.open(copy) as dataset:
                yield Orthomosaic(self.path, self.place, dataset)

    def _stored(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """H×W×C as in the file, and what its mask band shows."""
        ranges = (window.top, window.bottom), (window.left, window.right)
        with _reading(self.path):
            pixels = np.moveaxis(self.dataset.read(window=ranges), 0, 2)
            shown = self.dataset.read_masks(1, window=ranges) > 0 if self._has_mask else None
        return pixels, np.ones(window.shape, bool) if shown is None else shown

    @property
    def _grid(self) -> tuple[int, int]:
        return -(-self.dataset.height // self._block[0]), -(-self.dataset.width // self._block[1])

    def _window_of(self, block: int) -> Window:
        (row, column), (rows, columns) = divmod(int(block), self._grid[1]), self._block
        return Window(row * rows, column * columns, (row + 1) * rows, (column + 1) * columns).within(
            self.whole
        )

    def _flat(self, window: Window) -> tuple[np.ndarray, np.ndarray] | None:
        """Its first pixel, if all the others are the same."""
        pixels, shown = self._stored(window)
        same = np.array_equal(pixels, np.broadcast_to(pixels[0, 0], pixels.shape), equal_nan=True)
        return (
            (pixels[:1, :1].copy(), shown[:1, :1].copy()) if same and np.ptp(shown.view("u1")) == 0 else None
        )

    @cached_property
    def _blank(self) -> list[tuple[list[int], tuple[np.ndarray, np.ndarray]]]:
        """Sets of blocks that are one pixel throughout, with that pixel. Only one of each set is decoded."""
        found = []
        for blocks in _identical_blocks(Path(self.dataset.name), self._grid, self._block):
            if flat := self._flat(self._window_of(blocks[0])):
                found.append((blocks, flat))
        return found

    @cached_property
    def _empty(self) -> np.ndarray:
        empty = np.zeros(self._grid, bool)
        for blocks, flat in self._blank:
            empty.flat[blocks] = not _apart(*flat, self._layout.has_alpha, self._layout.no_data)[1].any()
        return empty

    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        """A column of pixels from all over the map, among them one of each blank kind."""
        found = [flat for _, flat in self._blank]
        varied = np.ones(math.prod(self._grid), bool)
        for blocks, _ in self._blank:
            varied[blocks] = False
        count = max(1, min(_SAMPLED_BLOCKS, _SAMPLED_BLOCKS * 256**2 // math.prod(self._block)))
        for block in sorted(spread(np.flatnonzero(varied).tolist())[:count]):
            pixels, shown = self._stored(self._window_of(block))
            chosen = np.linspace(0, shown.size - 1, min(shown.size, _SAMPLED_PER_BLOCK)).astype(int)
            where = np.unravel_index(chosen, shown.shape)
            found.append((pixels[where][:, None], shown[where][:, None]))
        return np.concatenate([pixels for pixels, _ in found]), np.concatenate([shown for _, shown in found])

    def _surround(self, dtype: np.dtype) -> float | None:
        """Black or white, if a corner or a blank block is nothing else."""
        height, width = self.whole.shape
        corners = (
            Window(top, left, top + _CORNER, left + _CORNER).within(self.whole)
            for top in (0, height - _CORNER)
            for left in (0, width - _CORNER)
        )
        flats = [flat for _, flat in self._blank] + list(filter(None, map(self._flat, corners)))
        ends = (0, np.iinfo(dtype).max) if dtype.kind == "u" else (0,)
        return next((end for end in ends for pixel, _ in flats if (pixel == end).all()), None)

    @cached_property
    def _layout(self) -> _Layout:
        pixels, shown = self._sample()
        has_alpha = opaque_value(pixels, self.dataset.colorinterp[-1].name == "alpha") is not None
        no_data = self.dataset.nodata
        if no_data is None and not has_alpha and not self._has_mask:
            no_data = self._surround(pixels.dtype)
        pixels, valid = _apart(pixels, shown, has_alpha, no_data)
        seen = pixels[valid][:, None] if valid.any() else np.zeros_like(pixels[:1])
        full = None if pixels.dtype in (np.uint8, np.uint16) else full_scale(seen)
        return _Layout(has_alpha, no_data, full, _channels(Picture(self.path, _scaled(seen, full), None, 1)))


def _channels(sample: Picture) -> dict[str, list[int]]:
    names, count = list(sample.band_names()), sample.pixels.shape[2]
    if count == 1:  # As in a photo, a lone channel is whichever band is asked for.
        return {name: [0] for name in BAND_NAMES.values()}
    colour = {"rgb": [names.index(name) for name in RGB]} if set(RGB) <= set(names) else {}
    single = {name: [names.index(name)] for name in names if name}
    return colour | single | ({"multispectral": list(range(count))} if set(single) - set(RGB) else {})


def _apart(
    stored: np.ndarray, shown: np.ndarray, has_alpha: bool, no_data: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The bands without alpha, and where they hold data."""
    pixels, valid = (stored[..., :-1], shown & (stored[..., -1] > 0)) if has_alpha else (stored, shown)
    marked = alpha_of(Raster(pixels, no_data=no_data))
    return pixels, valid if marked is None else valid & (marked > 0)


def _scaled(pixels: np.ndarray, full: float | None) -> np.ndarray:
    return pixels if full is None else in_16_bits(pixels, full)


def _identical_blocks(path: Path, grid: tuple[int, int], block: tuple[int, int]) -> list[list[int]]:
    """Sets of blocks that are stored as the same bytes, as all that lie outside a field are."""
    with open_tiff(path) as tiff:
        page, alike = tiff.pages.first, defaultdict(list)
        if block != (
            (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)
        ):
            return []  # GDAL has cut one long strip into rows.
        offsets, sizes = (
            np.reshape(n, (-1, math.prod(grid))).T for n in (page.dataoffsets, page.databytecounts)
        )
        _, kind, repeats = np.unique(sizes.sum(1), return_inverse=True, return_counts=True)
        for index in np.flatnonzero(repeats[kind] > 1).tolist():
            content = hashlib.sha256()
            for offset, size in zip(offsets[index].tolist(), sizes[index].tolist(), strict=True):
                tiff.filehandle.seek(offset)
                content.update(b"%d:" % size + tiff.filehandle.read(size))
            # Only a part of a block at the edge is in the map.
            row, column = divmod(index, grid[1])
            alike[content.digest(), row == grid[0] - 1, column == grid[1] - 1].append(index)
    return [blocks for blocks in alike.values() if len(blocks) > 1]


def fill_gaps(frame: Frame, colours: dict[str, Any]) -> None:
    """Paint each band where the frame holds no data, so that the map's edge is no edge to a network."""
    gaps = ~frame.valid
    for band, colour in colours.items() if gaps.any() else ():
        np.copyto(
            frame.layers[band], np.round(colour).astype(frame.layers[band].dtype), where=gaps[..., None]
        )


@contextmanager
def _reading(path: Path, otherwise: str = "") -> Iterator[None]:
    from rasterio._err import CPLE_BaseError
    from rasterio.errors import RasterioError

    try:
        yield
    except (RasterioError, CPLE_BaseError) as error:
        raise DamagedImage(f"{path} is damaged or cut short{otherwise}: copy or export it again") from error


@contextmanager
def open_orthomosaic(path: Path) -> Iterator[Orthomosaic]:
    require("maps", "rasterio")
    import rasterio

    if not path.is_file():
        raise AgrisimError(f"{path} is not a file: give a GeoTIFF")
    if (place := read_georeference(path)) is None:
        raise AgrisimError(f"{path} does not say where it lies: export it as a GeoTIFF")
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        with _reading(path):
            # The mask takes over the file's own tags, so no file beside it may move the plants.
            dataset = rasterio.open(path.absolute(), driver="GTiff", GEOREF_SOURCES="INTERNAL")
        with dataset:
            yield Orthomosaic(path, place, dataset)
