"""What Dask costs: `render --scheduler` on this machine's cores, beside `render` alone.

./run install cluster && ./run python benchmarks/cluster.py
"""

import tempfile
from pathlib import Path

from distributed import LocalCluster
from measure import parser, print_table, render_command, run_agrisim

from agrisim.batch.hardware import usable_cores

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


def main() -> None:
    arguments = parser(__doc__, frames=200).parse_args()
    with tempfile.TemporaryDirectory() as work:
        run_agrisim(*render_command(arguments, Path(work, "warm"), 2))
        alone = run_agrisim(*render_command(arguments, Path(work, "alone"), arguments.frames))
        with LocalCluster(n_workers=usable_cores(), threads_per_worker=1, **LOOPBACK) as cluster:
            command = render_command(arguments, Path(work, "dask"), arguments.frames)
            dask = run_agrisim(*command, "--scheduler", cluster.scheduler_address)
    print_table(
        (f"{arguments.frames:,} frames, start to end", "Seconds", "Ratio"),
        ("`render`", f"{alone.seconds:.1f}", "1.00×"),
        ("`render --scheduler`", f"{dask.seconds:.1f}", f"{dask.seconds / alone.seconds:.2f}×"),
    )


if __name__ == "__main__":
    main()
