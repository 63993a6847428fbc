"""Cameras: their bands, their lenses and where they stand."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from agrisim.errors import AgrisimError, suggest
from agrisim.recipe.lens import Lens, Projection
from agrisim.recipe.schema import Schema, number
from agrisim.recipe.yamlfile import cached_until_edited, find_asset, read_yaml
from agrisim.resources import ASSETS

MIN_SIDE, MAX_SIDE = 16, 8192
INSTANCE_LAYERS = ("plant", "leaf", "species")
ID_LAYERS = ("label", *INSTANCE_LAYERS, "amodal", "sky")
GEOMETRY_LAYERS = (*ID_LAYERS, "depth", "normal")
RESERVED_NAMES = ("rgb", "multispectral", "ndvi", "meta", "splits", "layers", *GEOMETRY_LAYERS)
_WIDEST_PERSPECTIVE = 120  # degrees


class Band(Schema):
    centre: float = number(..., 400, 1000, "nm")
    width: float = number(..., 5, 600, "Full width at half maximum, nm")


class _HasBands(Schema):
    bands: dict[str, Band] = Field(
        default={}, max_length=32, description="Further bands, as `name: {centre: nm, width: nm}`"
    )

    @field_validator("bands")
    @classmethod
    def _names_suit_folders(cls, bands: dict[str, Band]) -> dict[str, Band]:
        for name in bands:
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name) or name in RESERVED_NAMES:
                raise ValueError(
                    f"'{name}' cannot name a band: use a-z, 0-9 and _, and no other layer's name"
                )
        return bands


class CameraModel(_HasBands):
    """A camera file. `red`, `green` and `blue` make the RGB image; each of `bands` is a layer."""

    description: str = ""
    image_width: int = number(..., MIN_SIDE, MAX_SIDE, "Pixels")
    image_height: int = number(..., MIN_SIDE, MAX_SIDE, "Pixels")
    fov: float = number(..., 1, 120, "Degrees across the longer side")
    red: Band = Band(centre=625, width=70)
    green: Band = Band(centre=540, width=70)
    blue: Band = Band(centre=460, width=70)


class Camera(_HasBands):
    """A camera over the field. At heading 0 the top of the image points along the rows (+y)."""

    model: str = Field(default="generic", description="A shipped camera's name, or a camera file")
    calibration: str | None = Field(
        default=None, description="A ROS, OpenCV or Kalibr calibration file, in place of the model's lens"
    )
    image_width: int | None = number(None, MIN_SIDE, MAX_SIDE, "Pixels; by default the camera's own")
    image_height: int | None = number(None, MIN_SIDE, MAX_SIDE, "Pixels; by default the camera's own")
    projection: Projection = Field(
        default="perspective", description="An orthographic camera looks straight down, and has no `fov`"
    )
    gsd: float = number(0.01, 0.0001, 0.5, "Metres of ground to an orthographic camera's pixel")
    fov: float | None = number(
        None, 1, 220, "Degrees across the longer side, past 120 for a fisheye; by default the camera's own"
    )
    distortion: float = number(0.0, -0.5, 0.5, "Radial coefficient k1, negative for barrel")
    x: float = number(0.0, -1000, 1000, "Metres across the rows")
    y: float = number(0.0, -1000, 1000, "Metres along the rows")
    height: float = number(1.0, 0.1, 200, "Metres above the ground")
    clearance: float = number(0.0, 0, 20, "It rises to at least this many times a crop plant's length")
    heading: float = number(0.0, -720, 720, "Degrees, anticlockwise seen from above")
    tilt: float = number(
        0.0, -180, 180, "Degrees from straight down, towards the top of the image; 90 is level"
    )
    roll: float = number(0.0, -180, 180, "Degrees about the optical axis")

    @classmethod
    def nadir(cls, height: float, **settings: Any) -> Self:
        """Looking straight down."""
        return cls(height=height, **settings)

    @model_validator(mode="after")
    def _lens_is_possible(self) -> Self:
        if (self.image_width is None) != (self.image_height is None):
            raise ValueError("give both image_width and image_height, or neither")
        if self.projection == "perspective" and (self.fov or 0) > _WIDEST_PERSPECTIVE:
            raise ValueError(f"a fov over {_WIDEST_PERSPECTIVE} needs `projection: fisheye`")
        if (lens := self.lens).corner_radius() is None:
            if lens.projection == "fisheye":
                raise ValueError(
                    "the image's corners would look more than 165 degrees off the fisheye's axis"
                )
            raise ValueError("the distortion folds the image back on itself before its corners")
        return self

    @property
    def spec(self) -> CameraModel:
        return load_camera_model(self.model)

    @property
    def all_bands(self) -> dict[str, Band]:
        """The bands that are layers of their own: the model's, then the user's."""
        return {**self.spec.bands, **self.bands}

    @property
    def layers(self) -> tuple[str, ...]:
        bands = self.all_bands
        derived = ["multispectral"] * (len(bands) > 1) + ["ndvi"] * ("nir" in bands)
        return ("rgb", *bands, *GEOMETRY_LAYERS, *derived)

    @property
    def default_layers(self) -> tuple[str, ...]:
        return ("rgb", *self.all_bands, "label")

    def check_layers(self, names: Iterable[str], further: Iterable[str] = ()) -> None:
        known = (*self.layers, *further)
        for name in names:
            if name not in known:
                raise AgrisimError(f"camera '{self.model}' has no layer '{name}'; {suggest(name, known)}")

    @property
    def lens(self) -> Lens:
        """A calibration file says all there is to say: `fov` and `distortion` do not alter it."""
        if self.calibration:
            lens = load_calibration(self.calibration)
        else:
            width, height = self.spec.image_width, self.spec.image_height
            half, fisheye = math.radians(self.fov or self.spec.fov) / 2, self.projection == "fisheye"
            focal = max(width, height) / 2 / (half if fisheye else math.tan(half))
            distortion = (self.distortion, *[0.0] * (3 if fisheye else 7))
            lens = Lens(
                width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, distortion, self.projection
            )
        width, height = self.image_width or lens.width, self.image_height or lens.height
        if self.projection == "orthographic":
            middle = ((width - 1) / 2, (height - 1) / 2)
            return Lens(width, height, 1 / self.gsd, 1 / self.gsd, *middle, projection=self.projection)
        return lens.resized(width, height)


def camera_file(name: str) -> Path:
    return find_asset(name, ASSETS / "cameras", "camera")


@cached_until_edited
def load_camera_model(name: str) -> CameraModel:
    return CameraModel.read(camera_file(name))


@cached_until_edited
def load_calibration(file: str) -> Lens:
    """Reads ROS's camera_info YAML, the YAML of OpenCV's calibration sample, and Kalibr's camchain."""
    values = read_yaml(Path(file).expanduser())
    if isinstance(values.get("cam0"), dict):
        values = _from_kalibr(values["cam0"], file)
    kind = "fisheye" if values.get("fisheye_model") else values.get("distortion_model", "plumb_bob")
    if kind not in ("plumb_bob", "rational_polynomial", "equidistant", "fisheye"):
        raise AgrisimError(
            f"{file}: distortion model '{kind}' is not plumb_bob, rational_polynomial or equidistant"
        )
    fisheye = kind in ("equidistant", "fisheye")
    try:
        fx, _, cx, _, fy, cy, *_ = _numbers(values["camera_matrix"])
        distortion = [*_numbers(values["distortion_coefficients"]), *[0.0] * 8]
        width, height = int(values["image_width"]), int(values["image_height"])
    except KeyError as missing:
        raise AgrisimError(f"{file}: a calibration needs the key {missing}") from None
    except (TypeError, ValueError, OverflowError):
        raise AgrisimError(f"{file}: the image size and the matrices must be finite numbers") from None
    if fisheye and any(distortion[4:]):
        raise AgrisimError(f"{file}: an equidistant lens has four distortion coefficients")
    if any(distortion[8:]):
        raise AgrisimError(f"{file}: thin-prism and tilt coefficients are not supported")
    if not MIN_SIDE <= min(width, height) <= max(width, height) <= MAX_SIDE:
        raise AgrisimError(f"{file}: each side of the image must be {MIN_SIDE} to {MAX_SIDE} pixels")
    if min(fx, fy) < max(width, height) / (8 if fisheye else 4) or not (0 < cx < width and 0 < cy < height):
        raise AgrisimError(f"{file}: the focal lengths or the principal point do not fit the image size")
    if fisheye:
        return Lens(width, height, fx, fy, cx, cy, tuple(distortion[:4]), "fisheye")
    return Lens(width, height, fx, fy, cx, cy, tuple(distortion[:8]))


