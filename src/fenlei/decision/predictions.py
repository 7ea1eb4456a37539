"""Answers. They keep their scores, and work out probabilities only when asked."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.decision.calibration import Calibration
from fenlei.text.familiarity import Familiarity

if TYPE_CHECKING:
    import pyarrow

_REASONS: dict[int, str | None] = {
    Familiarity.KNOWN: None,
    Familiarity.EMPTY: "empty text",
    Familiarity.UNKNOWN: "no known terms",
    Familiarity.UNTRAINED: "no training documents",
}


class Prediction:
    """The answer for one text."""

    __slots__ = ("_all", "_row", "label")

    def __init__(self, predictions: "Predictions", row: int) -> None:
        self._all, self._row = predictions, row
        self.label = predictions.best[row]
        """The best label, or None if the model abstains."""

    @property
    def labels(self) -> list[str]:
        """All accepted labels, best first."""
        return [] if self.label is None else [self.label]

    @property
    def reason(self) -> str | None:
        """Why the model abstains, or None."""
        return self._all.reasons[self._row]

    @property
    def probabilities(self) -> dict[str, float]:
        """Every label's probability, best first."""
        return self.top(None)

    @property
    def confidence(self) -> float | None:
        """The probability of `label`."""
        return self._all.confidences[self._row]

    def top(self, count: int | None) -> dict[str, float]:
        """The probabilities of the best labels."""
        row = self._all.probabilities[self._row]
        order = (-row).argsort(kind="stable")[:count]
        return dict(zip(map(self._all.label_names.__getitem__, order.tolist()), row[order].tolist(), strict=True))

    def to_dict(self, top: int | None = None) -> dict[str, Any]:
        return {"label": self.label, "labels": self.labels, "probabilities": self.top(top), "reason": self.reason}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prediction) and self.to_dict() == other.to_dict()

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        if self.label is None:
            return f"Prediction(label=None, reason={self.reason!r})"
        return f"Prediction(label={self.label!r}, confidence={self.confidence:.3f})"


class Predictions(Sequence[Prediction]):
    """The answers for many texts, held as columns."""

    def __init__(self, label_names: list[str], scores: Floats, familiarity: Array, calibration: Calibration) -> None:
        self.label_names = label_names
        """The labels that name the columns of `scores` and `probabilities`, sorted."""
        self.scores = scores
        """The method's own scores, texts by labels."""
        self._familiarity = familiarity
        self._calibration = calibration
        self.best: list[str | None] = [None] * len(scores)
        """Each text's label, or None where the model abstains."""
        if label_names:
            self.best = [label_names[column] for column in scores.argmax(1).tolist()]
            for row in familiarity.nonzero()[0].tolist():
                self.best[row] = None

    @functools.cached_property
    def probabilities(self) -> Array:
        """Texts by labels. Where there is no ground for an answer, all labels are equally likely."""
        if not self.label_names:
            return np.empty(self.scores.shape)
        probabilities = self._calibration.probabilities(self.scores)
        probabilities[self._familiarity != Familiarity.KNOWN] = 1 / len(self.label_names)
        return probabilities

    @functools.cached_property
    def confidences(self) -> list[float | None]:
        """The probability of each text's label."""
        highest = self.probabilities.max(axis=1, initial=0).tolist()
        return [None if label is None else probability for label, probability in zip(self.best, highest, strict=True)]

    @functools.cached_property
    def reasons(self) -> list[str | None]:
        return list(map(_REASONS.__getitem__, self._familiarity.tolist()))

    def to_arrow(self) -> "pyarrow.Table":
        """A table with the columns label, labels, confidence and reason."""
        import pyarrow

        text = pyarrow.string()
        return pyarrow.table({
            "label": pyarrow.array(self.best, text),
            "labels": pyarrow.array([prediction.labels for prediction in self], pyarrow.list_(text)),
            "confidence": pyarrow.array(self.confidences, pyarrow.float64()),
            "reason": pyarrow.array(self.reasons, text),
        })  # fmt: skip

    def __len__(self) -> int:
        return len(self.best)

    def __iter__(self) -> Iterator[Prediction]:
        return (Prediction(self, row) for row in range(len(self.best)))

    @overload
    def __getitem__(self, index: int) -> Prediction: ...
    @overload
    def __getitem__(self, index: slice) -> "Predictions": ...
    def __getitem__(self, index: int | slice) -> "Prediction | Predictions":
        if isinstance(index, slice):
            return Predictions(self.label_names, self.scores[index], self._familiarity[index], self._calibration)
        return Prediction(self, index)

    def __repr__(self) -> str:
        return f"<Predictions for {len(self)} texts>"
