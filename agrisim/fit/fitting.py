"""From a survey of the photos to a recipe in a folder."""

import shutil
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from agrisim.datasets.read.sample import Sample
from agrisim.fit import geometry, stand
from agrisim.fit.bands import Bands, shows_plants
from agrisim.fit.geometry import LIMITS, Known
from agrisim.fit.look import Look
from agrisim.fit.output import recipe_text
from agrisim.fit.pack import Pack
from agrisim.fit.pairs import TEXTURES
from agrisim.fit.parameters import stage_parameter
from agrisim.fit.photos import LONG_SIDE, Album
from agrisim.fit.refine import Estimate
from agrisim.fit.start import Changes, Start
from agrisim.fit.survey import Survey
from agrisim.io.threads import map_in_threads
from agrisim.origin import Origin
from agrisim.recipe import Recipe, files
from agrisim.render.renderer import Renderer
from agrisim.scene.traits import plant_length

RECIPE, SPECIES, CAMERAS = "recipe.yaml", "species", "cameras"
TRIALS, SOIL_SHARE = 240, 0.4


@dataclass(frozen=True)
class Fit:
    recipe: Recipe
    estimates: dict[str, Estimate]
    """Of the settings that the trials turned."""
    mm_per_pixel: float
    """Of the photos as stored."""
    notes: list[str]
    zoom: float = 1
    """Above 1, frames show only this part of a photo's width, so a model needs `mm_per_pixel`."""
    measured: dict[str, Any] = field(default_factory=dict)
    """The range that the photos give each narrowed setting, without the variety that the recipe keeps."""


@dataclass(frozen=True)
class Effort:
    trials: int = TRIALS
    side: int = LONG_SIDE
    """The trials' long side."""
    soil_photos: int = 24
    soil_share: float = SOIL_SHARE
    cut_outs: Mapping[Path, np.ndarray] = field(default_factory=dict)
    """Labels to cut plants out by."""


def origin_of(album: Album, labelled: Container[Path] = ()) -> Origin:
    fingerprints = list(map_in_threads(Sample.fingerprint, album.samples))
    pairs = zip(album.paths, fingerprints, strict=True)
    origin = Origin(frozenset(fingerprints), frozenset(mark for path, mark in pairs if path in labelled))
    return reduce(Origin.__or__, filter(None, (sample.recorded_origin for sample in album.samples)), origin)


def write_fit(
    renderer: Renderer,
    survey: Survey,
    known: Known,
    start: Start,
    bands: Bands,
    origin: Origin,
    folder: Path,
    effort: Effort,
    seed: int,
    progress: Callable[[int, int], None],
) -> Fit:
    """`bands` are all that the recipe's camera must have."""
    album, changes = survey.album, Changes(start)
    notes = [f"{len(album.images)} photos in {', '.join(album.bands)}", *album.notes]
    geometry.set_sensor(changes, album, known, bands)
    notes += _set_field(changes, survey, known)
    estimates = {}
    if shows_plants(album.bands):
        look = Look(renderer, survey, changes, effort.side, seed)
        estimates = look.fit(effort.trials, progress) if effort.trials else {}
        if start["textures"]:
            notes.append(
                "the starting recipe has textures, so no soil is harvested; they stay where they are"
            )
        else:
            notes += _take_textures(changes, survey, look, folder / TEXTURES, origin, effort, seed)
    else:
        notes.append("one band says too little of soil and light, so they stay broad")
    recipe = _with_own_files(changes.recipe(changes.broad), folder)
    (folder / RECIPE).write_text(recipe_text(recipe, changes.remarks, origin, folder), "utf-8")
    measured = {key: value for key, value in changes.measured.items() if value != changes.broad[key]}
    return Fit(Recipe.load(folder / RECIPE), estimates, survey.mm_per_pixel, notes, album.zoom, measured)


