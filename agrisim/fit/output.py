"""A fitted recipe as text for the user to edit, with a remark beside each estimate."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from agrisim.origin import Origin
from agrisim.recipe import files
from agrisim.recipe.recipe import FORMAT, Recipe
from agrisim.recipe.settings import Settings
from agrisim.recipe.values import is_section

_HEAD = """\
# Fitted by `agrisim fit`. Edit it freely, and move it with its folder.
# [a, b] is a range from which each frame draws. Lines without a remark are as in the starting recipe.
# In a choice with a remark, the first option is what the photos show, and the second keeps some variety.
"""
_ORIGIN = "# Which photos it was fitted to, so that nothing made from it is scored on them unawares."


def _plain(node: Any) -> str:
    """On one line, with three digits; factors near 1 need a fourth."""
    if isinstance(node, dict):
        return "{" + ", ".join(f"{key}: {_plain(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list):
        return f"[{', '.join(map(_plain, node))}]"
    if isinstance(node, float):
        return np.format_float_positional(
            round(node, 6) + 0.0, 3 + (0.9 < node < 1.1), fractional=False, trim="-"
        )
    return node if isinstance(node, str) and node.isidentifier() else json.dumps(node, ensure_ascii=False)


def _lines(tree: dict[str, Any], usual: Any, remarks: Mapping[str, str], path: str = "") -> list[str]:
    lines = []
    for name, node in tree.items():
        key, default = path + name, usual.get(name) if isinstance(usual, dict) else None
        if is_section(node):
            inner = _lines(node, default if not path else None, remarks, f"{key}.")
            lines += [f"{name}:", *(f"  {line}" for line in inner)] if inner else []
        elif key in remarks:
            lines.append(f"{f'{name}: {_plain(node)}':<34}  # {remarks[key]}")
        elif node != default:
            lines.append(f"{name}: {_plain(node)}")
    return lines


def recipe_text(recipe: Recipe, remarks: Mapping[str, str], origin: Origin, folder: Path) -> str:
    """It names no preset, so it means the same whatever the presets become."""
    home = folder.resolve()

    def named(path: str) -> str:
        """What lies elsewhere does not move with the folder."""
        return Path(path).relative_to(home).as_posix() if Path(path).is_relative_to(home) else path

    tree = files.renamed(recipe.to_dict(), named)
    del tree["format"], tree["base"]
    lines = [f"format: {FORMAT}", "base: null", *_lines(tree, Settings().model_dump(), remarks)]
    lines += [_ORIGIN, f"origin: {json.dumps(origin.to_json())}"]
    return _HEAD + "\n".join(lines) + "\n"
