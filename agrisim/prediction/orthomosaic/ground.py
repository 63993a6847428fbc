"""Where a map's pixels lie on the Earth, and how large they are there."""

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.io.orthomosaic import Orthomosaic

_WGS84, _EARTH_CENTRED = "EPSG:4326", "EPSG:4978"


class Ground:
    def __init__(self, mosaic: Orthomosaic) -> None:
        from rasterio._err import CPLE_BaseError
        from rasterio.crs import CRS
        from rasterio.warp import transform

        self._own, self._affine = mosaic.dataset.crs, np.reshape(mosaic.dataset.transform[:6], (2, 3))
        self.on_earth = bool(self._own and (self._own.is_projected or self._own.is_geographic))
        """False for a site's local coordinates."""
        crs = CRS.from_user_input(_WGS84) if self.on_earth else self._own
        self.prj: str = crs.to_wkt(version="WKT1_ESRI") if crs else ""
        """The coordinate system of what `locate` gives."""
        self.mm = np.full(2, mosaic.place.mm_per_pixel)
        """A pixel's height and width."""
        if not self.on_earth:
            return
        # Measuring at the map's middle serves degrees, feet and projections that stretch alike.
        step = 100
        points = np.divide(mosaic.whole.shape[::-1], 2) + np.array([[0, 0], [0, step], [step, 0]])
        try:
            metres = np.transpose(transform(_WGS84, _EARTH_CENTRED, *self.locate(points).T, [0.0] * 3))
        except CPLE_BaseError:
            metres = np.zeros((3, 3))
        self.mm = np.linalg.norm(metres[1:] - metres[0], axis=1) * 1000 / step
        if not (np.isfinite(self.mm) & (self.mm > 0)).all():
            raise AgrisimError(
                f"{mosaic.path} lies outside its coordinate system: export it again with the right one"
            )

    @property
    def pixel_m2(self) -> float:
        return float(self.mm.prod()) / 1e6

    def locate(self, points: np.ndarray) -> np.ndarray:
        """From N×2 columns and rows, counted from the map's corner, to longitude and latitude in WGS 84.

        A map that is not `on_earth` keeps its own coordinates.
        """
        from rasterio.warp import transform

        x, y = self._affine @ np.vstack([np.transpose(points), np.ones(len(points))])
        return np.column_stack(transform(self._own, _WGS84, x, y) if self.on_earth and len(x) else (x, y))
