"""Render a small dataset, add a layer to it afterwards, and check it."""

from pathlib import Path

from agrisim import Recipe, render_dataset
from agrisim.datasets.check import check_dataset

recipe = Recipe.preset("default").with_values({"camera.image_width": 256, "camera.image_height": 256})
out = Path("out/small-dataset")

status = render_dataset(recipe, out, n=6)
print(f"{status.rendered} frames rendered, {status.kept} were already there")
render_dataset(recipe, out, n=6, layers=["depth"])

report = check_dataset(out)
print("clean" if report.clean else "not clean", report.manifest.splits)
for name, share in report.class_shares.items():
    print(f"{name}: {share:.1%}")
