"""GeoJSON and Shapefiles, written a feature at a time."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from agrisim.io.output import OutputFolder
from agrisim.prediction.orthomosaic.ground import Ground

_DECIMALS = 9  # Of a degree: a tenth of a millimetre.
_BATCH = 2000  # Areas that are projected at a time.


class Area(NamedTuple):
    rings: list[np.ndarray]
    """Closed, in columns and rows from the map's corner. The outline comes before its holes."""
    properties: dict[str, Any]


def signed_area(ring: np.ndarray) -> float:
    """Positive for a closed ring that runs anticlockwise."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


@contextmanager
def geojson(output: OutputFolder, name: str) -> Iterator[Callable[[str, list, dict], None]]:
    """Yields a function that takes a feature's type of geometry, coordinates and properties."""
    with output.open(name) as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        separator = b"\n"

        def add(kind: str, coordinates: list, properties: dict) -> None:
            nonlocal separator
            geometry = {"type": kind, "coordinates": coordinates}
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            file.write(separator + json.dumps(feature, separators=(",", ":")).encode())
            separator = b",\n"

        yield add
        file.write(b"\n]}\n")


def located(ground: Ground, points: np.ndarray) -> np.ndarray:
    return ground.locate(points).round(_DECIMALS)


def write_areas(
    output: OutputFolder, stem: str, areas: Iterable[Area], fields: dict[str, int], ground: Ground
) -> None:
    """`stem`.shp with its companions, and `stem`.geojson if the map's place on Earth is known."""
    import shapefile

    # The .shp appears last, so it is never without its companions.
    if ground.prj:
        output.write(f"{stem}.prj", ground.prj.encode())
    with ExitStack() as stack:
        files = {end: stack.enter_context(output.open(f"{stem}.{end}")) for end in ("shp", "shx", "dbf")}
        shapes = stack.enter_context(shapefile.Writer(shapeType=shapefile.POLYGON, **files))
        add = stack.enter_context(geojson(output, f"{stem}.geojson")) if ground.on_earth else None
        for name, decimals in fields.items():
            shapes.field(name, "N", 18, decimals)
        for rings, properties in _on_the_ground(areas, ground):
            shapes.poly([ring[::-1] for ring in rings])  # Its outlines run clockwise.
            shapes.record(**properties)
            if add:
                add("Polygon", rings, properties)


def _on_the_ground(areas: Iterable[Area], ground: Ground) -> Iterator[tuple[list[list], dict]]:
    """With outlines anticlockwise and holes clockwise, as RFC 7946 has them."""
    areas = iter(areas)
    while batch := list(islice(areas, _BATCH)):
        rings = [ring for area in batch for ring in area.rings]
        ends = np.cumsum([len(ring) for ring in rings])[:-1]
        placed = iter(np.split(located(ground, np.concatenate(rings)), ends))
        for area in batch:
            own = enumerate(islice(placed, len(area.rings)))
            yield (
                [(r if (signed_area(r) > 0) == (i == 0) else r[::-1]).tolist() for i, r in own],
                area.properties,
            )
