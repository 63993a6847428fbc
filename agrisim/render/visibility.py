"""How much of each plant a frame shows, found by drawing each one alone."""

import math

import numpy as np

from agrisim.render.annotate import InstanceAnnotations
from agrisim.render.cards import Cards
from agrisim.render.distant import Distant
from agrisim.render.gpu import Gpu
from agrisim.scene.layout import Layout

_CELL = 32  # pixels a side in which a plant is drawn alone
_FINEST = 1  # of the cards' grids
_SHEET_CELLS = 16  # cells a side drawn at once, unless there are many plants


def visible_shares(
    gpu: Gpu, batch: Cards, distant: Distant, layout: Layout, instances: InstanceAnnotations
) -> np.ndarray:
    """For each plant that is seen, the share of its outline that is in the frame and under nothing else."""
    seen, shares = instances.seen, np.zeros(len(instances.seen))
    far = (seen >= layout.far.start) & (seen < layout.far.stop)
    expected = distant.expected_pixels[seen[far] - layout.far.start]
    shares[far] = (instances.areas[seen[far]] / np.maximum(expected, 1)).clip(0.001, 1)
    near = np.flatnonzero(~far)[np.argsort(seen[~far])]
    shares[near] = _drawn_alone(gpu, batch, layout, seen[near])
    return shares


def _drawn_alone(gpu: Gpu, batch: Cards, layout: Layout, seen: np.ndarray) -> np.ndarray:
    if not len(seen):
        return np.zeros(0)
    view, owner = layout.view, batch.cards["plant"]
    first, last = np.searchsorted(owner, seen), np.searchsorted(owner, seen, side="right")

    drawn = np.isin(owner, seen)
    middles = batch.middles[drawn]
    radius = (batch.radii[drawn] / view.pixel_size(middles))[:, None]
    centres, starts = view.project(middles) + 0.5, np.searchsorted(owner[drawn], seen)
    low, high = np.minimum.reduceat(centres - radius, starts), np.maximum.reduceat(centres + radius, starts)

    across = _SHEET_CELLS * math.ceil(math.sqrt(len(seen)) / _SHEET_CELLS)
    cell = min(_CELL, max(8, 2048 // across))
    scale = 2 / across / (high - low).max(1, keepdims=True)
    corner = np.column_stack(np.divmod(np.arange(len(seen)), across)[::-1]) * 2 / across - 1
    table = np.zeros((len(layout.plants), 5))
    table[seen] = np.column_stack([corner - low * scale, scale, first + 1, last])
    batch.load_cells(table[owner, :3], table[owner, 3:])

    sheet = gpu.target("alone", (across * cell,) * 2, dtype="f1")
    gpu.start([sheet]).clear()
    batch.draw("alone", "alone", finest=_FINEST, only=drawn)
    states = (
        gpu.read(sheet).reshape(across, cell, across, cell).swapaxes(1, 2).reshape(across**2, -1)[: len(seen)]
    )
    # A plant too thin to be sampled counts as whole, and one with pixels is never wholly hidden.
    outline = np.count_nonzero(states, axis=1)
    return np.maximum(1 - np.count_nonzero(states == 1, axis=1) / np.maximum(outline, 1), 0.001)
