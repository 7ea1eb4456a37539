"""A model's answers on labelled documents, summed up."""

import heapq
import itertools
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fenlei.classifier import Classifier
from fenlei.document import Document, at_origin, checked_document, lineage
from fenlei.errors import InputError
from fenlei.evaluation import metrics
from fenlei.explaining import Explanation

_MISTAKES = 20


class Outcome(NamedTuple):
    true: tuple[str, ...]
    answer: tuple[str, ...]  # Without the ancestors of other answers.
    confidence: float | None  # Of the best guess, abstention or not. None for an empty or unknown text.
    guess_is_right: bool
    seen: bool


class Mistake(NamedTuple):
    document: Document
    confidence: float
    explanation: Explanation


class Evaluation:
    """Takes documents batch by batch, from one model or from one for each fold, and keeps no text but the worst."""

    def __init__(self, *, explain_mistakes: bool = False) -> None:
        self.outcomes: list[Outcome] = []
        self.mistakes: list[Mistake] = []  # The most confident first.
        self.seconds = 0.0
        self._explain = explain_mistakes
        self._separator = ""
        self._knows_seen = True  # An export cannot tell which texts it was trained on.

    def add(self, model: Classifier, documents: Sequence[Document]) -> None:
        settings, documents = model.settings, list(map(checked_document, documents))
        self._separator, texts = settings.hierarchy, [document.text for document in documents]
        for document in documents:
            if not document.labels and not settings.multi_label:
                raise InputError(
                    at_origin(document.origin, "It has no label to compare with. Give it one, or use classify.")
                )
        self._knows_seen &= not model.frozen
        model.classify_many(texts[:1])  # Loading the model is no part of the time per text.
        start = time.perf_counter()
        predictions = model.classify_many(texts)
        self.seconds += time.perf_counter() - start

        outcomes = []
        for document, accepted, (guess, confidence), seen in zip(
            documents, predictions.accepted, predictions.guesses, model.holds(texts), strict=True
        ):
            is_right = guess in self._with_ancestors(document.labels)
            outcomes.append(
                Outcome(self._deepest(document.labels), self._deepest(accepted), confidence, is_right, seen)
            )
        self.outcomes += outcomes
        if self._explain:
            self._keep_worst(model, documents, outcomes)

    def pairs(self) -> list[metrics.Pair]:
        """Each document's true labels and answer, as the scores count them."""
        # A stop at a parent misses the true label, but must not add a label that can only score 0 to the macro mean.
        true_labels = list({label for outcome in self.outcomes for label in outcome.true})
        stops = set(self._with_ancestors(true_labels)).difference(true_labels)
        return [(one.true, [label for label in one.answer if label not in stops]) for one in self.outcomes]

    def summary(self) -> dict[str, Any]:
        if not self.outcomes:
            raise InputError("There is no document to evaluate on. Check the sources.")
        answered = [(outcome.true, outcome.answer) for outcome in self.outcomes]
        pairs = self.pairs()
        guessed = [outcome for outcome in self.outcomes if outcome.confidence is not None]
        confidences, right = [one.confidence or 0.0 for one in guessed], [one.guess_is_right for one in guessed]
        calibration_error, curve = metrics.calibration(confidences, right)
        unseen = _brief(pair for pair, outcome in zip(pairs, self.outcomes, strict=True) if not outcome.seen)
        return {
            **metrics.label_scores(pairs),
            "precision_at_1": sum(right) / len(pairs),
            "abstained": sum(not outcome.answer for outcome in self.outcomes),
            "calibration_error": calibration_error,
            "seconds_per_text": self.seconds / len(pairs),
            "seen_in_training": len(pairs) - unseen["documents"] if self._knows_seen else None,
            "unseen": unseen if self._knows_seen else None,
            "levels": self._levels(answered),
            "coverage": metrics.coverage(confidences, right, len(pairs)),
            "calibration": curve,
            "confusion": metrics.confusion(pairs),
        }

    def _levels(self, pairs: Sequence[metrics.Pair]) -> list[dict[str, Any]]:
        """The scores at each depth of a hierarchy, over the documents whose true label is that deep."""
        levels: list[dict[str, Any]] = []
        for depth in itertools.count(1) if self._separator else ():
            cut = [(self._at_depth(true, depth), self._at_depth(answer, depth)) for true, answer in pairs]
            scores = _brief(pair for pair in cut if pair[0])
            if not scores["documents"]:
                break
            levels.append({"level": depth, **scores})
        return levels

    def _at_depth(self, labels: Iterable[str], depth: int) -> set[str]:
        return {line[-depth] for label in labels if len(line := lineage(label, self._separator)) >= depth}

    def _with_ancestors(self, labels: Sequence[str]) -> Sequence[str]:
        return [name for label in labels for name in lineage(label, self._separator)] if self._separator else labels

    def _deepest(self, labels: Sequence[str]) -> tuple[str, ...]:
        above = {name for label in labels for name in lineage(label, self._separator)[1:]} if self._separator else ()
        return tuple(label for label in labels if label not in above)

    def _keep_worst(self, model: Classifier, documents: Sequence[Document], outcomes: list[Outcome]) -> None:
        to_beat = self.mistakes[-1].confidence if len(self.mistakes) == _MISTAKES else 0
        wrong = [
            (outcome.confidence, row)
            for row, outcome in enumerate(outcomes)
            if outcome.answer and not outcome.guess_is_right and outcome.confidence and outcome.confidence > to_beat
        ]
        for confidence, row in heapq.nlargest(_MISTAKES, wrong):
            self.mistakes.append(Mistake(documents[row], confidence, model.explain(documents[row].text, neighbours=0)))
        self.mistakes = heapq.nlargest(_MISTAKES, self.mistakes, key=lambda mistake: mistake.confidence)


def _brief(pairs: Iterable[metrics.Pair]) -> dict[str, Any]:
    scores = metrics.label_scores(pairs)
    return {name: scores[name] for name in ("documents", "accuracy", "micro_f1", "macro_f1")}
