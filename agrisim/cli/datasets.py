"""check and export."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from agrisim.cli.progress import frame_progress
from agrisim.wording import counted

_MOST_LISTED = 10


def check(
    folder: Annotated[Path, Argument(metavar="DIR", help="A rendered dataset.")] = Path("dataset"),
    delete_damaged: Annotated[
        bool, Option("--delete-damaged", help="Delete damaged files, so that they are rendered again.")
    ] = False,
) -> None:
    """Find missing or damaged frames, and print each class's share of the pixels."""
    from agrisim.datasets.check import check_dataset
    from agrisim.datasets.files import stem

    report = check_dataset(folder)
    manifest = report.manifest
    splits = ", ".join(f"{report.splits[split]:,} {split}" for split in manifest.splits)
    splits += f", {report.splits[None]:,} in no list" * (None in report.splits)
    width, height = manifest.size
    print(f"{folder}: {counted(manifest.frames, 'frame')} of {width}x{height} ({splits})")
    layers = (
        name if n == manifest.frames else f"{name} (first {n:,})" for name, n in manifest.layers.items()
    )
    print("Layers:", ", ".join(layers))
    if manifest.origin.used_photos:
        print(f"Made from {manifest.origin}")
    if report.class_shares:
        print("Pixels:", ", ".join(f"{name} {share:.2%}" for name, share in report.class_shares.items()))
    if report.sky_share:
        print(f"Sky: {report.sky_share:.2%}, which the label counts as soil")
    if report.clean:
        print("Clean: nothing is missing or damaged")
        return
    for part, indices in report.missing.items():
        print(f"Missing from {part}", _listed(map(stem, indices), len(indices)))
    if report.damaged:
        print("Damaged", _listed((f"{p.parent.name}/{p.name}" for p in report.damaged), len(report.damaged)))
    for path in report.damaged if delete_damaged else ():
        path.unlink()
    first_step = "check again with --delete-damaged, then " if report.damaged and not delete_damaged else ""
    print(f"To repair it, {first_step}run:", *report.repair_commands(folder), sep="\n  ")
    raise Exit(1)


def _listed(names: Iterable[str], count: int) -> str:
    return f"({count:,}): {', '.join(islice(names, _MOST_LISTED))}{', ...' * (count > _MOST_LISTED)}"


def export(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Rendered datasets, exported as one.")],
    format_name: Annotated[
        str, Option("--format", metavar="NAME", help="coco, yolo, masks, phenobench or bonnet.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    classes: Annotated[
        str | None, Option(metavar="A,B", help="Such as beet,grass,broadleaf, or species, group or sky.")
    ] = None,
    polygons: Annotated[
        bool, Option("--polygons", help="COCO's masks as polygons, not run lengths.")
    ] = False,
    amodal: Annotated[bool, Option("--amodal", help="COCO's masks with each plant's hidden parts.")] = False,
    min_area: Annotated[
        int, Option(metavar="PIXELS", help="Smaller plants get no annotation in coco and yolo.")
    ] = 1,
) -> None:
    """Convert rendered datasets to another tool's format."""
    from agrisim.datasets.export import export_datasets

    notes: list[str] = []
    with frame_progress() as show:
        frames = export_datasets(
            folders,
            format_name,
            out.expanduser(),
            show,
            classes=classes,
            polygons=polygons,
            amodal=amodal,
            min_area=min_area,
            say=notes.append,
        )
    print(*notes, f"Wrote {counted(frames, 'frame')} to {out}", sep="\n")


COMMANDS = (check, export)
