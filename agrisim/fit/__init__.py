"""From unlabelled photos to a recipe."""
