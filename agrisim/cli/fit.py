"""`agrisim fit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agrisim.cli.learn import Topic
from agrisim.cli.options import Camera, Config, Crop, Device, Preset, Seed, Settings, chosen_recipe
from agrisim.cli.progress import frame_progress
from agrisim.wording import as_flags


def _number(metavar: str, text: str) -> object:
    return Option(metavar=metavar, help=text, rich_help_panel="What you know; all of it is optional")


def fit(
    photos: Annotated[
        Path, Argument(help="A folder of 10 to 50 photos, a video, a ROS bag or an orthomosaic.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the recipe and its textures.")],
    crop: Crop = None,
    preset: Preset = None,
    config: Config = None,
    settings: Settings = None,
    row_spacing: Annotated[float | None, _number("M", "Metres between rows.")] = None,
    plant_spacing: Annotated[float | None, _number("M", "Metres between plants in a row.")] = None,
    height: Annotated[float | None, _number("M", "The camera's height in metres.")] = None,
    fov: Annotated[float | None, _number("DEGREES", "Its field of view along the long side.")] = None,
    mm_per_pixel: Annotated[float | None, _number("MM", "The photos' ground resolution.")] = None,
    stage: Annotated[float | None, _number("BBCH", "10 is cotyledons, 14 four leaves.")] = None,
    camera: Camera = None,
    real_soil: Annotated[
        float | None, Option(metavar="SHARE", help="Share of frames drawn on soil from the photos.")
    ] = None,
    cut_outs: Annotated[
        bool, Option("--cut-outs", help="Cut weeds and leaves out of the photos that have labels.")
    ] = False,
    classes: Annotated[str | None, Option(metavar="MAP", help="The labels' colours, as in `train`.")] = None,
    topic: Topic = None,
    trials: Annotated[int | None, Option(metavar="N", help="Frames to render while fitting.")] = None,
    seed: Seed = 0,
    device: Device = None,
) -> None:
    """Make a recipe that resembles your own unlabelled photos."""
    import shlex

    from agrisim.datasets.files import MANIFEST
    from agrisim.fit import run
    from agrisim.fit.geometry import Known
    from agrisim.fit.start import stated_values
    from agrisim.recipe.yamlfile import read_yaml

    known = Known(row_spacing, plant_spacing, height, fov, mm_per_pixel, stage, camera, crop)
    start = chosen_recipe(preset, config, settings)
    fixed = {assignment.partition("=")[0].strip() for assignment in settings or ()}
    if config and config.name != MANIFEST:
        fixed |= stated_values(read_yaml(config.expanduser()))
    with frame_progress() as progress:
        result = run.fit(
            photos,
            out,
            known,
            start=start,
            fixed=fixed,
            soil_share=run.SOIL_SHARE if real_soil is None else real_soil,
            cut_outs=cut_outs,
            classes=classes,
            topic=topic,
            trials=run.TRIALS if trials is None else trials,
            seed=seed,
            device=device,
            progress=progress,
        )
    print(*map(as_flags, result.notes), sep="\n")
    print(f"Look at {out / run.PICTURE}, then run:")
    print(f"  agrisim render --config {shlex.quote(str(out / run.RECIPE))} --n 1034 --out fitted")


COMMANDS = (fit,)
