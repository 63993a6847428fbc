"""Train the GANs on a few frames, and write a dataset in which their crops are replaced.

Rendered frames stand in for your photos. So that this ends in seconds and downloads nothing, it takes a few
steps with an untrained perceptual net, and takes its outlines from the frames: the plants come out as blots.
`agrisim augment train` has the settings for real use.
"""

from pathlib import Path

from agrisim.augment.sizes import SMALL
from agrisim.augment.sources import training_frames
from agrisim.augment.strategies import Augmenter
from agrisim.augment.train import GanJob, train_gans
from agrisim.augment.write import write_augmented
from agrisim.batch.runner import render_dataset
from agrisim.datasets.read import open_dataset
from agrisim.learn.devices import choose_device
from agrisim.recipe import Recipe

out = Path("out/augment")
recipe = Recipe.preset("default").with_values({"camera.image_width": 256, "camera.image_height": 256})
render_dataset(recipe, out / "data", n=3)

frames, bands = training_frames(open_dataset(out / "data"), "rgb,nir")
job = GanJob(frames, bands, SMALL, shape_steps=2, style_steps=8, perceptual="untrained:test_resnet")
train_gans(job, out / "gans", choose_device())

augmenter = Augmenter("shape-and-style", out / "gans", shapes=frames)
print(*write_augmented(frames, bands, augmenter, out / "augmented", copies=1).describe())
