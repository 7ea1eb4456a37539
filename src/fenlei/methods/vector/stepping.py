"""The steps by which `maxent` and `perceptron` learn, in a fit and after a change alike.

Both keep w = Σ βᵢ·xᵢ over the documents, with one βᵢ a label. So removing a document subtracts its term.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vectors import Vectors
from fenlei.methods.table.rows import WIDTH, Rows, add_to_row, has_room, prefetch_row, sum_rows

FORGET, MAXENT, PERCEPTRON = range(3)
# A smaller change of β is not worth its writes, and a smaller β not worth its place.
_NEGLIGIBLE = 0.005
# To keep rows sparse among many labels, a step takes up only a few more wrong labels.
# And once a document has a β for so many, it takes up only one that clearly leads them all, and 0.
_NEW_RIVALS, _MANY_RIVALS = 3, 15
_CLEAR_LEAD = 0.5
_HALVINGS = 7


class Weights(NamedTuple):
    rows: Rows
    handles: Ints  # By term, with room to grow.
    columns: Longs  # Of the labels that are answered.


class Lessons(NamedTuple):
    """Documents to take steps on."""

    vectors: Vectors
    places: Longs  # In the list of β handles.
    weights: Array
    label_offsets: Longs
    label_columns: Longs


class _Work(NamedTuple):
    """One number or column for each column."""

    scores: Floats
    betas: Floats
    targets: Floats  # 1 / the number of the document's labels for each of them, else 0.
    changes: Floats
    changed: Ints
    aims: Array


@kernel
def linear_scores(weights: Weights, vectors: Vectors, scores: Floats) -> None:
    handles, scales = _lists_for(vectors)
    sums = np.empty(weights.rows.sizes[WIDTH] + LANES, np.float32)
    for row in range(len(scores)):
        _products(weights, vectors, row, handles, scales, sums)
        for label in range(len(weights.columns)):
            scores[row, label] = sums[weights.columns[label]]


@kernel
def take_steps(
    weights: Weights, betas: Ints, lessons: Lessons, order: Longs, rule: int, strength: float
) -> tuple[int, int, float]:
    """Returns the steps taken, the rows that the next needs room for, and the sum of the changes of β.

    `strength` is maxent's C, or the perceptron's margin.
    """
    rows, vectors, width = weights.rows, lessons.vectors, weights.rows.sizes[WIDTH]
    handles, scales = _lists_for(vectors)
    floats, spare = np.zeros((4, width + LANES), np.float32), np.empty(width, np.int32)
    work = _Work(floats[0], floats[1], floats[2], floats[3], np.empty(width, np.int32), np.empty(width))
    moved = 0.0
    for step, row in enumerate(order):
        start, stop, place = vectors.offsets[row], vectors.offsets[row + 1], lessons.places[row]
        if not has_room(rows, stop - start + 1):
            return step, stop - start + 1, moved
        _products(weights, vectors, row, handles, scales, work.scores)
        handles[0], scales[0] = betas[place], 1
        sum_rows(rows, handles, scales, np.uint64(1), work.betas)
        own = lessons.label_columns[lessons.label_offsets[row] : lessons.label_offsets[row + 1]]
        work.targets[:] = 0
        for column in own:
            work.targets[column] = 1 / len(own)

        if rule == FORGET:
            count = _forget(weights.columns, work)
        elif rule == PERCEPTRON:
            count = _reward_and_punish(weights.columns, work, strength, lessons.weights[row])
        else:
            count = _maximise_entropy(weights.columns, work, strength * lessons.weights[row]) if len(own) else 0
        if count and stop > start:
            changed = work.changed[:count]
            betas[place] = add_to_row(rows, betas[place], changed, work.changes, np.float32(1), spare)
            for at in range(start, stop):
                term, value = vectors.terms[at], vectors.values[at]
                weights.handles[term] = add_to_row(rows, weights.handles[term], changed, work.changes, value, spare)
            for column in changed:
                moved += abs(work.changes[column])
    return len(order), 0, moved


@kernel
def _lists_for(vectors: Vectors) -> tuple[Ints, Floats]:
    longest = 1
    for row in range(len(vectors.offsets) - 1):
        longest = max(longest, vectors.offsets[row + 1] - vectors.offsets[row])
    return np.empty(2 * longest + 2, np.int32), np.empty(2 * longest + 2, np.float32)


@routine
def _products(weights: Weights, vectors: Vectors, row: int, handles: Ints, scales: Floats, sums: Floats) -> None:
    start, size = vectors.offsets[row], vectors.offsets[row + 1] - vectors.offsets[row]
    for at in range(size):
        handles[at], scales[at] = weights.handles[np.uint32(vectors.terms[start + at])], vectors.values[start + at]
        prefetch_row(weights.rows, handles[at], weights.rows.sizes[WIDTH])
    sum_rows(weights.rows, handles, scales, np.uint64(size), sums)


@routine
def _forget(columns: Longs, work: _Work) -> int:
    """Like the next two, lists columns in `work.changed`, sets their `work.changes`, and returns how many."""
    count = 0
    for column in columns:
        work.changed[count], work.changes[column] = column, -work.betas[column]
        count += work.betas[column] != 0
    return count


@routine
def _reward_and_punish(columns: Longs, work: _Work, margin: float, weight: float) -> int:
    """Unless every right label leads every wrong one by the margin, add x to the worst and subtract it from the best.

    Where there is no right label, or no wrong one, a score of 0 stands in. A heavy document takes several steps.
    """
    right = wrong = -1
    for column in columns:
        if work.targets[column]:
            right = column if right < 0 or work.scores[column] < work.scores[right] else right
        elif wrong < 0 or work.scores[column] > work.scores[wrong]:
            wrong = column
    lack = margin - (work.scores[right] if right >= 0 else 0) + (work.scores[wrong] if wrong >= 0 else 0)
    count = 0
    for column, sign in ((right, 1), (wrong, -1)):
        if lack >= 0 and column >= 0:
            work.changed[count], work.changes[column] = column, sign * min(weight, 1 + np.floor(lack / 2))
            count += 1
    return count


@routine
def _maximise_entropy(columns: Longs, work: _Work, cost: float) -> int:
    """One step of dual coordinate ascent on ½‖w‖² − Σ Cᵢ·ln p(yᵢ|xᵢ), for ‖x‖ = 1.

    With β = C·(y − q), the optimum has q = p. The step moves q toward p as far as the dual rises.
    """
    count, highest, total = _take_up_labels(columns, work, cost), -np.inf, 0.0
    active = work.changed[:count]
    for column in active:
        highest = max(highest, work.scores[column])
    for column in active:
        work.aims[column] = np.exp(work.scores[column] - highest)
        total += work.aims[column]
    mass = largest = 0.0
    for column in active:
        mass += _share(work, column, cost)
    for column in active:
        work.aims[column] = mass * work.aims[column] / total - _share(work, column, cost)
    low, high = -np.log1p(cost), 0.0  # The logarithm of the step. The shortest always raises the dual.
    for _ in range(_HALVINGS):
        step, slope = np.exp((low + high) / 2), 0.0
        for column in active:
            aim = work.aims[column]
            share = max(_share(work, column, cost) + step * aim, 1e-300)
            slope += aim * (work.scores[column] - cost * step * aim - np.log(share))
        low, high = ((low + high) / 2, high) if slope > 0 else (low, (low + high) / 2)
    for column in active:
        work.changes[column] = -cost * np.exp(low) * work.aims[column]
        largest = max(largest, abs(work.changes[column]))
    return count if largest > _NEGLIGIBLE else 0


@routine
def _share(work: _Work, column: int, cost: float) -> float:
    return max(work.targets[column] - work.betas[column] / cost, 0.0)


@routine
def _take_up_labels(columns: Longs, work: _Work, cost: float) -> int:
    """List the document's labels, those that it has a β for, and the likeliest few others."""
    count, highest, strongest = 0, -np.inf, 0.0
    for column in columns:
        taken = work.targets[column] != 0 or work.betas[column] != 0
        work.changed[count], work.aims[column] = column, -np.inf if taken else work.scores[column]
        count += taken
        highest = max(highest, work.scores[column])
        if taken and not work.targets[column]:
            strongest = max(strongest, work.scores[column])
    for _ in range(_NEW_RIVALS):
        rival = columns[0]
        for column in columns:
            rival = column if work.aims[column] > work.aims[rival] else rival
        unlikely = work.aims[rival] < highest + np.log(_NEGLIGIBLE / max(cost, 1.0))
        if unlikely or (count >= _MANY_RIVALS and work.aims[rival] <= strongest + _CLEAR_LEAD):
            break
        work.changed[count], work.aims[rival] = rival, -np.inf
        count += 1
    return count
