"""Taking over an output folder without harming what is in it, or another run."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from agrisim.datasets.files import is_litter
from agrisim.errors import AgrisimError

WORK = ".agrisim"


def first_entry(folder: Path) -> str | None:
    """The name of something that a person or another program put at this path, if anything."""
    if not folder.is_dir():
        return folder.name if folder.exists() else None
    with os.scandir(folder) as entries:
        return next((e.name for e in entries if e.name != WORK and not is_litter(e.name)), None)


@contextmanager
def locked_scratch(root: Path, name: str) -> Iterator[Path]:
    """An empty folder for one run's unfinished files. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout

    scratch = root / WORK / name
    scratch.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(scratch.with_suffix(".lock"), timeout=0))
        except Timeout:
            raise AgrisimError(f"another run is writing to {root}: wait for it to end") from None
        # What a killed run left half written goes now, and this run's when it ends.
        shutil.rmtree(scratch, ignore_errors=True)
        held.callback(shutil.rmtree, scratch, ignore_errors=True)
        scratch.mkdir(exist_ok=True)
        yield scratch


def refuse_occupied(out: Path) -> None:
    if first_entry(out):
        raise AgrisimError(f"{out} is not empty: give --out a new or empty folder")


@contextmanager
def staged(out: Path, name: str) -> Iterator[Path]:
    """A folder whose contents move into the new or empty `out` once all of them are complete."""
    refuse_occupied(out)
    with locked_scratch(out, name) as staging:
        refuse_occupied(out)
        yield staging
        # Folders first: once a file is there, so is all that it names.
        for entry in sorted(staging.iterdir(), key=Path.is_file):
            entry.rename(out / entry.name)
    shutil.rmtree(out / WORK, ignore_errors=True)
