"""How much of each plant a frame shows, found by drawing each one alone."""

import math

import numpy as np

from agrisim.render.cards import Cards
from agrisim.render.gpu import Gpu
from agrisim.scene import cards as sheets
from agrisim.scene.cards import direction
from agrisim.scene.layout import Layout

_CELL = 32  # pixels a side in which a plant is drawn alone
_SHEET_CELLS = 16  # cells a side drawn at once, unless there are many plants


def visible_shares(gpu: Gpu, batch: Cards, layout: Layout, seen: np.ndarray) -> np.ndarray:
    """For these plants, the share of their outline that is in the frame and not under another plant."""
    if not len(seen):
        return np.zeros(0)
    cards, view, owner = batch.cards, layout.view, batch.cards["plant"]
    first, last = np.searchsorted(owner, seen), np.searchsorted(owner, seen, side="right")

    # Each card lies within a ball about the middle of its chord.
    middle = (
        cards["origin"]
        + direction(cards["yaw"], cards["pitch"] - cards["arch"] / 2) * cards["length"][:, None] / 2
    )
    middle[:, 2] = np.maximum(middle[:, 2], 0)
    is_mesh = cards["sheet"] == sheets.MESH
    middle[is_mesh] = cards["origin"][is_mesh]
    radius = np.hypot(
        cards["length"] * np.where(is_mesh, 1, 0.5 + np.abs(cards["sway"])), cards["breadth"] / 2
    )
    radius = (1.15 * radius * view.lens.fx / np.maximum(view.depth(middle), 0.01))[:, None]
    centres, spans = view.project(middle) + 0.5, np.column_stack([first, last]).ravel()
    low = np.minimum.reduceat(np.vstack([centres - radius, [0, 0]]), spans)[::2]
    high = np.maximum.reduceat(np.vstack([centres + radius, [0, 0]]), spans)[::2]

    across = _SHEET_CELLS * math.ceil(math.sqrt(len(seen)) / _SHEET_CELLS)
    cell = min(_CELL, max(8, 2048 // across))
    scale = 2 / across / (high - low).max(1, keepdims=True)
    corner = np.column_stack(np.divmod(np.arange(len(seen)), across)[::-1]) * 2 / across - 1
    table = np.zeros((len(layout.plants) + 1, 5))  # the last row is the clutter's
    table[seen] = np.column_stack([corner - low * scale, scale, first + 1, last])
    batch.load_cells(table[owner, :3], table[owner, 3:])

    sheet = gpu.target("alone", (across * cell,) * 2, dtype="f1")
    gpu.start([sheet]).clear()
    batch.draw("alone", "alone")
    states = (
        gpu.read(sheet).reshape(across, cell, across, cell).swapaxes(1, 2).reshape(across**2, -1)[: len(seen)]
    )
    # A plant too thin to be sampled counts as whole, and one with pixels is never wholly hidden.
    drawn = np.count_nonzero(states, axis=1)
    return np.maximum(1 - np.count_nonzero(states == 1, axis=1) / np.maximum(drawn, 1), 0.001)