def _from_kalibr(camera: dict[str, Any], file: str) -> dict[str, Any]:
    """In the keys of ROS."""
    defaults = {"camera_model": "pinhole", "distortion_model": "radtan"}
    models = tuple(str(camera.get(key, default)).lower() for key, default in defaults.items())
    if models[0] != "pinhole" or models[1] not in ("radtan", "equidistant", "equi", "none"):
        raise AgrisimError(
            f"{file}: the model is {models[0]}-{models[1]}: calibrate as pinhole-radtan or pinhole-equi"
        )
    try:
        (fx, fy, cx, cy), (width, height) = camera["intrinsics"], camera["resolution"]
        distortion = camera["distortion_coeffs"] if models[1] != "none" else []
    except (KeyError, TypeError, ValueError):
        raise AgrisimError(
            f"{file}: cam0 needs four intrinsics, a resolution and distortion_coeffs"
        ) from None
    return {
        "camera_matrix": [fx, 0, cx, 0, fy, cy],
        "distortion_model": "equidistant" if models[1].startswith("equi") else "plumb_bob",
        "distortion_coefficients": distortion,
        "image_width": width,
        "image_height": height,
    }


def _numbers(matrix: Any) -> list[float]:
    return (
        np.asarray_chkfinite(matrix["data"] if isinstance(matrix, dict) else matrix, float).ravel().tolist()
    )
