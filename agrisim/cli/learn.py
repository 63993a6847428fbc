"""`agrisim train`, `evaluate`, `predict` and `compare`."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agrisim.cli import options
from agrisim.cli.progress import say, step_progress
from agrisim.extras import require
from agrisim.wording import counted

if TYPE_CHECKING:
    from agrisim.api import Reporter
    from agrisim.learn.compare.arms import Plan

_MOST_NAMED = 10

ModelPath = Annotated[
    Path, Argument(help="builtin, or what `agrisim train --out` wrote.", show_default=False)
]
BuiltinCrop = Annotated[str | None, Option(metavar="NAME", help="For builtin: such as maize or sugar_beet.")]
BuiltinBands = Annotated[str | None, Option(help="For builtin: rgb, rgb,nir or red,nir.")]
Classes = Annotated[
    str | None,
    Option(help="The classes, such as beet,grass,broadleaf, or what real masks mean: 0=soil,1=crop,2=weed."),
]
Ignore = Annotated[str | None, Option(help="What counts for nothing: mask values, colours or sky.")]
Masks = Annotated[str | None, Option(help="The folder or file of labels, if it is not found.")]
MmPerPixel = Annotated[float | None, Option(help="Ground resolution of images that do not record theirs.")]
LongSide = Annotated[int | None, Option(help="Resize frames to this long side for the network.")]
Network = Annotated[str | None, Option(help="builtin, convnext, slim, bonnet or a timm model.")]
# Other ways to write the two scale options above. docs/training.md gives them.
Resolution = Annotated[float | None, Option(hidden=True)]
Footprint = Annotated[float | None, Option(hidden=True)]
Device = Annotated[str | None, Option(help="cpu, cuda, cuda:N or mps. By default the fastest there is.")]
Steps = Annotated[int | None, Option(help="Training steps, in place of the schedule's.")]
RealShare = Annotated[
    float | None,
    Option(help="Mix real frames into each batch at this share, in place of fine-tuning on them."),
]
ExactLabels = Annotated[
    bool, Option("--exact-labels", help="Do not widen rendered labels by the pixel that people add.")
]
LooseLabels = Annotated[
    bool, Option("--loose-labels", help="Drop tiny weeds and close gaps in rendered labels, as people do.")
]
Topic = Annotated[str | None, Option(help="A ROS bag's image topic, or one a band: rgb=/a,nir=/b.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what --out holds.")]


def require_torch(extra: str, *modules: str) -> None:
    require(extra, "torch", "safetensors", *modules)


def _reporter() -> "Reporter":
    from agrisim.api import Reporter

    return Reporter(say, step_progress)


def train(
    out: Annotated[
        Path, Option(help="Folder for the model. The same command again resumes.", show_default=False)
    ],
    data: Annotated[
        list[Path] | None, Argument(help="Datasets, real or rendered.", show_default=False)
    ] = None,
    preset: options.Preset = None,
    config: options.Config = None,
    crop: options.Crop = None,
    settings: options.Settings = None,
    frames: Annotated[int, Option(min=1, max=10**7, help="Of the recipe, rendered on demand.")] = 1000,
    network: Network = None,
    steps: Steps = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1)] = 0,
    bands: Annotated[str | None, Option(help="Such as rgb,nir. By default rgb.")] = None,
    schedule: Annotated[str | None, Option(help="quick (the default) or paper.")] = None,
    init: Annotated[Path | None, Option(help="A model to fine-tune.")] = None,
    loose_labels: LooseLabels = False,
    exact_labels: ExactLabels = False,
    real_share: RealShare = None,
    long_side: LongSide = None,
    resolution: Resolution = None,
    mm_per_pixel: MmPerPixel = None,
    classes: Classes = None,
    ignore: Ignore = None,
    masks: Masks = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a network to tell soil, crops and weeds apart."""
    require_torch("learn")
    from agrisim import api
    from agrisim.datasets.read import open_dataset
    from agrisim.learn.model import weights_path

    sources: list[api.Data] = [
        open_dataset(root, classes, ignore, mm_per_pixel, masks) for root in data or ()
    ]
    if preset or config or crop or settings:
        sources.append(options.chosen_recipe(preset, config, settings, crop=crop))
    model = api.train(
        sources,
        out,
        network=network,
        bands=bands,
        classes=classes,
        ignore=ignore,
        steps=steps,
        seed=seed,
        schedule=schedule,
        init=init,
        frames=frames,
        loose_labels=loose_labels,
        exact_labels=exact_labels,
        real_share=real_share,
        long_side=long_side,
        resolution=resolution,
        device=device,
        overwrite=overwrite,
        reporter=_reporter(),
    )
    print(f"{weights_path(out)}: trained in {model.training.seconds:.0f} s; score it with `agrisim evaluate`")


