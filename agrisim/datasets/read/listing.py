"""Searching a folder for frames and labels, and accounting for what is passed over."""

import os
import re
from collections.abc import Container
from dataclasses import replace
from pathlib import Path, PurePosixPath

from agrisim.datasets.map_writer import MAP_NAME
from agrisim.datasets.provenance import recorded_origin
from agrisim.datasets.read.layouts import Listing, recognise
from agrisim.datasets.read.named_splits import apply_split_lists, find_split_lists, split_of_folder
from agrisim.datasets.read.plain import PlainFolder
from agrisim.datasets.read.sample import Sample
from agrisim.datasets.read.stems import STEM_LIST
from agrisim.errors import AgrisimError
from agrisim.io.find import FORMATS, Contents, find_file, fold, subfolders, walk
from agrisim.io.marker import Marker, holds_predictions, read_marker
from agrisim.wording import counted

_PREDICTED = ("mask", "overlay", "confidence")
_PREDICTED_FILES = ("instances.json", "data.yaml", "plants.csv")
_NOT_PHOTOS = {
    "overlay",
    "overlays",
    "segmentationobject",
    "segmentationclassvisualization",
    "segmentationobjectvisualization",
    "thumbnails",
    "thumbs",
    "plant_instances",
    "leaf_instances",
}
_TEXT = (".json", ".jsonl", ".txt", ".xml", ".yaml", ".yml", ".md", ".csv", ".names", ".cache")
# What these commands name their frames. Any other file among them is a real photo.
_OWN_NAMES = {"render": r"\d+", "export": r"(\d\d_)?\d{6,}", "augment apply": r"\d{6,}-.*"}
_OWN_NAMES["orthomosaic"] = MAP_NAME


def find_listings(
    root: Path,
    labels: bool = True,
    masks: Path | None = None,
    masks_first: bool = False,
    taken: Container[Path] = (),
) -> list[Listing]:
    """Every dataset at or under `root`, then one listing of all other photos. Names start at `root`.

    Args:
        labels: Whether to read annotation files and split lists.
        masks: The folder or file that holds the labels.
        masks_first: Whether a frame's mask counts before its outlines.
        taken: Files and folders that the caller reads by other means.
    """
    for given in filter(None, (root, masks)):
        refuse_predictions(given)
    listings, skipped = [], []
    loose: dict[Path, Contents] = {}
    for folder, contents in walk(root):
        if listing := recognise(folder, only_rendered=masks is not None):
            listings.append(listing)
            contents.folders.clear()
            contents = Contents([], contents.images * (not listing.rendered), [])
        else:
            skipped += prune(folder, contents)
            for paths in (contents.folders, contents.others):
                paths[:] = [path for path in paths if path not in taken]
        loose[folder] = contents
    if masks and not masks.is_relative_to(root):
        loose |= dict(walk(masks)) if masks.is_dir() else {masks.parent: Contents([], [], [masks])}
    plain = PlainFolder(root, loose, masks)
    listings.append(plain.labelled(masks_first) if labels else plain.unlabelled())
    others = [
        path for contents in loose.values() for path in contents.others if path.suffix.lower() not in _TEXT
    ]
    for paths, noun, what in (
        (skipped, "folder", "with results or without read access"),
        (others, "file", f"other than {FORMATS}"),
    ):
        listings[-1].notes += [
            f"{counted(len(paths), noun)} {what} passed over, such as {path}" for path in paths[:1]
        ]
    return [_placed(listing, root, labels) for listing in listings]


def refuse_predictions(folder: Path) -> None:
    around = (folder.resolve(), *folder.resolve().parents[:3])
    if any(fold(inner.name) in _PREDICTED and holds_predictions(inner.parent) for inner in around):
        raise AgrisimError(f"{folder} holds what `agrisim predict` wrote, which is neither photos nor labels")


