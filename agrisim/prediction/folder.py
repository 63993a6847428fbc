"""A folder of predictions: the model and the scale that all its results share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from agrisim.datasets.read.sample import Sample
from agrisim.io.marker import read_marker
from agrisim.io.output import OutputFolder, claim_folder, write_marker
from agrisim.io.tables import encode_rows
from agrisim.learn.inputs import Inputs
from agrisim.learn.model import Model
from agrisim.learn.resolutions import Resolutions
from agrisim.prediction.orthomosaic.run import MAP_WORK
from agrisim.prediction.plant_table import COLUMNS, PLANT_TABLE
from agrisim.prediction.sources import SOURCES


def _has_results(out: Path) -> bool:
    """A run that could read no image has left nothing that would bind the next one."""
    table = out / PLANT_TABLE
    has_rows = table.is_file() and table.stat().st_size > len(encode_rows([COLUMNS]))
    return has_rows or any((out / name).exists() for name in ("mask", SOURCES, MAP_WORK))


def _settings_in(out: Path) -> dict[str, Any]:
    marker = read_marker(out)
    return marker.settings if marker and marker.command == "predict" and _has_results(out) else {}


def earlier_inputs(out: Path, model: Model) -> Inputs | None:
    """The scale at which this model has worked in the folder before."""
    settings = _settings_in(out)
    if "scale" not in settings or settings.get("model") != model.digest():
        return None
    return replace(model.inputs, long_side=settings["scale"][0], mm_per_pixel=settings["scale"][1])


@contextmanager
def claim_predictions(
    out: Path, model: Model, samples: Sequence[Sample] | None, mm_per_pixel: float | None, overwrite: bool
) -> Iterator[OutputFolder]:
    """`samples` is None for maps alone, which have a scale of their own and leave the folder's open."""
    settings: dict[str, Any] = {"model": model.digest(), "classes": model.classes.to_json()}
    earlier, inputs = _settings_in(out), model.inputs
    if samples is None:
        scale = earlier.get("scale") if earlier.get("model") == settings["model"] else None
    else:
        native = Resolutions(samples, mm_per_pixel)
        scale = [inputs.long_side, inputs.mm_per_pixel, *map(inputs.zoom, (native.rendered, native.given))]
    is_open = "model" in earlier and "scale" not in earlier
    settings |= {"scale": scale} if scale and not is_open else {}
    overwrite = overwrite or not _has_results(out)
    with claim_folder(out, "predict", settings, origin=model.origin, overwrite=overwrite) as output:
        if scale and is_open and (marker := read_marker(out)):
            write_marker(out, replace(marker, settings=marker.settings | {"scale": scale}), output.scratch)
        yield output
