"""Cover and plants by cell, and the zones to spray."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from agrisim.classes import Classes
from agrisim.errors import AgrisimError
from agrisim.frame import CROP, WEED
from agrisim.io.geotiff import NO_DATA
from agrisim.io.windows import Window
from agrisim.prediction.orthomosaic.ground import Ground
from agrisim.prediction.orthomosaic.options import MapOptions
from agrisim.prediction.orthomosaic.vectors import Area, signed_area

_MOST_CELLS = 10_000_000
HECTARE = 10_000  # m²
CELL_FIELDS = {
    "row": 0,
    "column": 0,
    "area_m2": 6,
    "crop_cover": 4,
    "weed_cover": 4,
    "crops": 0,
    "weeds": 0,
    "crops_ha": 0,
    "weeds_ha": 0,
    "spray": 0,
}
ZONE_FIELDS = {"rate": 0, "area_m2": 6}
"""With the decimals of each."""


class Grid:
    """Its cells start at the map's top left corner and follow its pixels."""

    def __init__(self, whole: Window, ground: Ground, classes: Classes, options: MapOptions) -> None:
        self._roles, self._pixel_m2, self._threshold = classes.roles, ground.pixel_m2, options.threshold
        steps = options.cell * 1000 / ground.mm
        if steps.min() < 1 or (whole.shape / steps).prod() > _MOST_CELLS:
            raise AgrisimError(
                f"cells of {options.cell:g} m would be smaller than its pixels, or more than "
                f"{_MOST_CELLS // 10**6} million: give a larger `cell=`"
            )
        self._rows, self._columns = (
            np.unique(np.append(np.arange(0, side, step).round(), side)).astype(int)
            for side, step in zip(whole.shape, steps, strict=True)
        )
        shape = len(self._rows) - 1, len(self._columns) - 1
        self.pixels = np.zeros((3, *shape), np.int64)
        """All valid ones, the crop's and the weeds'."""
        self.plants = np.zeros((3, *shape), np.int32)
        """By role."""

    def add_label(self, window: Window, label: np.ndarray) -> None:
        rows, row_starts = _cells_in(self._rows, window.top, window.bottom)
        columns, column_starts = _cells_in(self._columns, window.left, window.right)
        for row, (start, stop) in enumerate(pairwise([*row_starts, len(label)]), rows.start):
            roles = self._roles[label[start:stop]]
            counts = [chosen.sum(0) for chosen in (roles != NO_DATA, roles == CROP, roles == WEED)]
            self.pixels[:, row, columns] += np.add.reduceat(counts, column_starts, 1)

    def add_plants(self, plants: np.ndarray) -> None:
        x, y = plants["stem"].T + 0.5
        row, column = (
            np.searchsorted(self._rows[1:-1], y, "right"),
            np.searchsorted(self._columns[1:-1], x, "right"),
        )
        np.add.at(self.plants, (self._roles[plants["kind"]], row, column), 1)

    @property
    def sprayed(self) -> np.ndarray:
        return self.pixels[WEED] * 100 > self.pixels[0] * self._threshold

    def _tally(self, pixels: np.ndarray, plants: np.ndarray) -> dict[str, float]:
        (valid, crop, weed), (_, crops, weeds) = pixels.tolist(), plants.tolist()
        per_pixel = 1 / valid if valid else 0
        return {
            "area_m2": round(valid * self._pixel_m2, 6),
            "crop_cover": round(100 * crop * per_pixel, 4),
            "weed_cover": round(100 * weed * per_pixel, 4),
            "crops": crops,
            "weeds": weeds,
            "crops_ha": round(crops * per_pixel * HECTARE / self._pixel_m2),
            "weeds_ha": round(weeds * per_pixel * HECTARE / self._pixel_m2),
        }

    def totals(self) -> dict[str, float]:
        valid = self.pixels[0]
        share = {"sprayed": round(100 * int(valid[self.sprayed].sum()) / int(valid.sum()), 2)}
        return self._tally(self.pixels.sum((1, 2)), self.plants.sum((1, 2))) | share

    def cells(self) -> Iterator[Area]:
        """Those that hold data or a stem."""
        sprayed = self.sprayed
        for row, column in np.argwhere(self.pixels[0] | self.plants.any(0)):
            ring = self._corners(np.add([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]], (column, row)))
            tally = self._tally(self.pixels[:, row, column], self.plants[:, row, column])
            yield Area(
                [ring], {"row": int(row), "column": int(column), **tally, "spray": int(sprayed[row, column])}
            )

    def zones(self) -> Iterator[Area]:
        """Sprayed cells that share a side are one zone."""
        from rasterio.features import shapes

        sprayed = self.sprayed
        for polygon, _ in shapes(sprayed.view(np.uint8), sprayed):
            rings = [self._corners(np.array(ring, int)) for ring in polygon["coordinates"]]
            outer, *holes = (abs(signed_area(ring)) for ring in rings)
            yield Area(rings, {"rate": 100, "area_m2": round((outer - sum(holes)) * self._pixel_m2, 6)})

    def _corners(self, cells: np.ndarray) -> np.ndarray:
        return np.column_stack([self._columns[cells[:, 0]], self._rows[cells[:, 1]]])


def _cells_in(edges: np.ndarray, start: int, stop: int) -> tuple[slice, np.ndarray]:
    """The cells that this span touches, and where each begins within it."""
    cells = slice(int(np.searchsorted(edges, start, "right")) - 1, int(np.searchsorted(edges, stop)))
    return cells, np.maximum(edges[cells] - start, 0)
