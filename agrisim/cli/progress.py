"""A progress bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from agrisim.wording import as_flags, counted

_LOG_SECONDS = 15


@contextmanager
def frame_progress() -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the frames done and the total."""
    if not sys.stderr.isatty():
        logged_at = time.monotonic()

        def log(done: int, total: int) -> None:
            nonlocal logged_at
            if time.monotonic() - logged_at > _LOG_SECONDS:
                logged_at = time.monotonic()
                print(f"{done:,} of {counted(total, 'frame')}", file=sys.stderr)

        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), "frames,", TimeRemainingColumn(), "left")
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, redirect_stdout=sys.stdout.isatty()
    ) as bar:

        def advance(done: int, total: int) -> None:
            # Starting at the first count keeps the frames of an earlier run out of the speed estimate.
            task = bar.task_ids[0] if bar.task_ids else bar.add_task("", total=total, completed=done)
            bar.update(task, completed=done)

        yield advance


def say(*lines: str) -> None:
    print(*map(as_flags, lines), sep="\n", file=sys.stderr, flush=True)


@contextmanager
def step_progress(title: str, total: int) -> Iterator[Callable[[int, float | None], None]]:
    """A bar on a terminal, and a line at every tenth in a log."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns: tuple[Any, ...] = (*Progress.get_default_columns(), MofNCompleteColumn(), "{task.fields[loss]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(title), total=total, loss="")

        def update(done: int, loss: float | None = None) -> None:
            text = "" if loss is None else f"loss {loss:.3f}"
            bar.update(task, completed=done, loss=text)
            if not console.is_terminal and total >= 100 and done % (total // 10) == 0:
                say(f"{title}: {done}/{total} {text}")

        yield update
