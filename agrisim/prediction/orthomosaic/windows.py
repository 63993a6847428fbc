"""A map through the network, window by window, as if it had been taken whole."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.io.geotiff import NO_DATA
from agrisim.io.orthomosaic import Orthomosaic, fill_gaps
from agrisim.io.windows import Window, spread
from agrisim.learn.inputs import WorkingImage, stack_bands
from agrisim.prediction.orthomosaic.scale import Scale

if TYPE_CHECKING:
    from agrisim.learn.model import Model

CORE_UNITS = 12  # With a unit on either side, the most that a model takes in one piece.
_LONGEST_WINDOW = 4700  # In the map's pixels. Bounds the memory for a map that is shrunk.
_SAMPLED_UNITS = 512
PLANT = np.dtype([("kind", "u1"), ("stem", "f8", 2), ("area", "i8"), ("confidence", "f4")])
"""A stem is x and y in the map's pixels, whose centres are whole numbers."""
STEM_SLACK = 6  # In the network's pixels: how far two windows may disagree about one stem.


@dataclass(frozen=True)
class Part:
    """What one window found in its core."""

    label: np.ndarray | None
    """None if the core holds no data."""
    plants: np.ndarray
    """Those whose stem is in the core, or so near that its neighbour may have them too."""


def unit_of(model: "Model") -> int:
    """A window's context. Half the network's margin halves the waste, and changes no more than rounding."""
    return -(-model.net.margin // (2 * model.net.stride)) * model.net.stride


def core_shape(scale: Scale) -> tuple[int, int]:
    units = min(max(_LONGEST_WINDOW // max(scale.native) - 2, 1), CORE_UNITS)
    return units * scale.native[0], units * scale.native[1]


class Segmenter:
    def __init__(self, model: "Model", mosaic: Orthomosaic, scale: Scale) -> None:
        self._model, self._mosaic, self._scale = model, mosaic, scale
        self.cores = list(filter(mosaic.may_hold_data, mosaic.whole.split(*core_shape(scale))))
        sample = self._sample()
        self._colours = {band: pixels.mean((0, 1), float) for band, pixels in sample.layers.items()}
        unscaled = replace(model.inputs, mm_per_pixel=1, frame_size=None)
        whole = unscaled.prepare(sample, 1)
        self._mean, self._deviation = whole.mean, whole.deviation

    def _sample(self) -> Frame:
        """A column of valid pixels from all over the map, or all that a small one has."""
        mosaic, bands, scale = self._mosaic, self._model.bands, self._scale
        units = [
            unit for core in self.cores for unit in core.split(*scale.native) if mosaic.may_hold_data(unit)
        ]
        step = max(1, scale.native[0] * scale.native[1] // scale.unit**2)
        found: list[dict[str, np.ndarray]] = []
        for unit in spread(units):
            frame = mosaic.read(unit, bands)
            if frame.valid.any():
                found.append({band: frame.layers[band][frame.valid][::step, None].copy() for band in bands})
            if len(found) == _SAMPLED_UNITS:
                break
        if not found:
            raise AgrisimError(f"{mosaic.path} is all transparent or no-data: export it again")
        return Frame({band: np.concatenate([layers[band] for layers in found]) for band in bands})

    def segment(self, core: Window) -> Part:
        from agrisim.learn.plants import plants_of

        mosaic, model, scale = self._mosaic, self._model, self._scale
        around = core.grown(*scale.native).within(mosaic.whole)
        frame = mosaic.read(around, model.bands)
        held = [unit for unit in core.split(*scale.native) if frame.valid[unit.slices(around)].any()]
        if not held:
            return Part(None, np.zeros(0, PLANT))
        used = Window(*np.min(held, 0)[:2].tolist(), *np.max(held, 0)[2:].tolist())
        window = used.grown(*scale.native).within(mosaic.whole)
        frame = Frame({name: layer[window.slices(around)] for name, layer in frame.layers.items()})
        fill_gaps(frame, self._colours)
        image = self._working(frame)
        maps = model.maps(image)
        label = maps.label(image)
        found = plants_of(maps, image, model.classes, label)

        kept = np.full(core.shape, NO_DATA, np.uint8)
        kept[used.slices(core)] = label[used.slices(window)]
        plants = np.zeros(len(found), PLANT)
        plants["kind"], plants["area"], plants["confidence"] = found.kind, found.area, found.confidence
        plants["stem"] = found.stems + np.array([window.left, window.top], float)
        # A plant that the map's edge cuts may have its stem beyond it.
        at = plants["stem"][:, ::-1].clip(0, np.subtract(mosaic.whole.shape, 1))
        return Part(kept, plants[depth_in(core, at, scale) >= -STEM_SLACK])

    def _working(self, frame: Frame) -> WorkingImage:
        native, valid = self._scale.native, frame.valid
        pixels = self._scale.resized(stack_bands(frame, self._model.bands))
        if native != (self._scale.unit,) * 2:
            valid = np.pad(valid, [(0, -side % unit) for side, unit in zip(valid.shape, native, strict=True)])
        return WorkingImage(pixels, self._mean, self._deviation, valid.shape, valid)


def depth_in(core: Window, points: np.ndarray, scale: Scale) -> np.ndarray:
    """How far inside it these rows and columns lie, in the network's pixels. Negative outside."""
    inside = np.minimum(points + 0.5 - core[:2], core[2:] - (points + 0.5))
    return (inside * scale.unit / scale.native).min(1)
