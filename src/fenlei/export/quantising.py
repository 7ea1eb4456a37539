"""Plain weights to the arrays of a file, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.methods.plain import Plain

# Steps on each side of 0, for a row's largest weight. A table gains no accuracy from more.
_STEPS = {"table": 31, "vector": 127}
_TYPES = {"keys": "<u8", "squares": "<f4", "scales": "<f4", "sizes": "<u4", "labels": "<u4", "steps": "|i1"}
# No sum of so large numbers over a text's terms leaves float32.
_LARGEST = 1e15


def quantised(plain: Plain) -> dict[str, Array]:
    plain = plain.of_terms(plain.keys.argsort())
    scales = _rounded(plain.by_row(np.maximum, np.abs(plain.weights)) / _STEPS[plain.form])
    units = np.maximum(scales, np.finfo(np.float32).tiny).repeat(plain.sizes)
    steps: Array = np.round(plain.weights / units).clip(-127, 127)
    plain = plain._replace(weights=steps).of_entries(steps != 0)
    gaps = np.diff(plain.labels, prepend=0)
    firsts = plain.offsets[:-1][plain.sizes > 0]
    gaps[firsts] = plain.labels[firsts]
    arrays: tuple[Array, ...] = (
        np.diff(plain.keys, prepend=np.uint64(0)),
        _rounded(plain.squares),
        scales,
        plain.sizes,
        gaps,
        plain.weights,
    )
    return {name: array.astype(dtype) for (name, dtype), array in zip(_TYPES.items(), arrays, strict=True)}


def restored(arrays: Mapping[str, Array], form: str, parameters: dict[str, Any], label_count: int) -> Plain:
    """Raises `ValueError` on arrays that could lead a kernel astray."""
    if any(arrays[name].dtype.str != dtype for name, dtype in _TYPES.items()):
        raise ValueError("an array has the wrong type")
    key_gaps, squares, scales, sizes, gaps, steps = (arrays[name] for name in _TYPES)
    keys, offsets = key_gaps.cumsum(), np.append(0, sizes.cumsum(dtype=np.int64))
    if not len(keys) == len(squares) == len(scales) == len(sizes) or not offsets[-1] == len(gaps) == len(steps):
        raise ValueError("its arrays differ in length")
    if not (keys[:1].all() and (keys[1:] > keys[:-1]).all()):
        raise ValueError("its terms are out of order")
    if not ((squares > 0) & (squares < _LARGEST) & (np.abs(scales) < _LARGEST)).all():
        raise ValueError("a weight is out of range")
    running = np.append(0, gaps.cumsum(dtype=np.int64))
    labels = running[1:] - running[offsets[:-1]].repeat(sizes)
    repeated = gaps == 0
    repeated[offsets[:-1][sizes > 0]] = False
    if labels.max(initial=0) >= label_count or repeated.any():
        raise ValueError("a row's labels do not fit")
    return Plain(form, keys, squares, offsets, labels.astype(np.int32), steps * scales.repeat(sizes), parameters)


def _rounded(values: Array) -> Floats:
    """To eight significant bits. The two bytes of zeros then take no room."""
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + np.uint32(0x8000)) & np.uint32(0xFFFF0000)).view(np.float32)
