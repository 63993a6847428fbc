"""All that `predict` writes for one map."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from agrisim.classes import Classes
from agrisim.errors import AgrisimError, blaming
from agrisim.extras import require
from agrisim.io.cache import digest, file_digest
from agrisim.io.geotiff import write_mask
from agrisim.io.orthomosaic import Orthomosaic, open_orthomosaic
from agrisim.io.output import WORK, OutputFolder
from agrisim.prediction.orthomosaic.grid import CELL_FIELDS, ZONE_FIELDS, Grid
from agrisim.prediction.orthomosaic.ground import Ground
from agrisim.prediction.orthomosaic.options import MapOptions
from agrisim.prediction.orthomosaic.parts import Parts
from agrisim.prediction.orthomosaic.scale import Scale
from agrisim.prediction.orthomosaic.vectors import geojson, located, write_areas
from agrisim.prediction.orthomosaic.windows import Segmenter, core_shape, unit_of
from agrisim.prediction.plant_table import PLANT_TABLE, plant_rows, write_table
from agrisim.wording import counted

if TYPE_CHECKING:
    from agrisim.learn.model import Model

MAP_WORK = Path(WORK, "maps")
_DEFAULTS = MapOptions()


@dataclass(frozen=True)
class MapResult:
    name: str
    mask: Path
    folder: Path
    """Holds the plants, the cells, the spray map and summary.json."""
    summary: dict[str, Any]
    notes: list[str]
    """What the user should know before trusting it."""
    computed: int
    """How many windows this run has worked on. An earlier one did the others."""
    _parts: Parts = field(repr=False)
    _classes: Classes = field(repr=False)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """For plants.csv: image, class, x, y, area and confidence, in the map's pixels."""
        return ((self.name, *row) for plants in self._parts.plants() for row in _rows(plants, self._classes))

    def describe(self) -> str:
        s = self.summary
        return (
            f"{self.name}: {counted(s['crops'], 'crop plant')} ({s['crops_ha']:,} per hectare) and "
            f"{counted(s['weeds'], 'weed')} on {s['area_m2']:,.1f} m²; {s['sprayed']:.0f} % to spray"
        )


def predict_orthomosaic(
    model: "Model",
    path: Path,
    output: OutputFolder,
    options: MapOptions = _DEFAULTS,
    progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    name: str | None = None,
    say: Callable[[str], object] = lambda note: None,
) -> MapResult:
    """Write `mask/NAME.tif` and `map/NAME/`. The same call again resumes.

    Args:
        progress: Called with the windows done and their number.
        name: By default the file's, without its ending.
        say: Hears each of the result's notes before the work starts.
    """
    require("maps", "rasterio", "shapefile")
    name = name or path.stem
    mask, folder = f"mask/{name}.tif", f"map/{name}"
    with open_orthomosaic(path) as mosaic:
        if (channels := mosaic.channels(model.bands)) != model.channels:
            raise AgrisimError(f"the model takes {model.channels} channels but {path} has {channels}")
        ground = Ground(mosaic)
        with blaming(path):
            scale = Scale.choose(ground.mm, unit_of(model), model.inputs.mm_per_pixel, options.resolution)
            grid = Grid(mosaic.whole, ground, model.classes, options)
        notes = [f"{path.name}: {note}" for note in (*scale.notes, *_notes(mosaic, ground))]
        for note in notes:
            say(note)

        parts = Parts(output, _work_folder(name), mosaic.whole, scale)
        files = [Path(file) for file in mosaic.dataset.files]
        source = digest(
            [file_digest(file) for file in (path, *(f for f in files if f.suffix.lower() == ".msk"))]
        )
        settings = digest(
            [model.digest(), asdict(model.inputs), model.classes.to_json(), scale.native, core_shape(scale)]
        )
        earlier, record, computed = parts.record(), {"source": source, "settings": settings}, 0
        if earlier.get("source", source) != source and output.has(mask) and not options.overwrite:
            raise AgrisimError(
                f"{output.root / mask} is of another map than {path}: "
                "give `out=` another folder, or add `overwrite=True`"
            )
        if not record.items() <= earlier.items():
            (output.root / mask).unlink(missing_ok=True)
            parts.clear()
            parts.set_record(earlier := record)
        _remove_results(output.root / folder)
        if not earlier.get("complete"):
            with mosaic.in_tiles(output.scratch) as tiled:
                computed = _segment(Segmenter(model, tiled, scale), parts, progress)
            parts.set_record(record | {"complete": True})

        if not output.has(mask):
            with output.open(mask) as file:
                write_mask(file, mosaic.whole.shape, parts.mask_reader(), model.classes.palette, mosaic.place)
        summary = _write_vectors(output, folder, parts, grid, ground, model.classes) | {
            "cell": options.cell,
            "threshold": options.threshold,
            "mm_per_pixel": round(math.sqrt(ground.mm.prod()), 4),
            "resolution": round(scale.mm_per_pixel, 4),
            "notes": notes,
        }
    result = MapResult(
        name, output.root / mask, output.root / folder, summary, notes, computed, parts, model.classes
    )
    with output.open(_work_folder(name) / PLANT_TABLE) as file:
        write_table(file, result.rows())
    output.write(f"{folder}/summary.json", json.dumps(summary, indent=2).encode() + b"\n")
    return result


