"""Real and rendered datasets, read through one type."""

from agrisim.datasets.read.dataset import Dataset, open_dataset
from agrisim.datasets.read.masks import IGNORE

__all__ = ["IGNORE", "Dataset", "open_dataset"]
