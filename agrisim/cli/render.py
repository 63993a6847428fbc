"""render, preview, orthomosaic, presets and doctor."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from agrisim.cli import options
from agrisim.cli.progress import frame_progress
from agrisim.wording import counted

if TYPE_CHECKING:
    from agrisim.batch.runner import Status


def render(
    n: Annotated[
        int | None, Option("--n", "-n", metavar="N", help="Frames: 1,034, or as many as DIR has.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or one to resume.")] = Path("dataset"),
    seed: options.Seed = 0,
    preset: options.Preset = None,
    config: options.Config = None,
    crop: options.Crop = None,
    settings: options.Settings = None,
    size: options.Size = None,
    camera: options.Camera = None,
    layers: Annotated[str | None, Option(metavar="A,B", help="Such as rgb,nir,label,plant,depth.")] = None,
    image_format: Annotated[
        str | None, Option(metavar="NAME", help="png, or jpg for smaller RGB files. Labels stay PNG.")
    ] = None,
    textures: options.Textures = None,
    workers: options.Workers = None,
    device: options.Device = None,
    shard: Annotated[str, Option(metavar="I/N", help="Render one of N shares of the frames.")] = "0/1",
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Render on a Dask cluster, such as tcp://HOST:8786.")
    ] = None,
) -> None:
    """Render a labelled dataset. The same command resumes it."""
    import logging

    from agrisim.batch.runner import render_dataset

    logging.getLogger("distributed.client").disabled = True  # its tracebacks repeat our one line
    started = time.monotonic()
    recipe = options.chosen_recipe(preset, config, settings, size, camera, textures, crop)
    pixels = recipe.size
    renderers: list[str] = []
    with frame_progress() as show:

        def on_frame(status: "Status") -> None:
            if status.rendered == 1:
                _announce(status, pixels, local=scheduler is None)
                renderers.extend(status.earlier_renderers)
            if status.renderer not in renderers:
                if renderers:
                    change = f"Earlier frames came from {renderers[0]}, and these from {status.renderer}"
                    print(f"{change}; pixels may differ.", file=sys.stderr)
                renderers.append(status.renderer)
            show(status.kept + status.rendered, status.total)

        try:
            status = render_dataset(
                recipe,
                out.expanduser(),
                n,
                seed=seed,
                layers=None if layers is None else layers.lower().replace(",", " ").split(),
                image_format=image_format,
                workers=workers,
                device=device,
                shard=options.number_pair(shard, "/", "--shard", "0/4"),
                scheduler=scheduler,
                on_frame=on_frame,
            )
        except KeyboardInterrupt:
            print("agrisim: stopped; the same command resumes", file=sys.stderr)
            raise
    if status.rendered:
        print(f"Wrote {counted(status.rendered, 'frame')} to {out} in {time.monotonic() - started:.1f} s")
    else:
        print(f"Nothing to render: {out} already has its {counted(status.total, 'frame')}")


def _announce(status: "Status", size: tuple[int, int], local: bool) -> None:
    from agrisim.batch.doctor import unused_gpu

    kept = f" ({status.kept:,} already there)" if status.kept else ""
    print(
        f"Rendering {counted(status.total - status.kept, 'frame')} of {size[0]}x{size[1]}{kept} "
        f"on {status.renderer}, workers: {status.workers}",
        flush=True,
    )
    if local and (unused := unused_gpu(status.renderer)):
        print(unused, file=sys.stderr)


def preview(
    out: Annotated[Path, Option(metavar="FILE", help="The picture, as PNG or JPEG.")] = Path("preview.png"),
    n: Annotated[int, Option("--n", "-n", min=1, max=256, metavar="N", help="Frames to show.")] = 8,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    config: options.Config = None,
    crop: options.Crop = None,
    settings: options.Settings = None,
    size: options.Size = None,
    camera: options.Camera = None,
    textures: options.Textures = None,
    device: options.Device = None,
) -> None:
    """Draw a recipe's first frames, with label overlays, on one sheet."""
    from agrisim.batch.preview import write_preview

    recipe = options.chosen_recipe(preset, config, settings, size, camera, textures, crop)
    write_preview(recipe, out.expanduser(), n, seed, device)
    print(f"Wrote {out}")


def orthomosaic(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")] = Path("orthomosaic"),
    area: Annotated[
        str | None, Option(metavar="WxH", help="Metres east and north. By default the field, or 20x20.")
    ] = None,
    mm_per_pixel: Annotated[float, Option(metavar="MM", help="The map's resolution.")] = 2.0,
    seed: options.Seed = 0,
    preset: options.Preset = None,
    config: options.Config = None,
    crop: options.Crop = None,
    settings: options.Settings = None,
    camera: options.Camera = None,
    textures: options.Textures = None,
    workers: options.Workers = None,
    device: options.Device = None,
) -> None:
    """Render one field as a georeferenced map with its label."""
    from agrisim.batch.orthomosaic import render_orthomosaic

    metres = None if area is None else options.length_pair(area, "--area", "40x25")
    recipe = options.chosen_recipe(preset, config, settings, None, camera, textures, crop)
    with frame_progress() as show:
        grid = render_orthomosaic(
            recipe,
            out.expanduser(),
            metres,
            mm_per_pixel=mm_per_pixel,
            seed=seed,
            workers=workers,
            device=device,
            on_tile=show,
        )
    print(f"Wrote a map of {grid.width:,}x{grid.height:,} pixels in EPSG:{grid.epsg} to {out}")


def presets(name: Annotated[str | None, Argument(help="Print this one, to save and edit.")] = None) -> None:
    """List the ready-made recipes, or print one."""
    from agrisim.recipe import Recipe

    if name is not None:
        print(Recipe.preset_text(name), end="")
        return
    described = Recipe.presets()
    for preset, description in described.items():
        print(f"{preset:{max(map(len, described))}}  {description}")


def doctor() -> None:
    """List the OpenGL devices, or explain why there is none and how to get one."""
    import agrisim
    from agrisim.batch.doctor import diagnose
    from agrisim.batch.hardware import usable_cores

    diagnosis = diagnose()
    print(
        f"agrisim {agrisim.__version__}, Python {sys.version.split()[0]}, {counted(usable_cores(), 'core')}"
    )
    verdict = f"Ready to render on {diagnosis.renderer}" if diagnosis.renderer else "Cannot render."
    print(*diagnosis.findings, verdict, *diagnosis.advice, sep="\n")
    if diagnosis.renderer is None:
        raise Exit(1)


COMMANDS = (render, preview, orthomosaic, presets, doctor)
