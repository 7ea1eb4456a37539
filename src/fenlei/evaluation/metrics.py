"""Accuracy, precision, recall and F1, from true and predicted labels. An abstention is a miss."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any


@dataclass
class Tally:
    """Counts that grow document by document, so that a test set of any size streams through."""

    documents: int = 0
    exact: int = 0
    abstained: int = 0
    actual: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    correct: Counter[str] = field(default_factory=Counter)

    def add(self, actual: Collection[str], predicted: Collection[str]) -> None:
        self.documents += 1
        self.exact += set(actual) == set(predicted)
        self.abstained += not predicted
        self.actual.update(actual)
        self.predicted.update(predicted)
        self.correct.update(label for label in predicted if label in actual)

    def summary(self) -> dict[str, Any]:
        """Fractions. The macro mean is over the labels that are true or predicted at least once."""
        by_label = {
            label: _scores(self.correct[label], self.predicted[label], self.actual[label])
            for label in sorted(self.actual | self.predicted)
        }
        return {
            "documents": self.documents,
            "abstained": self.abstained,
            "accuracy": _ratio(self.exact, self.documents),
            "micro_f1": _scores(self.correct.total(), self.predicted.total(), self.actual.total())["f1"],
            "macro_f1": fmean(scores["f1"] for scores in by_label.values()) if by_label else 0.0,
            "labels": by_label,
        }


def _scores(correct: int, predicted: int, actual: int) -> dict[str, float]:
    return {
        "precision": _ratio(correct, predicted),
        "recall": _ratio(correct, actual),
        "f1": _ratio(2 * correct, predicted + actual),
        "documents": actual,
    }


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