def evaluate(
    model: Annotated[Path, Argument(help="builtin, a model, an .onnx file, or a folder of masks.")],
    data: Annotated[Path, Argument(help="A labelled dataset.", show_default=False)],
    crop: BuiltinCrop = None,
    bands: BuiltinBands = None,
    split: Annotated[
        str | None, Option(help="train, val, test or all. By default the most held-back.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    allow_seen: Annotated[
        bool, Option("--allow-seen", help="Score frames the model was trained on.")
    ] = False,
    stem_distance: Annotated[
        float | None, Option(metavar="PIXELS", help="How far off a stem may be. By default 12.")
    ] = None,
    long_side: LongSide = None,
    mm_per_pixel: MmPerPixel = None,
    classes: Classes = None,
    ignore: Ignore = None,
    masks: Masks = None,
    device: Device = None,
) -> None:
    """Score a model, or any program's masks, on labelled images."""
    from agrisim import api
    from agrisim.learn.plant_metrics import STEM_DISTANCE
    from agrisim.learn.tables import print_scores

    scores = api.evaluate(
        model,
        data,
        crop=crop,
        bands=bands,
        stem_distance=STEM_DISTANCE if stem_distance is None else stem_distance,
        classes=classes,
        ignore=ignore,
        masks=masks,
        split=split,
        allow_seen=allow_seen,
        mm_per_pixel=mm_per_pixel,
        long_side=long_side,
        device=device,
        reporter=_reporter(),
    )
    if as_json:
        print(json.dumps({"model": str(model), "data": str(data)} | scores, indent=2))
    else:
        print_scores(scores)


def predict(
    model: ModelPath,
    images: Annotated[
        Path,
        Argument(
            help="An image, a video, a ROS bag, an orthomosaic, or a folder of them.", show_default=False
        ),
    ],
    out: Annotated[Path, Option(help="Folder for mask/, overlay/ and plants.csv.", show_default=False)],
    crop: BuiltinCrop = None,
    bands: BuiltinBands = None,
    instances: Annotated[
        str | None, Option(metavar="coco|yolo", help="Write each plant's outline too.")
    ] = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Write how sure the model is of each pixel too.")
    ] = False,
    every: Annotated[int | None, Option(metavar="N", help="Use one in N of a recording's frames.")] = None,
    topic: Topic = None,
    cell: Annotated[float | None, Option(metavar="M", help="The spray map's cell. By default 0.5 m.")] = None,
    threshold: Annotated[
        float | None, Option(metavar="PERCENT", help="Spray above this weed cover. By default 0.1.")
    ] = None,
    resolution: Annotated[
        float | None, Option(metavar="MM", help="The pixel size at which the network sees an orthomosaic.")
    ] = None,
    long_side: LongSide = None,
    mm_per_pixel: MmPerPixel = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the crop and the weeds, with their stems, in photos, video and orthomosaics."""
    require_torch("learn")
    from agrisim import api

    done = api.predict(
        model,
        images,
        out,
        crop=crop,
        bands=bands,
        instances=instances,
        confidence=confidence,
        every=every,
        topic=topic,
        cell=cell,
        threshold=threshold,
        resolution=resolution,
        mm_per_pixel=mm_per_pixel,
        long_side=long_side,
        device=device,
        overwrite=overwrite,
        reporter=_reporter(),
    )
    if done.skipped:
        say(*done.skipped[:_MOST_NAMED], f"{counted(len(done.skipped), 'file')} skipped")
    kept = f" ({done.kept:,} from an earlier run)" * bool(done.kept)
    if photos := len(done.masks) - len(done.maps):
        print(f"{counted(photos, 'mask')}{kept} in {out / 'mask'}, overlays in {out / 'overlay'}")
    for film in done.recordings:
        earlier = " (from an earlier run)" * film.kept
        print(f"{film.describe()}{earlier}; watch {out / 'overlay' / film.name}.mp4")
    for field in done.maps:
        print(f"{field.describe()}; see {field.folder} and {field.mask}")
    print(f"{counted(done.plants, 'plant')} in {out / 'plants.csv'}")


def compare(
    real: Annotated[Path, Option(help="A labelled real dataset.", show_default=False)],
    out: Annotated[Path, Option(help="Folder for the runs and the report. Finished runs are reused.")],
    synthetic: Annotated[list[Path] | None, Option(help="A synthetic dataset. Repeat for several.")] = None,
    seeds: Annotated[int, Option(min=1, max=100, help="How many seeds to train each arm with.")] = 1,
    seed: Annotated[int, Option(min=0, max=2**62, help="The first seed.")] = 0,
    arms: Annotated[str, Option(help="Which to train.")] = "real,synthetic,mixed",
    bands: Annotated[
        list[str] | None, Option(help="Such as rgb,nir. Repeat for several. By default rgb, and rgb,nir.")
    ] = None,
    network: Network = "bonnet",
    steps: Steps = None,
    schedule: Annotated[str | None, Option(help="quick (the default) or paper.")] = None,
    paper_protocol: Annotated[
        bool, Option("--paper-protocol", help="The splits, mix and schedule of Carbone et al. (2020).")
    ] = False,
    loose_labels: LooseLabels = False,
    exact_labels: ExactLabels = False,
    real_share: RealShare = None,
    label_curve: Annotated[
        bool, Option("--label-curve", help="Also train with 1, 2, 5, 10... labelled real images.")
    ] = False,
    label_counts: Annotated[str | None, Option(help="The curve's counts, such as 2,5.")] = None,
    footprint: Footprint = None,
    mm_per_pixel: MmPerPixel = None,
    long_side: LongSide = None,
    resolution: Resolution = None,
    classes: Classes = None,
    ignore: Ignore = None,
    masks: Masks = None,
    device: Device = None,
) -> None:
    """Train on real, synthetic and mixed data, and test all on the same real images."""
    require_torch("learn", "jinja2", "matplotlib")
    from agrisim.datasets.read import open_dataset
    from agrisim.learn.compare.arms import Options, plan_comparison

    options = Options(
        kinds=arms,
        bands=tuple(bands or ()),
        schedule=schedule,
        network=network or "bonnet",
        steps=steps,
        paper_protocol=paper_protocol,
        loose_labels=loose_labels,
        exact_labels=exact_labels,
        real_share=real_share,
        label_counts=label_counts or ("auto" if label_curve else None),
        footprint=footprint,
        long_side=long_side,
        resolution=resolution,
    )
    rendered = [open_dataset(root, classes) for root in synthetic or ()]
    plan = plan_comparison(open_dataset(real, classes, ignore, mm_per_pixel, masks), rendered, options)
    run_and_report(lambda: plan, out, device, range(seed, seed + seeds))


def run_and_report(make_plan: Callable[[], "Plan"], out: Path, device: str | None, seeds: range) -> None:
    """`make_plan` is called once `out` is claimed, and may write there."""
    from agrisim.io.output import claim_folder
    from agrisim.learn.compare.report import print_summary, write_report
    from agrisim.learn.compare.runner import Runner
    from agrisim.learn.compare.summary import summarise
    from agrisim.learn.devices import choose_device

    where = choose_device(device)
    with claim_folder(out, "compare", run=f"pid-{os.getpid()}") as output:
        plan = make_plan()
        say(*plan.data, *plan.notes)
        results = Runner(plan.test, out, where, step_progress).run(plan.arms, seeds)
        summary = summarise(plan, results)
        write_report(summary, results, output)
    print_summary(summary)
    print(f"Report: {out / 'report.html'}, with results.json and results.csv beside it")


COMMANDS = [train, evaluate, predict, compare]
