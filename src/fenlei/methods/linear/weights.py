"""Counts by label to the weight of each feature and each label."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.features.label_counts import LabelCounts
from fenlei.features.lexicon import Lexicon
from fenlei.features.weighting import concentration_weights
from fenlei.methods.linear.gains import gains_of
from fenlei.methods.linear.shares import Shares
from fenlei.methods.linear.start import Start, shares_of, shortness, start_of
from fenlei.methods.linear.vectors import KINDS, constant_feature, lead_of, uses_subwords
from fenlei.methods.table.scoring import PRIOR_SQUARE
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer
from fenlei.text.folding import PUNCTUATION, ROLE_MASK, SYLLABLE, SYMBOL
from fenlei.text.ngrams import SUBWORD

_WEIGHT_OF_KIND = np.ones(KINDS, np.float32)
_WEIGHT_OF_KIND[[SYMBOL, SYLLABLE, PUNCTUATION]] = 0.8
_WEIGHT_OF_KIND[SUBWORD] = 0.5
_SIZE = 2  # Of all terms, beside the constant one.
_SMALL_LABEL_POWER = 0.2
# The start does a part of the work, so the cost is divided by 1 + this · blend.
_RELIEF = 1.25
# For terms that the analyzer or selection drops. The scorer needs a square above 0, and this one moves no score.
DROPPED_SQUARE = np.float32(1e-14)


class Weights(NamedTuple):
    """The first three are by feature."""

    squares: Floats  # Of its weight in the SVM's vectors.
    norm_squares: Floats  # What it counts for in the scorer's norm, where a word stands for its subwords too.
    spreads: Longs
    unseen_squares: Floats  # By kind of term.
    label_costs: Floats  # Each label's factor on the cost.
    start: Start
    shares: Shares
    gains: Floats
    lead: float


def weights_of(counts: LabelCounts, lexicon: Lexicon, settings: Settings, analyzer: Analyzer) -> Weights:
    term_count, constant = len(lexicon.keys), constant_feature(lexicon)
    weights, spreads = concentration_weights(counts)
    weights *= _SIZE
    spreads[constant + 1 :] = 0
    if settings.contrast != 1 and spreads[:constant].any():
        weights = _with_contrast(weights, spreads, settings.contrast)
    counted_kinds = (analyzer.kinds >> np.arange(KINDS) & 1 == 1) & (settings.selection == "none")
    unseen_squares = np.where(counted_kinds, (weights[-1] * _WEIGHT_OF_KIND) ** 2, DROPPED_SQUARE)
    unseen_squares[SUBWORD] *= uses_subwords(settings, analyzer)

    squares = weights[:-1] ** 2
    squares[:term_count] *= (_WEIGHT_OF_KIND**2)[(lexicon.keys & ROLE_MASK).astype(np.uint8)]
    squares[term_count:constant] *= _WEIGHT_OF_KIND[SUBWORD] ** 2
    squares[constant], squares[constant + 1 :] = PRIOR_SQUARE, 0
    norm_squares = squares.copy()
    norm_squares[:term_count] += lexicon.subwords @ squares[term_count:constant]
    norm_squares[term_count:constant], norm_squares[constant + 1 :] = 0, unseen_squares

    blend = 0 if settings.multi_label else settings.blend * shortness(counts, lexicon, spreads)
    start = start_of(counts, squares, norm_squares, spreads[:constant], blend)
    return Weights(
        squares,
        norm_squares,
        spreads,
        unseen_squares,
        _label_costs(counts.sizes) / np.float32(1 + _RELIEF * blend),
        start,
        shares_of(start, counts, lexicon),
        gains_of(counts.sizes, settings),
        lead_of(settings, analyzer),
    )


def _with_contrast(weights: Floats, spreads: Longs, contrast: float) -> Floats:
    """The weights to that power, at their old size beside the constant term."""
    powered = weights**contrast
    before, after = (np.average(values[:-1] ** 2, weights=spreads) for values in (weights, powered))
    return (powered * np.sqrt(before / after)).astype(np.float32)


def _label_costs(sizes: Array) -> Floats:
    """Mistakes on the documents of small labels cost more; the mean over documents is 1."""
    costs = sizes**-_SMALL_LABEL_POWER
    scaled: Floats = (costs / np.average(costs, weights=sizes)).astype(np.float32)
    return scaled
