"""The camera, from the rows found and from what the user knows."""

import math
import os
from dataclasses import dataclass, replace

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.fit.bands import Bands, camera_for, layer_for
from agrisim.fit.photos import Album
from agrisim.fit.rows import RowPattern
from agrisim.fit.scale import COARSEST_VIEW, LOWEST_CAMERA
from agrisim.fit.start import Changes, Start, log_even
from agrisim.recipe.camera import load_camera_model
from agrisim.recipe.flora import known_species, load_species
from agrisim.recipe.species import FIRST_STAGE, LAST_STAGE, Species

USUAL_FOV = 55.0
_LENGTHS_IN_VIEW = 3.0
LIMITS = {
    "row_spacing": (0.05, 10),
    "plant_spacing": (0.02, 10),
    "height": (0.1, 200),
    "fov": (1, 120),
    "mm_per_pixel": (0.01, 100),
    "stage": (FIRST_STAGE, LAST_STAGE),
}


@dataclass(frozen=True)
class Known:
    """What the user can tell, in metres and degrees. `mm_per_pixel` is that of the photos as stored."""

    row_spacing: float | None = None
    plant_spacing: float | None = None
    height: float | None = None
    fov: float | None = None
    mm_per_pixel: float | None = None
    stage: float | None = None
    camera: str | None = None
    crop: str | None = None
    """A shipped crop or a species file. By default the built-in model suggests one."""

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                unit = " metres" * name.endswith(("spacing", "height"))
                raise AgrisimError(f"`{name}=` must be {low} to {high}{unit}, not {value:g}")
        if self.camera:
            load_camera_model(self.camera)
        if self.crop is None:
            return
        object.__setattr__(self, "crop", known_species(os.fspath(self.crop)))
        if self.stage and self.stage > (last := max(self.species.stages)):
            raise AgrisimError(f"`stage=` must be at most {last} for {self.crop}, not {self.stage:g}")

    @property
    def crop_name(self) -> str:
        return self.crop or "sugar_beet"

    @property
    def species(self) -> Species:
        return load_species(self.crop_name)


_SETTINGS = {
    "row_spacing": "crop.row_spacing",
    "plant_spacing": "crop.spacing",
    "height": "camera.height",
    "fov": "camera.fov",
    "stage": "crop.stage",
    "camera": "camera.model",
    "crop": "crop.species",
}


def with_fixed(known: Known, start: Start) -> Known:
    """What the starting recipe fixes is known too."""
    fixed = {name: value for name, key in _SETTINGS.items() if (value := start.fixed_value(key))}
    if start["camera.calibration"]:
        lens = start.recipe.draw().camera.lens
        fixed["fov"] = _fov(max(lens.width, lens.height) / lens.fx)
    named = {name: value for name in ("crop", "camera") if (value := getattr(known, name))}
    return replace(known, **fixed | named)


def span(fov: float) -> float:
    return 2 * math.tan(math.radians(fov) / 2)


def _fov(span: float) -> float:
    return 2 * math.degrees(math.atan(span / 2))


def known_fov(album: Album, known: Known) -> float | None:
    """Of the part of the photos that is used."""
    fov = known.fov or album.fov or (known.camera and load_camera_model(known.camera).fov)
    return _fov(span(fov) / album.zoom) if fov else None


def given_footprint(album: Album, rows: RowPattern, gap: float, known: Known) -> tuple[float, str] | None:
    """Metres of ground along the long side, and what gave them, if what the user knows does."""
    if known.mm_per_pixel:
        return known.mm_per_pixel * album.native_long_side / 1000, "the given ground resolution"
    if known.row_spacing and rows.spacing:
        return known.row_spacing / rows.spacing, "the rows and their given spacing"
    if known.height and (fov := known_fov(album, known)):
        return known.height * span(fov), "the given height and the field of view"
    if known.plant_spacing and gap > 0:
        return known.plant_spacing / gap, "the plants in a row and their given spacing"
    return None


def around(value: float, share: float, name: str) -> tuple[float, float]:
    """Within what a recipe allows, which is what the option of this name does."""
    low, high = np.clip((value * (1 - share), value * (1 + share)), *LIMITS[name]).tolist()
    return low, high


def set_sensor(changes: Changes, album: Album, known: Known, bands: Bands) -> None:
    """The camera's bands and its images' shape."""
    start = changes.start
    own_bands = start.recipe.draw().camera.bands
    model = known.camera or camera_for(tuple(band for band in bands if band not in own_bands))
    changes.measured["camera.model"] = changes.broad["camera.model"] = model
    layers = changes.recipe(changes.measured).layers
    if lacking := [band for band in bands if layer_for(band, layers) not in layers]:
        raise AgrisimError(
            f"the photos have {lacking[0]} but camera '{model}' has none: give another as `camera=`"
        )
    for key, side in zip(("camera.image_width", "camera.image_height"), album.size, strict=True):
        changes.put(key, side, "the photos' shape, at the size that training works at")
    if album.nir_shift is not None and album.nir_scale is not None:
        # Parallax moves plants further than the soil on which the offset was measured.
        changes.narrow("sensor.band_shift", 0.5, min(1.5 * album.nir_shift + 2, 30), "measured")
        low, high = np.clip(album.nir_scale + np.array([-0.003, 0.003]), 0.95, 1.05).tolist()
        changes.narrow("sensor.band_scale", low, high, "measured")


def set_view(
    changes: Changes, album: Album, known: Known, footprint: float, reach: np.ndarray | None, basis: str
) -> None:
    """`reach` is how far the footprint's logarithm may be off either way, if the user did not give it."""
    fov = known_fov(album, known)
    height = known.height or max(footprint / span(fov or USUAL_FOV), LOWEST_CAMERA)
    height = height if fov else float(np.clip(height, *changes.start.bounds("camera.height")))
    seen_fov = min(max(_fov(footprint / height), 1), 100)
    changes.put("camera.fov", seen_fov, "from what is known" if fov or known.height else "assumed")
    lens = changes.recipe(changes.measured).draw().camera.lens
    height = footprint * lens.fx / max(lens.width, lens.height)
    lowest, highest = LIMITS["height"][0], min(height * COARSEST_VIEW / footprint, LIMITS["height"][1])

    def heights(reach: np.ndarray) -> list[float]:
        return np.clip(height * np.exp(reach * (-1, 1)), lowest, highest).tolist()

    if reach is None:
        if ends := changes.start.within("camera.height", *around(height, 0.13, "height")):
            changes.give("camera.height", ends, f"from {basis}")
    else:
        low, high = heights(reach)
        changes.narrow("camera.height", low, high, f"from {basis}", log_even, log_even(*heights(reach + 0.4)))
    # A narrow view must still have a row in it.
    aside = min(0.25, 0.3 * footprint * min(album.size) / max(album.size))
    changes.put("camera.x", [-aside, aside])


def set_clearance(changes: Changes, footprint: float, plant_length: float) -> None:
    """Plants longer than any in the photos would fill the view, so the camera rises over them."""
    lens = changes.recipe(changes.measured).draw().camera.lens
    lengths_in_view = min(_LENGTHS_IN_VIEW, footprint / plant_length)
    clearance = min(lengths_in_view * lens.fx / max(lens.width, lens.height), 20)
    changes.put("camera.clearance", 0 if changes.start.is_users("camera.height") else clearance)


def set_heading(changes: Changes, rows: RowPattern) -> None:
    if rows.angle is not None:
        sway = 2 * rows.sway + 4
        changes.narrow("camera.heading", rows.angle - sway, rows.angle + sway, "measured")
