"""The image messages of a ROS 1 or ROS 2 bag, through `rosbags`."""

import functools
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agrisim.extras import require
from agrisim.io.bag_scan import ROS1_START, Message, scan
from agrisim.io.find import contents_of
from agrisim.io.ros_images import IMAGE_TYPES
from agrisim.io.shots import DamagedRecording

ROS2_SUFFIXES = (".db3", ".mcap")


def files_of(path: Path) -> list[Path]:
    """Those that hold a recording's data, in order."""
    if not path.is_dir():
        return [path]
    others = contents_of(path).others
    return [file for file in others if file.name.lower().removesuffix(".zstd").endswith(ROS2_SUFFIXES)]


@functools.cache
def _typestore(ros1: bool) -> Any:
    """Image messages are the same in every release, so the bag's own definitions need no parsing."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)


class Storage:
    """Damage shows as any exception of the library, its decompressors or SQLite, so all are caught."""

    def __init__(self, path: Path) -> None:
        require("ros", "rosbags")
        self.path, self.damaged, self._indexed = path, False, True
        self.counts: Counter[str] = Counter()
        """The messages of each image topic."""
        self._ros1 = False
        try:
            if not path.is_dir():
                with path.open("rb") as file:
                    self._ros1 = file.read(len(ROS1_START)) == ROS1_START
        except OSError as error:
            raise DamagedRecording(f"{path} cannot be read: {error.strerror}") from None
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    if connection.msgtype in IMAGE_TYPES and connection.msgcount:
                        self.counts[connection.topic] += connection.msgcount
        except Exception:  # Also for a name in capitals, or a folder without metadata.yaml.
            self._indexed = False
            self.counts = Counter(message.topic for message in self._scanned())
            if not self.counts:
                raise DamagedRecording(f"{path} is damaged or not a ROS bag: replace or remove it") from None

    def _reader(self) -> Any:
        from rosbags import rosbag1, rosbag2

        return (rosbag1 if self._ros1 else rosbag2).Reader(self.path)

    def _scanned(self) -> Iterator[Message]:
        for file in files_of(self.path):
            try:
                yield from (message for message in scan(file) if message.type in IMAGE_TYPES)
            except Exception:
                self.damaged = True

    def messages(self, topic: str) -> Iterator[Message]:
        if not self._indexed:
            yield from (message for message in self._scanned() if message.topic == topic)
            return
        try:
            with self._reader() as reader:
                own = [c for c in reader.connections if c.topic == topic and c.msgtype in IMAGE_TYPES]
                for connection, received, content in reader.messages(own):
                    yield Message(topic, connection.msgtype, received, content)
        except Exception:
            self.damaged = True

    def parsed(self, message: Message) -> Any:
        """None if it is damaged."""
        store = _typestore(self._ros1)
        with suppress(Exception):
            return (store.deserialize_ros1 if self._ros1 else store.deserialize_cdr)(
                message.content, message.type
            )
        return None
