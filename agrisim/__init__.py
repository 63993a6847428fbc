"""Procedural multispectral crop and weed fields with exact labels."""

__version__ = "0.1.0"
