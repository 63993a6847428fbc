"""The layouts of agrisim and of public datasets, recognised from their folders."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from agrisim.datasets.files import MANIFEST, META
from agrisim.datasets.manifest import Manifest
from agrisim.datasets.read import masks
from agrisim.datasets.read.annotation import Annotation
from agrisim.datasets.read.captures import band_files, band_named, join_bands
from agrisim.datasets.read.masks import ClassMap, Mask
from agrisim.datasets.read.pairing import labelled, pair
from agrisim.datasets.read.rendered import RenderedLabel
from agrisim.datasets.read.sample import Sample
from agrisim.datasets.read.text import expecting
from agrisim.datasets.split_lists import frame_splits
from agrisim.errors import AgrisimError
from agrisim.io.find import contents_of, find_file, find_folder, fold, images_in, subfolders
from agrisim.recipe.yamlfile import read_yaml
from agrisim.wording import counted

_NOT_BANDS = {"label", "meta", "plant", "leaf", "species", "depth", "ndvi", "normal", "overlay", "mask"}
_NOT_BANDS |= {"sky", "amodal"}


@dataclass
class Listing:
    """One folder's frames, labelled or not. Their names start at that folder."""

    layout: str
    folder: Path
    samples: list[Sample]
    spare_labels: list[Path] = field(default_factory=list)
    """Those without an image."""
    rendered: bool = False
    notes: list[str] = field(default_factory=list)


def _listing(
    layout: str, root: Path, bands: Mapping[str, Path | None], labels: Mapping[str, Annotation]
) -> Listing:
    files = (
        file for band, folder in bands.items() for file in band_files(contents_of(folder).images, band=band)
    )
    return _paired(layout, root, join_bands(files), labels)


def _paired(layout: str, root: Path, frames: list[Sample], labels: Mapping[str, Annotation]) -> Listing:
    paired, spare = pair(frames, labels.items())
    samples = [labelled(sample, paired.get(number)) for number, sample in enumerate(frames)]
    return Listing(layout, root, samples, [label.file for label in spare])


def _masks(
    folder: Path | None, mapping: ClassMap, strip: str = "$^", instances: Path | None = None
) -> dict[str, Mask]:
    ids = images_in(instances)
    return {key: Mask(path, mapping, ids.get(key)) for key, path in images_in(folder, strip).items()}


def _own_layout(root: Path, folders: dict[str, Path], labels: Mapping[str, Annotation]) -> Listing:
    bands = {name: folder for name, folder in folders.items() if name not in _NOT_BANDS}
    listing = _listing("agrisim", root, bands, labels)
    if meta := folders.get(META):
        listing.samples = [replace(sample, meta=meta / f"{sample.name}.json") for sample in listing.samples]
    return listing


def _rendered(root: Path, folders: dict[str, Path]) -> Listing | None:
    # Annotation tools name their files dataset.json too.
    if not (root / MANIFEST).is_file() or not {"label", META, "splits"} & set(folders):
        return None
    manifest = Manifest.load(root)
    found = _masks(folders.get("label"), masks.AGRISIM, instances=folders.get("plant"))
    # A file that the renderer did not name may be a real photo, which must not pass for synthetic.
    if strangers := [mask.file for key, mask in found.items() if not key.isdecimal()]:
        raise AgrisimError(f"{strangers[0]} was not rendered into this dataset: move it to its own folder")
    labels = {
        key: RenderedLabel(mask.file, mask.mapping, mask.instance_file, meta=root / META / f"{key}.json")
        for key, mask in found.items()
    }
    listing, splits = _own_layout(root, folders, labels), frame_splits(root, manifest)
    listing.rendered = True
    for number, sample in enumerate(listing.samples):
        if sample.annotation:
            index = int(sample.annotation.file.stem)
            split = splits[index] if index < len(splits) else manifest.split_of(index)
            listing.samples[number] = replace(sample, split=split)
    if unlisted := [sample.name for sample in listing.samples if sample.annotation and not sample.split]:
        listing.notes.append(
            f"{counted(len(unlisted), 'frame')} in no split list left out, such as {unlisted[0]}"
        )
        listing.samples = [sample for sample in listing.samples if sample.split or not sample.annotation]
    return listing


def _agrisim(root: Path, folders: dict[str, Path]) -> Listing | None:
    if "label" not in folders or not any(map(band_named, folders)):
        return None
    labels = _masks(folders["label"], masks.AGRISIM, instances=folders.get("plant"))
    return _own_layout(root, folders, labels) if labels else None


