"""What further layers, `check` and `export` cost, as ratios to `render` in the same run.

    ./run python benchmarks/export.py

Memory is flat if a quarter of the frames needs as much as all of them. Run it on an idle machine.
"""

import shutil
import tempfile
from pathlib import Path

from measure import Run, parser, print_table, recipe_of, render_command, run_agrisim

from agrisim.datasets.export import FORMATS


def time_readers(dataset: Path) -> dict[str, Run]:
    runs, out = {"check, five layers": run_agrisim("check", dataset)}, dataset.with_name("exported")
    for name in FORMATS:
        runs[f"export, {name}"] = run_agrisim("export", dataset, "--format", name, "--out", out)
        shutil.rmtree(out)
    return runs


def main() -> None:
    options = parser(__doc__, frames=1034)
    options.add_argument("--layer-frames", type=int, default=200, help="frames to render all layers of (200)")
    arguments = options.parse_args()
    frames, few, recipe = (
        arguments.frames,
        min(arguments.layer_frames, arguments.frames),
        recipe_of(arguments),
    )

    with tempfile.TemporaryDirectory() as temporary:
        dataset = Path(temporary, "dataset")

        def render(count: int, layers: tuple[str, ...], keep: bool = False) -> Run:
            run = run_agrisim(*render_command(arguments, dataset, count), "--layers", ",".join(layers))
            if not keep:
                shutil.rmtree(dataset)
            return run

        render(1, recipe.layers)  # fills the driver's shader cache
        renders = {
            ", ".join(layers): render(few, layers)
            for layers in (recipe.default_layers, recipe.layers, ("label",))
        }
        usual = next(iter(renders.values())).seconds
        print_table(
            (f"Layers, {few:,} frames", "Seconds", "Ratio", "Peak MB"),
            *(
                (name, f"{r.seconds:.1f}", f"{r.seconds / usual:.2f}×", f"{r.peak_mb:.0f}")
                for name, r in renders.items()
            ),
        )

        baseline = render(frames, recipe.default_layers).seconds
        exportable = (*recipe.default_layers, "plant", "leaf")
        render(max(frames // 4, 1), exportable, keep=True)
        quarter = time_readers(dataset)
        render(frames, exportable, keep=True)
        print_table(
            (
                f"Command, {frames:,} frames",
                "Seconds",
                "Ratio",
                "Peak MB",
                "Peak MB, a quarter of the frames",
            ),
            ("render", f"{baseline:.1f}", "1.00×", "", ""),
            *(
                (
                    name,
                    f"{r.seconds:.1f}",
                    f"{r.seconds / baseline:.2f}×",
                    f"{r.peak_mb:.0f}",
                    f"{quarter[name].peak_mb:.0f}",
                )
                for name, r in time_readers(dataset).items()
            ),
        )


if __name__ == "__main__":
    main()
