"""From what the user gave as the model to a `Model` that is ready for their images."""

import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError
from agrisim.io.bands import BAND_NAMES
from agrisim.learn import scale
from agrisim.learn.builtin import BANDS, builtin
from agrisim.learn.devices import choose_device
from agrisim.learn.inputs import Inputs, parse_bands
from agrisim.learn.model import Model, weights_path
from agrisim.learn.resolutions import Resolutions
from agrisim.prediction.folder import earlier_inputs
from agrisim.prediction.material import Material
from agrisim.prediction.orthomosaic.scale import suited_resolution
from agrisim.recipe.flora import known_species
from agrisim.wording import counted

BUILTIN = "builtin"
_RGB = ("rgb",)

MaterialWith = Callable[[tuple[str, ...]], Material]
"""Gives what has these bands, and refuses if nothing has. Where its files are depends on that."""
Say = Callable[..., None]


@dataclass(frozen=True)
class Choice:
    """A model at its own scale."""

    model: Model
    is_builtin: bool

    def scaled(
        self,
        material: Material | None,
        mm_per_pixel: float | None,
        long_side: int | None,
        say: Say,
        out: Path | None = None,
    ) -> Model:
        """A model of any scale finds its size by itself, or keeps that of the predictions in `out`."""
        model = self.model
        unknown = model.training.any_scale and mm_per_pixel is None and _lacks_resolution(material)
        if not (self.is_builtin or unknown) or long_side is not None:
            return replace(model, inputs=model.inputs.for_frames(mm_per_pixel, long_side))
        replace(model.inputs, mm_per_pixel=1).for_frames(mm_per_pixel, None)  # Refuses a bad resolution.
        if out and (earlier := earlier_inputs(out, model)):
            inputs, reason, notes = earlier, f"as earlier in {out}", list[str]()
        else:
            inputs, reason, notes = _suited_inputs(model, material, mm_per_pixel)
        size = f"a long side of {inputs.long_side} pixels"
        size = f"{inputs.mm_per_pixel:.2f} mm per pixel" if inputs.mm_per_pixel else size
        name = "The built-in model" if self.is_builtin else "The model"
        say(*notes, f"{name} works at {size}, {reason}; `long_side=` sets another size")
        return replace(model, inputs=inputs)


def choose_model(
    model: Model | str | os.PathLike[str],
    samples_with: Callable[[tuple[str, ...]], Sequence[Sample]] | None = None,
    *,
    crop: str | None = None,
    bands: str | Sequence[str] | None = None,
    mm_per_pixel: float | None = None,
    long_side: int | None = None,
    device: str | None = None,
    say: Say = lambda *lines: None,
) -> Model:
    """`open_model` and `Choice.scaled` in one, for photos alone."""
    found = (lambda wanted: Material(wanted, samples_with(wanted))) if samples_with else None
    choice = open_model(model, found, crop, bands, device)
    material = (
        found(choice.model.bands)
        if found and (choice.is_builtin or choice.model.training.any_scale)
        else None
    )
    return choice.scaled(material, mm_per_pixel, long_side, say)


def open_model(
    model: Model | str | os.PathLike[str],
    material_with: MaterialWith | None,
    crop: str | None,
    bands: str | Sequence[str] | None,
    device: str | None,
) -> Choice:
    """`model` is a model, its path, or `builtin`. Only that one takes `crop` and `bands`."""
    if not isinstance(model, Model) and _means_builtin(Path(model), crop):
        return Choice(_builtin_model(material_with, crop, bands, choose_device(device)), True)
    if crop is not None or bands is not None:
        raise AgrisimError(f"`crop=` and `bands=` are only for the model {BUILTIN}: leave them out")
    return Choice(
        model if isinstance(model, Model) else Model.load(Path(model), choose_device(device)), False
    )


