"""Ranges and distributions: recognising them, bounding them and drawing from them."""

import math
import random
import reprlib
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

from agrisim.errors import AgrisimError

_KINDS = {"uniform": set(), "log_uniform": set(), "normal": {"min", "max"}, "choice": {"weights"}}
_NORMAL_REACH = 3  # standard deviations
_ROWS = "field.rows"  # This list is no range, and nor are the points at a row's ends.


def is_section(node: Any) -> bool:
    return isinstance(node, dict) and not node.keys() & _KINDS.keys()


def map_values(tree: Any, change: Callable[[str, Any], Any], key: str = "") -> Any:
    """The tree with `change(dotted key, value)` in place of each value or distribution."""
    if isinstance(tree, list) and key == _ROWS:
        return [map_values(row, change, f"{key}.{number}") for number, row in enumerate(tree)]
    if not is_section(tree):
        if isinstance(tree, list) and key.startswith(_ROWS) and key.endswith((".start", ".end")):
            return [map_values(node, change, f"{key}.{axis}") for axis, node in enumerate(tree)]
        return change(key, tree)
    return {name: map_values(node, change, f"{key}.{name}" if key else name) for name, node in tree.items()}


def merge(base: Any, changes: Any) -> Any:
    if is_section(base) and changes is None:  # a heading whose lines were all commented out
        return base
    if not (is_section(base) and is_section(changes)):
        return changes
    return {**base, **{name: merge(base.get(name), node) for name, node in changes.items()}}


def extremes(key: str, node: Any) -> list[Any]:
    """The values that bound all that `node` can draw. Refuses a malformed distribution."""
    if not isinstance(node, list | dict):
        return [node]
    kind, arguments, options = _unpack(node)
    if unknown := options.keys() - _KINDS[kind]:
        raise AgrisimError(f"{key}: '{unknown.pop()}' does not go with '{kind}'")
    if kind == "choice":
        if not isinstance(arguments, list) or not arguments or any(map(is_section, arguments)):
            raise AgrisimError(f"{key}: 'choice' takes a list of values or ranges")
        weights = options.get("weights", [1] * len(arguments))
        if not _are_numbers(weights, len(arguments)) or min(weights) < 0 or not 0 < sum(weights) < math.inf:
            raise AgrisimError(
                f"{key}: 'weights' takes one number per choice, none negative and not all zero"
            )
        return [value for option in arguments for value in extremes(key, option)]
    if not _are_numbers(arguments, 2) or not _are_numbers(list(options.values()), len(options)):
        form = "'normal' takes [mean, deviation]" if kind == "normal" else "a range is [low, high]"
        raise AgrisimError(f"{key}: {form}, not {reprlib.repr(node)}")
    if kind == "normal" and arguments[1] <= 0:
        raise AgrisimError(f"{key}: the deviation must be above 0")
    low, high = _limits(kind, arguments, options)
    if low > high:
        raise AgrisimError(f"{key}: the low end {low:g} is above the high end {high:g}")
    if kind == "log_uniform" and low <= 0:
        raise AgrisimError(f"{key}: 'log_uniform' needs numbers above 0")
    return [low, high]


def draw(node: Any, stream: str) -> Any:
    """One value. Each key has a stream of its own, so changing one setting leaves the others alone."""
    return _draw(node, random.Random(stream)) if isinstance(node, list | dict) else node


def _draw(node: Any, rng: random.Random) -> Any:
    if not isinstance(node, list | dict):
        return node
    kind, arguments, options = _unpack(node)
    if kind == "choice":
        return _draw(rng.choices(arguments, options.get("weights"))[0], rng)
    low, high = _limits(kind, arguments, options)
    if kind == "normal":
        normal = NormalDist(*arguments)
        value = normal.inv_cdf(min(max(rng.uniform(normal.cdf(low), normal.cdf(high)), 1e-9), 1 - 1e-9))
    elif kind == "log_uniform":
        value = math.exp(rng.uniform(math.log(low), math.log(high)))
    else:
        value = rng.uniform(low, high)
    return min(max(value, low), high)


def _unpack(node: list | dict) -> tuple[str, Any, dict[str, Any]]:
    if isinstance(node, list):
        return "uniform", node, {}
    kind = next(name for name in node if name in _KINDS)
    return kind, node[kind], {name: value for name, value in node.items() if name != kind}


def _limits(kind: str, arguments: list[float], options: dict[str, float]) -> tuple[float, float]:
    if kind != "normal":
        return arguments[0], arguments[1]
    mean, reach = arguments[0], _NORMAL_REACH * arguments[1]
    return max(mean - reach, options.get("min", -math.inf)), min(mean + reach, options.get("max", math.inf))


def _are_numbers(values: Any, count: int) -> bool:
    return (
        isinstance(values, list)
        and len(values) == count
        and all(
            isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30
            for value in values
        )
    )
