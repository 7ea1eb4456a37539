"""A number shared through memory, so that a process learns in nanoseconds that nobody wrote."""

import contextlib
import mmap
from pathlib import Path

_SIZE = 8


def open_beacon(path: Path | None, *, writable: bool) -> memoryview:
    """One integer: the token of the newest log entry.

    A writer sets it before it commits. So a process whose own token equals it has missed nothing, and
    one whose token differs asks the database. A stale or damaged beacon therefore costs time only.
    """
    if path is not None and writable:
        with path.open("a+b") as file:
            if file.tell() < _SIZE:
                file.truncate(_SIZE)
            return memoryview(mmap.mmap(file.fileno(), _SIZE)).cast("q")
    if path is not None:
        with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), _SIZE, access=mmap.ACCESS_READ)).cast("q")
    return memoryview(bytearray(b"\xff" * _SIZE)).cast("q")
