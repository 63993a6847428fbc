"""From unlabelled photos to a model for their field."""
