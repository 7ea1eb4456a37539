"""The decision table: a row for each document, a column for each term, and the decision.

Rows are compared by a 64-bit hash, the sum of a random code for each level that is not 0. So leaving a column out is
a subtraction, and the discernibility matrix is never held.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from fenlei.compute.arrays import Array, Flags, Keys, Longs


class Approximations(NamedTuple):
    """Of a set of rows, by row."""

    lower: Flags  # All rows that look like it are in the set.
    upper: Flags  # Some row that looks like it is.

    @property
    def boundary(self) -> Flags:
        return self.upper & ~self.lower


@dataclass(frozen=True)
class DecisionTable:
    levels: csc_array  # No 0 is stored.
    decisions: Longs

    @functools.cached_property
    def codes(self) -> Keys:
        """One for each stored level."""
        levels, width = self.levels, int(self.levels.data.max(initial=0)) + 1
        places = np.repeat(np.arange(levels.shape[1]) * width, np.diff(levels.indptr)) + levels.data
        return _random_codes(levels.shape[1] * width)[places]

    @functools.cached_property
    def hashes(self) -> Keys:
        return _sums(self.levels.indices, self.codes, len(self.decisions))

    @functools.cached_property
    def blocks(self) -> Longs:
        """Rows that cannot be told apart have the same number."""
        return np.unique(self.hashes, return_inverse=True)[1]

    def of_columns(self, columns: Longs) -> DecisionTable:
        return DecisionTable(self.levels[:, columns], self.decisions)

    def approximations(self, members: Flags) -> Approximations:
        inside, sizes = np.bincount(self.blocks, members), np.bincount(self.blocks)
        return Approximations((inside == sizes)[self.blocks], (inside > 0)[self.blocks])

    def without_conflicts(self) -> DecisionTable:
        """One row for each block. Its decision stands for the set of its rows' decisions.

        So no two rows conflict, and a reduct of the result keeps every class's lower and upper approximation.
        """
        count = int(self.decisions.max(initial=0)) + 1
        blocks, decisions = np.divmod(np.unique(self.blocks * count + self.decisions), count)
        first = np.unique(self.blocks, return_index=True)[1]
        sets = _sums(blocks, _random_codes(count)[decisions], len(first))
        return DecisionTable(self.levels[first], np.unique(sets, return_inverse=True)[1])


def decisions_of(rows: Array, labels: Array, size: int) -> Longs:
    """A number for each row's set of labels, from the pairs of a row and a label."""
    return np.unique(_sums(rows, _random_codes(labels.max(initial=0) + 1)[labels], size), return_inverse=True)[1]


def _random_codes(count: int) -> Keys:
    return np.random.PCG64(0).random_raw(count)


def _sums(rows: Array, codes: Keys, size: int) -> Keys:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, rows, codes)
    return sums
