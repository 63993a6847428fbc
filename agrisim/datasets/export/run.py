"""Check the datasets, convert every frame, and publish the result only when it is whole."""

import operator
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import reduce
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from agrisim.class_choice import ClassChoice, PlantKind
from agrisim.classes import Classes
from agrisim.datasets.export.bonnet import Bonnet
from agrisim.datasets.export.coco import Coco
from agrisim.datasets.export.masks import Masks
from agrisim.datasets.export.phenobench import PhenoBench
from agrisim.datasets.export.source import Format, Options, Source
from agrisim.datasets.export.yolo import Yolo
from agrisim.datasets.files import META, stem, stored_frames
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.split_lists import frame_splits
from agrisim.errors import AgrisimError, suggest
from agrisim.io.marker import Marker
from agrisim.io.output import refuse_occupied, staged_folder
from agrisim.io.threads import map_in_threads

FORMATS: dict[str, type[Format]] = {
    "coco": Coco,
    "yolo": Yolo,
    "masks": Masks,
    "phenobench": PhenoBench,
    "bonnet": Bonnet,
}

Folder = str | PathLike[str]
Result = TypeVar("Result")


class _Stored(NamedTuple):
    root: Path
    manifest: Manifest
    splits: list[str | None]

    def lacks(self, part: str) -> bool:
        stored = stored_frames(self.root, part, self.manifest.frames)
        return any(split and not there for split, there in zip(self.splits, stored, strict=True))


def export_datasets(
    folders: Folder | Sequence[Folder],
    format_name: str,
    out: Folder,
    on_frame: Callable[[int, int], None] = lambda done, total: None,
    *,
    classes: str | Classes | None = None,
    polygons: bool = False,
    amodal: bool = False,
    min_area: int = 1,
    say: Callable[[str], object] = lambda note: None,
) -> int:
    """Export one rendered dataset, or several as one. Frames follow the lists in each `splits/`.

    Args:
        folders: What `render` wrote.
        format_name: One of `FORMATS`.
        out: A new or empty folder.
        on_frame: Called with the frames done and their total.
        classes: Such as "beet,grass,broadleaf", "species" or "group". By default soil, crop and weed.
        polygons: COCO's masks as polygons, not run lengths. YOLO has polygons regardless.
        amodal: COCO's masks, boxes and areas with the parts that other plants hide.
        min_area: In COCO and YOLO, plants with fewer visible pixels get no annotation.
        say: Is told what the format had to leave out.

    Returns:
        The number of frames.
    """
    format_name, out = format_name.lower(), Path(out)
    if format_name not in FORMATS:
        raise AgrisimError(f"there is no format '{format_name}'; {suggest(format_name, FORMATS)}")
    writer = FORMATS[format_name]
    if min_area < 0:
        raise AgrisimError(f"`min_area=` is a number of pixels, not {min_area}")
    if (polygons or min_area > 1) and writer not in (Coco, Yolo):
        raise AgrisimError(f"`polygons=` and `min_area=` are for coco and yolo, not for {format_name}")
    if amodal and writer is not Coco:
        raise AgrisimError(f"`amodal=True` is for coco, not for {format_name}")
    datasets = _load([folders] if isinstance(folders, str | PathLike) else folders)
    refuse_occupied(out)
    _require(datasets, writer.layers, format_name)
    _require(datasets, ["amodal"] * amodal, "`amodal=True`")
    options = Options(_choose_classes(classes, datasets), polygons, min_area, amodal)
    if options.classes.sky and writer not in (Masks, Bonnet):
        raise AgrisimError(f"{format_name} holds single plants: export the sky as masks")
    if options.classes != Classes():
        if writer is PhenoBench:
            raise AgrisimError("phenobench holds soil, crop and weed only: export other classes as masks")
        _require(datasets, ["plant"] * (not ClassChoice.parse(classes).is_by_role), "`classes=`")

    total = sum(len(dataset.splits) - dataset.splits.count(None) for dataset in datasets)
    origin = reduce(operator.or_, (dataset.manifest.origin for dataset in datasets))
    settings = {"format": format_name, **vars(options), "classes": options.classes.to_json()}
    with staged_folder(out, Marker("export", settings, origin)) as staging:
        further_bands = [] if any(dataset.lacks("nir") for dataset in datasets) else ["nir"]
        target = writer(staging, out, options, further_bands)
        for folder in target.folders():
            (staging / folder).mkdir(parents=True)

        def reported(results: Iterator[tuple[Source, Any]]) -> Iterator[tuple[Source, Any]]:
            for result in results:
                yield result
                on_frame(result[0].number, total)

        with closing(_for_each_frame(target.convert, datasets)) as results:
            target.gather(reported(results))
    for note in target.notes:
        say(note)
    return total


def _load(folders: Sequence[Folder]) -> list[_Stored]:
    datasets: list[_Stored] = []
    for root in map(Path, folders):
        manifest = Manifest.load(root)
        for earlier, other, _ in datasets:
            if (manifest.seed, manifest.fingerprint) == (other.seed, other.fingerprint):
                raise AgrisimError(f"{earlier} and {root} hold the same frames: render one with another seed")
        datasets.append(_Stored(root, manifest, frame_splits(root, manifest)))
        if not any(datasets[-1].splits):
            raise AgrisimError(f"the lists in {root / 'splits'} name no frame: delete them to use every one")
    if not datasets:
        raise AgrisimError("there is no dataset to export: name at least one folder")
    return datasets


def _require(datasets: list[_Stored], layers: Sequence[str], purpose: str) -> None:
    for dataset in datasets:
        if lacking := list(filter(dataset.lacks, (*layers, META))):
            added = [part for part in lacking if part != META] or layers[:1]
            command = dataset.manifest.render_command(dataset.root, added)
            raise AgrisimError(
                f"{dataset.root} lacks {', '.join(lacking)} files that {purpose} needs; run: {command}"
            )


def _choose_classes(classes: str | Classes | None, datasets: list[_Stored]) -> Classes:
    if classes is None:
        return Classes()
    choice, kinds = ClassChoice.parse(classes), set[PlantKind]()
    if choice.mapping:
        raise AgrisimError('an export takes its classes by name, as in `classes="beet,grass,broadleaf"`')
    for _, own in _for_each_frame(lambda source: set(map(PlantKind.from_meta, source.plants())), datasets):
        kinds |= own
    return choice.classes_for(kinds)


def _for_each_frame(
    work: Callable[[Source], Result], datasets: list[_Stored]
) -> Generator[tuple[Source, Result], None, None]:
    def checked(source: Source) -> tuple[Source, Result]:
        try:
            return source, work(source)
        except (ValueError, LookupError, TypeError) as error:
            raise AgrisimError(
                f"frame {source.index} of {source.root} is damaged ({error}): run `agrisim check` on it"
            ) from error

    return map_in_threads(checked, _sources(datasets))


def _sources(datasets: list[_Stored]) -> Iterator[Source]:
    numbers = count(1)
    for position, (root, manifest, splits) in enumerate(datasets):
        prefix = f"{position:02d}_" if len(datasets) > 1 else ""
        for index, split in enumerate(splits):
            if split:
                yield Source(root, manifest, index, split, prefix + stem(index), next(numbers))
