"""Latent semantic analysis: tf-idf vectors on their leading singular directions (Deerwester et al., 1990)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, svd
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Floats, Keys
from fenlei.features.counts import count_terms

_DIMENSIONS, _MOST_TERMS = 256, 30_000
_POWER_STEPS = 2
_NOISE = 1e-3  # Of the largest singular value.


class Lsa(NamedTuple):
    keys: Keys  # Sorted.
    directions: Array  # Terms by dimensions, times each term's idf; half floats.

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Zero for a text with no term of the fit."""
        counts = count_terms(texts)
        places = self.keys.searchsorted(counts.keys)
        known = np.flatnonzero(np.append(self.keys, np.uint64(0))[places] == counts.keys)
        return _damped(counts.of_terms(known).matrix) @ self.directions[places[known]].astype(np.float32)


def fit_lsa(texts: Sequence[str]) -> Lsa:
    counts = count_terms(texts)
    spreads = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
    kept = np.flatnonzero(spreads > 1)[:_MOST_TERMS]  # A term of one document links nothing.
    if not len(kept):
        return Lsa(counts.keys[:0], np.zeros((0, 1), np.float16))
    matrix, idf = _damped(counts.of_terms(kept).matrix), 1 + np.log(len(texts) / spreads[kept].astype(np.float32))
    matrix.data *= idf[matrix.indices]
    matrix.data /= np.sqrt(matrix.power(2).sum(axis=1)).repeat(np.diff(matrix.indptr))
    order = counts.keys[kept].argsort()
    return Lsa(counts.keys[kept][order], (_leading_directions(matrix) * idf[:, None])[order].astype(np.float16))


def _damped(counts: csr_array) -> csr_array:
    return csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def _leading_directions(matrix: csr_array) -> Floats:
    """Randomised (Halko et al., SIAM Review 2011, algorithm 4.4): SciPy's `svds` is slow for so many."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], min(_DIMENSIONS, *matrix.shape)), np.float32)
    for _ in range(_POWER_STEPS):
        basis = qr(matrix @ (matrix.T @ basis), mode="economic")[0]
    directions, values, _ = svd(matrix.T @ basis, full_matrices=False)
    return directions[:, values > _NOISE * values[0]]
