"""Tiles of a map as a folder of photos, for `fit` and `auto`."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from agrisim.datasets.codec import encode_png
from agrisim.errors import AgrisimError, blaming
from agrisim.io.bands import RGB
from agrisim.io.orthomosaic import Orthomosaic, fill_gaps, open_orthomosaic
from agrisim.io.output import refuse_occupied
from agrisim.io.windows import Window, spread
from agrisim.prediction.orthomosaic.ground import Ground
from agrisim.prediction.orthomosaic.scale import FINEST, Scale

# More GeoTIFFs than a few, of no more than this side, are tiles of a map and not maps of their own.
FEW_MAPS, LONGEST_TILE = 4, 2048
_ENOUGH = 5  # For a fit.
_SHORTEST_SIDE = 128
_LEAST_VALID = 0.99  # Stitching leaves pinholes.


def write_tiles(
    path: Path,
    folder: Path,
    count: int = 40,
    side: int = 1024,
    say: Callable[[str], object] = lambda note: None,
) -> float:
    """Write up to `count` square tiles from all over the field, and return their mm per pixel.

    They go into a folder for each band within the new or empty `folder`. A map that is too small for five
    gives tiles of half the `side`, or less. `say` hears if the map is too coarse.
    """
    if count < 1 or not _SHORTEST_SIDE <= side <= LONGEST_TILE:
        raise AgrisimError(
            f"give a `count=` of at least 1, and a `side=` from {_SHORTEST_SIDE} to {LONGEST_TILE}"
        )
    refuse_occupied(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        open_orthomosaic(path) as stored,
        TemporaryDirectory(prefix=".tiles-", dir=folder.parent) as staging,
        stored.in_tiles(Path(staging)) as mosaic,
    ):
        bands = _photo_bands(mosaic)
        scale, windows = _choose(mosaic, count, side)
        for note in scale.notes:
            say(f"{path.name}: {note}")
        for window in windows:
            frame = mosaic.read(window, bands)
            fill_gaps(frame, {band: frame.layers[band][frame.valid].mean(0) for band in bands})
            for band in bands:
                file = Path(staging, band, f"{window.top:06d}-{window.left:06d}.png")
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(encode_png(scale.resized(frame.layers[band]).squeeze()))
        folder.mkdir(exist_ok=True)
        for band in bands:
            Path(staging, band).rename(folder / band)
    return scale.mm_per_pixel


def _photo_bands(mosaic: Orthomosaic) -> list[str]:
    if "multispectral" not in mosaic.bands:
        mosaic.channels(["rgb"])  # Nothing says what a lone band is.
    return [band for band in mosaic.bands if band not in ("multispectral", *RGB * ("rgb" in mosaic.bands))]


def _choose(mosaic: Orthomosaic, count: int, side: int) -> tuple[Scale, list[Window]]:
    mm = Ground(mosaic).mm
    own = float(np.sqrt(mm.prod()))
    while True:
        with blaming(mosaic.path):
            scale = Scale.choose(mm, side, None, max(own, FINEST))  # Enlarged, they would pass for blurred.
        whole = (w for w in mosaic.whole.split(*scale.native) if w.shape == scale.native)
        candidates = spread([w for w in whole if all(map(mosaic.may_hold_data, w.split(256, 256)))])
        valid = (w for w in candidates if mosaic.read(w, ()).valid.mean() >= _LEAST_VALID)
        windows = list(islice(valid, count))
        if len(windows) >= min(count, _ENOUGH) or (windows and side // 2 < _SHORTEST_SIDE):
            return scale, windows
        if (side := side // 2) < _SHORTEST_SIDE:
            raise AgrisimError(
                f"{mosaic.path} has no square of {_SHORTEST_SIDE} pixels without a gap: give a larger map"
            )
