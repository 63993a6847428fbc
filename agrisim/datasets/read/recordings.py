"""The videos and ROS bags at a path."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agrisim.datasets.read.listing import prune, refuse_predictions
from agrisim.errors import AgrisimError
from agrisim.io.find import fold, walk
from agrisim.io.recordings import is_recording, name_of


class Recordings(NamedTuple):
    paths: dict[str, Path]
    """By name, which starts at the folder that was searched."""
    among_images: bool


def find_recordings(root: Path) -> Recordings:
    """One recording, or those in a folder and its subfolders. A phone's live photo is none."""
    if is_recording(root):
        return Recordings({name_of(root): root}, False)
    if not root.is_dir():
        return Recordings({}, False)
    found: dict[str, tuple[str, Path]] = {}
    among_images = False
    refuse_predictions(root)
    for folder, contents in walk(root):
        prune(folder, contents)
        among_images |= bool(contents.images)
        live = {f"{fold(image.stem)}.mov" for image in contents.images}
        own = [
            p for p in (*contents.others, *contents.folders) if is_recording(p) and fold(p.name) not in live
        ]
        contents.folders[:] = [path for path in contents.folders if path not in own]
        for path in own:
            name = str(PurePosixPath(*folder.relative_to(root).parts, name_of(path)))
            if (first := found.setdefault(fold(name), (name, path))[1]) != path:
                raise AgrisimError(f"{first} and {path} name the same recording: rename one")
    return Recordings(dict(found.values()), among_images)
