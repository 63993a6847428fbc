"""Scores as terminal tables."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from agrisim.learn.metrics import COLUMNS


def figure(value: float | None, pattern: str = "{:.1f}") -> str:
    return "–" if value is None else pattern.format(value)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False, show_edge=False)
    for number, title in enumerate(header):
        # On a narrow terminal the names and headings wrap, and the figures stay whole.
        width = max(map(len, [*title.split(), *(row[number] for row in rows)])) if number else None
        justify: JustifyMethod = "left" if number < text_columns else "right"
        table.add_column(title, justify=justify, overflow="fold", width=width)
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)


def _share(counts: dict[str, Any]) -> str:
    return f"{counts['count']} of {counts['of']}" + (f" ({counts['percent']:.0f} %)" if counts["of"] else "")


def _print_plants(scores: dict[str, Any]) -> None:
    def rows(key: str, names: Sequence[str]) -> list[list[str]]:
        parts = {part: scores[key][part] for part in ("all", "crop", "weed")}
        return [[part.title(), *(figure(own[name]) for name in names)] for part, own in parts.items()]

    if "stems" in scores:
        header = ["Stems", "Precision", "Recall", "F1", "Error, pixels"]
        print_table(header, rows("stems", ("precision", "recall", "f1", "error")))
    if "panoptic" in scores:
        header = ["Instances", "Panoptic quality", "Segmentation", "Recognition"]
        print_table(header, rows("panoptic", ("pq", "sq", "rq")))
        found = scores["plants_found"]
        by_size = [[role.title(), *map(_share, sizes.values())] for role, sizes in found.items()]
        print_table(["Plants found", *map(str.title, found["crop"])], by_size)


def print_scores(scores: dict[str, Any]) -> None:
    if stems := scores.get("stems"):
        print(f"Weeds hit: {_share(stems['weeds_hit'])}, within {stems['distance']:g} pixels of the stem")
        print(f"Crop plants struck: {_share(stems['crops_struck'])}")
    print("Weeds found: " + ", ".join(f"{size} {_share(n)}" for size, n in scores["weeds_found"].items()))
    print(f"Patches of crop called weed: {_share(scores['crops_called_weed'])}")
    print(f"Plant IoU: {figure(scores['pooled']['iou']['plants'])} %, the mean of crop and weed")
    rows = [
        [f"{title}, {how.replace('_', ' ')}", *map(figure, scores[how][metric].values())]
        for metric, title in (("iou", "IoU"), ("accuracy", "Accuracy"))
        for how in ("pooled", "per_image")
    ]
    print_table(["Percent", *map(str.title, COLUMNS)], rows)
    if "classes" in scores:
        metrics = ("iou", "recall", "precision")
        rows = [[name, s["role"], *(figure(s[m]) for m in metrics)] for name, s in scores["classes"].items()]
        print_table(["Class", "Role", "IoU", "Recall", "Precision"], rows, text_columns=2)
    _print_plants(scores)
    if scores["images_seen_in_training"]:
        print(f"The model was trained on {scores['images_seen_in_training']} of these images.")
