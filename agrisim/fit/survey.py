"""The first look at the photos: what they show, whether they can be fitted, and at what scale."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.fit.census import Census, Labels, take_census
from agrisim.fit.geometry import USUAL_FOV, Known, given_footprint, known_fov, span
from agrisim.fit.growth_chart import GrowthChart
from agrisim.fit.photos import Album
from agrisim.fit.rows import RowPattern, Stand, find_rows
from agrisim.fit.scale import COARSEST_VIEW, Judged, Sowing, judge, typical_gap
from agrisim.fit.start import Start
from agrisim.frame import CROP, WEED

_WIDEST_VIEW = 2.6  # metres along the long side
_FEWEST_WITH_CROP = 0.25  # of the photos

Labeller = Callable[[Album], list[Labels]]


@dataclass(frozen=True)
class Survey:
    album: Album
    labels: list[Labels]
    census: list[Census]
    rows: RowPattern
    chart: GrowthChart
    footprint: float
    """Metres of ground along a frame's long side."""
    given: str | None
    """What the user knew that gave the scale, if anything did."""
    judged: Judged | None
    """None if too little crop shows."""

    @property
    def with_crop(self) -> list[Census]:
        return _with_crop(self.census)

    @property
    def mm_per_pixel(self) -> float:
        """Of the photos as stored."""
        return 1000 * self.footprint / self.album.native_long_side


def _with_crop(census: list[Census]) -> list[Census]:
    return [photo for photo in census if not math.isnan(photo.crop_area)]


def _rows(labels: list[Labels]) -> RowPattern:
    crop = [Stand((one.label == CROP).view(np.uint8)) for one in labels]
    if (rows := find_rows(crop)).spacing:
        return rows
    # Much of the crop may have been taken for weeds.
    plants = find_rows([Stand(np.isin(one.label, (CROP, WEED)).view(np.uint8)) for one in labels], crop)
    return rows if plants.angle is None else plants


def _look(album: Album, labeller: Labeller, known: Known, start: Start, chart: GrowthChart) -> Survey:
    labels = labeller(album)
    census = list(map(take_census, labels))
    rows = _rows(labels)
    footprint, given = given_footprint(album, rows, typical_gap(census), known) or (None, None)
    species = known.species
    sowing = Sowing(
        known.row_spacing or species.row_spacing,
        known.plant_spacing or species.spacing,
        start.typical("crop.size"),
        float(species.leaves_at(known.stage)) if known.stage else None,
        footprint,
        (known.height or 0.8) * span(known_fov(album, known) or USUAL_FOV),
    )
    if len(with_crop := _with_crop(census)) < _FEWEST_WITH_CROP * len(census):
        return Survey(album, labels, census, rows, chart, footprint or sowing.usual_footprint, given, None)
    judged = judge(with_crop, rows.spacing, chart, sowing)
    return Survey(album, labels, census, rows, chart, judged.footprint, given, judged)


def survey(
    album: Album,
    zoomed: Callable[[float], Album],
    labeller: Labeller,
    known: Known,
    start: Start,
    chart: GrowthChart,
) -> Survey:
    """`zoomed` gives the middle of each photo, enlarged by a factor."""
    known = replace(known, mm_per_pixel=known.mm_per_pixel or album.mm_per_pixel)
    found = _look(album, labeller, known, start, chart)
    closer = min(found.footprint / _WIDEST_VIEW, album.native_long_side / max(album.size))
    if closer > 1.3:
        # Shrunk whole, a drone's photo would lose its weeds.
        closely = _look(
            zoomed(closer), labeller, replace(known, mm_per_pixel=found.mm_per_pixel), start, chart
        )
        found = replace(closely, given=found.given)
    if found.footprint > COARSEST_VIEW:
        raise AgrisimError(
            f"by {found.given or 'the given height'}, a pixel covers {found.mm_per_pixel:.0f} mm, "
            "too coarse to show weeds: check the options, or take photos from lower down"
        )
    return found
