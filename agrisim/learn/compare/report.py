"""A comparison as a terminal table, JSON, CSV and one self-contained HTML page."""

import base64
import json
from typing import Any

import jinja2

from agrisim.io.output import OutputFolder
from agrisim.io.tables import encode_rows
from agrisim.learn.compare.charts import draw_charts
from agrisim.learn.compare.runner import Results
from agrisim.learn.compare.summary import flat_scores
from agrisim.learn.metrics import COLUMNS, WEED_SIZES
from agrisim.learn.tables import figure, print_table

Table = tuple[list[str], list[list[str]]]


def _with_spread(score: dict[str, float | None]) -> str:
    return figure(score["mean"]) + ("" if score["sd"] is None else f" ±{score['sd']:.1f}")


def _table(rows: list[dict[str, Any]], columns: dict[str, str]) -> Table:
    cells = [
        [r["name"], r["bands"], *(_with_spread(r["scores"][key]) for key in columns.values())] for r in rows
    ]
    return ["Trained on", "Bands", *columns], cells


def _by_class(prefix: str, suffix: str = "") -> dict[str, str]:
    return {f"{column.title()}{suffix}": f"{prefix}_{column}" for column in COLUMNS}


def _main_table(rows: list[dict[str, Any]]) -> Table:
    header, cells = _table(rows, _by_class("pooled_iou"))
    for line, row in zip(cells, rows, strict=True):
        line += [
            figure(row["percent_of_real"]["plants"], "{:.0f} %"),
            figure(row["nir_gain"]["plants"], "{:+.1f}"),
            figure(row["real_share"], "{:.0f} %"),
            row["real_data"],
            "–" if row["kind"] == "baseline" else str(len(row["runs"])),
        ]
    return [*header, "Of real", "NIR gain", "Real in batch", "Real data used", "Seeds"], cells


def print_summary(summary: dict[str, Any]) -> None:
    print(
        f"Pooled IoU in percent on {summary['test_images']} real frames, ± the standard deviation over seeds"
    )
    print_table(*_main_table(summary["arms"]), text_columns=2)
    print(
        "Plants is the mean of crop and weed. “Of real” and “NIR gain” refer to it.",
        *summary["warnings"],
        sep="\n",
    )


def _as_csv(summary: dict[str, Any]) -> str:
    lines = [
        {name: row[name] for name in ("name", "bands", "kind", "real_images", "real_share", "real_data")}
        | {"seed": run.get("seed"), "model": run.get("model")}
        | flat_scores(run["scores"])
        for row in summary["arms"]
        for run in row["runs"]
    ]
    return encode_rows([list(lines[0]), *([line.get(name) for name in lines[0]] for line in lines)]).decode()


def _as_html(summary: dict[str, Any], results: Results) -> str:
    rows = summary["arms"]
    weeding = {f"{size.title()} weeds found": f"weeds_found_{size}" for size in ("all", *WEED_SIZES)}
    tables = {
        "main": _main_table(rows),
        "per_image": _table(rows, _by_class("per_image_iou")),
        "accuracy": _table(
            rows, _by_class("pooled_accuracy") | {"Mean, per image": "per_image_accuracy_mean"}
        ),
        "weeding": _table(rows, weeding | {"Crops called weed": "crops_called_weed"}),
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("agrisim.learn.compare", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("report.html").render(
        summary=summary,
        tables=tables,
        charts={name: base64.b64encode(svg).decode() for name, svg in draw_charts(rows).items()},
        examples=[(arm, runs[0]["pictures"]) for arm, runs in results.items() if not arm.on_curve_only],
        synthetic=[
            row for row in rows if row["kind"] == "synthetic" and row["percent_of_real"]["plants"] is not None
        ],
        baselines=[row for row in rows if row["kind"] == "baseline"],
        counts=rows[0]["runs"][0]["scores"],
        sizes=WEED_SIZES,
    )


def write_report(summary: dict[str, Any], results: Results, output: OutputFolder) -> None:
    texts = _as_html(summary, results), json.dumps(summary, indent=1), _as_csv(summary)
    for name, text in zip(("report.html", "results.json", "results.csv"), texts, strict=True):
        output.write(name, text.encode(errors="replace"))
