"""Array types, and arrays that start on a cache line and can grow."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]

CACHE_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that a row of 64 bytes costs one miss and not two."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


def with_room(array: Array, length: int) -> Array:
    """The array if it has `length` rows, else a copy padded with zeros and room to spare."""
    if len(array) >= length:
        return array
    grown = aligned_zeros((length + length // 2, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
