"""The training stream at half the size, beside `agrisim render` at full size, in frames a second.

./run python benchmarks/stream.py
"""

import tempfile
import time
from pathlib import Path

from measure import parser, print_table, recipe_of, render_command, run_agrisim
from torch.utils.data import DataLoader

from agrisim.batch.hardware import usable_cores
from agrisim.stream import FieldStream


def main() -> None:
    arguments = parser(__doc__, frames=200).parse_args()
    recipe = recipe_of(arguments)
    with tempfile.TemporaryDirectory() as work:
        seconds = run_agrisim(*render_command(arguments, Path(work, "set"), arguments.frames)).seconds
    to_disk = arguments.frames / seconds

    width, height = (side // 2 for side in recipe.size)
    halved = recipe.with_values({"camera.image_width": width, "camera.image_height": height})
    started = time.perf_counter()
    loader = DataLoader(FieldStream(halved, 3 * arguments.frames), batch_size=4, num_workers=usable_cores())
    streamed = sum(len(batch["label"]) for batch in loader) / (time.perf_counter() - started)
    print_table(
        ("Start to end", "Frames a second", "Ratio"),
        (f"`agrisim render`, {arguments.size}", f"{to_disk:.1f}", "1×"),
        (
            f"`FieldStream` in a `DataLoader`, {width}x{height}",
            f"{streamed:.1f}",
            f"{streamed / to_disk:.1f}×",
        ),
    )


if __name__ == "__main__":
    main()
