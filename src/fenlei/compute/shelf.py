"""Arrays that are written once and read many times: in memory up to a budget, and past it in a temporary file."""

import mmap
import tempfile
import threading
import weakref
from typing import IO, Any, NamedTuple

import numpy as np

from fenlei.compute.arrays import CACHE_LINE, Array
from fenlei.errors import StoreError

MEMORY_BUDGET = 512 * 2**20  # In bytes, for each shelf.


class Spilled(NamedTuple):
    shelf: Shelf  # Its file lasts as long as any array in it.
    offset: int
    dtype: np.dtype[Any]
    length: int

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has no way to the file, and gets the array itself."""
        return np.asarray, (taken(self),)


Shelved = Array | Spilled


class Shelf:
    """The file has no name, so nothing is left of it however the process ends."""

    def __init__(self) -> None:
        self._room, self._lock = MEMORY_BUDGET, threading.Lock()
        self.file: IO[bytes] | None = None

    def put(self, array: Array) -> Shelved:
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return array
            try:
                return self._spill(array)
            except OSError as error:
                raise StoreError(
                    f"Cannot write a temporary file for training ({error.strerror}). "
                    "Free some space, or set TMPDIR to a folder that has more."
                ) from error

    def _spill(self, array: Array) -> Spilled:
        if self.file is None:
            self.file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self.file.close)
        offset = self.file.seek(0, 2)
        self.file.write(array.data)
        self.file.write(bytes(-array.nbytes % CACHE_LINE))
        self.file.flush()
        return Spilled(self, offset, array.dtype, len(array))


def taken(shelved: Shelved) -> Array:
    """The array, to be read only. A spilled one takes memory only while it is held, and only for the parts read."""
    if not isinstance(shelved, Spilled):
        return shelved
    shelf, offset, dtype, length = shelved
    assert shelf.file is not None
    # Copy-on-write, since Numba would compile each kernel once more for an array that is marked read-only.
    start = offset - offset % mmap.ALLOCATIONGRANULARITY
    size = offset - start + length * dtype.itemsize
    mapped = mmap.mmap(shelf.file.fileno(), size, access=mmap.ACCESS_COPY, offset=start)
    return np.frombuffer(mapped, dtype, length, offset - start)
