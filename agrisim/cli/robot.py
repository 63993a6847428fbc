"""`agrisim distil` and `export-onnx`: a model for the computer on a robot."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agrisim.cli import options
from agrisim.cli.learn import (
    BuiltinBands,
    BuiltinCrop,
    Device,
    LongSide,
    MmPerPixel,
    ModelPath,
    Overwrite,
    Steps,
    Topic,
    require_torch,
)
from agrisim.cli.progress import say, step_progress
from agrisim.errors import AgrisimError

_TAKEN = 100  # Frames of a recording, or tiles of a map.


def distil(
    model: ModelPath,
    photos: Annotated[Path, Argument(help="Unlabelled photos, a recording or a map.", show_default=False)],
    out: Annotated[
        Path, Option(help="Folder for the student. The same command again resumes.", show_default=False)
    ],
    network: Annotated[str | None, Option(help="slim (the default), bonnet or a timm model.")] = None,
    crop: BuiltinCrop = None,
    bands: BuiltinBands = None,
    topic: Topic = None,
    steps: Steps = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1)] = 0,
    long_side: LongSide = None,
    mm_per_pixel: MmPerPixel = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Teach a smaller network what a model finds in your photos."""
    require_torch("learn")
    from agrisim.datasets.read.dataset import find_images
    from agrisim.learn.distil import plan_distillation
    from agrisim.learn.model import weights_path
    from agrisim.learn.photos import open_photos
    from agrisim.learn.train import train
    from agrisim.prediction.as_photos import passing_photos
    from agrisim.prediction.choose import choose_model

    with passing_photos(photos, _TAKEN, topic, say) as (folder, recorded_mm):
        teacher = choose_model(
            model,
            partial(find_images, folder),
            crop=crop,
            bands=bands,
            mm_per_pixel=mm_per_pixel or (recorded_mm if crop else None),
            long_side=long_side,
            device=device,
            say=say,
        )
        taught = open_photos(folder, teacher.bands, say, mm_per_pixel or recorded_mm)
        job = plan_distillation(teacher, taught, network, steps, seed)
        say(*(line.replace(str(folder), str(photos)) for line in job.describe(str(teacher.net.device))))
        with step_progress("Distilling", job.total_steps) as progress:
            student = train(job, out, teacher.net.device, progress, overwrite)
    print(f"{weights_path(out)}: a {student.network} from {student.origin}; now run `agrisim export-onnx`")


def export_onnx(
    model: ModelPath,
    out: Annotated[Path, Option(help="The .onnx file to write.", show_default=False)],
    size: Annotated[
        str | None, Option(metavar="WxH", help="Take batches of frames of this size, and give stems too.")
    ] = None,
    int8: Annotated[
        Path | None, Option(metavar="PHOTOS", help="Quantise, if that costs under a point on these photos.")
    ] = None,
    crop: BuiltinCrop = None,
    bands: BuiltinBands = None,
    topic: Topic = None,
    sixteen_bit: Annotated[bool, Option("--16-bit", help="Take 16-bit images.")] = False,
    long_side: LongSide = None,
    mm_per_pixel: MmPerPixel = None,
    overwrite: Overwrite = False,
) -> None:
    """Export a model to ONNX, from raw image to label, and check it with onnxruntime."""
    require_torch("onnx", "onnx", "onnxruntime", "onnxscript")
    from agrisim.datasets.read import find_images
    from agrisim.learn.onnx_export import export
    from agrisim.prediction.as_photos import passing_photos
    from agrisim.prediction.choose import choose_model

    sides = None if size is None else options.number_pair(size, "x×", "--size", "1024x768")
    native_mm = mm_per_pixel if long_side is None else None
    if topic is not None and not int8:
        raise AgrisimError("`topic=` is only for a ROS bag that is given as `int8=`: leave it out")
    with passing_photos(int8, _TAKEN, topic, say) if int8 else nullcontext((None, None)) as (folder, _):
        trained = choose_model(
            model,
            partial(find_images, folder) if folder else None,
            crop=crop,
            bands=bands,
            mm_per_pixel=mm_per_pixel,
            long_side=long_side,
            device="cpu",
            say=say,
        )
        agreement = export(trained, out, native_mm, sixteen_bit, overwrite, sides, folder, say)
    print(f"{out}: onnxruntime and PyTorch agree on {agreement:.2%} of a test image's pixels")


COMMANDS = [distil, export_onnx]
