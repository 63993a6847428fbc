"""`agrisim auto`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agrisim.cli.learn import Device, LooseLabels, MmPerPixel, require_torch
from agrisim.cli.progress import say, step_progress
from agrisim.wording import as_flags


def auto(
    photos: Annotated[
        Path, Argument(help="A folder of photos, a video, a ROS bag or an orthomosaic.", show_default=False)
    ],
    out: Annotated[
        Path,
        Option(
            metavar="DIR", help="Folder for the results. The same command again resumes.", show_default=False
        ),
    ],
    crop: Annotated[str | None, Option(metavar="NAME", help="Such as maize, or a species file.")] = None,
    bands: Annotated[str | None, Option(help="Such as rgb,nir. By default rgb, or else red,nir.")] = None,
    no_labels: Annotated[bool, Option("--no-labels", help="Leave any labels in the folder unread.")] = False,
    classes: Annotated[str | None, Option(help="What the labels mean, such as 0=soil,1=crop,2=weed.")] = None,
    loose_labels: LooseLabels = False,
    mm_per_pixel: MmPerPixel = None,
    topic: Annotated[str | None, Option(help="A bag's image topic, or rgb=/a,nir=/b.")] = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1)] = 0,
    device: Device = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Start again; what --out holds moves into earlier-1/ there.")
    ] = False,
) -> None:
    """Make a model for your field from photos that need no labels."""
    require_torch("learn")
    from agrisim import auto_api
    from agrisim.api import Reporter

    done = auto_api.auto(
        photos,
        out,
        crop=crop,
        bands=bands,
        labels=not no_labels,
        classes=classes,
        loose_labels=loose_labels,
        mm_per_pixel=mm_per_pixel,
        topic=topic,
        seed=seed,
        device=device,
        overwrite=overwrite,
        reporter=Reporter(say, step_progress),
    )
    verdict = done.review.verdict
    print(f"{verdict.level.title()}: plant IoU is roughly {verdict.estimate:.0f} % (an estimate)")
    for reason in verdict.reasons:
        print(f"  {as_flags(reason)}")
    if done.review.worth_labelling:
        print(f"Most worth labelling: {', '.join(done.review.worth_labelling)}")
    print(f"Model: {out / 'model'}\nLabels to correct: {done.labels}\nReport: {done.report}")


COMMANDS = [auto]
