"""Named arrays in one checksummed file, swapped in by rename.

The file is a line of JSON with its own hash, the arrays, each starting on a cache line, and the XXH3 hash of all that.
"""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from fenlei.compute.arrays import CACHE_LINE, Array, aligned_zeros

_HASH_SIZE = 8
_READ_SIZE = 2**19


def write_snapshot(path: Path, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """The caller holds the lock that makes it the only writer."""
    layout = {name: [np.lib.format.dtype_to_descr(array.dtype), array.shape] for name, array in arrays.items()}
    header = _sealed(json.dumps({"facts": facts, "layout": layout}).encode() + b"\n")
    checksum, partial = xxhash.xxh3_64(), path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            for block in (memoryview(header), *(array.ravel().view(np.uint8).data for array in arrays.values())):
                for part in (block, memoryview(bytes(-len(block) % CACHE_LINE))):
                    checksum.update(part)
                    file.write(part)
            file.write(checksum.digest())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_snapshot(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """Raises `ValueError` if the file is not as it was written.

    The arrays are read and not mapped. The checksum touches every page anyway, and private memory gets huge pages.
    """
    with path.open("rb") as file:
        header = file.readline()
        file.seek(0)
        content = aligned_zeros(max(os.fstat(file.fileno()).st_size - _HASH_SIZE, 0), np.uint8)
        checksum = xxhash.xxh3_64()
        for start in range(0, len(content), _READ_SIZE):
            piece = content[start : start + _READ_SIZE].data
            file.readinto(piece)
            checksum.update(piece)
        if file.read() != checksum.digest():
            raise ValueError("Its checksum does not match.")
    described, arrays, stop = _described(header), {}, len(header)
    for name, (description, shape) in described["layout"].items():
        dtype = np.lib.format.descr_to_dtype(description)
        start = stop + -stop % CACHE_LINE
        stop = start + math.prod(shape) * dtype.itemsize
        arrays[name] = content[start:stop].view(dtype).reshape(shape)
    return described["facts"], arrays


def peek_snapshot(path: Path) -> dict[str, Any]:
    """The facts alone. The arrays may still be damaged."""
    with path.open("rb") as file:
        return dict(_described(file.readline())["facts"])


def _sealed(line: bytes) -> bytes:
    return b"%s %s" % (xxhash.xxh3_64_hexdigest(line).encode(), line)


def _described(header: bytes) -> Any:
    line = header.partition(b" ")[2]
    if _sealed(line) != header:
        raise ValueError("Its header was altered.")
    return json.loads(line)
