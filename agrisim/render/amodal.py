"""The whole outline of each plant, hidden parts included."""

import numpy as np

from agrisim.render.annotate import InstanceAnnotations
from agrisim.render.cards import Cards
from agrisim.render.distant import Distant
from agrisim.render.gpu import Gpu

DEPTH = 8
"""Plants at one pixel."""
_NONE = 2.0**25  # over any id
_IDS_A_ROW = 1024  # as in peel.glsl


def amodal_layer(gpu: Gpu, cards: Cards, distant: Distant, instances: InstanceAnnotations) -> np.ndarray:
    """First the `plant` layer, then the ids of the plants that are hidden there, from the lowest."""
    shown, ids = instances.layer("plant"), instances.ids_by_number
    size, layer = shown.shape[::-1], np.zeros((*shown.shape, DEPTH), shown.dtype)
    layer[..., 0] = shown
    table = np.pad(ids, (0, -len(ids) % _IDS_A_ROW)).astype(np.float32)
    gpu.target("ids", (_IDS_A_ROW, len(table) // _IDS_A_ROW)).write(table)
    gpu.target("shown_ids", size).write(shown.astype(np.float32))
    last, following = gpu.target("peeled_0", size), gpu.target("peeled_1", size)
    gpu.start([last]).clear()
    for slot in range(1, DEPTH):
        gpu.values["last_ids"] = last
        gpu.start([following], blend="least").clear(_NONE)
        cards.draw("peel", "peel", only=(cards.strips | cards.meshes) & (ids[1 : len(cards.cards) + 1] > 0))
        distant.draw_impostors("impostor", "impostor_peel")
        found = gpu.read(following).ravel()
        if not len(pixels := np.flatnonzero(found < _NONE)):
            break
        layer.reshape(-1, DEPTH)[pixels, slot] = found[pixels]
        last, following = following, last
    return layer
