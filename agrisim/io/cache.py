"""Results that follow from files' contents, kept between runs until a file's size or time changes."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

_MOST_BYTES = 256 * 2**20
_SMALL_FILE = 2**17  # bytes; hashed sooner than looked up
# A file system may keep times to two seconds, so a fresher file could change again and keep its time.
_SETTLED_NS = 2 * 10**9


def remembered(kind: str, paths: Sequence[Path], compute: Callable[[], str]) -> str:
    """What `compute` returned when these files were last as they are now. `kind` names the computation."""
    states = [path.stat() for path in paths]
    if any(time.time_ns() - state.st_mtime_ns < _SETTLED_NS for state in states):
        return compute()
    key = _hashed([kind, *(str(path.absolute()) for path in paths)])
    stamp = _hashed([(s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for s in states])
    if rows := _execute("SELECT value FROM results WHERE key = ? AND stamp = ?", key, stamp):
        return rows[0][0]
    value = compute()
    _execute("REPLACE INTO results VALUES (?, ?, ?)", key, stamp, value)
    return value


def file_digest(path: Path) -> str:
    """The SHA-256 of a whole file."""

    def compute() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return compute() if path.stat().st_size <= _SMALL_FILE else remembered("sha256", [path], compute)


def digest(facts: list) -> str:
    """A short name for some JSON values."""
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def _hashed(values: list) -> bytes:
    return hashlib.sha256(ascii(values).encode()).digest()[:16]


def _execute(statement: str, *values: bytes | str) -> list[tuple[str]]:
    """A cache that is read-only, busy or damaged only costs time."""
    store = platformdirs.user_cache_path("agrisim") / "files.sqlite"
    with suppress(sqlite3.Error, OSError):
        store.parent.mkdir(parents=True, exist_ok=True)
        if store.exists() and store.stat().st_size > _MOST_BYTES:
            store.unlink()
        with closing(sqlite3.connect(store, timeout=1, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, stamp, value)")
            return connection.execute(statement, values).fetchall()
    return []
