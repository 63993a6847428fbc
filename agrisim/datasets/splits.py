"""A frame's split depends on its index alone, so it stays the same when a dataset grows."""

SPLITS = ("train", "val", "test")
# Of every 1,034 fields 300 are held out, evenly spaced, for val and test in turn: 734/150/150.
_PERIOD, _HELD_OUT = 1034, 300


def _held_out_before(field: int) -> int:
    return (field + 1) * _HELD_OUT // _PERIOD


def split_of(index: int, frames_per_field: int = 1) -> str:
    """Frames that show one field overlap, so they share a split."""
    field = index // frames_per_field
    before = _held_out_before(field)
    if _held_out_before(field + 1) == before:
        return "train"
    return "test" if before % 2 else "val"


def split_sizes(frames: int, frames_per_field: int = 1) -> dict[str, int]:
    fields, remainder = divmod(frames, frames_per_field)
    held_out = _held_out_before(fields)
    whole = {"train": fields - held_out, "val": (held_out + 1) // 2, "test": held_out // 2}
    sizes = {split: count * frames_per_field for split, count in whole.items()}
    sizes[split_of(fields)] += remainder
    return sizes
