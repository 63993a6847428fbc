"""The recipe that a fit starts from. It stays wherever nothing is measured, and in part everywhere."""

import math
import statistics
from collections.abc import Callable, Iterable
from typing import Any

from agrisim.recipe import Recipe, values

# Of a measured range, and of the starting recipe's own. Each setting draws for itself, so nearly every frame
# is unlike the photos in some way.
_WEIGHTS, _EVEN = [3, 1], [1, 1]


def _by_key(recipe: Recipe) -> dict[str, Any]:
    found: dict[str, Any] = {}
    values.map_values(recipe.to_dict(), found.setdefault)
    return found


def stated_values(document: dict[str, Any]) -> set[str]:
    """The keys to which a recipe file itself gives a single value."""
    found: dict[str, Any] = {}
    values.map_values(document, found.setdefault)
    return {key for key, node in found.items() if node is not None and not isinstance(node, list | dict)}


class Start:
    """What differs from the default recipe is the user's: a value stays, and a range is never left."""

    def __init__(self, recipe: Recipe | None = None, fixed: Iterable[str] = ()) -> None:
        default = Recipe.preset("default")
        self.recipe, self._fixed = recipe or default, tuple(fixed)
        self._own, self._default = _by_key(self.recipe), _by_key(default)

    def __getitem__(self, key: str) -> Any:
        return self._own[key]

    @property
    def chose_weeds(self) -> bool:
        return any(
            self._default.get(key) != node for key, node in self._own.items() if "weeds.species" in key
        )

    def is_users(self, key: str) -> bool:
        return self._own[key] not in (self._default[key], None)

    def is_fixed(self, key: str) -> bool:
        named = any(key == fixed or key.startswith(f"{fixed}.") for fixed in self._fixed)
        return named or (self.is_users(key) and not isinstance(self._own[key], list | dict))

    def fixed_value(self, key: str) -> Any:
        """None unless it is the same in every frame."""
        return self._own[key] if self.is_fixed(key) and not isinstance(self._own[key], list | dict) else None

    def typical(self, key: str) -> float:
        return statistics.median(values.draw(self._own[key], str(number)) or 0 for number in range(101))

    def bounds(self, key: str) -> tuple[float, float]:
        ends: list[Any] = values.extremes(key, self._own[key]) if self.is_users(key) else [None]
        return (-math.inf, math.inf) if None in ends else (min(ends), max(ends))

    def within(self, key: str, low: float, high: float) -> tuple[float, float] | None:
        """As much of this range as the user allows."""
        least, most = self.bounds(key)
        low, high = max(low, least), min(high, most)
        return None if self.is_fixed(key) or low > high else (low, high)


class Changes:
    """What a fit does to its start, and the remark beside each change."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.measured: dict[str, Any] = {}
        """Each setting as the photos have it."""
        self.broad: dict[str, Any] = {}
        """The same, with the variety that the recipe keeps."""
        self.remarks: dict[str, str] = {}

    def put(self, key: str, value: Any, remark: str | None = None) -> None:
        """In every frame, unless the user has set it."""
        if not (self.start.is_fixed(key) or self.start.is_users(key)):
            self.give(key, value, remark)

    def give(self, key: str, value: Any, remark: str | None = "given") -> None:
        if not self.start.is_fixed(key):
            self.measured[key] = self.broad[key] = value
            self.remarks |= {key: remark} if remark else {}

    def narrow(
        self,
        key: str,
        low: float,
        high: float,
        remark: str,
        between: Callable[[float, float], Any] | None = None,
        rest: Any = None,
        doubtful: bool = False,
    ) -> None:
        """Most frames, or half if `doubtful`, draw from the range. Others draw from `rest` or the start."""
        if ends := self.start.within(key, low, high):
            own = self.start[key] if rest is None or self.start.is_users(key) else rest
            self.give(key, ends[0] if ends[0] == ends[1] else (between or even)(*ends), remark)
            self.broad[key] = {
                "choice": [self.measured[key], own],
                "weights": _EVEN if doubtful else _WEIGHTS,
            }

    def recipe(self, settings: dict[str, Any]) -> Recipe:
        # Setting a height clears the clearance, so that comes last.
        clearance = settings.get("camera.clearance", self.start["camera.clearance"])
        return self.start.recipe.with_values(settings).with_values({"camera.clearance": clearance})


def even(low: float, high: float) -> list[float]:
    return [low, high]


def log_even(low: float, high: float) -> Any:
    return {"log_uniform": [low, high]} if 0 < 2 * low < high else [low, high]