def _lacks_resolution(material: Material | None) -> bool:
    if not material or material.maps:
        return False
    some = material.photos[:: 1 + len(material.photos) // 200]
    return not any(sample.georeference() or sample.mm_per_pixel() for sample in some)


def _means_builtin(path: Path, crop: str | None) -> bool:
    """A model in a folder of that name is meant, unless a crop is named."""
    return str(path).casefold() == BUILTIN and (crop is not None or not weights_path(path).is_file())


def _builtin_model(
    material_with: MaterialWith | None,
    crop: str | None,
    bands: str | Sequence[str] | None,
    device: torch.device,
) -> Model:
    crop = None if crop is None else known_species(crop)
    chosen = builtin_bands(bands, material_with)
    model = builtin().model(crop, chosen, device)
    if crop is None:
        guess = _likely_crop(model, material_with(chosen)) if material_with else None
        hint = f"these look like {guess}, so add `crop={guess}`, or" if guess else "add `crop=` with"
        others = ", ".join(name for name in builtin().crops if name != guess)
        raise AgrisimError(f"the built-in model needs the crop's name: {hint} one of {others}")
    return model


def builtin_bands(given: str | Sequence[str] | None, material_with: MaterialWith | None) -> tuple[str, ...]:
    if given is None:
        return _best_bands(material_with) if material_with else _RGB
    bands, known = parse_bands(given), dict.fromkeys(("rgb", *BAND_NAMES.values()))
    for band in bands:
        if band not in known and not (material_with and _is_given_apart(band, bands, material_with)):
            raise AgrisimError(
                f"the built-in model takes no band {band!r}: give `bands=` some of {', '.join(known)}"
            )
    return bands


def _is_given_apart(band: str, bands: tuple[str, ...], material_with: MaterialWith) -> bool:
    """Whether a camera's band of the user's own naming has a folder or a topic."""
    try:
        found = material_with(bands)
    except AgrisimError:
        return False
    folders = {part.casefold() for photo in found.photos[:1] for part in photo.files_of(band)[0].parent.parts}
    return band != "multispectral" and (band in folders or bool(found.recordings))


def _best_bands(material_with: MaterialWith) -> tuple[str, ...]:
    """The first of `BANDS` that most images have. RGB alone is what the model has seen most of."""

    def images(bands: tuple[str, ...]) -> tuple[int, int]:
        try:
            found = material_with(bands)
        except AgrisimError:
            return 0, 0
        # A folder of one narrow band passes for grey photos, unless that band is asked for.
        narrow = any(photo.image.parent.name.casefold() in ("red", "nir") for photo in found.photos[:1])
        named = sum(recording.bands == bands for recording in found.recordings.values())  # By `topic=`.
        return 0 if narrow and "rgb" in bands else len(found), named

    return max(BANDS, key=images)


def _likely_crop(model: Model, material: Material) -> str | None:
    frames = [frame for _, frame in material.frames(scale.PHOTOS)]
    shares = builtin().resemblance(model, frames, scale.best_long_side(model, frames)) if frames else {}
    return max(shares, key=shares.__getitem__) if any(shares.values()) else None


def _suited_inputs(
    model: Model, material: Material | None, given: float | None
) -> tuple[Inputs, str, list[str]]:
    """With the reason for them, and any warning. GeoTIFFs go by their tags, as maps do."""
    inputs, photos = model.inputs, material.photos if material else ()
    places = [sample.georeference() for sample in photos[:: 1 + len(photos) // 200]]
    tagged = [place.mm_per_pixel for place in places if place]
    native = statistics.median(tagged) if tagged else given
    suited, notes = suited_resolution(native, None) if native else (None, [])
    untagged = material and (material.recordings or not all(places))
    seen = list(material.frames(scale.PHOTOS)) if material and untagged else []
    if not seen:
        reason = f"which suits images of {native:.3g} mm" if native else "its usual size"
        return replace(inputs, mm_per_pixel=suited), reason, notes
    side = scale.best_long_side(model, [frame for _, frame in seen])
    if given and not tagged:  # So that photos of other sizes are matched on the ground.
        known = Resolutions(photos, given)
        suited = statistics.median(
            ((photo and known.of(photo)) or given) * max(frame.layers[model.bands[0]].shape[:2]) / side
            for photo, frame in seen
        )
    return (
        replace(inputs, long_side=side, mm_per_pixel=suited),
        f"chosen from {counted(len(seen), 'image')}",
        notes,
    )
