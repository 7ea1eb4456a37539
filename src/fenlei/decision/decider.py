"""Chooses answers from scores, for one set of labels and settings. It never changes, so answers can keep it."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.compute.jit import kernel
from fenlei.decision.calibration import Sigmoid, Softmax, maybe_below
from fenlei.decision.hierarchy import Tree
from fenlei.decision.policy import Policy
from fenlei.settings import Settings
from fenlei.text.familiarity import Familiarity

# A text's status is its `Familiarity`, or one of these.
UNSURE, NONE_APPLY = len(Familiarity), len(Familiarity) + 1
REASONS: dict[int, str | None] = {
    Familiarity.KNOWN: None,
    Familiarity.EMPTY: "empty text",
    Familiarity.UNKNOWN: "no known terms",
    Familiarity.UNTRAINED: "no training documents",
    UNSURE: "low confidence",
    NONE_APPLY: "no label applies",
}

Corrected = Mapping[int, tuple[str, ...]]  # The labels that a person gave to some rows.


class Decider:
    def __init__(self, label_counts: Mapping[str, int], unlabelled: int, policy: Policy, settings: Settings) -> None:
        self.labels = sorted(label_counts)
        self.tree = Tree(self.labels, settings.hierarchy) if settings.hierarchy and self.labels else None
        self.names = self.tree.names if self.tree else self.labels
        self.name_array = np.array([*self.names, None], object)
        self._column_of = {label: column for column, label in enumerate(self.labels)}
        self.policy = policy
        self.min_confidence = max(settings.min_confidence, policy.precise_from)
        self._sure_child = max(settings.child_confidence, self.min_confidence) if self.tree else 0.0
        self.cuts: Floats | None = None
        if policy.thresholds is not None:
            self.cuts = np.array(
                [policy.thresholds.of(label, label_counts[label]) for label in self.labels], np.float32
            )
            calibration = policy.calibration
            if isinstance(calibration, Sigmoid) and policy.thresholds.coupled and 0 < self.min_confidence < 1:
                logit = math.log(self.min_confidence / (1 - self.min_confidence))
                self.cuts = np.maximum(self.cuts, np.float32((logit - calibration.bias) / calibration.slope))
        # What becomes of a text that reaches no threshold; by default it keeps its best label.
        self._below_all = NONE_APPLY if unlabelled else UNSURE if settings.target_precision else None
        # Whether the answer for a known text is simply its best label.
        self.plain = not (self.min_confidence or self._sure_child or self.cuts is not None)

    def choose(self, scores: Floats, statuses: Array, answers: Longs) -> None:
        """Fill in each text's best node, and mark in `statuses` where the model abstains."""
        scores.argmax(1, answers)
        if not self.plain:
            doubtful = (
                self._doubtful(scores, answers)
                if self.cuts is None
                else self._apply_thresholds(scores, statuses, answers)
            )
            if self.min_confidence or self._sure_child:
                self._weigh_doubts(
                    np.flatnonzero(doubtful & (statuses == Familiarity.KNOWN)), scores, statuses, answers
                )

    def overrule(self, corrected: Corrected, statuses: Array, answers: Longs) -> None:
        for row, labels in corrected.items():
            statuses[row] = Familiarity.KNOWN if labels else NONE_APPLY
            if labels:
                answers[row] = self._column_of[labels[0]]

    def probabilities(
        self, scores: Array, groundless: Array | None = None, corrected: Corrected | None = None
    ) -> Array:
        """Texts by `names`."""
        probabilities = self.policy.calibration.probabilities(scores)
        if groundless is not None:
            probabilities[groundless] = 1 / len(self.labels) if self.cuts is None else 0
        for row, labels in (corrected or {}).items():
            probabilities[row] = [label in labels for label in self.labels]
        return self.tree.masses(probabilities) if self.tree else probabilities

    def accepted(self, scores: Floats, answers: Longs, corrected: Corrected) -> list[list[str]]:
        """Each text's labels, best first, and then their ancestors. An answer of -1 has none."""
        accepted = self._scored_labels(scores, answers)
        for row, labels in corrected.items():
            accepted[row] = self._named([self._column_of[label] for label in labels])
        return accepted

    def _scored_labels(self, scores: Floats, answers: Longs) -> list[list[str]]:
        if self.cuts is None:
            nodes = [[answer] if answer >= 0 else [] for answer in answers.tolist()]
            return [self._named(own) for own in nodes]
        columns, offsets = _accepted_columns(scores, self._coupling(), self.cuts, answers)
        flat = (columns if self.tree else self.name_array.take(columns)).tolist()
        lists = [flat[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]
        return list(map(self._named, lists)) if self.tree else lists

    def thresholds(self) -> dict[str, float]:
        calibration, thresholds = self.policy.calibration, self.policy.thresholds
        if self.cuts is None or thresholds is None or not isinstance(calibration, Sigmoid):
            return {}
        values = calibration.of_coupled(self.cuts) if thresholds.coupled else self.cuts
        return dict(zip(self.labels, values.tolist(), strict=True))

    def _named(self, nodes: list[int]) -> list[str]:
        if self.tree:
            nodes = list(dict.fromkeys([*nodes, *(above for node in nodes for above in self.tree.lineages[node])]))
        return [self.names[node] for node in nodes]

    def _coupling(self) -> float:
        calibration, thresholds = self.policy.calibration, self.policy.thresholds
        return calibration.coupling if isinstance(calibration, Sigmoid) and thresholds and thresholds.coupled else 0.0

    def _doubtful(self, scores: Floats, answers: Longs) -> Array:
        """Most answers are plainly sure, and need no probabilities."""
        calibration = self.policy.calibration
        assert isinstance(calibration, Softmax)
        needed = max(self.min_confidence, self._sure_child)
        return maybe_below(calibration, scores, answers, needed)

    def _apply_thresholds(self, scores: Floats, statuses: Array, answers: Longs) -> Array:
        assert self.cuts is not None
        below_all = _best_over_threshold(scores, self._coupling(), self.cuts, answers)
        if self._below_all is not None:
            statuses[below_all & (statuses == Familiarity.KNOWN)] = self._below_all
        elif self.tree and self._sure_child:
            rows = np.flatnonzero(below_all)
            answers[rows] = self.tree.deepest_sure(self.probabilities(scores[rows]), self._sure_child)
        return np.full(len(scores), self.min_confidence > 0)

    def _weigh_doubts(self, rows: Longs, scores: Floats, statuses: Array, answers: Longs) -> None:
        if not len(rows):
            return
        masses, each = self.probabilities(scores[rows]), np.arange(len(rows))
        if self.tree and self.cuts is None:
            unsure = masses[each, answers[rows]] < self._sure_child
            answers[rows[unsure]] = self.tree.deepest_sure(masses[unsure], self._sure_child)
        statuses[rows[masses[each, answers[rows]] < self.min_confidence]] = UNSURE


@kernel
def _best_over_threshold(scores: Floats, coupling: float, cuts: Floats, answers: Longs) -> Array:
    """Where the best label misses its threshold, answer the best that reaches its own; flag texts with none."""
    below_all = np.zeros(len(scores), np.bool_)
    for text in range(len(scores)):
        row, shift = scores[text], np.float32(coupling * scores[text, answers[text]])
        if row[answers[text]] + shift < cuts[answers[text]]:
            below_all[text] = True
            for column in range(len(cuts)):
                if row[column] + shift >= cuts[column] and (below_all[text] or row[column] > row[answers[text]]):
                    answers[text], below_all[text] = column, False
    return below_all


@kernel
def _accepted_columns(scores: Floats, coupling: float, cuts: Floats, answers: Longs) -> tuple[Longs, Longs]:
    """CSR rows: the answer, then the other labels that reach their thresholds, by falling score."""
    columns, offsets = np.empty(scores.size + len(scores), np.int64), np.zeros(len(scores) + 1, np.int64)
    stop = 0
    for text in range(len(scores)):
        row, answer = scores[text], answers[text]
        if answer >= 0:
            columns[stop], stop, best = answer, stop + 1, row[0]
            for score in row:
                best = max(best, score)
            shift = np.float32(coupling * best)
            for column in range(len(cuts)):
                if row[column] + shift >= cuts[column] and column != answer:
                    place, stop = stop, stop + 1
                    while place > offsets[text] + 1 and row[columns[place - 1]] < row[column]:
                        columns[place], place = columns[place - 1], place - 1
                    columns[place] = column
        offsets[text + 1] = stop
    return columns[:stop], offsets
