"""Export a dataset as COCO, and read the plants and their stems back with pycocotools."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pycocotools.coco import COCO

from agrisim.batch.runner import render_dataset
from agrisim.datasets.export import export_datasets
from agrisim.recipe import Recipe

recipe = Recipe.preset("default").with_values({"camera.image_width": 256, "camera.image_height": 256})

with TemporaryDirectory() as folder:
    dataset, exported = Path(folder, "dataset"), Path(folder, "coco")
    render_dataset(recipe, dataset, n=2, layers=["rgb", "plant"])
    export_datasets(dataset, "coco", exported)
    coco = COCO(exported / "annotations/instances_train.json")

for plant in coco.dataset["annotations"][:10]:
    print(plant["attributes"]["species"], "box", plant["bbox"], "stem", plant["keypoints"])
