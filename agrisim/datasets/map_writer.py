"""A rendered orthomosaic's GeoTIFFs, written a window at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agrisim.frame import PALETTE
from agrisim.io.bands import RGB
from agrisim.io.orthomosaic import Window

MAP_NAME = "field"
_CACHE_BYTES = 64 * 2**20
_SMALLEST_OVERVIEW = 512  # pixels


class MapGrid(NamedTuple):
    width: int
    height: int
    epsg: int
    transform: tuple[float, ...]
    """As that of a `Georeference`."""


@contextmanager
def map_writer(
    folder: Path, grid: MapGrid, bands: Sequence[str], bits: int
) -> Iterator[Callable[[Window, Mapping[str, np.ndarray]], None]]:
    """Gives a function that takes a window's `rgb`, `label` and further bands.

    A lone further band joins the colours in their file. Several go to `multispectral/`.
    """
    import rasterio
    from rasterio.enums import Resampling

    contents = {"rgb": ["rgb", *bands], "label": ["label"]}
    if len(bands) > 1 or set(bands) & set(RGB):
        contents |= {"rgb": ["rgb"], "multispectral": list(bands)}
    place = {"width": grid.width, "height": grid.height, "crs": f"EPSG:{grid.epsg}"}
    storage = {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, ZLEVEL_OVERVIEW=1), ExitStack() as stack:
        files = {}
        for name, layers in contents.items():
            channels = [channel for layer in layers for channel in (RGB if layer == "rgb" else [layer])]
            (folder / name).mkdir()
            file = rasterio.open(
                folder / name / f"{MAP_NAME}.tif",
                "w",
                transform=rasterio.Affine(*grid.transform),
                count=len(channels),
                dtype="uint8" if name == "label" else f"uint{bits}",
                photometric={"rgb": "rgb", "label": "palette"}.get(name, "minisblack"),
                alpha="unspecified",  # Else a fourth band is taken for transparency.
                predictor=1 if name == "label" else 2,
                **place,
                **storage,
            )
            files[name] = stack.enter_context(file)
            file.descriptions = channels
        files["label"].write_colormap(1, dict(enumerate(map(tuple, PALETTE.tolist()))))

        def write(window: Window, layers: Mapping[str, np.ndarray]) -> None:
            for name, file in files.items():
                planes = np.moveaxis(np.dstack([layers[layer] for layer in contents[name]]), 2, 0)
                file.write(planes, window=((window.top, window.bottom), (window.left, window.right)))

        yield write
        factors = [4**level for level in range(1, 12) if max(grid[:2]) >= 4**level * _SMALLEST_OVERVIEW]
        for name, file in files.items() if factors else ():
            file.build_overviews(factors, Resampling.nearest if name == "label" else Resampling.average)
