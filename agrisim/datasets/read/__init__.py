"""Real and rendered datasets, read through one type."""

from agrisim.classes import IGNORE
from agrisim.datasets.read.annotation import Stem
from agrisim.datasets.read.dataset import Dataset, open_dataset
from agrisim.datasets.read.photos import find_images
from agrisim.datasets.read.sample import Sample

__all__ = ["IGNORE", "Dataset", "Sample", "Stem", "find_images", "open_dataset"]