def finished_maps(output: OutputFolder) -> dict[str, Path]:
    """By name, the table of each one's plants."""
    home = output.root / "map"
    names = (path.parent.relative_to(home).as_posix() for path in sorted(home.rglob("summary.json")))
    tables = {name: _work_folder(name) / PLANT_TABLE for name in names}
    return {name: output.root / table for name, table in tables.items() if output.has(table)}


def _work_folder(name: str) -> Path:
    return MAP_WORK / digest([name])


def _notes(mosaic: Orthomosaic, ground: Ground) -> Iterator[str]:
    if (value := mosaic.guessed_no_data) is not None:
        yield f"it marks no no-data, so its {'white' if value else 'black'} surround is left out"
    if not ground.on_earth:
        yield "its coordinates are local, so the Shapefiles keep them, and there is no GeoJSON"


def _remove_results(folder: Path) -> None:
    """So that a killed run leaves none of an earlier one's among its own. The user's own files stay."""
    layers = (
        f"{stem}.{end}" for stem in ("cells", "spray") for end in ("shp", "shx", "dbf", "prj", "geojson")
    )
    for name in ("summary.json", "plants.geojson", *layers):
        (folder / name).unlink(missing_ok=True)


def _segment(segmenter: Segmenter, parts: Parts, progress: Callable[[int, int], None]) -> int:
    wanted, total = [core for core in segmenter.cores if not parts.has(core)], len(segmenter.cores)
    progress(total - len(wanted), total)
    for done, core in enumerate(wanted, total - len(wanted) + 1):
        parts.save(core, segmenter.segment(core))
        progress(done, total)
    return len(wanted)


def _rows(plants: np.ndarray, classes: Classes) -> list[list[Any]]:
    return plant_rows(classes, *(plants[name] for name in ("kind", "stem", "area", "confidence")))


def _write_vectors(
    output: OutputFolder, folder: str, parts: Parts, grid: Grid, ground: Ground, classes: Classes
) -> dict[str, Any]:
    """Returns the totals."""
    counts: Counter[int] = Counter()
    for core, label in parts.labels():
        grid.add_label(core, label)
    for plants in parts.plants():
        grid.add_plants(plants)
        counts.update(plants["kind"].tolist())
    if ground.on_earth:
        with geojson(output, f"{folder}/plants.geojson") as add:
            for plants in parts.plants():
                points = located(ground, plants["stem"] + 0.5).tolist()
                for point, (kind, _, _, area, confidence) in zip(points, _rows(plants, classes), strict=True):
                    cm2 = round(area * ground.pixel_m2 * 1e4, 2)
                    add("Point", point, {"class": kind, "area_cm2": cm2, "confidence": confidence})
    write_areas(output, f"{folder}/cells", grid.cells(), CELL_FIELDS, ground)
    write_areas(output, f"{folder}/spray", grid.zones(), ZONE_FIELDS, ground)
    return grid.totals() | {"plants": {name: counts[kind] for kind, name in enumerate(classes.names) if kind}}
