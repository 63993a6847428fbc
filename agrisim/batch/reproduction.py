"""Whether a job gives a folder's stored frames again, and so may add to them."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from agrisim.batch.messages import Done, Task
from agrisim.datasets.codec import decode_content, decode_layer
from agrisim.datasets.files import find_file, stem, stored_frames
from agrisim.datasets.manifest import Manifest

# Other code shows in almost any frame. A user's edited texture or species may be in only a few.
_AFTER_OTHER_CODE, _AFTER_OTHER_FILES = 12, 256
# What another driver may change: a share of the plant pixels' classes, and in 8-bit levels the means of
# blocks and of classes. Mesa 22 and 26 differ by up to 0.001, 0.7 and 2.1.
_MOST_RELABELLED, _MOST_BLOCK_LEVELS, _MOST_CLASS_LEVELS = 0.01, 1.5, 4.0
_BLOCK, _FEWEST_PIXELS = 8, 200
_ID_LAYERS = ("plant", "leaf", "amodal")


def sample_tasks(root: Path, stored: Manifest, wanted: Manifest, known: Iterable[str]) -> list[Task]:
    """Stored frames, evenly spread, each with those of its layers that the job knows."""
    layers = [layer for layer in known if layer in stored.layers]
    present = {layer: stored_frames(root, layer, stored.frames) for layer in layers}
    frames = np.flatnonzero(sum(np.frombuffer(flags, np.uint8) for flags in present.values()))
    most = _AFTER_OTHER_CODE if stored.fingerprint == wanted.fingerprint else _AFTER_OTHER_FILES
    spread = frames[np.linspace(0, len(frames) - 1, min(most, len(frames)), dtype=int)]
    return [
        Task(index, tuple(layer for layer in layers if present[layer][index])) for index in spread.tolist()
    ]


def first_difference(root: Path, stored: Manifest, rendered: Iterable[Done]) -> str | None:
    """Why these frames are not the stored ones, if so. On the driver that drew them they must be exact."""
    compared = False
    for task, renderer, files in rendered:
        old = {layer: pixels for layer in files if (pixels := _stored(root, stored, layer, task)) is not None}
        for layer, pixels in old.items():
            suffix, content = files[layer]
            new, compared = decode_content(content, suffix), True
            if not np.array_equal(pixels, new) and (
                stored.renderers == [renderer] or not within_rounding(layer, pixels, new, old.get("label"))
            ):
                return f"{layer}/{stem(task.frame)} would come out differently"
    return None if compared else "it has no frame to compare"


def _stored(root: Path, manifest: Manifest, layer: str, task: Task) -> np.ndarray | None:
    """None for a damaged file, which says nothing either way."""
    path = find_file(root, layer, task.frame)
    try:
        return decode_layer(path, manifest.size) if path else None
    except ValueError:
        return None


def within_rounding(layer: str, old: np.ndarray, new: np.ndarray, label: np.ndarray | None = None) -> bool:
    """Whether two drivers could have drawn these from one scene."""
    if old.shape != new.shape:
        return False
    if layer in _ID_LAYERS:  # a plant of one pixel more or less renumbers the others
        old, new = old > 0, new > 0
    if layer in ("label", "species", "sky", *_ID_LAYERS):
        return bool(np.count_nonzero(old != new) <= 2 + _MOST_RELABELLED * np.count_nonzero(old))
    level = (float(np.abs(old).max()) if old.dtype.kind == "f" else np.iinfo(old.dtype).max) / 255
    blocks = [max(1, side // _BLOCK) for side in old.shape[1::-1]]
    change = np.atleast_3d(old.astype(np.float32) - new) / max(level, 1e-9)
    planes = np.moveaxis(change, 2, 0)
    errors = [np.abs(cv2.resize(plane, blocks, interpolation=cv2.INTER_AREA)).mean() for plane in planes]
    # Seedlings of another colour would hardly show in the blocks.
    classes = [] if label is None else [change[label == value] for value in np.unique(label)]
    shifts = [np.abs(pixels.mean(0)).max() for pixels in classes if len(pixels) >= _FEWEST_PIXELS]
    return bool(np.mean(errors) <= _MOST_BLOCK_LEVELS and max(shifts, default=0) <= _MOST_CLASS_LEVELS)
