"""Crop, weed and plant IoU of a method on six real fields, and its share of the real-trained score.

    python benchmarks/fields.py rendered --real FOLDER [--test]

FOLDER holds each field's `train/` and `test/`. Without `--test`, only `train/` is scored, so that a method
can be tuned: whole if the method uses no real label, otherwise its last third, which is then held back.
Renders, models and scores are kept under `--work` by their content, so the same command again resumes.

    real      ConvNeXt, from ImageNet weights, on the field's labelled frames.
    rendered  `agrisim train` on a preset's frames, with nothing chosen for the field but its crop.
    mixed     `rendered`, then fine-tuned on the field's labelled frames.
    train     `agrisim train` as it stands: the built-in model, fine-tuned on the field's labelled frames.
    builtin   The built-in model for the field's crop.
    auto      `agrisim auto` on the field's photos, with `--labels` none, all, or so many as it asks for.
"""

import argparse
import json
import os
import shutil
import statistics
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

import agrisim as ag
from agrisim.automatic.method import Method
from agrisim.automatic.run import Outcome
from agrisim.batch.job import generator_version
from agrisim.cli.progress import step_progress
from agrisim.datasets.codec import encode_png
from agrisim.io.cache import digest
from agrisim.learn.builtin import builtin as built_in
from agrisim.learn.devices import choose_device
from agrisim.learn.inputs import Inputs, resize
from agrisim.learn.model import weights_path
from agrisim.learn.pictures import brightened, overlay, picture_of
from agrisim.learn.plan import plan_training
from agrisim.learn.tables import figure, print_table
from agrisim.learn.train import train
from agrisim.prediction.choose import choose_model

REFERENCES = Path(__file__).with_name("fields.json")


@dataclass(frozen=True)
class Field:
    crop: str
    bands: str = "rgb"
    headline: str = "plants"


FIELDS = {
    "phone-sun": Field("sugar_beet"),
    "bonn-0503": Field("sugar_beet", headline="crop"),  # It has too few weeds to score.
    "rose-maize": Field("maize"),
    "acre-bean": Field("bean"),
    "peanut": Field("peanut"),
    "cwfid-carrot": Field("carrot", "red,nir"),
}


def settings(assignments: list[str]) -> dict:
    return {key: json.loads(value) for key, value in (text.split("=", 1) for text in assignments)}


def fit(
    data: ag.Dataset,
    field: Field,
    options: argparse.Namespace,
    init: Path | None = None,
    network: str = "convnext",
) -> Path:
    """The folder of the model that these frames and options give."""
    adapter = TypeAdapter(ag.TrainingConfig)
    config = adapter.validate_python(adapter.dump_python(ag.TrainingConfig()) | settings(options.train))
    job, _ = plan_training(
        [data],
        field.bands,
        config,
        options.steps if data.synthetic else options.real_steps,
        options.seed,
        # The real frames set the scale, as in `agrisim train REAL RENDERED`.
        options.long_side or (init and Inputs.suited_to(data, (), config).long_side),
        loose_labels=options.loose_labels and data.synthetic,
        init=init,
        network=None if init else options.network or network,
    )
    out = options.work / "models" / job.key
    with step_progress(f"Training on {data.name}", job.total_steps) as progress:
        train(job, out, choose_device(options.device), progress)
    return out


def all_for_training(data: ag.Dataset) -> ag.Dataset:
    return data.keep([replace(sample, split="train") for sample in data.samples])


def rendered(labelled: ag.Dataset, field: Field, options: argparse.Namespace) -> Path:
    recipe = ag.Recipe.load(options.preset) if "." in options.preset else ag.Recipe.preset(options.preset)
    recipe = (recipe if options.keep_crop else recipe.with_crop(field.crop)).override(options.set)
    layers = ["rgb", "label", "plant", *["nir"] * ("nir" in field.bands)]
    out = options.work / "rendered" / f"{field.crop}-{digest([recipe.fingerprint(), generator_version()])}"
    ag.render_dataset(recipe, out, options.frames, layers=layers, workers=options.workers)
    frames = ag.open_dataset(out)
    return fit(
        all_for_training(frames.keep(frames.samples[: options.frames])), field, options, network="builtin"
    )


