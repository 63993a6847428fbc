"""Rendered datasets in other tools' formats."""

from agrisim.datasets.export.run import FORMATS, export_datasets

__all__ = ["FORMATS", "export_datasets"]
