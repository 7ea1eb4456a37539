"""Dual coordinate descent over a whole corpus."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Flags, Floats, Ints, aligned_zeros
from fenlei.compute.jit import kernel
from fenlei.compute.simd import LANES
from fenlei.compute.threads import thread_map
from fenlei.features.counts import sparse_rows
from fenlei.methods.linear.step import NEGLIGIBLE, OFFSET, dual_change

_TOLERANCE = 0.08
_MOST_ROUNDS = 30
_MOST_SHORT_SWEEPS = 20
_LOOKAHEAD = 32
# Dropping smaller weights keeps rows sparse, and moves a score by about this much at most.
_SMALLEST_WEIGHT = 0.01


class Problem(NamedTuple):
    """The documents' vectors as CSR arrays, and for each its ‖x‖² and its ridge."""

    offsets: Array
    columns: Ints
    values: Floats
    squares: Floats
    ridges: Floats


def solve(problem: Problem, width: int, memberships: csr_array) -> tuple[csr_array, csr_array]:
    """w, features by labels, and β, documents by labels.

    Labels are independent. Each task takes a vector register's worth, so a feature's weights are one cache line.
    """
    label_count = memberships.shape[1]
    by_label = memberships.tocsc()

    def solve_block(labels: Array) -> tuple[csr_array, csr_array]:
        positive = np.ascontiguousarray(by_label[:, labels].toarray(), bool)
        betas, weights = np.zeros(positive.shape, np.float32), aligned_zeros(width * LANES, np.float32)
        _descend(problem, positive, betas, weights)
        return sparse_rows(*_large_weights(weights), len(labels)), csr_array(betas)

    blocks = thread_map(solve_block, np.array_split(np.arange(label_count), -(-label_count // LANES)))
    weights, betas = zip(*blocks, strict=True)
    return hstack(weights, format="csr"), hstack(betas, format="csr")


def _descend(problem: Problem, positive: Flags, betas: Floats, weights: Floats) -> None:
    """Sweep all documents, then those that were off, until a sweep of all finds none."""
    shuffler = np.random.default_rng(0)
    violations = np.empty(len(betas), np.float32)
    for _ in range(_MOST_ROUNDS):
        active = shuffler.permutation(len(betas))
        _sweep(problem, active, positive, betas, weights, violations)
        if violations.max() < _TOLERANCE:
            return
        for _ in range(_MOST_SHORT_SWEEPS):
            active = shuffler.permutation(active[violations[active] > _TOLERANCE / 4])
            _sweep(problem, active, positive, betas, weights, violations)
            if violations.max() < _TOLERANCE:
                break


@kernel
def _sweep(problem: Problem, order: Array, positive: Flags, betas: Floats, weights: Floats, violations: Floats) -> None:
    """Re-solve each document in `order` for all labels of the block, and note how far off it was."""
    products, changes = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
    for document in order:
        start, stop = problem.offsets[document], problem.offsets[document + 1]
        columns, values = problem.columns[start:stop], problem.values[start:stop]
        total = simd.zeros()
        for at in range(len(columns)):
            simd.prefetch(weights, columns[np.uint64(min(at + _LOOKAHEAD, len(columns) - 1))] * LANES)
            total = simd.add_scaled(total, simd.load(weights, columns[at] * LANES), values[at])
        simd.store(products, 0, total)

        square, ridge = problem.squares[document], problem.ridges[document]
        largest = 0.0
        for label in range(betas.shape[1]):
            score, beta = products[label] + OFFSET, betas[document, label]
            changes[label] = dual_change(score, beta, positive[document, label], square, ridge)
            largest = max(largest, abs(changes[label]))
        violations[document] = largest * (square + ridge)
        if violations[document] < NEGLIGIBLE:
            continue
        for label in range(betas.shape[1]):
            betas[document, label] += changes[label]
        change = simd.load(changes, 0)
        for at in range(len(columns)):
            row = columns[at] * LANES
            simd.store(weights, row, simd.add_scaled(simd.load(weights, row), change, values[at]))


@kernel
def _large_weights(weights: Floats) -> tuple[Ints, Ints, Floats]:
    sizes = np.zeros(len(weights) // LANES, np.int32)
    labels, values = np.empty(len(weights) + 1, np.int32), np.empty(len(weights) + 1, np.float32)
    kept = 0
    for feature in range(len(sizes)):
        before = kept
        for label in range(LANES):
            labels[kept], values[kept] = label, weights[feature * LANES + label]
            kept += abs(values[kept]) >= _SMALLEST_WEIGHT
        sizes[feature] = kept - before
    return sizes, labels[:kept], values[:kept]