def prune(folder: Path, contents: Contents) -> list[Path]:
    """Take out the subfolders that a program filled with results or that are locked, and return them."""
    names = {fold(path.name) for path in contents.folders}
    predicted: tuple[str, ...] = _PREDICTED if "mask" in names and holds_predictions(folder) else ()
    if predicted:
        predicted += ("labels",) * (folder / "data.yaml").is_file()  # Otherwise they are the user's own.
        contents.others[:] = [path for path in contents.others if path.name not in _PREDICTED_FILES]
    skipped = [
        p for p in contents.folders if fold(p.name) in (*predicted, *_NOT_PHOTOS) or _is_passed_over(p)
    ]
    # An export for YOLO holds its frames once more, with boxes.
    marker = read_marker(folder) if "boxes" in names else None
    twins = [folder / "boxes"] if marker and marker.command == "export" else []
    dropped = {*skipped, *twins}
    contents.folders[:] = [path for path in contents.folders if path not in dropped]
    return skipped


def _is_passed_over(folder: Path) -> bool:
    if not os.access(folder, os.R_OK | os.X_OK):
        return True
    if folder.name == "textures" and {"soil", "leaves", "weeds"} & set(subfolders(folder)):
        return True
    is_fit = (folder / "recipe.yaml").is_file() and (folder / "comparison.jpg").is_file()
    return is_fit or (
        (marker := read_marker(folder)) is not None and marker.command in ("auto", "fit", "compare")
    )


def maker_of(folder: Path) -> tuple[Path, Marker] | None:
    """The export, augmented set or rendered map that this folder is, or is a split of."""
    folder = folder.resolve()
    for home in (folder, *folder.parents[:2]):
        if (marker := read_marker(home)) and marker.command in ("export", "augment apply", "orthomosaic"):
            return home, marker
        if not (split_of_folder(home.name) or fold(home.name) in ("images", "boxes")):
            break
    return None


def _placed(listing: Listing, root: Path, labels: bool) -> Listing:
    """With what the folders around its frames say: their full names, splits, stems and origin."""
    path = listing.folder.relative_to(root)
    split = next(filter(None, map(split_of_folder, (*reversed(path.parts), root.resolve().name))), None)
    samples = [replace(sample, split=sample.split or split) for sample in listing.samples]
    has_lists = labels and not listing.rendered and any(sample.annotation for sample in samples)
    if has_lists and (lists := find_split_lists(listing.folder)):
        samples, notes = apply_split_lists(samples, lists)
        listing.notes += notes
    homes = dict.fromkeys(sample.image.parent for sample in samples)
    stem_lists = {home: find_file(home.parent, STEM_LIST) or find_file(home, STEM_LIST) for home in homes}
    makers = {home: maker_of(home) or maker_of(home.parent) for home in homes}
    records = {home: (found[1].command, found[1].origin) for home, found in makers.items() if found}
    if listing.rendered:
        records = dict.fromkeys(homes, ("render", recorded_origin(listing.folder)))  # type: ignore[arg-type]
    listing.samples, rendered = [], set()
    for sample in samples:
        command, origin = records.get(sample.image.parent, ("", None))
        is_own = bool(command and re.fullmatch(_OWN_NAMES[command], sample.image.stem))
        name, stems = str(PurePosixPath(*path.parts, sample.name)), stem_lists[sample.image.parent]
        listing.samples.append(
            replace(sample, name=name, stem_list=stems, recorded_origin=origin if is_own else None)
        )
        if sample.annotation or not labels:
            rendered.add(is_own and command != "augment apply")
    if labels and len(rendered) > 1:
        stranger = next(s.image for s in listing.samples if s.annotation and s.recorded_origin is None)
        raise AgrisimError(
            f"{stranger} lies among rendered frames: give the real and the rendered ones apart"
        )
    listing.rendered = listing.rendered or rendered == {True}
    return listing


def all_frames(listings: list[Listing]) -> list[Sample]:
    return [sample for listing in listings for sample in listing.samples]
