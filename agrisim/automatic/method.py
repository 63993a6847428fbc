"""The ingredients of `auto`, so that each can be left out to see what it gains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    likeness: bool = True
    """Whether plants that look alike decide together."""
    dino: bool = True
    """Whether DINOv2 says which those are. Otherwise the model's own features do."""
    rows: bool = True
    leaf_scale: bool = True
    """Whether the working size follows the width of the leaves."""
    rendered_share: float = 0.125
    """Of each batch, from the fitted recipe. More lowers the score on the field itself."""
    rendered_frames: int = 24
    steps: int = 800
    steps_on_labels: int = 300
    """Before the other photos are labelled, if only some are."""
    steps_on_all_labels: int = 1400
    steps_for_a_new_crop: int = 1000
    most_photos: int = 40
    most_pixels: int = 36_000_000
    """Of those photos together, at working scale."""
