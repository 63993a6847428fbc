"""A fit in seconds, for a caller that has chosen and labelled the photos already."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from agrisim.datasets.read import Sample
from agrisim.fit.bands import Bands
from agrisim.fit.census import Labels
from agrisim.fit.fitting import Effort, Fit, origin_of, write_fit
from agrisim.fit.geometry import Known, with_fixed
from agrisim.fit.growth_chart import growth_chart
from agrisim.fit.photos import Album, evenly, load_album
from agrisim.fit.start import Start
from agrisim.fit.survey import survey
from agrisim.origin import Origin
from agrisim.recipe import Recipe
from agrisim.render.renderer import Renderer

QUICK = Effort(trials=112, side=320, soil_photos=4)
_MOST_USED = 24


def quick_fit(
    samples: Sequence[Sample],
    bands: Bands,
    crop: str | Known,
    labels: Sequence[np.ndarray | Labels],
    folder: Path,
    *,
    origin: Origin | None = None,
    start: Recipe | None = None,
    effort: Effort = QUICK,
    seed: int = 0,
    device: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Fit:
    """Write `recipe.yaml`, and the `textures/` and `species/` that it needs, into an existing folder.

    Args:
        crop: A shipped crop or a species file, or that with whatever else is known.
        labels: One for each sample, at its size. `Labels` adds single plants, which join loose leaves.
        origin: What went into the labels. The photos are added to it.
    """
    begin = Start(start)
    known = with_fixed(crop if isinstance(crop, Known) else Known(crop=crop), begin)
    by_photo = {sample.image: own for sample, own in zip(samples, labels, strict=True)}

    def labeller(album: Album) -> list[Labels]:
        return [_fitted(album, number, by_photo[path]) for number, path in enumerate(album.paths)]

    zoomed = partial(load_album, evenly(samples, _MOST_USED), bands)
    with Renderer(device) as renderer:
        found = survey(zoomed(1), zoomed, labeller, known, begin, growth_chart(renderer, known.crop_name))
        origin = origin_of(found.album) | begin.recipe.origin | (origin or Origin())
        return write_fit(renderer, found, known, begin, bands, origin, folder, effort, seed, progress)


def _fitted(album: Album, number: int, labels: np.ndarray | Labels) -> Labels:
    own = labels if isinstance(labels, Labels) else Labels(labels)
    return Labels(
        album.fit_label(number, own.label),
        None if own.ids is None else album.fit_label(number, own.ids),
        None if own.stems is None else album.fit_points(number, own.stems, own.label.shape),
    )
