"""Products of vectors with an inverted index."""

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Floats, Ints, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vectors import Vectors
from fenlei.methods.vector.postings import Postings, first_from

_LOOKAHEAD, _PREFETCHED_ENTRIES = 8, 128
# Even a term that says nothing about the labels counts a little, so that a known text is never the zero vector.
_LEAST_CONCENTRATION = 0.01


@routine
def add_products(index: Postings, terms: Ints, weights: Floats, sums: Floats, low: int) -> None:
    """Add these terms' products with the columns from `low` on, a multiple of `LANES`, to `sums`.

    Each sum takes the terms in the order given, dense or not, so its rounding does not depend on the index's history.
    """
    columns, values, last = index.columns, index.values, len(terms) - 1
    for at in range(len(terms)):
        simd.prefetch(index.lists, terms[np.uint64(min(at + 2 * _LOOKAHEAD, last))])
        ahead = index.lists[np.uint32(terms[np.uint64(min(at + _LOOKAHEAD, last))])]
        for line in range(0, min(ahead.size, _PREFETCHED_ENTRIES), LANES):
            simd.prefetch(columns, ahead.start + line)
            simd.prefetch(values, ahead.start + line)
        own, weight = index.lists[np.uint32(terms[at])], weights[at]
        start, first, stop = own.start, own.start + own.dense, own.start + own.size
        for lane in range(low, own.dense, LANES):
            simd.store(sums, lane, simd.add_scaled(simd.load(sums, lane), simd.load(values, start + lane), weight))
        if low > own.dense:
            first = first_from(columns, first, stop, low)
        for entry in range(np.uint64(first), np.uint64(stop)):
            sums[np.uint32(columns[entry])] += weight * values[entry]


@kernel
def label_scores(index: Postings, vectors: Vectors, width: int, columns: Longs, lines: Array, scores: Floats) -> None:
    """score = a·product + b·(sum of the vector) + c, where `lines` has the rows a, b and c, by label."""
    sums = np.empty(width, np.float32)
    for row in range(len(scores)):
        sums[:] = 0
        start, stop, mass = vectors.offsets[row], vectors.offsets[row + 1], 0.0
        add_products(index, vectors.terms[start:stop], vectors.values[start:stop], sums, 0)
        for at in range(start, stop):
            mass += vectors.values[at]
        for label in range(len(columns)):
            scores[row, label] = lines[0, label] * sums[columns[label]] + lines[1, label] * mass + lines[2, label]


@kernel
def concentrate(profiles: Postings, terms: Ints, spreads: Ints, worths: Array, labels: int, factors: Floats) -> None:
    """Multiply each term's factor by 1 − H₂(labels | term) / ln(labels), where H₂ = −ln Σ p² (Rényi's entropy).

    p follows the term's totals, each times its column's worth. It is smoothed by one document spread over all labels.
    """
    if labels < 2:
        return
    even, scale, last = 1 / labels, np.float32(1 / np.log(labels)), len(terms) - 1
    for at in range(len(terms)):
        simd.prefetch(profiles.lists, terms[np.uint64(min(at + 4 * _LOOKAHEAD, last))])
        ahead = profiles.lists[np.uint32(terms[np.uint64(min(at + 2 * _LOOKAHEAD, last))])]
        simd.prefetch(profiles.totals, ahead.start)
        simd.prefetch(profiles.totals, ahead.start + ahead.size - 1)
        simd.prefetch(profiles.columns, ahead.start)
        own, spread = profiles.lists[np.uint32(terms[at])], np.float64(spreads[np.uint32(terms[at])])
        total = squares = 0.0
        for column in range(np.uint64(own.dense)):
            share = profiles.totals[np.uint64(own.start) + column] * worths[column]
            total += share
            squares += share * share
        for entry in range(np.uint64(own.start + own.dense), np.uint64(own.start + own.size)):
            share = profiles.totals[entry] * worths[np.uint32(profiles.columns[entry])]
            total += share
            squares += share * share
        purity = squares / (total * total) if total > 0 else even
        purity = (purity * spread * spread + (2 * spread + 1) * even) / (spread + 1) ** 2
        factors[at] *= max(np.float32(1) + np.log(np.float32(purity)) * scale, np.float32(_LEAST_CONCENTRATION))


@kernel
def term_products(index: Postings, vector: Vectors, factors: Array) -> Array:
    """Each term's part in the sum of one vector's products with the columns, each column times its factor."""
    parts = np.zeros(len(vector.terms))
    for at in range(len(parts)):
        own = index.lists[vector.terms[at]]
        for entry in range(own.start, own.start + own.size):
            parts[at] += vector.values[at] * index.values[entry] * factors[index.columns[entry]]
    return parts


@kernel
def recount(index: Postings, moments: Array) -> None:
    """Work out each column's sum of totals, and of their squares, afresh."""
    moments[:] = 0
    for own in index.lists:
        for entry in range(own.start, own.start + own.size):
            moments[index.columns[entry], 0] += index.totals[entry]
            moments[index.columns[entry], 1] += index.totals[entry] ** 2
