"""Validated settings, in which any number may be a range or a distribution."""

from agrisim.recipe.recipe import Recipe

__all__ = ["Recipe"]
