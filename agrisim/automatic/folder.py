"""The folder of `auto`. People edit its recipe and labels, so no run replaces what an earlier one wrote."""

import itertools
import shutil
from pathlib import Path

from agrisim.io.marker import MARKER
from agrisim.io.output import WORK as LOCKS
from agrisim.io.output import OutputFolder

MODEL, PHOTOS, PREDICTIONS, WORK = "model", "photos", "predictions", "unfinished"
_EARLIER = "earlier-"


def begin(output: OutputFolder) -> Path | None:
    """Go on with an unfinished run of the same settings, or else move all aside. Returns where to."""
    if output.has(f"{WORK}/started"):
        return None
    shutil.rmtree(output.root / WORK, ignore_errors=True)
    kept = (MARKER, LOCKS)
    entries = [e for e in output.root.iterdir() if e.name not in kept and not e.name.startswith(_EARLIER)]
    aside = next(path for n in itertools.count(1) if not (path := output.root / f"{_EARLIER}{n}").exists())
    for entry in entries:
        aside.mkdir(exist_ok=True)
        entry.rename(aside / entry.name)
    output.write(f"{WORK}/started", b"")
    return aside if entries else None


def keep_photos(folder: Path, output: OutputFolder) -> None:
    """The band folders of frames or tiles."""
    for band in filter(Path.is_dir, folder.glob("[!.]*")):
        shutil.copytree(band, output.root / PHOTOS / band.name, dirs_exist_ok=True)
