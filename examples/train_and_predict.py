"""Render a few frames, train Bonnet on them, score it and label an image.

The frames and steps are few so that this ends in seconds. A useful model needs about 1,000 frames and the
schedule's own 2,000 steps.
"""

from pathlib import Path

from agrisim.batch.runner import render_dataset
from agrisim.datasets.read import open_dataset
from agrisim.datasets.read.dataset import find_images
from agrisim.learn.devices import choose_device
from agrisim.learn.evaluate import evaluate
from agrisim.learn.plan import plan_training
from agrisim.learn.predict import predict
from agrisim.learn.tables import print_scores
from agrisim.learn.train import train
from agrisim.recipe import Recipe

out = Path("out/training")
recipe = Recipe.preset("default").with_values({"camera.image_width": 256, "camera.image_height": 256})
render_dataset(recipe, out / "data", n=6)

dataset = open_dataset(out / "data")
job, _ = plan_training([dataset], bands="rgb,nir", steps=20)
model = train(job, out / "model", choose_device())
print_scores(evaluate(model, [dataset.split("test")]))

images = find_images(out / "data/rgb/000005.png", model.inputs.bands)
predict(model, images, out / "predicted", overwrite=True)