def real(labelled: ag.Dataset, field: Field, options: argparse.Namespace) -> Path:
    return fit(labelled, field, options)


def mixed(labelled: ag.Dataset, field: Field, options: argparse.Namespace) -> Path:
    return fit(labelled, field, options, init=options.init or rendered(labelled, field, options))


def from_builtin(labelled: ag.Dataset, field: Field, options: argparse.Namespace) -> Path:
    return fit(labelled, field, options, network="builtin")


def builtin(labelled: ag.Dataset, field: Field, options: argparse.Namespace) -> Path:
    """At the scale that it chooses for the training photos."""
    model = choose_model("builtin", lambda _: labelled.samples, crop=field.crop, bands=field.bands)
    out = options.work / "models" / digest([model.digest(), repr(model.inputs)])
    model.save(out)
    return out


def auto(labelled: ag.Dataset, field: Field, options: argparse.Namespace) -> Path:
    method = Method(**settings(options.method_setting))

    def run(names: list[str]) -> Outcome:
        facts = [labelled.identity(tuple(field.bands.split(","))), names, repr(method), options.seed]
        home = options.work / "auto" / digest([*facts, options.loose_labels, built_in().facts["key"]])
        for sample in labelled.samples:
            for file in [*sample.bands.values(), *[sample.annotation.file] * (sample.name in names)]:
                (home / "photos" / file.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(file, home / "photos" / file.parent.name)
        return ag.auto(
            home / "photos",
            home / "out",
            crop=field.crop,
            loose_labels=options.loose_labels,
            seed=options.seed,
            device=options.device,
            method=method,
        )

    if options.labels == "all":
        done = run([sample.name for sample in labelled.samples])
    else:
        done = run([])
        if options.labels != "none":
            done = run(done.review.worth_labelling[: int(options.labels)])
    print(f"  {done.review.verdict.level}, estimate {done.review.verdict.estimate:.0f}: {done.report}")
    return done.folder / "model"


METHODS = {
    "real": real,
    "rendered": rendered,
    "mixed": mixed,
    "train": from_builtin,
    "builtin": builtin,
    "auto": auto,
}


def uses_labels(options: argparse.Namespace) -> bool:
    return (
        options.labels != "none"
        if options.method == "auto"
        else options.method not in ("rendered", "builtin")
    )


def frames_of(name: str, options: argparse.Namespace) -> tuple[ag.Dataset, ag.Dataset]:
    """Those that a method may learn from, and those that it is scored on."""
    frames = all_for_training(ag.open_dataset(options.real / name / "train"))
    if options.test:
        return frames, ag.open_dataset(options.real / name / "test")
    if not uses_labels(options):
        return frames, frames
    cut = len(frames) * 2 // 3
    return frames.keep(frames.samples[:cut]), frames.keep(frames.samples[cut:])


def score(model: Path, frames: ag.Dataset, field: Field, tuning: bool) -> dict:
    path = model / f"scores-{digest([frames.identity(tuple(field.bands.split(',')))])}.json"
    if not path.exists():
        path.write_text(json.dumps(ag.evaluate(model, frames, split="all", allow_seen=tuning), indent=1))
    return json.loads(path.read_text())


def save_overlays(model: ag.Model, frames: ag.Dataset, out: Path) -> None:
    """Each photo beside its truth and its prediction."""
    out.mkdir(parents=True, exist_ok=True)
    for index, sample in enumerate(frames.samples):
        frame = frames.load(index, model.inputs.bands)
        photo = brightened(picture_of(frame, model.inputs.bands[0]))
        views = [overlay(photo, label, model.classes) for label in (frame.label, model.predict(frame))]
        row = np.hstack([photo, *views])
        row = resize(row, (2000, 2000 * row.shape[0] // row.shape[1]))
        (out / f"{Path(sample.name).name}.png").write_bytes(encode_png(row))


def details(scores: dict) -> list[str]:
    """The mean IoU with soil, weeds found by size, and the stems' F1 where the field has them marked."""
    found = [f"{size} {figure(share['percent'])}" for size, share in scores["weeds_found"].items()]
    stems = [f"{part} {figure(scores['stems'][part]['f1'])}" for part in ("all", "crop") if "stems" in scores]
    return [
        f"| mean IoU {figure(scores['pooled']['iou']['mean'])} | weeds found:",
        *found,
        *(["| stem F1:", *stems] if stems else []),
    ]


def main(options: argparse.Namespace) -> None:
    references = json.loads(REFERENCES.read_text()) if REFERENCES.exists() else {}
    rows, shares, headlines = [], [], []
    for name in options.fields.split(","):
        field, start = replace(FIELDS[name], bands=options.bands or FIELDS[name].bands), time.process_time()
        labelled, scored = frames_of(name, options)
        path = METHODS[options.method](labelled, field, options)
        model, cpu = ag.Model.load(weights_path(path)), time.process_time() - start
        scores = score(path, scored, field, not options.test)
        iou = scores["pooled"]["iou"]
        if options.overlays:
            save_overlays(model, scored, options.overlays / name)
        if options.save_references:
            references[name] = {key: round(iou[key], 1) for key in ("crop", "weed", "plants")}
            REFERENCES.write_text(json.dumps(references, indent=2) + "\n")
        headlines.append(iou[field.headline])
        shares.append(100 * headlines[-1] / references[name][field.headline] if name in references else None)
        cells = [*(iou[key] for key in ("crop", "weed", field.headline)), shares[-1]]
        rows.append([name, *map(figure, cells), f"{model.training.seconds:.0f}", f"{cpu:.0f}", path.name])
        print(*rows[-1], *details(scores), flush=True)
    share = None if None in shares else statistics.fmean(shares)
    rows.append(["mean", "", "", figure(statistics.fmean(headlines)), figure(share), "", "", ""])
    print(f"{options.method}: pooled IoU in percent on {'test' if options.test else 'train'} frames")
    print_table(["Field", "Crop", "Weed", "Plants", "% of real", "Training, s", "CPU now, s", "Model"], rows)
    print("Bonn is judged by its crop alone. The real-trained references are scores on the test frames.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("method", choices=METHODS)
    add("--real", type=Path, default=os.environ.get("AGRISIM_REAL"), help="by default $AGRISIM_REAL")
    add("--fields", default=",".join(FIELDS))
    add("--test", action="store_true", help="score the test frames, to report")
    add("--work", type=Path, default=Path("out/fields"))
    add("--overlays", type=Path, help="a folder for each photo beside its truth and its prediction")
    add("--network")
    add("--bands", help="in place of the field's own")
    add("--init", type=Path, help="for `mixed`: a model in place of the one that `rendered` gives")
    add("--steps", type=int, help="on rendered frames")
    add("--real-steps", type=int, help="on real frames")
    add("--seed", type=int, default=0)
    add("--long-side", type=int)
    add("--loose-labels", action="store_true")
    add("--train", action="append", default=[], metavar="KEY=JSON", help="a setting of TrainingConfig")
    add("--labels", default="none", choices=["none", "1", "2", "3", "all"], help="for `auto`")
    add(
        "--auto", dest="method_setting", action="append", default=[], metavar="KEY=JSON", help="of its Method"
    )
    add("--preset", default="default", help="or a recipe's file")
    add("--keep-crop", action="store_true", help="leave the preset's own crop")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of the recipe")
    add("--frames", type=int, default=1000)
    add("--workers", type=int, help="for rendering")
    add("--device")
    add("--save-references", action="store_true", help=f"with `real --test`: write {REFERENCES.name}")
    arguments = parser.parse_args()
    if arguments.real is None:
        parser.error("give --real")
    if unknown := set(arguments.fields.split(",")) - set(FIELDS):
        parser.error(f"there is no field {min(unknown)}: choose from {', '.join(FIELDS)}")
    if arguments.save_references and (arguments.method, arguments.test) != ("real", True):
        parser.error("references come from `real --test`")
    main(arguments)
