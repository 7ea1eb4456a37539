"""By how much one set of answers beats another on the same documents, and how far chance alone moves that."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from fenlei.evaluation.metrics import Pair, label_scores

_GROUPS = 20


class Gain(NamedTuple):
    before: float
    after: float
    standard_error: float  # Of the difference.

    def exceeds(self, standard_errors: float) -> bool:
        return self.after - self.before > standard_errors * self.standard_error


def score(pairs: Sequence[Pair], metric: str) -> float:
    return float(label_scores(pairs)[metric])


def gain(before: Sequence[Pair], after: Sequence[Pair], metric: str) -> Gain:
    """The error is the jackknife's, which serves F1 as well as a mean. It leaves out runs, so copies go together."""
    groups = min(_GROUPS, len(before))
    differences = []
    for group in range(groups):
        start, stop = group * len(before) // groups, (group + 1) * len(before) // groups
        old, new = (score([*pairs[:start], *pairs[stop:]], metric) for pairs in (before, after))
        differences.append(new - old)
    return Gain(score(before, metric), score(after, metric), statistics.pstdev(differences) * (groups - 1) ** 0.5)
