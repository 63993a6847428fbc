"""`agrisim.train`, `evaluate` and `predict`. The commands of those names call them.

PyTorch is imported where it is needed, so that masks and ONNX files are scored without it.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agrisim.class_choice import ClassChoice
from agrisim.classes import Classes
from agrisim.datasets.read import Dataset, open_dataset
from agrisim.datasets.read.dataset import with_shared_classes
from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.io.bags import Bag
from agrisim.io.output import check_folder
from agrisim.learn import evaluate as scoring
from agrisim.learn.config import TrainingConfig
from agrisim.learn.external import OnnxModel
from agrisim.learn.inputs import FrameSource
from agrisim.learn.plant_metrics import STEM_DISTANCE
from agrisim.prediction.mask_folder import MaskFolder, holds_masks
from agrisim.prediction.material import Material, material_at
from agrisim.recipe import Recipe
from agrisim.wording import counted

if TYPE_CHECKING:
    from agrisim.learn.model import Model
    from agrisim.prediction.photos import Predictions

PathLike = str | os.PathLike[str]
Data = PathLike | Dataset | Recipe | FrameSource


@dataclass(frozen=True)
class Reporter:
    """Hears what is being done. By default nothing is shown."""

    say: Callable[..., None] = lambda *lines: None
    watch: Callable[[str, int], AbstractContextManager[Callable[[int, float | None], None]]] = lambda *_: (
        nullcontext(lambda *_: None)
    )
    """Takes a title and a total, and gives a function that takes the count so far and a loss or None."""


_SILENT = Reporter()
_MOST_STEM_DISTANCE = 1000


def train(
    data: Data | Sequence[Data],
    out: PathLike,
    *,
    network: str | None = None,
    bands: str | Sequence[str] | None = None,
    classes: str | Classes | None = None,
    ignore: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    schedule: str | TrainingConfig | None = None,
    init: PathLike | None = None,
    frames: int = 1000,
    loose_labels: bool = False,
    exact_labels: bool = False,
    real_share: float | None = None,
    mm_per_pixel: float | None = None,
    long_side: int | None = None,
    resolution: float | None = None,
    device: str | None = None,
    overwrite: bool = False,
    reporter: Reporter = _SILENT,
) -> "Model":
    """Train a network that labels each pixel. The same call again resumes, or returns the finished model.

    Args:
        data: Folders or open datasets, of which the `train` split is used, or recipes, which are rendered
            on demand. Given both kinds, it trains on the rendered frames and then on the real ones.
        out: A new or empty folder for `model.safetensors`, or such a file's name.
        network: `builtin` (the default) goes on from the built-in model. `convnext`, `slim` and timm models
            start from ImageNet, `bonnet` and `untrained:NAME` from random weights.
        bands: Such as "rgb,nir". By default rgb, or all the bands of a dataset that has none.
        classes: For folders and recipes, as `open_dataset` takes them, such as "beet,grass,broadleaf".
        ignore: Likewise, what counts for nothing, such as "sky".
        steps: For each stage. By default 825 to 3,000, by the number of frames.
        seed: Decides the first weights, the batches and the frames of a recipe.
        schedule: "quick" (the default), "paper", or a `TrainingConfig` of your own.
        init: A model to fine-tune. It sets the network, the bands and the scale.
        frames: How many frames of each recipe to render.
        loose_labels: Drop tiny weeds and close gaps in rendered labels, as people do.
        exact_labels: Do not widen rendered plants' labels by the pixel that people add.
        real_share: Mix real and rendered frames in one run, with this share of each batch real.
        mm_per_pixel: The ground resolution of folders that do not record theirs.
        long_side: The network's working size in pixels. By default the frames' own, or 1,024 if over 1,400.
        resolution: The same, as millimetres per pixel.
        device: "cpu", "cuda", "cuda:N" or "mps". By default the fastest there is.
        overwrite: Replace a model of other data or settings.
        reporter: Is told of the data and the progress.

    Returns:
        The model, which is also saved.
    """
    require("learn", "torch", "safetensors")
    from agrisim.learn import train as training
    from agrisim.learn.devices import choose_device
    from agrisim.learn.plan import plan_training

    where = choose_device(device)
    given = [
        _source(part, classes, ignore, mm_per_pixel, frames, seed)
        for part in (data if isinstance(data, list | tuple) else [data])
    ]
    others = [source for source in given if not isinstance(source, Dataset)]
    stored = [source for source in given if isinstance(source, Dataset)]
    job, datasets = plan_training(
        with_shared_classes(stored) if ClassChoice.parse(classes).by else stored,
        bands,
        schedule,
        steps,
        seed,
        long_side,
        resolution,
        real_share,
        loose_labels,
        Path(init) if init else None,
        others,
        network,
        exact_labels,
    )
    reporter.say(*(line for dataset in datasets for line in dataset.describe()), *job.describe(str(where)))
    with reporter.watch("Training", job.total_steps) as progress:
        return training.train(job, Path(out), where, progress, overwrite)


def _source(
    data: Any,
    classes: str | Classes | None,
    ignore: str | None,
    mm_per_pixel: float | None,
    frames: int,
    seed: int,
) -> FrameSource:
    if isinstance(data, Recipe):
        from agrisim.stream import RenderedFrames  # Only this needs OpenGL.

        return RenderedFrames(data, frames, seed, classes, ignore)
    if not isinstance(data, str | os.PathLike | Dataset):
        return data
    dataset = _opened(data, classes, ignore, None)
    return dataset if mm_per_pixel is None else dataset.at_resolution(mm_per_pixel)


def _opened(
    data: Dataset | PathLike, classes: str | Classes | None, ignore: str | None, masks: str | None
) -> Dataset:
    if not isinstance(data, Dataset):
        return open_dataset(Path(data), classes, ignore, masks=masks)
    if ClassChoice.parse(classes).by and data.classes != Classes():  # It pools the classes that they have.
        classes = None
    for name, value in {"classes": classes, "ignore": ignore, "masks": masks}.items():
        if value not in (None, data.opened_with.get(name), data.classes):
            raise AgrisimError(f"an open dataset has read its labels already: give `{name}=` to open_dataset")
    return data


def evaluate(
    model: "Model | PathLike",
    data: Dataset | PathLike,
    *,
    crop: str | None = None,
    bands: str | Sequence[str] | None = None,
    split: str | None = None,
    allow_seen: bool = False,
    stem_distance: float = STEM_DISTANCE,
    classes: str | Classes | None = None,
    ignore: str | None = None,
    masks: str | None = None,
    mm_per_pixel: float | None = None,
    long_side: int | None = None,
    device: str | None = None,
    reporter: Reporter = _SILENT,
) -> dict[str, Any]:
    """Score a model, or another program's masks, against labelled images at their own size.

    Args:
        model: A model, its path or "builtin", an .onnx file that agrisim exported, or a folder of masks.
        data: A labelled folder, or an open dataset.
        crop: For "builtin": the crop's name, such as "maize" or "sugar beet".
        bands: For "builtin": such as "rgb,nir". By default the best that the images have.
        split: "train", "val", "test" or "all". By default the most held-back.
        allow_seen: Score images that went into the model too. Otherwise they are refused.
        stem_distance: How many of the image's pixels a stem may be off, and still count as found.
        classes, ignore, masks: How to read a folder's labels, as for `open_dataset`. By default they are read
            as the model's classes where they are that fine.
        mm_per_pixel: The images' ground resolution, if they do not record it.
        long_side: Resize the images to this many pixels for the network, whatever their resolution.
        device: Where a model that is loaded from a path runs, as for `train`.
        reporter: Is told of the data and the progress.

    Returns:
        Scores in percent, as JSON values. The headline is `["pooled"]["iou"]["plants"]`, the mean IoU of
        crop and weed. docs/predict.md defines the rest.
    """
    if not 0 < stem_distance <= _MOST_STEM_DISTANCE:
        raise AgrisimError(f"`stem_distance=` must be above 0 and at most {_MOST_STEM_DISTANCE} pixels")
    dataset = _opened(data, classes, ignore, masks)
    segmenter: scoring.Segmenter | None = None
    if crop is None and bands is None and isinstance(model, str | os.PathLike):
        segmenter = _stored_segmenter(Path(model), mm_per_pixel, long_side)
    choice = None
    if segmenter is None:
        require("learn", "torch", "safetensors")
        from agrisim.prediction.choose import open_model

        choice = open_model(model, lambda b: Material(b, dataset.with_bands(b).samples), crop, bands, device)
        segmenter = choice.model
    foreign = isinstance(segmenter, MaskFolder) and segmenter.own_classes is None
    if dataset is not data and classes is None and not foreign and segmenter.classes != dataset.classes:
        with suppress(AgrisimError):  # Coarser labels are scored by role.
            dataset = open_dataset(Path(dataset.root), segmenter.classes, ignore, masks=masks)
    if mm_per_pixel is not None:
        dataset = dataset.at_resolution(mm_per_pixel)
    if isinstance(segmenter, MaskFolder):
        segmenter.adapt_to(dataset)
    split, frames = scoring.frames_to_score(segmenter, dataset, split)
    scale = "from stored masks" if isinstance(segmenter, MaskFolder) else "resized by the ONNX graph"
    if choice:  # By the frames that are scored, as `predict` would for them.
        segmenter = choice.scaled(
            Material(segmenter.bands, frames.samples), mm_per_pixel, long_side, reporter.say
        )
        scale = segmenter.inputs.describe_scale(frames.mm_per_pixel)
    facts = {
        "split": split,
        "bands": None if isinstance(segmenter, MaskFolder) else list(segmenter.bands),
        "scale": scale,
        "trained_with_real_labels": None if foreign else segmenter.origin.used_labels,
        "real_data": None if foreign else str(segmenter.origin),
    }
    reporter.say(*frames.describe(), f"Scoring {counted(len(frames), 'frame')} ({split}), {facts['scale']}")
    with reporter.watch("Scoring", len(frames)) as progress:
        return facts | scoring.evaluate(
            segmenter, [frames], allow_seen, lambda done: progress(done, None), stem_distance
        )


def _stored_segmenter(
    path: Path, mm_per_pixel: float | None, long_side: int | None
) -> MaskFolder | OnnxModel | None:
    if path.suffix.lower() != ".onnx" and not holds_masks(path):
        return None
    if mm_per_pixel is not None or long_side is not None:
        raise AgrisimError(f"the scale of {path} is fixed: leave `mm_per_pixel=` and `long_side=` out")
    return MaskFolder(path) if path.is_dir() else OnnxModel(path)


def predict(
    model: "Model | PathLike",
    images: Dataset | PathLike,
    out: PathLike,
    *,
    crop: str | None = None,
    bands: str | Sequence[str] | None = None,
    instances: str | None = None,
    confidence: bool = False,
    every: int | None = None,
    topic: str | None = None,
    cell: float | None = None,
    threshold: float | None = None,
    resolution: float | None = None,
    mm_per_pixel: float | None = None,
    long_side: int | None = None,
    device: str | None = None,
    overwrite: bool = False,
    reporter: Reporter = _SILENT,
) -> "Predictions":
    """Write the masks and plants of photos, recordings and orthomosaics. The same call again resumes.

    For an image in memory, see `Model.predict` and `Model.plants`.

    Args:
        model: A model, its path, or "builtin".
        images: An image, a video, a ROS bag, an orthomosaic, a folder of any of those, or a dataset.
        out: A new or empty folder for `mask/`, `overlay/` and `plants.csv`.
        crop: For "builtin": the crop's name, such as "maize" or "sugar beet".
        bands: For "builtin": such as "rgb,nir". By default the best that the images have.
        instances: "coco" or "yolo", to write each plant's outline too.
        confidence: Write how sure the model is of each pixel too.
        every: Use one in so many of a recording's frames. By default all.
        topic: A bag's image topic, or one for each band, as in "rgb=/a,nir=/b".
        cell: The side of the spray map's cells in metres. By default 0.5.
        threshold: The percentage of weed cover above which a cell is sprayed. By default 0.1.
        resolution: The millimetres per pixel at which the network sees an orthomosaic.
        mm_per_pixel: The images' ground resolution, if they do not record it.
        long_side: Resize the images to this many pixels for the network, whatever their resolution.
        device: Where a model that is loaded from a path runs, as for `train`.
        overwrite: Replace the results of another model or scale.
        reporter: Is told of the images and the progress.

    Returns:
        The masks' paths, the counts of each recording and map, and which files were skipped as damaged.
    """
    require("learn", "torch", "safetensors")
    from agrisim.prediction.choose import open_model
    from agrisim.prediction.orthomosaic import MapOptions
    from agrisim.prediction.photos import extras_of
    from agrisim.prediction.run import predict_all
    from agrisim.prediction.video.run import VideoOptions

    of_maps = _given(cell=cell, threshold=threshold, resolution=resolution)
    mapping, extras = MapOptions(**of_maps, overwrite=overwrite), extras_of(instances, confidence)
    video = VideoOptions(1 if every is None else every, topic, mm_per_pixel, overwrite)
    check_folder(Path(out), "predict")
    source = images if isinstance(images, Dataset) else Path(images).expanduser()
    material_with = material_at(source, Path(out), topic, True if of_maps else False if extras else None)
    choice = open_model(model, material_with, crop, bands, device)
    material = material_with(choice.model.bands)
    for options, found, kind in (
        (of_maps, material.maps, "orthomosaics with their bands in one file"),
        (_given(every=every), material.recordings, "videos and ROS bags"),
        (_given(topic=topic), any(isinstance(r, Bag) for r in material.recordings.values()), "ROS bags"),
    ):
        if options and not found:
            raise AgrisimError(f"`{min(options)}=` is only for {kind}, and none was found: leave it out")
    return predict_all(
        choice, material, Path(out), video, mapping, extras, long_side, reporter.say, reporter.watch
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