def _bonn(root: Path, folders: dict[str, Path]) -> Listing | None:
    if not (
        "annotations" in folders and find_folder(root, "images/rgb") and find_folder(root, "annotations/dlp")
    ):
        return None
    labels: dict[str, Mask] = {}
    for name in ("colorCleaned", "iMapCleaned", "color", "iMap"):
        mapping = masks.GREEN_IS_CROP if "color" in name else masks.BONN_IMAP
        labels = labels or _masks(
            find_folder(root, f"annotations/dlp/{name}"), mapping, "_groundtruth_(color|imap)$"
        )
    return _listing(
        "Bonn crop/weed", root, {b: find_folder(root, f"images/{b}") for b in ("rgb", "nir")}, labels
    )


def _bonn_multiclass(root: Path, folders: dict[str, Path]) -> Listing | None:
    annotations = [folder for name, folder in folders.items() if name.startswith("ijrr_annotations_")]
    places = [root] * ("camera" in folders) + list(folders.values()) * bool(annotations)
    runs = [run for run in places if find_folder(run, "camera/jai/rgb")]
    if not runs:
        return None
    named = {key: path for folder in annotations for key, path in images_in(folder).items()}
    matches = [m for key in named if (m := re.fullmatch(r"(.*)_frame(\d+)_groundtruth_color", key))]
    labelled_runs = {match[1] for match in matches}
    frames = []
    for run in runs:
        name = fold(run.resolve().name)
        if name not in labelled_runs and len(runs) == 1 and labelled_runs:
            if len(labelled_runs) > 1:
                raise AgrisimError(
                    f"{root} has labels of several recordings but images of one: "
                    f"put each recording's camera/ in a folder of its name, such as {min(labelled_runs)}/"
                )
            name = min(labelled_runs)
        rgb, nir = (images_in(find_folder(run, f"camera/jai/{b}"), rf"^{b}_0*(?=\d)") for b in ("rgb", "nir"))
        for number, path in rgb.items():
            frames.append(
                Sample(
                    f"{name}_frame{number}", {"rgb": path} | ({"nir": nir[number]} if number in nir else {})
                )
            )
    labels = {f"{m[1]}_frame{int(m[2])}": Mask(named[m[0]], masks.RED_IS_CROP) for m in matches}
    return _paired("Bonn multiclass", root, frames, labels)


def _phenobench(root: Path, folders: dict[str, Path]) -> Listing | None:
    if not {"images", "semantics"} <= set(folders):
        return None
    labels = _masks(folders["semantics"], masks.PHENOBENCH, instances=folders.get("plant_instances"))
    return _listing("PhenoBench", root, {"rgb": folders["images"]}, labels)


def _cwfid(root: Path, folders: dict[str, Path]) -> Listing | None:
    stems = [fold(path.stem) for path in contents_of(folders.get("annotations")).images]
    if (
        "images" not in folders
        or not stems
        or not all(re.fullmatch(r"\d+_annotation", stem) for stem in stems)
    ):
        return None
    # Its images only look like colour photos: their channels are red, NIR and red again.
    frames = [
        Sample(key, {"nir": path, "red": path}, channels={"red": 0, "nir": 1})
        for key, path in images_in(folders["images"], "_image$").items()
    ]
    listing = _paired(
        "CWFID", root, frames, _masks(folders["annotations"], masks.GREEN_IS_CROP, "_annotation$")
    )
    if lists := find_file(root, "train_test_split.yaml"):
        with expecting("as lists of image numbers", lists):
            train, test = ({int(number) for number in read_yaml(lists)[split]} for split in ("train", "test"))
        is_test = [sample.name.isdecimal() and int(sample.name) in test for sample in listing.samples]
        listing.samples = [
            replace(s, split="test" if t else "train") for s, t in zip(listing.samples, is_test, strict=True)
        ]
        listing.notes += [
            f"image {n} is listed for both train and test: kept in test only" for n in sorted(train & test)
        ]
    return listing


def _bonnet(root: Path, folders: dict[str, Path]) -> Listing | None:
    if not {"img", "lbl"} <= set(folders):
        return None
    bands = {"rgb": folders["img"], "nir": folders.get("nir")}
    return _listing("Bonnet", root, bands, _masks(folders["lbl"], masks.BONNET))


_REAL: tuple[Callable[[Path, dict[str, Path]], Listing | None], ...]
_REAL = (_agrisim, _bonn, _bonn_multiclass, _phenobench, _cwfid, _bonnet)


def recognise(root: Path, only_rendered: bool = False) -> Listing | None:
    folders = subfolders(root)
    layouts = (_rendered,) if only_rendered else (_rendered, *_REAL)
    return next(filter(None, (layout(root, folders) for layout in layouts)), None)
