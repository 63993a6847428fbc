"""Bags read from front to back, without their index.

A recorder writes the index last, so a robot that loses power leaves a bag that `rosbags` refuses to open.
"""

import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

ROS1_START, _MCAP_START = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"


class Message(NamedTuple):
    topic: str
    type: str
    received: int
    """Nanoseconds."""
    content: bytes


def scan(path: Path) -> Iterator[Message]:
    """A file's messages up to the first damage, where it ends or raises whatever the damage leads to."""
    with path.open("rb") as file:
        start = file.read(len(ROS1_START))
        if start == ROS1_START:
            yield from _ros1(file, {})
        elif start.startswith(_MCAP_START):
            file.seek(len(_MCAP_START))
            yield from _mcap(file, {}, {})
        else:
            yield from _sqlite(path)


def _size(file: BinaryIO) -> int:
    here, end = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(here)
    return end


def _sized(file: BinaryIO, length: str = "<I", whole: bool = True) -> bytes:
    """Bytes that follow their count, which damage may have made huge."""
    (count,) = struct.unpack(length, file.read(struct.calcsize(length)))
    left = _size(file) - file.tell()
    if whole and count > left:
        raise EOFError
    return file.read(min(count, left))


def _fields(header: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(header), {}
    while file.tell() < len(header):
        name, _, value = _sized(file).partition(b"=")
        fields[name] = value
    return fields


def _ros1(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Message]:
    from rosbags.rosbag1.reader import decompressors

    while file.tell() < _size(file):
        header = _fields(_sized(file))
        is_chunk = header[b"op"] == b"\x05"
        # An unfinished chunk claims to be empty, and its records follow it.
        body = _sized(file, whole=not is_chunk)
        if is_chunk and body:
            yield from _ros1(io.BytesIO(decompressors[header[b"compression"].decode()](body)), connections)
        elif header[b"op"] == b"\x07":
            kind = _fields(body)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == b"\x02":
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Message(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, body)


def _mcap(
    file: BinaryIO, types: dict[bytes, str], channels: dict[bytes, tuple[str, str]]
) -> Iterator[Message]:
    from rosbags.rosbag2.storage_mcap import DECOMPRESSORS

    while (op := file.read(1)) not in (b"", b"\x0f"):  # The end of the data.
        record = io.BytesIO(_sized(file, "<Q", whole=op != b"\x06"))
        if op == b"\x03":
            schema = record.read(2)
            types[schema] = _sized(record).decode()
        elif op == b"\x04":
            channel, schema = record.read(2), record.read(2)
            channels[channel] = _sized(record).decode(), types.get(schema, "")
        elif op == b"\x05":
            channel, received = struct.unpack("<2s4xQ8x", record.read(22))
            yield Message(*channels[channel], received, record.read())
        elif op == b"\x06":
            (size,) = struct.unpack("<16xQ4x", record.read(28))
            decompress = DECOMPRESSORS[_sized(record).decode()]
            yield from _mcap(io.BytesIO(decompress(_sized(record, "<Q", whole=False), size)), types, channels)


def _sqlite(path: Path) -> Iterator[Message]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Accepts a file shorter than its header says.
        topics = {key: rest for key, *rest in database.execute("SELECT id, name, type FROM topics")}
        for key, received, content in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            topic, kind = topics[key]
            yield Message(topic, kind, received, content)
