"""What differs from place to place in a field. It depends on position alone, so that all views agree."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agrisim.recipe.field import FieldPlan
from agrisim.scene.keyed_random import KeyedRandom, child_keys, key_of, smooth_noise

ENDLESS = 1e9  # metres
_PATCH_EDGE, _PATCH_COVER = (0.58, 0.7), 0.19  # noise levels, and the share of the ground that they give
_ZONE_EDGE = 0.42, 0.72
_HEADLAND_LAG = 0.3  # from the soil that turning machines have packed
_SURVIVE_TYRES = 0.15  # share of the weeds


class Wheelings(NamedTuple):
    """The tramlines' tyre tracks, in metres. Tramlines run along y, up to one across each headland."""

    period: float
    centre: float
    """The x of one tramline's middle."""
    gauge: float
    width: float
    end: float
    """The y of the crossing tramline's middle."""
    side: float
    """The x of the field's edge."""

    def distance(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """To the centre line of the nearest wheeling."""
        across = x - self.centre
        across = abs(abs(across - np.round(across / self.period) * self.period) - self.gauge / 2)
        along = abs(abs(abs(y) - self.end) - self.gauge / 2)
        nearest = np.where(abs(y) < self.end, np.minimum(across, along), along)
        return np.where(abs(x) < self.side, nearest, ENDLESS)


@dataclass(frozen=True)
class FieldMap:
    plan: FieldPlan
    key: int
    row_spacing: float

    @property
    def half_size(self) -> tuple[float, float]:
        """The x and y of the field's edges."""
        return (self.plan.width or 2 * ENDLESS) / 2, (self.plan.length or 2 * ENDLESS) / 2

    @property
    def body_end(self) -> float:
        """The y beyond which rows run along x, if there are any."""
        return self.half_size[1] - self.plan.headland

    @functools.cached_property
    def wheelings(self) -> Wheelings | None:
        """Each lies on a row, as the drill leaves it."""
        plan, row = self.plan, self.row_spacing
        if not plan.tramlines:
            return None
        apart = max(round(plan.gauge / row), 1)
        period, centre = max(round(plan.tramlines / row), 2 * apart) * row, apart % 2 * row / 2
        end = round((self.half_size[1] - plan.headland / 2) / row) * row + centre
        return Wheelings(period, centre, apart * row, plan.tyre_width, end, self.half_size[0])

    def is_driven(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.wheelings is None:
            return np.zeros(np.shape(x), bool)
        return self.wheelings.distance(x, y) < self.wheelings.width / 2

    def is_sown(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        side, end = self.half_size
        return (abs(x) <= side) & (abs(y) <= end) & ~self.is_driven(x, y)

    def lag(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """From 0, where the crop is as its settings say, to 1 in the poorest soil."""
        plan, lag = self.plan, np.zeros(np.shape(x))
        if plan.vigour_zones:
            noise = self._noise("zones", x / plan.zone_size, y / plan.zone_size)
            lag = plan.vigour_zones * smoothstep(*_ZONE_EDGE, noise)
        if plan.headland:
            lag = lag + (1 - lag) * _HEADLAND_LAG * smoothstep(-2, 1, abs(y) - self.body_end)
        return lag

    def weediness(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The weeds' density relative to its mean, before tyres thin them."""
        share, size = self.plan.weed_patches, self.plan.patch_size
        if not share:
            return np.ones(np.shape(x))
        noise = self._noise("patches", x / size, y / size / 2)  # Tillage drags seed along the rows.
        return 1 - share + share * smoothstep(*_PATCH_EDGE, noise) / _PATCH_COVER

    def weed_survival(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.where(self.is_driven(x, y), _SURVIVE_TYRES, 1.0)

    def patch_ticket(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """From 0 to 1, and the same over most of a patch, whose weeds are mostly of one species."""
        size = self.plan.patch_size
        nearest_peak = map(np.round, _askew(x / size, y / size / 2))
        return KeyedRandom(child_keys(self.key, *nearest_peak), "patch").uniform()

    def _noise(self, purpose: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """From 0 to 1, with ragged features about one unit wide."""
        noise = np.zeros(np.shape(x))
        for octave, weight in enumerate((0.62, 0.26, 0.12)):
            x, y = _askew(x, y)
            noise += weight * smooth_noise(key_of(self.key, purpose, octave), x, y)
            x, y = 2.7 * x, 2.7 * y
        return noise


def _askew(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """So that the noise's lattice does not line up with the rows."""
    return 0.8 * x + 0.6 * y + 0.37, 0.8 * y - 0.6 * x + 0.61


def smoothstep(low: float, high: float, values: np.ndarray) -> np.ndarray:
    part = np.clip((values - low) / (high - low), 0, 1)
    return part * part * (3 - 2 * part)
