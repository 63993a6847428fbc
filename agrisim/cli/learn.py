"""`agrisim train`, `evaluate`, `predict`, `export-model` and `compare`."""

import importlib.util
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from agrisim.errors import AgrisimError

if TYPE_CHECKING:
    from agrisim.datasets.read import Dataset

ModelPath = Annotated[Path, Argument(help="What `agrisim train --out` wrote.", show_default=False)]
Classes = Annotated[
    str | None,
    Option(help="What real masks mean, such as 0=soil,1=crop,2=weed or black=soil,red=crop,other=weed."),
]
Ignore = Annotated[str | None, Option(help="Mask values or colours that count for nothing, such as 255.")]
MmPerPixel = Annotated[float | None, Option(help="Ground resolution of images that do not record theirs.")]
LongSide = Annotated[int | None, Option(help="Resize frames to this long side for the network.")]
Resolution = Annotated[float | None, Option(help="Resize frames to this many mm per pixel for the network.")]
Device = Annotated[str | None, Option(help="cpu, cuda, cuda:N or mps. By default the fastest there is.")]
Steps = Annotated[int | None, Option(help="Training steps, in place of the schedule's.")]
RealShare = Annotated[
    float | None, Option(help="Real share of mixed batches. By default 0.5 on the quick schedule.")
]
LooseLabels = Annotated[
    bool, Option("--loose-labels", help="Drop tiny weeds and close gaps in rendered labels, as people do.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what --out holds.")]


@contextmanager
def _needs(extra: str, *modules: str) -> Iterator[None]:
    """Checks for an extra's packages, and turns the system's complaints about files into one line."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise AgrisimError(f"this command needs {missing[0]}: pip install 'agrisim[{extra}]'")
    try:
        yield
    except OSError as error:
        raise AgrisimError(f"{error.filename or 'a file'}: {error.strerror or error}") from None


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[int, float | None], None]]:
    """A bar on a terminal, and a line at every tenth in a log."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), "{task.fields[loss]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(title), total=total, loss="")

        def update(done: int, loss: float | None = None) -> None:
            text = "" if loss is None else f"loss {loss:.3f}"
            bar.update(task, completed=done, loss=text)
            if not console.is_terminal and total >= 100 and done % (total // 10) == 0:
                _say(f"{title}: {done}/{total} {text}")

        yield update


def _open(root: Path, classes: str | None, ignore: str | None, mm_per_pixel: float | None) -> "Dataset":
    from agrisim.datasets.read import open_dataset

    return open_dataset(root, classes, ignore, mm_per_pixel)


def train(
    data: Annotated[list[Path], Argument(help="Datasets, real or rendered.", show_default=False)],
    out: Annotated[
        Path, Option(help="Folder for the model. The same command again resumes.", show_default=False)
    ],
    steps: Steps = None,
    seed: Annotated[int, Option(min=0, max=2**63 - 1)] = 0,
    bands: Annotated[str | None, Option(help="Such as rgb,nir. By default rgb.")] = None,
    schedule: Annotated[str | None, Option(help="quick (the default) or paper.")] = None,
    init: Annotated[Path | None, Option(help="A model to fine-tune.")] = None,
    loose_labels: LooseLabels = False,
    real_share: RealShare = None,
    long_side: LongSide = None,
    resolution: Resolution = None,
    mm_per_pixel: MmPerPixel = None,
    classes: Classes = None,
    ignore: Ignore = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Train Bonnet to tell soil, crop and weed apart."""
    with _needs("learn", "torch", "safetensors"):
        from agrisim.learn.devices import choose_device
        from agrisim.learn.model import weights_path
        from agrisim.learn.plan import plan_training
        from agrisim.learn.train import train as run

        where = choose_device(device)
        datasets = [_open(root, classes, ignore, mm_per_pixel) for root in data]
        job, datasets = plan_training(
            datasets, bands, schedule, steps, seed, long_side, resolution, real_share, loose_labels, init
        )
        for dataset, feed in zip(datasets, job.feeds, strict=True):
            scale = job.inputs.describe_scale(feed.source.mm_per_pixel)
            _say(*dataset.describe(), f"  {feed.share:.0%} of each batch, {scale}")
        _say(
            f"Training on {'+'.join(job.inputs.bands)}: {job.schedule.steps} {job.schedule.name} steps on {where}"
        )
        with _progress("Training", job.schedule.steps) as progress:
            model = run(job, out, where, progress, overwrite)
        print(f"{weights_path(out)}: trained in {model.training.seconds:.0f} s")


def evaluate(
    model: ModelPath,
    data: Annotated[Path, Argument(help="A labelled dataset.", show_default=False)],
    split: Annotated[
        str | None, Option(help="train, val, test or all. By default the most held-back.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    allow_seen: Annotated[
        bool, Option("--allow-seen", help="Score frames the model was trained on.")
    ] = False,
    long_side: LongSide = None,
    mm_per_pixel: MmPerPixel = None,
    classes: Classes = None,
    ignore: Ignore = None,
    device: Device = None,
) -> None:
    """Score a model on labelled images."""
    with _needs("learn", "torch", "safetensors"):
        from agrisim.learn.devices import choose_device
        from agrisim.learn.evaluate import evaluate as score
        from agrisim.learn.evaluate import frames_to_score
        from agrisim.learn.model import Model
        from agrisim.learn.tables import print_scores

        trained = Model.load(model, choose_device(device))
        dataset = _open(data, classes, ignore, mm_per_pixel)
        trained.inputs = trained.inputs.rescaled(dataset, long_side, None)
        split, frames = frames_to_score(trained, dataset, split)
        scale = trained.inputs.describe_scale(frames.mm_per_pixel)
        _say(*frames.describe(), f"Scoring {len(frames)} frames ({split}), {scale} for the network")
        with _progress("Scoring", len(frames)) as progress:
            scores = score(trained, [frames], allow_seen, lambda done: progress(done, None))
        if as_json:
            facts = {"model": str(model), "data": str(data), "split": split, "bands": trained.inputs.bands}
            facts |= {"scale": scale, "trained_with_real_labels": trained.training.real_labels}
            print(json.dumps(facts | scores, indent=2))
        else:
            print_scores(scores)


COMMANDS = [train, evaluate]
