"""The exact K nearest documents, and their votes."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vectors import Vectors
from fenlei.methods.vector.postings import Postings
from fenlei.methods.vector.products import add_products
from fenlei.methods.vector.tiles import common_first, common_products

_BLOCK = 64
_LARGEST_GROUP, _GROUP_FLOATS = 64, 800_000


class Nearest(NamedTuple):
    """CSR rows of each text's neighbours, in no order. A document that shares no term with the text is never one."""

    offsets: Longs
    places: Ints
    cosines: Floats
    seats: Floats  # 1, except that the documents which tie for the last seats share them.


@kernel
def nearest(index: Postings, vectors: Vectors, spreads: Ints, present: int, documents: int, count: int) -> Nearest:
    """`documents` counts the index's columns, and `present` those that are not removed."""
    texts, blocks, count = len(vectors.offsets) - 1, documents // _BLOCK + 1, min(count, documents)
    width = blocks * _BLOCK
    group = max(min(texts, _LARGEST_GROUP, _GROUP_FLOATS // width), 1)
    memory = np.empty(group * width + LANES, np.float32)
    memory = memory[(LANES - np.int64(memory.ctypes.data) // 4 % LANES) % LANES :]
    ordered = common_first(index, vectors, spreads, present)
    peaks, heap = np.empty(blocks, np.int32), np.empty(count, np.int32)
    candidates, candidate_bits = np.empty(documents, np.int32), np.empty(documents, np.int32)
    offsets, found = np.zeros(texts + 1, np.int64), 0
    places, cosines, seats = np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, np.float32)
    for text in range(texts):
        if text % group == 0:
            common_products(index, ordered, text, min(text + group, texts), memory, width)
        sums, rare = memory[text % group * width :][:width], slice(ordered.middles[text], vectors.offsets[text + 1])
        add_products(index, ordered.terms[rare], ordered.weights[rare], sums, 0)
        # Floats that are not negative order as their bits do, and the maximum of integers vectorises.
        size = _candidates(sums.view(np.int32), peaks, heap, candidates, candidate_bits)
        last = _kth_largest(candidate_bits[:size], heap)
        above = ties = 0
        for value in candidate_bits[:size]:
            above += value > last
            ties += value == last
        if found + above + ties > len(places):
            room = max(2 * (found + above + ties), texts * count)
            places, cosines, seats = _grown(places, room), _grown(cosines, room), _grown(seats, room)
        for at in range(size):
            if candidate_bits[at] >= last:
                places[found], cosines[found] = candidates[at], sums[candidates[at]]
                seats[found] = 1 if candidate_bits[at] > last else (count - above) / ties
                found += 1
        offsets[text + 1] = found
    return Nearest(offsets, places[:found], cosines[:found], seats[:found])


@kernel
def _grown(array: Array, length: int) -> Array:
    grown = np.empty(length, array.dtype)
    for at in range(len(array)):
        grown[at] = array[at]
    return grown


@routine
def _candidates(bits: Ints, peaks: Ints, heap: Ints, candidates: Ints, candidate_bits: Ints) -> int:
    """List the documents that reach the K-th highest of the blocks' peaks, which the K nearest all do."""
    for block in range(len(peaks)):
        peak = np.int32(0)
        for at in range(_BLOCK):
            peak = max(peak, bits[np.uint64(block * _BLOCK + at)])
        peaks[block] = peak
    floor, size = max(_kth_largest(peaks, heap), 1), 0
    for block in range(len(peaks)):
        if peaks[block] >= floor:
            for at in range(block * _BLOCK, (block + 1) * _BLOCK):
                if bits[at] >= floor:
                    candidates[size], candidate_bits[size] = at, bits[at]
                    size += 1
    return size


@routine
def _kth_largest(values: Ints, heap: Ints) -> int:
    """K is the heap's length. Gives 0 if fewer values are positive."""
    for at in range(len(heap)):
        heap[at] = 0
    for value in values:
        if value > heap[0]:
            at, child = 0, 1
            while child < len(heap):
                child += child + 1 < len(heap) and heap[child + 1] < heap[child]
                if heap[child] >= value:
                    break
                heap[at], at, child = heap[child], child, 2 * child + 1
            heap[at] = value
    return heap[0]


@routine
def _similarity(cosine: float, euclidean: bool) -> float:
    """Vectors of length 1 lie √(2 − 2·cosine) apart, and √2 if they share no term."""
    return 1 - np.sqrt(max(1.0 - cosine, 0.0)) if euclidean else cosine


@kernel
def votes(found: Nearest, weights: Array, euclidean: bool, share: bool) -> tuple[Array, Array]:
    """Each neighbour's similarity, and what it adds to the score of each of its labels."""
    similarities, cast = np.empty(len(found.places)), np.empty(len(found.places))
    for text in range(len(found.offsets) - 1):
        start, stop, total = found.offsets[text], found.offsets[text + 1], 0.0
        for at in range(start, stop):
            similarity = similarities[at] = _similarity(found.cosines[at], euclidean)
            cast[at] = found.seats[at] * weights[found.places[at]] * (similarity**3 if share else similarity)
            total += cast[at]
        if share and total > 0:
            for at in range(start, stop):
                cast[at] /= total
    return similarities, cast


@kernel
def count_votes(
    found: Nearest, cast: Array, label_offsets: Longs, label_columns: Longs, columns: Longs, width: int, scores: Floats
) -> None:
    sums = np.empty(width)
    for text in range(len(scores)):
        sums[:] = 0
        for at in range(found.offsets[text], found.offsets[text + 1]):
            for own in range(label_offsets[found.places[at]], label_offsets[found.places[at] + 1]):
                sums[label_columns[own]] += cast[at]
        for label in range(len(columns)):
            scores[text, label] = sums[columns[label]]
