"""From a folder's listings to the labelled frames of one dataset, and their classes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agrisim.class_choice import ClassChoice, PlantKind
from agrisim.classes import IGNORE, SKY, Classes
from agrisim.datasets.read.annotation import Annotation, UnknownNames, is_plant
from agrisim.datasets.read.layouts import Listing
from agrisim.datasets.read.listing import maker_of
from agrisim.datasets.read.masks import Mask
from agrisim.datasets.read.sample import Sample
from agrisim.errors import AgrisimError, blaming
from agrisim.io.find import fold, walk
from agrisim.wording import counted


def find_labels(root: Path, masks: str | Path) -> Path:
    """A folder or file by its path from the dataset or from here, or by its name in any letter case."""
    inside = (path for _, contents in walk(root) for path in (*contents.folders, *contents.others))
    for path in (root / masks, Path(masks).expanduser()):
        if path.exists():
            path, home = path.resolve(), root.resolve()
            return root / path.relative_to(home) if path.is_relative_to(home) else path
    if found := next((path for path in inside if fold(path.name) == fold(str(masks))), None):
        return found
    raise AgrisimError(f"{root} has no folder or file named {masks}: check `masks=`")


def labelled_frames(root: Path, listings: list[Listing]) -> tuple[list[Listing], list[str]]:
    """The listings that have labels, without their unlabelled frames, and notes on what was left out."""
    unlabelled = [sample.image for listing in listings for sample in listing.samples if not sample.annotation]
    imageless = [path for listing in listings for path in listing.spare_labels]
    notes = [note for listing in listings for note in listing.notes]
    kept = [replace(listing, samples=[s for s in listing.samples if s.annotation]) for listing in listings]
    kept = [listing for listing in kept if listing.samples]
    if not kept and imageless:
        raise AgrisimError(f"no label in {root} has an image of the same name, as {imageless[0]} should")
    if not kept:
        raise AgrisimError(
            f"no labelled images in {root}: it needs masks in label/ or masks/ (name another folder "
            "with `masks=`), or outlines as COCO, YOLO, LabelMe or CVAT"
            + "".join(f"; {note}" for note in notes[:1])
        )
    # Folders may be joined as days or splits of one set, but not as different sets.
    kinds = {(one.layout, one.rendered, bool(s.split)): s.image for one in kept for s in one.samples}
    if len(kinds) > 1:
        first, second, *_ = (image.parent for image in kinds.values())
        raise AgrisimError(f"{root} holds different datasets, such as {first} and {second}: give one of them")
    for paths, what, lacking in ((unlabelled, "image", "a label"), (imageless, "label", "an image")):
        notes += [
            f"{counted(len(paths), what)} without {lacking} left out, such as {path}" for path in paths[:1]
        ]
    return kept, notes


def with_classes(
    root: Path, listings: Sequence[Listing], choice: ClassChoice
) -> tuple[list[Sample], Classes]:
    """The frames, set to load their labels in the chosen classes. An export's own are the default."""
    samples = [sample for listing in listings for sample in listing.samples]
    annotations = [sample.annotation for sample in samples if sample.annotation]
    if listings[0].rendered:
        choice = replace(choice, mapping={}).ignoring(
            SKY * choice.ignores_sky
        )  # The rest is for real labels.
        maker = maker_of(samples[0].image.parent) or maker_of(samples[0].image.parents[1])
        if (
            maker
            and (exported := Classes.from_json(maker[1].settings.get("classes", Classes().names)))
            != Classes()
        ):
            choice = choice if choice.roles or choice.by else ClassChoice.parse(exported)
            names = tuple((str(value), f"{m.name}:{m.role}") for value, m in enumerate(exported))
            names += ((str(IGNORE), "ignore:ignore"),)
            if maker[1].settings["format"] != "phenobench":
                annotations = [
                    replace(a, mapping=None, names=names) if isinstance(a, Mask) else a for a in annotations
                ]
    annotations = [annotation.with_choice(choice) for annotation in annotations]
    kinds = _kinds_in(annotations)
    with blaming(root):
        classes = choice.classes_for(kinds)
    return [
        replace(s, annotation=a, classes=classes) for s, a in zip(samples, annotations, strict=True)
    ], classes


def _kinds_in(annotations: Sequence[Annotation]) -> set[PlantKind]:
    """Asks about all unknown names at once."""
    kinds, unknown = set(), []
    for annotation in annotations:
        try:
            kinds |= annotation.kinds()
        except UnknownNames as error:
            unknown.append((error.file, error.names))
    if unknown:
        raise UnknownNames(unknown[0][0], sorted({name for _, names in unknown for name in names}))
    return set(filter(is_plant, kinds))
