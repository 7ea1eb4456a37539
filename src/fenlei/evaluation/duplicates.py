"""Copies and near-copies among many texts, by MinHash over their terms (Broder, 1997)."""

from collections.abc import Iterator

import numpy as np

from fenlei.compute.arrays import Array, Ints, Keys
from fenlei.compute.jit import kernel
from fenlei.features.counts import TermCounts

NEAR = 0.8
# Two texts that are NEAR share a band with a chance of 99.8%.
_BANDS, _HASHES_A_BAND = 12, 4
_MOST_COMPARED = 8


def near_pairs(counts: TermCounts, groups: Array) -> Iterator[tuple[int, int, float]]:
    """Rows of different groups whose sets of terms have a Jaccard similarity of `NEAR` or more, with that figure."""
    matrix = counts.matrix
    multipliers = np.random.default_rng(0).integers(2**31, size=_BANDS * _HASHES_A_BAND, dtype=np.uint32) * 2 + 1
    minima = _minima(matrix.indptr, matrix.indices, counts.keys, multipliers)
    rows, candidates = np.flatnonzero(np.diff(matrix.indptr)), set[tuple[int, int]]()
    for band in np.split(minima[rows], _BANDS, axis=1):
        signatures = (band.astype(np.uint64) * multipliers[:_HASHES_A_BAND]).sum(axis=1)
        order = np.lexsort((groups[rows], signatures))
        # Sorted by group within a bucket, so that a bucket of many copies gives few pairs.
        first_of_group = np.append(True, (np.diff(signatures[order]) != 0) | (np.diff(groups[rows][order]) != 0))[
            : len(order)
        ]
        ranked, buckets = rows[order[first_of_group]], signatures[order[first_of_group]]
        for distance in range(1, _MOST_COMPARED + 1):
            alike = buckets[distance:] == buckets[:-distance]
            candidates.update(zip(ranked[:-distance][alike].tolist(), ranked[distance:][alike].tolist(), strict=True))
    for pair in sorted(candidates):
        one, other = (matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]] for row in pair)
        shared = len(np.intersect1d(one, other, assume_unique=True))
        if (similarity := shared / (len(one) + len(other) - shared)) >= NEAR:
            yield *pair, similarity


@kernel
def _minima(offsets: Array, terms: Ints, keys: Keys, multipliers: Array) -> Array:
    minima = np.full((len(offsets) - 1, len(multipliers)), 2**32 - 1, np.uint32)
    for row in range(len(minima)):
        least = minima[row]
        for term in terms[offsets[row] : offsets[row + 1]]:
            key = np.uint32(keys[term] >> np.uint64(32))
            for at in range(len(multipliers)):
                least[at] = min(least[at], np.uint32(key * multipliers[at]))
    return minima
