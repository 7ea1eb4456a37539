"""What `maxent` and `perceptron` share: weights by term and label, learned one document at a time."""

import itertools
import random
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs, with_room
from fenlei.document import CORRECTION_WEIGHT, StoredDocument
from fenlei.features.blocks import Blocks
from fenlei.features.space import Space
from fenlei.features.vectors import Vectors, weighted
from fenlei.features.weighting import concentration_weights
from fenlei.methods.linear.members import Members
from fenlei.methods.protocol import Change, Method, Passage
from fenlei.methods.table.rows import Rows, pack
from fenlei.methods.vector.members import Columns
from fenlei.methods.vector.stepping import FORGET, Lessons, Weights, linear_scores, take_steps
from fenlei.settings import Settings
from fenlei.text.batch import Batch

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus

_MOST_SWEEPS = 20
# A fit ends when a sweep moves the β by less than this share of what the first did.
_SETTLED = 0.01
_REPLAYED_CHARACTERS, _FEWEST_REPLAYS, _MOST_REPLAYS = 20_000, 16, 96
_STEPS_AT_ONCE = 512
_MEMBER_ARRAYS = ("keys", "betas", "present")


@dataclass
class Stepped(Method):
    rule: ClassVar[int]

    settings: Settings
    labels: list[str]
    space: Space
    # By term, and last for those that come later. They stay as fitted, so that a step can be undone.
    factors: Floats
    columns: Columns
    weights: Weights
    members: Members

    @property
    @abstractmethod
    def strength(self) -> float:
        """See `take_steps`."""

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        from fenlei.features.label_counts import count_by_label  # SciPy is slow to import, and scoring does without.
        from fenlei.methods.terms import fit_terms

        analyzer, term_counts, selected = fit_terms(corpus, settings)
        space, counts = Space.of(analyzer, term_counts, selected=selected)
        terms, columns = space.vocabulary.size, Columns(corpus.labels)
        if settings.weighting == "concentration":
            by_label = count_by_label(Blocks.of(*counts, terms), corpus.memberships)
            factors, _ = concentration_weights(by_label, idf_power=1 / 3)
        else:
            factors = space.idf(np.arange(terms + 1, dtype=np.int32), settings.weighting)
        rows, _ = pack(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32), columns.used)
        members = Members.of(corpus, np.zeros(len(corpus), np.int32))
        weights = Weights(rows, np.zeros(terms, np.int32), columns.in_order)
        method = cls(settings, corpus.labels, space, factors, columns, weights, members)

        labelling = (array.astype(np.int64) for array in (corpus.memberships.indptr, corpus.memberships.indices))
        places, shuffler = members.keys.searchsorted(corpus.keys), np.random.default_rng(0)
        lessons = Lessons(method._weighted(counts), places, corpus.weights.astype(np.float64), *labelling)
        first = method._learn(lessons, shuffler.permutation(len(corpus)), cls.rule)
        for _ in range(_MOST_SWEEPS - 1):
            if method._learn(lessons, shuffler.permutation(len(corpus)), cls.rule) <= _SETTLED * first:
                break
        return method

    def update(self, change: Change) -> None:
        if change.labels != self.labels:
            self.labels, self.columns = change.labels, self.columns.following(change.labels)
            self.weights = Weights(
                self.weights.rows.widened(self.columns.used), self.weights.handles, self.columns.in_order
            )
        if change.removed:
            unlabelled = [document._replace(labels=()) for document in change.removed]
            self._learn_each(unlabelled, self.space.remove([document.text for document in unlabelled]), FORGET)
            self.members.remove(change.removed)
        if change.added:
            self.members.add(change.added)
            counts = self.space.add([document.text for document in change.added])
            self.weights = self.weights._replace(handles=with_room(self.weights.handles, self.space.vocabulary.size))
            self._learn_each(change.added, counts, self.rule)

        # One step alone drags every score toward the newest label; steps on other documents pull them back.
        changed = change.added if len(change.added) >= len(change.removed) else change.removed
        affordable = (_REPLAYED_CHARACTERS // (1 + len(document.text)) for document in changed)
        count = sum(min(max(own, _FEWEST_REPLAYS), _MOST_REPLAYS) for own in affordable)
        count = min(count, _MOST_REPLAYS + 8 * self.members.count)
        keys = self.members.replays(count, random.Random(change.seed))
        for start in range(0, len(keys), _STEPS_AT_ONCE):
            self._repeat(change.fetch(keys[start : start + _STEPS_AT_ONCE]))
        self._repeat([document for document in change.added if document.weight >= CORRECTION_WEIGHT])

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        linear_scores(self.weights, self._weighted(self.space.counts(batch, familiarity)), scores)

    def evidence(self, text: str, label: str) -> list[Passage]:
        _, terms, values = self._weighted(self._counts([text]))
        parts, column = np.empty((len(terms), 1), np.float32), np.array([self.columns.of[label]])
        linear_scores(self.weights._replace(columns=column), Vectors(np.arange(len(terms) + 1), terms, values), parts)
        return list(map(Passage, *self.space.places(text), parts[:, 0].tolist(), strict=True))

    def _counts(self, texts: Sequence[str]) -> Vectors:
        return self.space.counts(Batch.of(texts), np.empty(len(texts), np.uint8))

    def _weighted(self, counts: Vectors) -> Vectors:
        return weighted(counts, self.settings.weighting, self.factors.take(counts.terms, mode="clip"))

    def _repeat(self, documents: Sequence[StoredDocument]) -> None:
        if documents:
            self._learn_each(documents, self._counts([document.text for document in documents]), self.rule)

    def _learn_each(self, documents: Sequence[StoredDocument], counts: Vectors, rule: int) -> None:
        lessons = Lessons(
            self._weighted(counts),
            self.members.places(documents),
            np.array([document.weight for document in documents], np.float64),
            np.array([0, *itertools.accumulate(len(document.labels) for document in documents)]),
            np.array([self.columns.of[label] for document in documents for label in document.labels], np.int64),
        )
        self._learn(lessons, np.arange(len(documents)), rule)

    def _learn(self, lessons: Lessons, order: Longs, rule: int) -> float:
        """Returns the sum of the changes of β."""
        total = 0.0
        while len(order):
            done, room, moved = take_steps(self.weights, self.members.betas, lessons, order, rule, self.strength)
            order, total = order[done:], total + moved
            if room:
                self.weights = self.weights._replace(rows=self.weights.rows.with_room(room))
        return total

    def to_arrays(self) -> dict[str, Array]:
        return {
            **self.space.to_arrays(),
            **{name: getattr(self.members, name)[: self.members.count] for name in _MEMBER_ARRAYS},
            "corrections": self.members.corrections,
            "fitted": np.array([self.members.fitted]),
            **self.weights.rows.trimmed()._asdict(),
            "handles": self.weights.handles[: self.space.vocabulary.size],
            "factors": self.factors,
            "own_columns": self.columns.to_array(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        space, (keys, betas, present) = Space.from_arrays(arrays, settings), (arrays[name] for name in _MEMBER_ARRAYS)
        members = Members(keys, betas, present, arrays["corrections"], len(keys), arrays["fitted"].item())
        columns, rows = (
            Columns.from_array(arrays["own_columns"], labels),
            Rows(*(arrays[name] for name in Rows._fields)),
        )
        rows.check(np.concatenate([arrays["handles"], members.betas]))
        sizes_fit = (len(arrays["handles"]), len(betas)) == (space.vocabulary.size, len(keys))
        if not sizes_fit or columns.used > rows.width or not len(arrays["factors"]):
            raise ValueError("The weights do not fit their terms and labels.")
        weights = Weights(rows, arrays["handles"], columns.in_order)
        return cls(settings, labels, space, arrays["factors"], columns, weights, members)
