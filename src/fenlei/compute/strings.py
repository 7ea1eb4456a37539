"""Lists of Python strings to arrays, through functions of CPython's stable ABI."""

import numpy as np
from numba import types

from fenlei.compute.arrays import Array, Longs
from fenlei.compute.jit import kernel_with_gil, routine

# Objects travel as their addresses. The GIL keeps the list as it is, and the functions check types and bounds.
_item = types.ExternalFunction("PyList_GetItem", types.intp(types.intp, types.intp))
_length = types.ExternalFunction("PyUnicode_GetLength", types.intp(types.intp))
_copy = types.ExternalFunction("PyUnicode_AsUCS4", types.intp(types.intp, types.uintp, types.intp, types.intc))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())


def lengths_of(texts: list[str]) -> Longs | None:
    """None if anything in the list is not a string."""
    lengths = np.empty(len(texts), np.int64)
    return lengths if _measure(id(texts), lengths) else None


def code_points_of(texts: list[str], lengths: Longs) -> Array:
    """The texts end to end."""
    return _copy_texts(id(texts), lengths)


@kernel_with_gil
def _measure(texts: int, lengths: Longs) -> bool:
    for at in range(len(lengths)):
        text = _item(texts, at)
        lengths[at] = _length(text) if text else -1
        if lengths[at] < 0:
            _clear_error()
            return False
    return True


@kernel_with_gil
def _copy_texts(texts: int, lengths: Longs) -> Array:
    total = 0
    for length in lengths:
        total += length
    codes = np.empty(total, np.uint32)
    start = 0
    for at in range(len(lengths)):
        text = _item(texts, at)
        if not text or not copy_text(text, codes, start, lengths[at]):
            _clear_error()
            raise RuntimeError("The list of texts changed while it was read.")
        start += lengths[at]
    return codes


@routine
def copy_text(text: int, codes: Array, start: int, length: int) -> bool:
    """Needs the GIL. False, with CPython's error set, unless it is a string of this length at most."""
    return bool(_copy(text, codes.ctypes.data + np.uintp(codes.itemsize * start), length, 0))