def _set_field(changes: Changes, survey: Survey, known: Known) -> list[str]:
    """The view, the crop and the weeds. Returns notes."""
    album, judged, footprint = survey.album, survey.judged, survey.footprint
    if known.crop:
        changes.measured["crop.species"] = changes.broad["crop.species"] = known.crop
    if known.stage:
        stage = replace(stage_parameter(known.species), prior=known.stage, limits=LIMITS["stage"])
        ends = [stage.value(side * stage.margin / stage.deviation) for side in (-1, 1)]
        changes.give("crop.stage", stage.between(*ends))
    stand.set_sowing(
        changes,
        known,
        survey.with_crop if judged and not judged.crowded else [],
        survey.rows.spacing,
        footprint,
    )
    scale, basis = f"{survey.mm_per_pixel:.2f} mm per pixel", survey.given or "the crop's size and spacing"
    advice = "give `mm_per_pixel=`, or `height=` and `fov=`, if you know better"
    if survey.given:
        geometry.set_view(changes, album, known, footprint, None, basis)
        notes = [f"{scale}, from {basis}"]
    elif judged:
        # Plants that differ between photos may be older, or nearer.
        between = stand.spread([photo.crop_area for photo in survey.with_crop]) / 4
        reach = np.hypot(np.clip(judged.footprint_doubt, 0.13, 0.2), between[::-1])
        geometry.set_view(changes, album, known, footprint, reach, basis)
        low, high = stand.widened(survey.mm_per_pixel, 1.3 * judged.footprint_doubt)
        notes = [f"about {scale} ({low:.2f} to {high:.2f}), from {basis}: {advice}"]
    else:
        notes = [f"{scale} is a rough guess: {advice}"]
    if album.zoom > 1:
        notes.append("fitted to the middle of each photo: give `predict` and `evaluate` that `mm_per_pixel=`")
    if not judged:
        return [*notes, "hardly any crop was found, so the crop and the weeds stay broad"]
    leaves = survey.chart.leaves_at(judged.area)
    ages = stand.crop_leaves(survey.with_crop, survey.chart, judged)
    geometry.set_clearance(changes, footprint, plant_length(known.crop_name, ages[1]))
    geometry.set_heading(changes, survey.rows)
    if not known.stage:
        stand.set_crop(changes, known, ages)
    stand.set_weeds(changes, known, survey.census, footprint, leaves)
    ground = sum(photo.ground for photo in survey.census)
    weeds = np.concatenate([photo.weed_areas for photo in survey.census])
    notes.append(
        f"crop at about BBCH {known.species.stage_at(leaves):.0f} on "
        f"{np.mean([photo.crop_cover for photo in survey.census]):.1%} of the ground; "
        f"{len(weeds) / ground / footprint**2:.0f} weeds per m² on {weeds.sum() / ground:.1%}"
    )
    return notes + ["the rows have no common direction, so frames take any"] * (survey.rows.angle is None)


def _take_textures(
    changes: Changes, survey: Survey, look: Look, folder: Path, origin: Origin, effort: Effort, seed: int
) -> list[str]:
    album, notes = survey.album, []
    metres_per_pixel, pack = survey.footprint / max(album.size), Pack(folder, look.scene(0))
    if harvested := pack.add_soil(album, [one.label for one in survey.labels], seed, effort.soil_photos):
        tone = look.soil_tone({"textures": folder, "soil.photo_texel": metres_per_pixel})
        changes.put("soil.photo_share", effort.soil_share, "share of frames on the soil of the photos")
        changes.put("soil.photo_texel", metres_per_pixel, "measured")
        changes.put("soil.photo_tone", tone, "measured")
    notes.append(f"soil harvested from {harvested} of {len(album.images)} photos")
    if effort.cut_outs:
        weeds, leaves = pack.add_plants(album, effort.cut_outs, metres_per_pixel)
        notes.append(f"weeds cut out: {weeds}; crop leaves: {leaves}")
        if weeds:
            changes.put("weeds.planes", 0.5, "share drawn as cut-outs")
    if pack.finish(origin):
        changes.broad["textures"] = folder
    return notes


def _with_own_files(recipe: Recipe, folder: Path) -> Recipe:
    """With copies of the species and camera files that it names, so that the folder can move."""
    tree, taken = recipe.to_dict(), set()

    @cache
    def copied(path: str) -> str:
        if Path(path).is_dir():
            return path
        home = folder / (CAMERAS if path in tree["camera"].values() else SPECIES)
        while home / Path(path).name in taken:
            home /= "other"
        taken.add(home / Path(path).name)
        home.mkdir(parents=True, exist_ok=True)
        return str(shutil.copyfile(path, home / Path(path).name))

    return Recipe.from_dict(files.renamed(tree, copied))
