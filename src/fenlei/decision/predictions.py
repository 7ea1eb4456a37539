"""Answers. They keep their scores, and work out probabilities only when asked."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.decision.decider import REASONS, UNSURE, Corrected, Decider
from fenlei.text.familiarity import Familiarity

if TYPE_CHECKING:
    import pyarrow


class Prediction:
    """The answer for one text."""

    __slots__ = ("_all", "_row", "label")

    def __init__(self, predictions: Predictions, row: int) -> None:
        self._all, self._row = predictions, row
        self.label = predictions.best[row]
        """The best label, or None if the model abstains."""

    @property
    def labels(self) -> list[str]:
        """All accepted labels, best first, and in a hierarchy their ancestors."""
        return self._all.accepted[self._row]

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


class LonePrediction(Prediction):
    """A plain decider's answer for one known text. Its columns are made only if more than `label` is read."""

    __slots__ = ("_parts",)

    def __init__(self, decider: Decider, scores: Floats, answer: int) -> None:
        self._parts, self._row, self.label = (decider, scores, answer), 0, decider.names[answer]

    def __getattr__(self, name: str) -> Predictions:
        if name != "_all":
            raise AttributeError(name)
        decider, scores, answer = self._parts
        self._all = Predictions(decider, scores, np.zeros(1, np.uint8), np.array([answer]), {})
        return self._all


class Predictions(Sequence[Prediction]):
    """The answers for many texts, held as columns."""

    def __init__(self, decider: Decider, scores: Floats, statuses: Array, answers: Longs, corrected: Corrected) -> None:
        self._corrected = corrected
        self._decider, self._statuses, self._answers = decider, statuses, answers
        self._guesses = answers
        if np.count_nonzero(statuses):
            self._answers = answers = np.where(statuses == Familiarity.KNOWN, answers, -1)
        self.scores = scores
        """The method's own scores, texts by labels, the labels in sorted order."""
        self.best: list[str | None] = decider.name_array.take(answers).tolist()
        """Each text's label, or None where the model abstains."""

    @property
    def label_names(self) -> list[str]:
        """The columns of `probabilities`: the labels in sorted order, then a hierarchy's other nodes."""
        return self._decider.names

    @functools.cached_property
    def accepted(self) -> list[list[str]]:
        """Each text's `labels`."""
        return self._decider.accepted(self.scores, self._answers, self._corrected)

    @functools.cached_property
    def probabilities(self) -> Array:
        """Texts by `label_names`. For an empty or unknown text they are all alike."""
        if not self.label_names:
            return np.empty(self.scores.shape)
        return self._decider.probabilities(self.scores, self._groundless, self._corrected)

    @functools.cached_property
    def confidences(self) -> list[float | None]:
        """The probability of each text's label."""
        return [None if label is None else guess[1] for label, guess in zip(self.best, self.guesses, strict=True)]

    @functools.cached_property
    def guesses(self) -> list[tuple[str | None, float | None]]:
        """Each text's best label and its probability, abstention or not. Both are None for an empty or unknown text."""
        rows, confidences = np.flatnonzero(~self._groundless), np.full(len(self), None)
        confidences[rows] = self.probabilities[rows, self._guesses[rows]]
        labels = self._decider.name_array.take(np.where(self._groundless, -1, self._guesses))
        return list(zip(labels.tolist(), confidences.tolist(), strict=True))

    @property
    def _groundless(self) -> Array:
        return (self._statuses != Familiarity.KNOWN) & (self._statuses < UNSURE)

    @functools.cached_property
    def reasons(self) -> list[str | None]:
        return list(map(REASONS.__getitem__, self._statuses.tolist()))

    def to_arrow(self) -> pyarrow.Table:
        """A table with the columns label, labels, confidence and reason."""
        import pyarrow

        text = pyarrow.string()
        return pyarrow.table({
            "label": pyarrow.array(self.best, text),
            "labels": pyarrow.array(self.accepted, pyarrow.list_(text)),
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
    def __getitem__(self, index: slice) -> Predictions: ...
    def __getitem__(self, index: int | slice) -> Prediction | Predictions:
        if isinstance(index, slice):
            rows = range(len(self))[index]
            corrected = {rows.index(row): labels for row, labels in self._corrected.items() if row in rows}
            scores, guesses = self.scores[index].copy(), self._guesses[index].copy()
            return Predictions(self._decider, scores, self._statuses[index], guesses, corrected)
        return Prediction(self, index)

    def __repr__(self) -> str:
        return f"<Predictions for {len(self)} texts>"
