"""Painting, storing and packing the textures of leaves, clutter and soil."""
