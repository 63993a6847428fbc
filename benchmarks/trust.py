"""The verdict of `agrisim auto` beside its true score, for right and for wrong options.

    python benchmarks/trust.py --real FOLDER [--fields A,B]

FOLDER is as for fields.py. Each field's training photos are given without their labels, which then score the
model. A wrong run names another crop, or a ground resolution five times too coarse.
"""

import argparse
import os
from pathlib import Path

from fields import FIELDS

import agrisim as ag
from agrisim.automatic.method import Method
from agrisim.learn.tables import figure, print_table

WRONG_CROP = {
    "sugar_beet": "maize",
    "maize": "bean",
    "bean": "sugar_beet",
    "peanut": "carrot",
    "carrot": "maize",
}
# Estimates.
MM_PER_PIXEL = {"rose-maize": 0.5, "acre-bean": 0.8, "peanut": 0.3, "cwfid-carrot": 0.18}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument(
    "--real", type=Path, default=os.environ.get("AGRISIM_REAL"), help="by default $AGRISIM_REAL"
)
parser.add_argument("--fields", default=",".join(FIELDS))
parser.add_argument("--runs", default="right,crop,scale")
parser.add_argument("--steps", type=int, default=Method.steps, help="the verdict hardly depends on them")
parser.add_argument("--work", type=Path, default=Path("out/trust"))
options = parser.parse_args()
if options.real is None:
    parser.error("give --real")

rows = []
for name in options.fields.split(","):
    field, photos = FIELDS[name], options.real / name / "train"
    runs = {"right": (field.crop, None), "crop": (WRONG_CROP[field.crop], None)}
    runs |= {"scale": (field.crop, 5 * MM_PER_PIXEL[name])} if name in MM_PER_PIXEL else {}
    for run in filter(runs.__contains__, options.runs.split(",")):
        crop, mm_per_pixel = runs[run]
        out, method = options.work / f"{name}-{run}", Method(steps=options.steps)
        done = ag.auto(
            photos, out, crop=crop, labels=False, mm_per_pixel=mm_per_pixel, method=method, overwrite=True
        )
        true = ag.evaluate(done.model, photos, split="all", allow_seen=True)["pooled"]["iou"][field.headline]
        verdict, given = done.review.verdict, f"{crop}, {mm_per_pixel:g} mm" if mm_per_pixel else crop
        rows.append([name, given, verdict.level, figure(verdict.estimate), figure(true)])
        print(*rows[-1], flush=True)
print_table(["Field", "Given", "Verdict", "Estimate", "True"], rows, text_columns=3)
