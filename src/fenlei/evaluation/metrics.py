"""Scores from true and predicted labels, as fractions. An abstention is a miss."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

Pair = tuple[Collection[str], Collection[str]]  # One document's true labels and predicted labels.

CALIBRATION_BINS = 15
_CONFIDENCES = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def label_scores(pairs: Iterable[Pair]) -> dict[str, Any]:
    """The macro means are over the labels that are true or predicted at least once."""
    actual, predicted, correct = Counter[str](), Counter[str](), Counter[str]()
    documents = exact = 0
    for (true, answer), count in Counter((frozenset(true), frozenset(answer)) for true, answer in pairs).items():
        documents += count
        exact += count * (true == answer)
        for counter, labels in ((actual, true), (predicted, answer), (correct, true & answer)):
            counter.update(dict.fromkeys(labels, count))
    by_label = {label: _scores(correct[label], predicted[label], actual[label]) for label in sorted(actual | predicted)}
    micro = _scores(correct.total(), predicted.total(), actual.total())
    return {
        "documents": documents,
        "accuracy": _ratio(exact, documents),
        **{f"micro_{name}": value for name, value in micro.items()},
        **{f"macro_{name}": fmean([row[name] for row in by_label.values()] or [0]) for name in micro},
        "labels": {label: {**row, "documents": actual[label]} for label, row in by_label.items()},
    }


def confusion(pairs: Iterable[Pair]) -> dict[str, dict[str, int]]:
    """Counts by true label and then answer. A missed label counts under each wrong answer, or under "" if none."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for true, answer in pairs:
        wrong = [label for label in answer if label not in true]
        for label in true:
            counts[label].update([label] if label in answer else wrong or [""])
    return {label: dict(row.most_common()) for label, row in sorted(counts.items())}


def calibration(confidences: Sequence[float], right: Sequence[bool]) -> tuple[float, list[dict[str, float]]]:
    """The expected calibration error over bins of equal width, and the bins that are not empty."""
    bins = np.minimum(np.multiply(confidences, CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sizes, claimed, earned = np.bincount(bins), np.bincount(bins, confidences), np.bincount(bins, right)
    curve = [
        {"confidence": claim / size, "accuracy": hits / size, "documents": size}
        for size, claim, hits in zip(sizes.tolist(), claimed.tolist(), earned.tolist(), strict=True)
        if size
    ]
    return _ratio(float(np.abs(claimed - earned).sum()), len(bins)), curve


def coverage(confidences: Sequence[float], right: Sequence[bool], documents: int) -> list[dict[str, float]]:
    """For some values of `min_confidence`, the share of documents answered and the share of those that are right."""
    values, hits = np.array(confidences), np.array(right, bool)
    return [
        {"min_confidence": least, "coverage": float(taken.sum() / documents), "precision": float(hits[taken].mean())}
        for least in _CONFIDENCES
        if (taken := values >= least).any()
    ]


def _scores(correct: int, predicted: int, actual: int) -> dict[str, float]:
    return {
        "precision": _ratio(correct, predicted),
        "recall": _ratio(correct, actual),
        "f1": _ratio(2 * correct, predicted + actual),
    }


def _ratio(part: float, whole: int) -> float:
    return part / whole if whole else 0.0
