"""One fit, from a folder of photos to a folder with a recipe."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from agrisim.datasets.read import open_dataset
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.fit.bands import shows_plants
from agrisim.fit.comparison import side_by_side
from agrisim.fit.fitting import RECIPE, SOIL_SHARE, TRIALS, Effort, Fit, origin_of, write_fit
from agrisim.fit.geometry import Known, with_fixed
from agrisim.fit.growth_chart import growth_chart
from agrisim.fit.look import render
from agrisim.fit.pairs import FEWEST, home_of
from agrisim.fit.photos import Album, choose_photos, load_album
from agrisim.fit.recognise import recognise
from agrisim.fit.start import Start
from agrisim.fit.survey import Survey, survey
from agrisim.fit.vegetation import find_plants, plant_index
from agrisim.io.marker import Marker
from agrisim.io.output import refuse_occupied, staged_folder
from agrisim.prediction.as_photos import passing_photos
from agrisim.recipe import Recipe
from agrisim.render.renderer import Renderer
from agrisim.wording import counted

PICTURE = "comparison.jpg"
TRIAL_LIMITS = (80, 20_000)
_TAKEN = 40  # frames of a recording, or tiles of a map
_SPECK = 40  # pixels


def fit(
    photos: Path | str,
    out: Path | str,
    known: Known | None = None,
    *,
    start: Recipe | None = None,
    fixed: Iterable[str] = (),
    soil_share: float = SOIL_SHARE,
    cut_outs: bool = False,
    classes: str | None = None,
    topic: str | None = None,
    trials: int = TRIALS,
    seed: int = 0,
    device: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fit:
    """Make a recipe whose frames resemble some photos, and a texture pack of their soil.

    Args:
        photos: A folder of photos, or a dataset, of which the frames held back for scoring are not used.
            Or a video, a ROS bag, a folder of only those, or an orthomosaic.
        out: A new or empty folder for `recipe.yaml`, `comparison.jpg` and `textures/`.
        known: The crop, and whatever else is known of the field and the camera.
        start: The recipe to start from, in place of `default`. Where it differs from that, single values
            stay, and ranges are only narrowed.
        fixed: Further keys of `start` that stay as they are, such as `weeds.per_m2` or `light`.
        soil_share: The share of frames, from 0 to 1, that lie on soil from the photos.
        cut_outs: Whether to cut weeds and leaves out of the photos that have labels.
        classes: What those labels' values mean, as in `open_dataset`.
        topic: A bag's image topic, or one for each band, as in "rgb=/a,nir=/b".
        trials: Frames to render while fitting soil, light and sensor. With 0, those stay broad.
        seed: Of those frames.
        device: An OpenGL device as `agrisim doctor` numbers them.
        progress: Called with the trials done and their total.
    """
    photos, out, begin = Path(photos).expanduser(), Path(out).expanduser(), Start(start, fixed)
    known = with_fixed(known or Known(), begin)
    refuse_occupied(out)
    if not 0 <= soil_share <= 1:
        raise AgrisimError("`soil_share=` is a share of the frames, from 0 to 1")
    if trials and not TRIAL_LIMITS[0] <= trials <= TRIAL_LIMITS[1]:
        raise AgrisimError(f"`trials=` must be {TRIAL_LIMITS[0]} to {TRIAL_LIMITS[1]:,}, or 0")
    if cut_outs and begin["textures"]:
        raise AgrisimError("the starting recipe has textures of its own: leave them or `cut_outs=` out")
    taken: list[str] = []
    with passing_photos(photos, _TAKEN, topic, taken.append) as (source, mm_per_pixel):
        if cut_outs and source != photos:
            raise AgrisimError(f"cut-outs need labels, which {photos} cannot have: leave `cut_outs=` out")
        known = replace(known, mm_per_pixel=mm_per_pixel or known.mm_per_pixel)
        with_labels = open_dataset(home_of(source), classes).samples if cut_outs else ()
        labelled = {sample.image.resolve(): sample for sample in with_labels}
        samples, bands, notes = choose_photos(source)
        zoomed = partial(load_album, samples, bands, preferred=labelled, earlier_notes=notes, fewest=FEWEST)
        album = zoomed(1)
        _refuse_bare_soil(album, photos)
        if cut_outs and album.bands[0] != "rgb":
            raise AgrisimError("cut-outs need photos with red, green and blue: leave `cut_outs=` out")
        if cut_outs and not _labels(album, labelled):  # Now, so that a bad one does not cost the whole fit.
            raise AgrisimError(f"none of the photos used from {photos} has a label: leave `cut_outs=` out")
        crop, labeller, said = recognise(album, known.crop)
        if known.crop or not isinstance(begin["crop.species"], dict):  # A choice of crops is the user's too.
            known = replace(known, crop=crop)
        with Renderer(device) as renderer:
            found = survey(album, zoomed, labeller, known, begin, growth_chart(renderer, known.crop_name))
            effort = Effort(trials, soil_share=soil_share, cut_outs=_labels(found.album, labelled))
            origin = origin_of(found.album, effort.cut_outs) | begin.recipe.origin
            with staged_folder(out, Marker("fit", origin=origin)) as folder:
                made = write_fit(renderer, found, known, begin, bands, origin, folder, effort, seed, progress)
                _draw_comparison(renderer, made, found, folder / PICTURE)
    return replace(made, recipe=Recipe.load(out / RECIPE), notes=[*taken, *said, *made.notes])


def _refuse_bare_soil(album: Album, photos: Path) -> None:
    if not shows_plants(album.bands):
        return
    masks = (find_plants(plant_index(image)) for image in album.images)
    spots = sum(
        (cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA] >= _SPECK).sum() for mask in masks
    )
    if spots < len(album.images) / 2:
        raise AgrisimError(
            f"the photos in {photos} show bare soil, with {counted(int(spots), 'green spot')} in all: "
            "fitting needs photos in which the crop has come up"
        )


def _labels(album: Album, labelled: Mapping[Path, Sample]) -> dict[Path, np.ndarray]:
    return {
        path: album.fit_label(number, sample.load(("rgb",)).label)
        for number, path in enumerate(album.paths)
        if (sample := labelled.get(path.resolve()))
    }


def _draw_comparison(renderer: Renderer, made: Fit, found: Survey, path: Path) -> None:
    album = found.album
    shown = range(len(album.images) // 6, len(album.images), len(album.images) // 3 + 1)[:3]
    photos = [(album.images[number], found.labels[number].label) for number in shown]
    recipe = made.recipe.with_values({"sensor.bits": 8, "sensor.band_bits": 8, "survey.frames": 1})
    likeness = recipe.with_values(made.measured)
    alike = [render(renderer, likeness.scene(0, index), album.bands) for index in range(len(photos))]
    varied = [render(renderer, recipe.scene(1, index), album.bands)[0] for index in range(2 * len(photos))]
    Image.fromarray(side_by_side(photos, alike, varied)).save(path, quality=92, subsampling=0)
