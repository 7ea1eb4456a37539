"""The products of a group of texts' common terms with all documents, which are most of the work of `knn`."""

from typing import NamedTuple

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Floats, Ints, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vectors import Vectors
from fenlei.methods.vector.postings import DENSE_FROM, Postings
from fenlei.methods.vector.products import add_products

TILE = 8 * LANES
# A term is common if one in so many documents has it. The margin keeps its list dense between fits.
_COMMON_FROM = DENSE_FROM - 1


class Ordered(NamedTuple):
    """CSR rows with the common terms first. No history changes this order, and so the rounding of a sum."""

    offsets: Longs
    terms: Ints
    weights: Floats
    starts: Longs  # Of the common terms' lists.
    middles: Longs  # By row: where its rare terms begin.
    tiled: Longs  # By row: the columns, in whole tiles, in which all its common terms' lists are dense.


@kernel
def common_first(index: Postings, vectors: Vectors, spreads: Ints, present: int) -> Ordered:
    size, rows = len(vectors.terms), len(vectors.offsets) - 1
    terms, weights, starts = np.empty(size, np.int32), np.empty(size, np.float32), np.empty(size, np.int64)
    middles, tiled = np.empty(rows, np.int64), np.empty(rows, np.int64)
    for row in range(rows):
        front, back = vectors.offsets[row], vectors.offsets[row + 1] - 1
        for at in range(vectors.offsets[row], vectors.offsets[row + 1]):
            terms[front] = terms[back] = vectors.terms[at]
            weights[front] = weights[back] = vectors.values[at]
            common = spreads[vectors.terms[at]] * _COMMON_FROM >= present + LANES
            front, back = front + common, back - (not common)
        dense = 2**31 if front > vectors.offsets[row] else 0
        for at in range(vectors.offsets[row], front):
            starts[at], dense = index.lists[terms[at]].start, min(dense, index.lists[terms[at]].dense)
        middles[row], tiled[row] = front, dense // TILE * TILE
    return Ordered(vectors.offsets, terms, weights, starts, middles, tiled)


@routine
def common_products(index: Postings, ordered: Ordered, first: int, stop: int, memory: Floats, width: int) -> None:
    """Begin the sums of a group of rows. Common terms' lists overflow the cache, so all rows take a tile in turn."""
    for low in range(0, width, TILE):
        for row in range(first, stop):
            if low < ordered.tiled[row]:
                common, sums = slice(ordered.offsets[row], ordered.middles[row]), memory[(row - first) * width :]
                _tile_products(index.values, ordered.starts[common], ordered.weights[common], sums, low)
    for row in range(first, stop):
        common, sums = slice(ordered.offsets[row], ordered.middles[row]), memory[(row - first) * width :][:width]
        for at in range(np.uint64(ordered.tiled[row]), np.uint64(width)):
            sums[at] = 0
        add_products(index, ordered.terms[common], ordered.weights[common], sums, ordered.tiled[row])


@routine
def _tile_products(values: Floats, starts: Longs, weights: Floats, sums: Floats, low: int) -> None:
    """Set a tile of `sums` as `add_products` would, from lists that are all dense there, with the sums in registers."""
    a = b = c = d = e = f = g = h = simd.zeros()
    for at in range(len(starts)):
        start, weight = starts[at] + low, weights[at]
        a = simd.add_scaled(a, simd.load(values, start), weight)
        b = simd.add_scaled(b, simd.load(values, start + LANES), weight)
        c = simd.add_scaled(c, simd.load(values, start + 2 * LANES), weight)
        d = simd.add_scaled(d, simd.load(values, start + 3 * LANES), weight)
        e = simd.add_scaled(e, simd.load(values, start + 4 * LANES), weight)
        f = simd.add_scaled(f, simd.load(values, start + 5 * LANES), weight)
        g = simd.add_scaled(g, simd.load(values, start + 6 * LANES), weight)
        h = simd.add_scaled(h, simd.load(values, start + 7 * LANES), weight)
    for part, lanes in enumerate((a, b, c, d, e, f, g, h)):
        simd.store(sums, low + part * LANES, lanes)
