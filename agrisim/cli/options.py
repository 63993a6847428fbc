"""The options that choose a recipe, shared by every command that renders."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from agrisim.errors import AgrisimError

if TYPE_CHECKING:
    from agrisim.recipe import Recipe

Preset = Annotated[str | None, Option(metavar="NAME", help="A recipe that `agrisim presets` lists.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="A recipe file, or a dataset's dataset.json.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one value of the recipe. Repeatable.")
]
Crop = Annotated[str | None, Option(metavar="NAME", help="Such as maize, bean or carrot, or a species file.")]
Size = Annotated[str | None, Option(metavar="WxH", help="Image size in pixels, such as 1024x768.")]
Camera = Annotated[str | None, Option(metavar="NAME", help="A camera model.")]
Textures = Annotated[Path | None, Option(metavar="DIR", help="Photo cut-outs to use as textures.")]
Seed = Annotated[int, Option(min=0, metavar="S", help="Another seed gives other fields.")]
Workers = Annotated[int | None, Option(metavar="K", help="Processes; one a core by default.")]
Device = Annotated[int | None, Option(min=0, metavar="N", help="A device that `agrisim doctor` lists.")]


def chosen_recipe(
    preset: str | None,
    config: Path | None,
    settings: list[str] | None = None,
    size: str | None = None,
    camera: str | None = None,
    textures: Path | None = None,
    crop: str | None = None,
) -> "Recipe":
    from agrisim.datasets.files import MANIFEST
    from agrisim.datasets.manifest import Manifest
    from agrisim.recipe import Recipe

    if preset is not None and config is not None:
        raise AgrisimError("give --preset or --config, not both")
    if config is None:
        recipe = Recipe.preset("default" if preset is None else preset)
    elif config.name == MANIFEST:
        recipe = Recipe.from_dict(Manifest.load(config.parent).recipe, config.parent)
    else:
        recipe = Recipe.load(config)

    recipe = recipe if crop is None else recipe.with_crop(crop)
    values: dict[str, Any] = {}
    if camera is not None:
        values["camera.model"] = camera
    if textures is not None:
        values["textures"] = str(textures.expanduser().absolute())
    if size is not None:
        width, height = number_pair(size, "x×", "--size", "1024x768")
        values |= {"camera.image_width": width, "camera.image_height": height}
    recipe = recipe.with_values(values) if values else recipe
    return recipe.override(settings) if settings else recipe


def number_pair(text: str, separators: str, option: str, example: str) -> tuple[int, int]:
    match = re.fullmatch(rf"\s*(\d{{1,12}})\s*[{separators}]\s*(\d{{1,12}})\s*", text.lower())
    if match is None:
        raise AgrisimError(f"{option} takes two whole numbers, as in {example}, not {text!r}")
    return int(match[1]), int(match[2])


def length_pair(text: str, option: str, example: str) -> tuple[float, float]:
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*m?\s*[x×]\s*(\d*\.?\d+)\s*m?\s*", text[:60].lower())
    if match is None:
        raise AgrisimError(f"{option} takes two lengths in metres, as in {example}, not {text!r}")
    return float(match[1]), float(match[2])
