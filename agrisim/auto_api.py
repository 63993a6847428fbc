"""`agrisim.auto`. The command of that name calls it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from agrisim.api import PathLike, Reporter
from agrisim.automatic.method import Method
from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.io.output import check_folder

if TYPE_CHECKING:
    from agrisim.automatic.run import Outcome

_SILENT = Reporter()


def auto(
    photos: PathLike,
    out: PathLike,
    *,
    crop: PathLike | None = None,
    bands: str | None = None,
    labels: bool = True,
    classes: str | None = None,
    loose_labels: bool = False,
    mm_per_pixel: float | None = None,
    topic: str | None = None,
    seed: int = 0,
    device: str | None = None,
    overwrite: bool = False,
    method: Method | None = None,
    reporter: Reporter = _SILENT,
) -> "Outcome":
    """Make a model for a field from its photos, which need no labels. The same call again resumes.

    Args:
        photos: A folder of photos, a video, a ROS bag or an orthomosaic.
        out: A new or empty folder for `model/`, `recipe.yaml`, `predictions/` and `report.html`.
        crop: Its name, such as "maize" or "sugar beet", or a species file. If None, the error suggests one.
        bands: Such as "rgb,nir". By default those that `topic` names, or else RGB, or else red and NIR.
        labels: Whether to use any labels that are in the folder.
        classes: What those labels' values mean, such as "0=soil,1=crop,2=weed".
        loose_labels: Drop tiny weeds and close gaps in the labels that agrisim makes, as people do.
        mm_per_pixel: The photos' ground resolution, if known. The model can then take other cameras' photos.
        topic: For a bag: its image topic, or one for each band as in "rgb=/a,nir=/b".
        seed: Decides the rendered frames and the batches.
        device: "cpu", "cuda", "cuda:N" or "mps". By default the fastest there is.
        overwrite: Start again in a folder that holds results, which are moved into `earlier-1/` there.
        method: Its ingredients, for experiments.
        reporter: Is told of the photos and the progress.

    Returns:
        The model, which is also saved, and the review that says whether to trust it.
    """
    require("learn", "torch", "safetensors", "jinja2")
    from agrisim.automatic.photos import field_photos
    from agrisim.automatic.run import run
    from agrisim.datasets.read.dataset import find_images
    from agrisim.fit.geometry import Known
    from agrisim.learn.devices import choose_device
    from agrisim.prediction.as_photos import passing_photos
    from agrisim.prediction.choose import builtin_bands, choose_model
    from agrisim.prediction.material import Material

    given, out, where = Path(photos).expanduser(), Path(out).expanduser(), choose_device(device)
    name = Known(crop=os.fspath(crop) if crop else None, mm_per_pixel=mm_per_pixel).crop
    method = method or Method()
    check_folder(out, "auto")
    if out.resolve() in (given.resolve(), *given.resolve().parents):
        raise AgrisimError(f"{given} lies within {out}: give `out=` another folder")
    with passing_photos(given, method.most_photos, topic, reporter.say) as (folder, recorded_mm):
        bands = bands or ",".join(re.findall(r"(\w+)\s*=", topic or "")) or None
        if name is None:
            choose_model("builtin", lambda wanted: find_images(folder, wanted), bands=bands, device=device)
        assert name  # Without one, `choose_model` refuses, and suggests one.
        chosen = builtin_bands(bands, lambda wanted: Material(wanted, find_images(folder, wanted)))
        field = field_photos(folder, chosen, labels, classes, recorded_mm or mm_per_pixel)
        with reporter.watch("Learning the field", 100) as progress:
            return run(
                field,
                name,
                out,
                method,
                seed=seed,
                loose_labels=loose_labels,
                device=where,
                overwrite=overwrite,
                extracted=folder != given,
                say=reporter.say,
                show=lambda percent: progress(percent, None),
            )
