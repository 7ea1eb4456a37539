"""Numbers shared through memory, so that a process learns in nanoseconds that nobody wrote."""

import contextlib
import mmap
from pathlib import Path

_SIZE = 24


def open_beacon(path: Path | None, *, writable: bool) -> memoryview:
    """The first integer is the token of the newest log entry; the others are for `acknowledge`.

    A writer sets it before it commits. So a process whose own token equals it has missed nothing, and
    one whose token differs asks the database. A stale or damaged beacon therefore costs time only.
    """
    if path is not None and writable:
        with path.open("a+b", buffering=0) as file:
            # Written out, since on a full disk a store into a file's hole would kill the process.
            while file.tell() < _SIZE:
                file.write(bytes(_SIZE - file.tell()))
            return memoryview(mmap.mmap(file.fileno(), _SIZE)).cast("q")
    if path is not None:
        with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), _SIZE, access=mmap.ACCESS_READ)).cast("q")
    return memoryview(bytearray(b"\xff" * _SIZE)).cast("q")


def acknowledge(beacon: memoryview, position: int) -> None:
    """Record a commit outside the database. SQLite takes damage to its write-ahead log for the log's end."""
    beacon[1], beacon[2] = position, ~position


def acknowledged(beacon: memoryview) -> int:
    """A log position that was committed, or 0 if the beacon is new or damaged."""
    position, complement = beacon[1:]
    return position if position == ~complement else 0
