"""Plants counted on rendered surveys, against the truth.

    ./run python benchmarks/tracking.py

Each survey passes through an MP4 file. The tracker is given the true plants, which tests it alone, and then
the built-in model's. A true plant is one whose stem is in some frame, with 12 pixels or more of it showing.
Each counted plant stands for the true one that it mostly covered, and is false if there is none.
"""

import argparse
import itertools
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import print_table

import agrisim as ag
from agrisim.frame import CLASSES, CROP, WEED, Frame
from agrisim.io.video import Video, write_video
from agrisim.learn.builtin import builtin
from agrisim.learn.plants import Plants
from agrisim.learn.scale import PHOTOS, best_long_side
from agrisim.prediction.video.motion import within
from agrisim.prediction.video.tracker import Tracker

RIG = "equipment={wheel: 1, tines: 1, frame: 1, shade: 1, reach: 0.28}"
SURVEYS = {
    "shrouded robot, 85 % overlap": ("bonn", ["survey.overlap=0.85", "crop.stage=14", "weeds.per_m2=20"]),
    "shrouded robot, 30 %": ("bonn", ["survey.overlap=0.3", "crop.stage=12", "weeds.per_m2=10"]),
    "tilted 20°, tines in view, 70 %": (
        "default",
        [
            "survey.overlap=0.7",
            "camera.height=0.8",
            "camera.tilt=20",
            "crop.stage=16",
            "weeds.per_m2=40",
            RIG,
        ],
    ),
    "stopping and reversing, 80 %": (
        "default",
        ["survey.overlap=0.8", "camera.height=0.8", "crop.stage=14", "weeds.per_m2=30"],
    ),
    "drone, 3 lanes, 70 % and 50 %": (
        "uav",
        ["survey={pattern: drone, overlap: 0.7, side_overlap: 0.5}", "camera.height=10", "crop.stage=15"],
    ),
}
LEAST_PIXELS = 12
MOST_SOIL = 0.85  # Masks are a pixel wider than the leaves, which is much of a thin seedling.


def true_plants(frame: Frame) -> tuple[Plants, list[str]]:
    """With their uids."""
    listed = [plant for plant in frame.meta["plants"] if plant["pixels"] >= LEAST_PIXELS]
    rows = np.zeros(int(frame.plant.max()) + 1, np.int32)
    rows[[plant["id"] for plant in listed]] = np.arange(len(listed)) + 1
    kind = np.array([CLASSES.index(plant["class"]) for plant in listed], int)
    stems = np.reshape([plant["stem"]["pixel"] for plant in listed], (-1, 2))
    area = np.array([plant["pixels"] for plant in listed], int)
    return Plants(rows[frame.plant], kind, stems, area, np.ones(len(listed))), [p["uid"] for p in listed]


def identified(found: Plants, true: Plants) -> list[int | None]:
    """For each found plant, the row of the true one that it covers most, or None if it is nearly all soil."""
    shape = len(found) + 1, len(true) + 1
    both = np.bincount((found.ids * shape[1] + true.ids).ravel(), minlength=math.prod(shape)).reshape(shape)
    return [int(row[1:].argmax()) if row[0] < MOST_SOIL * row.sum() else None for row in both[1:]]


def score(frames: Iterable[tuple[np.ndarray, Plants, Plants, list[str]]]) -> Counter[str]:
    """Of each frame's picture, found plants, true plants and their uids."""
    tracker, kinds, shown = Tracker(), {}, defaultdict(Counter)
    for number, (picture, found, true, uids) in enumerate(frames):
        rooted = within(true.stems, picture.shape[1::-1])
        kinds |= dict(itertools.compress(zip(uids, true.kind, strict=True), rooted))
        for serial, row in zip(tracker.add(number, picture, found), identified(found, true), strict=True):
            shown[serial][None if row is None else uids[row]] += 1
    plants = tracker.plants()
    times = Counter(shown[plant.serial].most_common(1)[0][0] for plant in plants)
    totals = Counter(("never", "once", "more")[min(times[uid], 2)] for uid in kinds)
    totals.update(false=sum(n for uid, n in times.items() if uid not in kinds), breaks=tracker.ground.breaks)
    for name, kind in (("crops", CROP), ("weeds", WEED)):
        totals[name] = sum(plant.kind == kind for plant in plants)
        totals[f"true {name}"] = sum(own == kind for own in kinds.values())
    return totals


def route(name: str, frames: int) -> list[int]:
    """The order in which the rendered frames are shown."""
    turn, back = 2 * frames // 3, frames // 6
    if "reversing" not in name:
        return list(range(frames))
    return [*range(turn), *[turn] * 10, *range(turn, back, -1), *range(back, frames)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=30, help="of each survey (30)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13], help="a field each (11 12 13)")
    parser.add_argument("--size", default="1024x768")
    parser.add_argument("--no-model", action="store_true", help="only the true plants")
    arguments = parser.parse_args()
    width, height = arguments.size.split("x")
    common = [
        f"survey.frames={arguments.frames}",
        f"camera.image_width={width}",
        f"camera.image_height={height}",
    ]
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    model = builtin().model("sugar_beet")
    with ag.Renderer() as renderer, tempfile.TemporaryDirectory() as folder:
        for (name, (preset, settings)), seed in itertools.product(SURVEYS.items(), arguments.seeds):
            recipe = ag.Recipe.preset(preset).override([*settings, *common])
            scenes = [recipe.scene(seed=seed, index=index) for index in range(arguments.frames)]
            rendered = [renderer.render(scene, ["rgb", "plant"]) for scene in scenes]
            shown = [rendered[index] for index in route(name, arguments.frames)]
            write_video(path := Path(folder, "survey.mp4"), (frame.rgb for frame in shown), 10)
            pictures = [shot.bands["rgb"] for shot in Video(path).shots()]
            truth = [true_plants(frame) for frame in shown]
            pairs = list(zip(pictures, truth, strict=True))
            totals["true", name] += score((rgb, own[0], *own) for rgb, own in pairs)
            if not arguments.no_model:
                side = best_long_side(
                    model, [Frame({"rgb": rgb}) for rgb in pictures[:: -(-len(shown) // PHOTOS)]]
                )
                scaled = replace(model, inputs=model.inputs.for_frames(None, side))
                totals["built-in", name] += score((rgb, scaled.plants(rgb), *own) for rgb, own in pairs)
    counts = {"Counted once": "once", "More often": "more", "Never": "never", "False": "false"}
    counts["Ground lost"] = "breaks"
    print_table(
        ("Plants given", "Survey", "Crop plants / true", "Weeds / true", *counts),
        *(
            (
                *names,
                *(f"{own[kind]} / {own[f'true {kind}']}" for kind in ("crops", "weeds")),
                *(own[key] for key in counts.values()),
            )
            for names, own in sorted(totals.items(), key=lambda item: item[0][0] != "true")
        ),
    )


if __name__ == "__main__":
    main()
