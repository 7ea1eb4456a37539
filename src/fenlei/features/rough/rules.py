"""Certain decision rules, read off a table by sequential covering."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, hstack

from fenlei.compute.arrays import Array, Flags
from fenlei.features.rough.table import DecisionTable


class Condition(NamedTuple):
    column: int
    level: int
    reached: bool  # Whether the row's level is at least this, or below it.


class Rule(NamedTuple):
    conditions: list[Condition]
    support: int  # The rows that meet them. All are in the class.


class Rules:
    def __init__(self, table: DecisionTable) -> None:
        self._table, levels = table, range(1, int(table.levels.data.max(initial=1)) + 1)
        self._reached = csc_array(hstack([table.levels >= level for level in levels]), dtype=np.float32)

    def of_class(self, members: Flags) -> Iterator[Rule]:
        """Rules until they cover the lower approximation, each with no condition to spare."""
        uncovered = self._table.approximations(members).lower
        while uncovered.any():
            tests = self._grown(uncovered, ~members)
            for test in tests[::-1]:
                fewer = [other for other in tests if other != test]
                if members[self._meeting(fewer)].all():
                    tests = fewer
            covered = self._meeting(tests)
            uncovered = uncovered & ~covered
            yield Rule(list(map(self._condition, tests)), int(covered.sum()))

    def _grown(self, wanted: Flags, barred: Flags) -> list[int]:
        """Add the test of highest gain, as FOIL measures it, until no barred row is left."""
        tests = []
        while barred.any():
            right, wrong = self._passing(wanted), self._passing(barred)
            usable = np.flatnonzero((right > 0) & (wrong < barred.sum()))
            precisions = right[usable] / (right + wrong)[usable]
            gains = right[usable] * np.log(precisions * (1 + barred.sum() / wanted.sum()))
            tests.append(int(usable[gains.argmax()]))
            meeting = self._meeting(tests[-1:])
            wanted, barred = wanted & meeting, barred & meeting
        return tests

    def _passing(self, rows: Flags) -> Array:
        """How many of the rows pass each test: first all of reaching a level, then their opposites."""
        reaching = rows.astype(np.float32) @ self._reached
        return np.append(reaching, rows.sum() - reaching)

    def _meeting(self, tests: list[int]) -> Flags:
        opposite, columns = np.divmod(np.array(tests, np.int64), max(self._reached.shape[1], 1))
        return np.asarray((self._reached[:, columns].toarray() != opposite).all(axis=1))

    def _condition(self, test: int) -> Condition:
        opposite, place = divmod(test, self._reached.shape[1])
        below, column = divmod(place, self._table.levels.shape[1])
        return Condition(column, below + 1, not opposite)
