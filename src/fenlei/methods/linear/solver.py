"""Dual coordinate descent over a whole corpus, block by block.

A document's vector is x = scale · values · weights. The solver keeps v = w · weights and not w, so that the stored
values need no weighting: w·x = scale · v·values. These are also the rows that the scorer adds up.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from fenlei.compute import simd
from fenlei.compute.arrays import CACHE_LINE, Array, Flags, Floats, Ints, Longs, aligned_zeros
from fenlei.compute.jit import kernel
from fenlei.compute.simd import LANES
from fenlei.compute.threads import available_cores, thread_map
from fenlei.features.blocks import Block, Blocks
from fenlei.features.sparse import sparse_rows
from fenlei.methods.linear.start import Start
from fenlei.methods.linear.step import NEGLIGIBLE, OFFSET, dual_change

TOLERANCE = 0.2
_MOST_ROUNDS = 30
_MOST_SHORT_SWEEPS = 20
_LOOKAHEAD = 96
# Dropping smaller weights keeps rows sparse, and moves a score by about this much at most.
_SMALLEST_WEIGHT = 0.01
# In bytes. Each thread has a cache line for every feature and every document, so a large problem gets fewer threads.
_MEMORY_FOR_THREADS = 2 * 2**30


class Problem(NamedTuple):
    vectors: Blocks
    squares: Floats  # Of each feature's weight.
    scales: Floats  # By document, as are the rest.
    lengths: Floats  # ‖x‖².
    ridges: Floats
    memberships: csr_array
    start: Start


class _Documents(NamedTuple):
    """Those of one block, for one group of labels."""

    scales: Floats
    lengths: Floats
    ridges: Floats
    positive: Flags
    betas: Floats
    violations: Floats


def solve(problem: Problem) -> tuple[csr_array, csr_array]:
    """v, features by labels, and β, documents by labels."""

    def solve_group(labels: Longs) -> tuple[csr_array, csr_array]:
        betas = np.zeros((len(problem.vectors), LANES), np.float32)
        rows = starting_rows(problem.start, labels)
        descend(problem, labels, betas, rows)
        return large_weights(rows, problem.squares, len(labels)), csr_array(betas[:, : len(labels)])

    affordable = _MEMORY_FOR_THREADS // (CACHE_LINE * (problem.vectors.width + len(problem.vectors)))
    groups = label_groups(problem.memberships.shape[1])
    rows, betas = zip(*thread_map(solve_group, groups, min(max(affordable, 1), available_cores())), strict=True)
    return hstack(rows, format="csr"), hstack(betas, format="csr")


def label_groups(label_count: int) -> list[Longs]:
    """Labels are independent. A group is a vector register's worth, so a feature's weights are one cache line."""
    return np.array_split(np.arange(label_count), -(-label_count // LANES))


def starting_rows(start: Start, labels: Longs) -> Floats:
    """A group's v while all β are 0."""
    rows = aligned_zeros(len(start.common) * LANES, np.float32)
    start.fill(labels, rows)
    return rows


def descend(
    problem: Problem,
    labels: Longs,
    betas: Floats,
    rows: Floats,
    rounds: int = _MOST_ROUNDS,
    tolerance: float = TOLERANCE,
) -> float:
    """Improve β and v in place, both `LANES` wide; return the largest violation in the last sweep of all documents.

    A round sweeps all documents, then those that were off. It ends when a sweep of all finds none.
    """
    vectors, shuffler = problem.vectors, np.random.default_rng(0)
    positive, violations = np.zeros(betas.shape, bool), np.empty(len(betas), np.float32)
    positive[problem.memberships[:, labels[0] : labels[-1] + 1].nonzero()] = True
    columns: list[Array] = [problem.scales, problem.lengths, problem.ridges, positive, betas, violations]
    documents = [_Documents(*(column[own] for column in columns)) for own in vectors.rows]

    def sweep(active: Longs) -> float:
        parts = vectors.by_block(active)
        for part in shuffler.permutation(len(parts)).tolist():
            number, places = parts[part]
            shuffler.shuffle(places)
            _sweep(vectors.blocks[number].take(), places, documents[number], problem.squares, rows)
        return float(violations[active].max())

    for _ in range(rounds):
        active = np.arange(len(betas))
        if (worst := sweep(active)) < tolerance:
            break
        for _ in range(_MOST_SHORT_SWEEPS):
            active = active[violations[active] > tolerance / 4]
            if sweep(active) < tolerance:
                break
    return worst


