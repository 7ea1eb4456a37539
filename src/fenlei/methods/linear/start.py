"""Naive Bayes as the weights that the SVM starts from, and is drawn back to.

The SVM learns from a term only where a document is near a margin, and so wastes much of what short texts say.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.compute.jit import kernel
from fenlei.compute.simd import LANES
from fenlei.features.label_counts import LabelCounts
from fenlei.features.lexicon import Lexicon
from fenlei.methods.linear.shares import Shares

_SMOOTHING = 0.4
_STRENGTH = 1.2
# Bayes counts the terms of a long text as if each were news. It fades between these mean numbers of terms.
_SHORT, _LONG = 150, 900
_FEWEST_LABELS_TO_CENTRE = 1 / 8


class Start(NamedTuple):
    """The solver's v before any step: a feature's entry in `own` for the label, less its entry in `common`."""

    own: csr_array  # Labels by features.
    common: Floats
    holders: Array  # The documents behind each entry of `own`.

    def fill(self, labels: Longs, rows: Floats) -> None:
        """`rows` is all zeros, and has `LANES` places a feature for these neighbouring labels."""
        if self.own.nnz:
            _fill(self.own.indptr[labels[0] : labels[-1] + 2], self.own.indices, self.own.data, self.common, rows)


def shortness(counts: LabelCounts, lexicon: Lexicon, spreads: Longs) -> float:
    """1 for headlines and queries, and 0 for long articles."""
    terms = int(spreads[: len(lexicon.keys)].sum()) / int(counts.sizes.sum())
    return float(np.clip(np.log(_LONG / max(terms, 1)) / np.log(_LONG / _SHORT), 0, 1))


def start_of(counts: LabelCounts, squares: Floats, norm_squares: Floats, spreads: Longs, blend: float) -> Start:
    """ln(1 + (holders − 1) / smoothing) for each label, scaled so that a document's score is near their mean.

    `spreads` covers the features that take part. Leaving one holder out keeps a document from vouching for itself.
    """
    holders, (label_count, width), used = counts.holders, counts.holders.shape, slice(len(spreads))
    if not blend or not spreads.any():
        return Start(csr_array(holders.shape, dtype=np.float32), np.zeros(width, np.float32), spreads[:0])
    weights, shares = np.sqrt(squares), spreads / counts.sizes.sum()
    scale = blend * _STRENGTH * np.sqrt(shares @ norm_squares[used]) / (shares @ weights[used])

    masses = np.diff(np.append(0, holders.data.cumsum(dtype=np.float64))[holders.indptr])
    entries = np.flatnonzero((holders.data > 1) & (holders.indices < len(spreads)))
    features, held, offsets = holders.indices[entries], holders.data[entries], entries.searchsorted(holders.indptr)
    smoothings = (_SMOOTHING * masses / masses.mean()).repeat(np.diff(offsets))
    values = (scale * weights[features] * np.log1p((held - 1) / smoothings)).astype(np.float32)
    # What all labels share changes no answer. It stays in a rare feature, whose row would otherwise fill up.
    widespread = np.bincount(features, minlength=width) >= max(2, _FEWEST_LABELS_TO_CENTRE * label_count)
    common = np.bincount(features, values, width) * widespread / label_count
    return Start(csr_array((values, features, offsets), holders.shape), common.astype(np.float32), held)


def shares_of(start: Start, counts: LabelCounts, lexicon: Lexicon) -> Shares:
    """A word's share includes those of its subwords, as its row in the table does."""
    if not start.own.nnz:
        return Shares.of(lexicon.keys[:0], np.zeros(0, np.int32), np.zeros(0, np.float32))
    terms, own = len(lexicon.keys), start.own
    each = csr_array((own.data / start.holders, own.indices, own.indptr), own.shape)
    shares = each[:, :terms]
    if len(lexicon.subword_keys):
        spelled = each[:, terms : terms + len(lexicon.subword_keys)] @ lexicon.subwords.T
        shares += spelled.multiply(counts.holders[:, :terms]).sign().multiply(spelled)
    entries = shares.tocoo()
    return Shares.of(lexicon.keys[entries.col], entries.row, entries.data)


@kernel
def _fill(offsets: Array, features: Array, values: Floats, common: Floats, rows: Floats) -> None:
    for feature in range(len(common)):
        if common[feature]:
            rows[feature * LANES : feature * LANES + len(offsets) - 1] = -common[feature]
    for label in range(len(offsets) - 1):
        for at in range(offsets[label], offsets[label + 1]):
            rows[features[at] * LANES + label] += values[at]
