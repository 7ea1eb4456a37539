"""Choosing, from held-out scores, where labels are accepted and where the model abstains."""

import logging
import math

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats, Longs
from fenlei.decision.calibration import Sigmoid
from fenlei.decision.policy import Thresholds

_RARITIES = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6)  # In logits for each e-fold of a label's documents.
_LOGITS = np.linspace(0.5, -2.5, 25)
_MACRO_SHARE = 0.2
_FEWEST_POSITIVES = 50


def best_f1(scores: Floats, truth: Flags, sizes: Longs, sigmoid: Sigmoid, *, keep_best: bool) -> Thresholds:
    """The level and the slope over label size that give the best mix of micro and macro F1.

    Two numbers for all labels: a threshold of its own would overfit any label with few held-out documents.
    """
    if truth.sum() < _FEWEST_POSITIVES:
        return Thresholds(-sigmoid.bias / sigmoid.slope, 0.0, {}, coupled=True)
    logits = sigmoid.slope * sigmoid.coupled(scores) + sigmoid.bias
    if keep_best:
        logits[np.arange(len(scores)), scores.argmax(axis=1)] = np.inf
    centre = float(np.average(np.log(sizes), weights=sizes))
    offsets, actual = np.log(sizes) - centre, truth.sum(axis=0)
    rows, columns = np.nonzero(logits >= _LOGITS[-1] + _RARITIES[-1] * np.minimum(offsets, 0))
    logits, right = logits[rows, columns], truth[rows, columns]

    def merit(candidate: tuple[float, float]) -> float:
        taken = logits >= candidate[0] + candidate[1] * offsets[columns]
        hits = 2 * np.bincount(columns[taken & right], minlength=len(sizes))
        totals = actual + np.bincount(columns[taken], minlength=len(sizes))
        macro = (hits[totals > 0] / totals[totals > 0]).mean()
        return (1 - _MACRO_SHARE) * hits.sum() / totals.sum() + _MACRO_SHARE * macro

    candidates = [(level, rarity) for rarity in _RARITIES for level in sorted(_LOGITS.tolist(), key=abs)]
    level, rarity = max(candidates, key=merit)
    return Thresholds(
        (level - rarity * centre - sigmoid.bias) / sigmoid.slope, rarity / sigmoid.slope, {}, coupled=True
    )


def for_precision(values: Array, right: Flags, precision: float, otherwise: float) -> float:
    """The lowest value from which this share is right."""
    order = (-values).argsort(kind="stable")
    ends_a_tie = np.diff(values[order], append=-np.inf) < 0
    reached = np.flatnonzero((right[order].cumsum() >= precision * np.arange(1, len(order) + 1)) & ends_a_tie)
    if not len(reached):
        logging.getLogger("fenlei").warning("No held-out answers reach a precision of %s; add documents.", precision)
        return otherwise
    return float(values[order[reached[-1]]])


def for_recall(true_values: Array, share: float) -> float:
    """The value at rank share · n, counted from the highest."""
    return float(np.sort(true_values)[-max(math.ceil(share * len(true_values) - 1e-9), 1)])


def percentiles(scores: Floats, truth: Flags, labels: list[str], percentile: float) -> Thresholds:
    """Pang, Bu and Bai's rule: a label's threshold is the score that s percent of its own documents reach."""
    scored, share = truth & np.isfinite(scores), percentile / 100
    own = {
        label: for_recall(scores[rows, column], share)
        for column, (label, rows) in enumerate(zip(labels, scored.T, strict=True))
        if rows.any()
    }
    return Thresholds(for_recall(scores[scored], share), 0.0, own, coupled=False)