def large_weights(rows: Floats, squares: Floats, label_count: int) -> csr_array:
    """A group's v, without the entries whose w is negligible."""
    sizes, labels, values = _large_weights(rows, squares)
    return sparse_rows(sizes, labels, values, label_count)


@kernel
def _sweep(block: Block, order: Array, documents: _Documents, squares: Floats, rows: Floats) -> None:
    """Re-solve each document in `order` for all labels of the group, and note how far off it was.

    A lane without a label has no positive document, so its zeros are already the solution.
    """
    products, changes = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
    columns, values, betas, positive = block.columns, block.values, documents.betas, documents.positive
    one, last = np.uint64(1), np.uint64(len(columns) - 1)
    for turn in range(len(order)):
        # Short rows would otherwise wait for memory twice over: for where they are, and for what they hold.
        later, soon = order[min(turn + 6, len(order) - 1)], order[min(turn + 3, len(order) - 1)]
        simd.prefetch(block.starts, later)
        simd.prefetch(betas, later * LANES)
        for line in range(0, 4 * LANES, LANES):
            simd.prefetch(columns, block.starts[soon] + line)
            simd.prefetch(values, block.starts[soon] + line)

        document = np.uint64(order[turn])
        start, stop = np.uint64(block.starts[document]), np.uint64(block.stops[document])
        # The lookahead runs on into the next document.
        ahead = start + min(np.uint64(_LOOKAHEAD), stop - start)
        following = np.uint64(block.starts[order[min(turn + 1, len(order) - 1)]])
        # Two sums in turn, so that no addition waits for the one before.
        total = other = simd.zeros()
        for at in range(start, stop):
            ahead = following if ahead == stop else ahead
            simd.prefetch(rows, columns[min(ahead, last)] * LANES)
            simd.prefetch(squares, columns[at])
            ahead += one
            total, other = other, simd.add_scaled(total, simd.load(rows, columns[at] * LANES), values[at])
        simd.store(products, 0, simd.add_scaled(total, other, np.float32(1)))

        scale, length, ridge = documents.scales[document], documents.lengths[document], documents.ridges[document]
        for lane in range(LANES):
            score = scale * products[lane] + np.float32(OFFSET)
            changes[lane] = dual_change(score, betas[document, lane], positive[document, lane], length, ridge)
        largest = np.float32(0)
        for lane in range(LANES):
            largest = max(largest, abs(changes[lane]))
        documents.violations[document] = largest * (length + ridge)
        if largest * (length + ridge) < NEGLIGIBLE:
            continue
        for lane in range(LANES):
            betas[document, lane] += changes[lane]
        change = simd.add_scaled(simd.zeros(), simd.load(changes, 0), scale)
        for at in range(start, stop):
            column = columns[at]
            amount = values[at] * squares[np.uint32(column)]
            simd.store(rows, column * LANES, simd.add_scaled(simd.load(rows, column * LANES), change, amount))


@kernel
def _large_weights(rows: Floats, squares: Floats) -> tuple[Ints, Ints, Floats]:
    sizes = np.zeros(len(squares), np.int32)
    for feature in range(len(sizes)):
        least, size = np.float32(_SMALLEST_WEIGHT) * np.sqrt(squares[feature]), 0
        for label in range(LANES):
            size += abs(rows[np.uint64(feature * LANES + label)]) > least
        sizes[feature] = size
    labels, values = np.empty(sizes.sum() + 1, np.int32), np.empty(sizes.sum() + 1, np.float32)
    kept = np.uint64(0)
    for feature in range(len(sizes)):
        least = np.float32(_SMALLEST_WEIGHT) * np.sqrt(squares[feature])
        for label in range(LANES if sizes[feature] else 0):
            labels[kept], values[kept] = label, rows[np.uint64(feature * LANES + label)]
            kept += np.uint64(abs(values[kept]) > least)
    return sizes, labels[:kept], values[:kept]
