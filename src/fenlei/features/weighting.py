"""How much a term counts: by its frequency in the text, and by what it says about the labels."""

from typing import TYPE_CHECKING

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import prefetch

if TYPE_CHECKING:
    from fenlei.features.label_counts import LabelCounts

_DAMPED = (1 + np.log(np.maximum(np.arange(1024), 1))).astype(np.float32)
_UNINFORMATIVE = 0.2
_TOTALS = np.dtype([("sum", "f4"), ("mass", "f4"), ("spread", "i8")])
_LOOKAHEAD = 32


@routine
def damped(count: int) -> np.float32:
    """1 + ln(count), which stops growing at 1023."""
    return _DAMPED[min(np.uint64(count), np.uint64(len(_DAMPED) - 1))]


@routine
def lead_factor(lead: float, place: int) -> np.float32:
    """(1 + lead / (1 + place/100)) / (1 + 0.88·lead), for a text's distinct term at this place, counted from 0.

    A text tends to name its subject early. The divisor leaves a headline's terms at about 1.
    """
    boost = np.float32(100 * lead) / (np.float32(100) + np.float32(place))
    return (np.float32(1) + boost) * np.float32(1 / (1 + 0.88 * lead))


def concentration_weights(counts: LabelCounts, idf_power: float = 0.0) -> tuple[Floats, Longs]:
    """Each column's weight and document frequency.

    The weight is (0.2 + KL(labels | term ‖ labels) / H(labels)) · idf^power. A term's labels are smoothed
    by one document spread over all labels, and a label of n documents counts as √n, so that small labels are heard.
    The last weight, past the columns, is for a term that is yet unseen: that of one met once.
    """
    holders, sizes = counts.holders, counts.sizes
    priors = np.sqrt(sizes) / np.sqrt(sizes).sum()
    worths = priors * sizes.sum() / np.maximum(sizes, 1)
    totals = np.zeros(holders.shape[1] + 1, _TOTALS)
    _add_labels(holders.indptr, holders.indices, holders.data, priors, worths, totals)
    sums, masses, spreads = totals["sum"], totals["mass"], totals["spread"].copy()

    used = sizes > 0
    once = np.log1p(worths[used] / priors[used]) * (worths[used] + priors[used])
    sums[-1], masses[-1] = np.average(once, weights=sizes[used]), 1
    divergences = np.maximum(sums / (masses + 1) - np.log1p(masses), 0)
    entropy = max(-(priors[used] * np.log(priors[used])).sum(), 0.1)
    idf = 1 + np.log((counts.documents + 1) / np.clip(spreads, 1, counts.documents).astype(np.float32))
    weights = ((_UNINFORMATIVE + divergences / np.float32(entropy)) * idf**idf_power).astype(np.float32)
    weights[spreads == 0] = weights[-1]
    return weights, spreads[:-1]


@kernel
def _add_labels(offsets: Array, columns: Array, holders: Array, priors: Array, worths: Array, totals: Array) -> None:
    """With m a column's worth-weighted documents in a label: Σ (m + prior)·ln(1 + m/prior), Σ m, and their count."""
    for label in range(len(priors)):
        prior, worth = np.float32(priors[label]), np.float32(worths[label])
        for at in range(offsets[label], offsets[label + 1]):
            prefetch(totals, columns[min(at + _LOOKAHEAD, len(columns) - 1)])
            total, mass = totals[columns[at]], np.float32(holders[at]) * worth
            total["sum"] += (mass + prior) * np.log(np.float32(1) + mass / prior)
            total["mass"] += mass
            total["spread"] += holders[at]
