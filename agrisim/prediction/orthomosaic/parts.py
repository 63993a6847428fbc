"""The windows' results on disk: a killed run goes on from them, and another grid needs no network."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from agrisim.io.geotiff import NO_DATA
from agrisim.io.output import OutputFolder
from agrisim.io.windows import Window
from agrisim.prediction.orthomosaic.scale import Scale
from agrisim.prediction.orthomosaic.windows import STEM_SLACK, Part, core_shape, depth_in

_RECORD = "record.json"


class Parts:
    def __init__(self, output: OutputFolder, folder: Path, whole: Window, scale: Scale) -> None:
        self._output, self._folder, self._whole, self._scale = output, folder, whole, scale
        self._core = core_shape(scale)

    def record(self) -> dict:
        """What they were made from. Empty if there are none."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self._output.root / self._folder / _RECORD).read_bytes())
        return {}

    def set_record(self, record: dict) -> None:
        self._output.write(self._folder / _RECORD, json.dumps(record).encode())

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._output.root / self._folder)

    def _name(self, core: Window) -> Path:
        return self._folder / f"{core.top}-{core.left}.npz"

    def has(self, core: Window) -> bool:
        return (self._output.root / self._name(core)).is_file()

    def save(self, core: Window, part: Part) -> None:
        with self._output.open(self._name(core)) as file:
            label = np.zeros((0, 0), np.uint8) if part.label is None else part.label
            np.savez_compressed(file, label=label, plants=part.plants)

    def _load(self, core: Window, what: str) -> np.ndarray:
        with np.load(self._output.root / self._name(core)) as stored:
            return stored[what]

    def _cores(self) -> Iterator[Window]:
        return filter(self.has, self._whole.split(*self._core))

    def labels(self) -> Iterator[tuple[Window, np.ndarray]]:
        return ((core, label) for core in self._cores() if (label := self._load(core, "label")).size)

    def mask_reader(self) -> Callable[[slice, slice], np.ndarray | None]:
        """For `write_mask`, which asks row by row."""
        (height, width), present = self._core, set(self._cores())

        @lru_cache(2 * (self._whole.right // width + 1))
        def label(core: Window) -> np.ndarray:
            return self._load(core, "label")

        def read(rows: slice, columns: slice) -> np.ndarray | None:
            tile = Window(rows.start, columns.start, rows.stop, columns.stop)
            corner = Window(tile.top // height * height, tile.left // width * width, *tile[2:])
            touched = (Window(*w[:2], w.top + height, w.left + width) for w in corner.split(height, width))
            cores = [c for c in (w.within(self._whole) for w in touched) if c in present and label(c).size]
            if not cores:
                return None
            found = np.full(tile.shape, NO_DATA, np.uint8)
            for core in cores:
                both = tile.within(core)
                found[both.slices(tile)] = label(core)[both.slices(core)]
            return found

        return read

    def plants(self) -> Iterator[np.ndarray]:
        """Window by window, and each plant once: of two sightings near a border, the first counts."""
        zoom = self._scale.unit / np.array(self._scale.native)
        bordering: dict[Window, np.ndarray] = {}
        for core in self._cores():
            plants = self._load(core, "plants")
            at = plants["stem"][:, ::-1]
            near = np.flatnonzero(depth_in(core, at, self._scale) <= 2 * STEM_SLACK)
            new = np.ones(len(plants), bool)
            bordering = {other: stems for other, stems in bordering.items() if other.bottom >= core.top}
            for other, stems in bordering.items():
                if other.left <= core.right and core.left <= other.right:
                    new[near[_seen(at[near] * zoom, stems)]] = False
            bordering[core] = at[near[new[near]]] * zoom
            yield plants[new]


def _seen(stems: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Which of these stems are earlier ones. Each earlier one accounts for its nearest alone."""
    if not len(stems):
        return np.zeros(0, int)
    apart = np.linalg.norm(earlier[:, None] - stems, axis=2)
    return apart.argmin(1)[apart.min(1) <= STEM_SLACK]
