"""Videos and ROS bags, told from photos and opened."""

from pathlib import Path

from agrisim.errors import AgrisimError
from agrisim.io.bag_storage import ROS2_SUFFIXES, files_of
from agrisim.io.bags import Bag
from agrisim.io.shots import Recording
from agrisim.io.video import VIDEO_SUFFIXES, Video

_BAG_SUFFIXES = (".bag", ".bag.active", *ROS2_SUFFIXES)


def is_recording(path: Path) -> bool:
    """By names alone. A ROS 2 folder is one recording, so do not look for more inside it."""
    if not path.is_dir():
        return path.name.lower().endswith(VIDEO_SUFFIXES + _BAG_SUFFIXES) and path.is_file()
    # A recorder that was stopped short leaves no metadata.yaml, but it named its first file after the folder.
    if any((path / f"{path.name}_0{suffix}").is_file() for suffix in ROS2_SUFFIXES):
        return True
    return (path / "metadata.yaml").is_file() and bool(files_of(path))


def name_of(path: Path) -> str:
    """What a recording's results are called."""
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".active")).stem


def open_recording(path: Path, topic: str | None = None) -> Recording:
    """`topic` names a bag's image topic, or one for each band as in rgb=/a,nir=/b."""
    if not is_recording(path):
        fault = "is not a video or a ROS bag" if path.exists() else "does not exist"
        raise AgrisimError(f"{path} {fault}: give an MP4, MOV, AVI, MKV, .bag, .db3 or .mcap file")
    return Video(path) if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file() else Bag(path, topic)
