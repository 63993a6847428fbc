"""Splits for a dataset that brings none."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePosixPath

SHARES = (734, 150, 150)  # train, val, test


def _gap(frames: int) -> int:
    """Frames left out between two splits. A robot's frame overlaps its next few neighbours."""
    return 0 if frames < 6 else min(1 + frames // 100, 5)


def split_in_blocks(names: Sequence[str], shares: tuple[int, int, int] = SHARES) -> list[str | None]:
    """The split of each frame, or None for one in a gap. Names are in recording order.

    Each folder is cut into one block per split, so that every recording day appears in all three.
    """
    splits: list[str | None] = []
    for _, group in groupby(names, lambda name: PurePosixPath(name).parent):
        frames = len(list(group))
        gap = _gap(frames)
        usable = frames - 2 * gap
        test = max(round(usable * shares[2] / sum(shares)), min(frames - 1, 1))
        val = round(usable * shares[1] / sum(shares)) if frames >= 10 else 0
        tail = [*[None] * gap, *["val"] * val] if val else []
        tail += [*[None] * gap, *["test"] * test]
        splits += [*["train"] * (frames - len(tail)), *tail]
    return splits
