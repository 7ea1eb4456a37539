"""Weights to levels. Level 0 is an absent term; a weight above k of its term's cuts has level k + 1."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy.sparse import csc_array
from scipy.special import xlogy

from fenlei.compute.arrays import Array, Longs


def equal_width(weights: Array, decisions: Longs, levels: int) -> Array:
    """From 0 to the term's highest weight."""
    return np.asarray(np.arange(1, levels) / levels * weights.max())


def equal_frequency(weights: Array, decisions: Longs, levels: int) -> Array:
    """Equal weights share a level, so there may be fewer."""
    return np.unique(np.sort(weights)[(np.arange(1, levels) * len(weights) - 1) // levels])


def adaptive(weights: Array, decisions: Longs, levels: int) -> Array:
    """The cuts that tell most about the class, best first, while they pay for themselves (Fayyad and Irani's rule)."""
    order = weights.argsort()
    weights, decisions, edges = weights[order], decisions[order], [0, len(order)]
    while len(edges) <= levels:
        gain, edge = max(_best_cut(weights, decisions, *span) for span in itertools.pairwise(edges))
        if not gain:
            break
        edges = sorted([*edges, edge])
    return np.array([weights[edge - 1] for edge in edges[1:-1]])


DISCRETISERS: dict[str, Callable[[Array, Longs, int], Array]] = {
    "equal-width": equal_width,
    "equal-frequency": equal_frequency,
    "adaptive": adaptive,
}


def discretised(weights: csc_array, decisions: Longs, discretiser: str, levels: int) -> csc_array:
    """Documents by terms. Every stored weight counts as present, even a zero."""
    found, cuts_of = np.empty(weights.nnz, np.uint8), DISCRETISERS[discretiser]
    for start, stop in itertools.pairwise(weights.indptr.tolist()):
        if start < stop:
            own = weights.data[start:stop]
            found[start:stop] = 1 + cuts_of(own, decisions[weights.indices[start:stop]], levels).searchsorted(own)
    return csc_array((found, weights.indices, weights.indptr), weights.shape)


def _best_cut(weights: Array, decisions: Longs, start: int, stop: int) -> tuple[float, int]:
    """The information gained, in nats, and the place of the first weight above the cut. No gain means no cut."""
    places, size = np.flatnonzero(np.diff(weights[start:stop])), stop - start
    if not len(places):
        return 0, 0
    left, left_classes = _running_information(decisions[start:stop])
    right, right_classes = (run[::-1] for run in _running_information(decisions[start:stop][::-1]))
    last = int(places[(left[places] + right[places + 1]).argmin()])
    gain, classes = left[-1] - left[last] - right[last + 1], left_classes[-1]
    parts = left_classes[last] * left[last] / (last + 1) + right_classes[last + 1] * right[last + 1] / (size - last - 1)
    # ln(3^k - 2), in a form that does not overflow.
    cost = np.log(size - 1) + classes * np.log(3) + np.log1p(-2 * 3.0**-classes) - classes * left[-1] / size + parts
    return (gain, start + last + 1) if gain > cost + 1e-9 else (0, 0)


def _running_information(decisions: Longs) -> tuple[Array, Array]:
    """For each prefix: its length times its entropy, and its number of classes."""
    order, sizes = decisions.argsort(kind="stable"), np.arange(1, len(decisions) + 1)
    earlier = np.empty(len(order))
    earlier[order] = sizes - 1 - decisions[order].searchsorted(decisions[order])
    within = (xlogy(earlier + 1, earlier + 1) - xlogy(earlier, earlier)).cumsum()
    return xlogy(sizes, sizes) - within, (earlier == 0).cumsum()
