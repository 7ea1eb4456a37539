"""The n-gram method and the concept space behind the common protocol."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.methods.concepts.blend import Blend, familiarity_with_concepts
from fenlei.methods.concepts.learner import Learner
from fenlei.methods.linear.method import Linear
from fenlei.methods.linear.step import OFFSET
from fenlei.methods.protocol import Change, Method, Neighbour, Passage
from fenlei.settings import Settings
from fenlei.text.batch import Batch

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus

_PREFIX = "concept_"


@dataclass
class Joined(Method):
    sharpness = Linear.sharpness

    settings: Settings
    labels: list[str]
    ngrams: Method
    learner: Learner
    blend: Blend

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        """With the usual blend and no cascade. A build does better, in `fitting/joining.py`."""
        ngrams = Linear.fit(corpus, settings.without_concepts())
        return cls(settings, corpus.labels, ngrams, Learner.fit(corpus, settings), Blend.usual(settings))

    def update(self, change: Change) -> None:
        self.ngrams.update(change)
        self.learner.update(change)
        self.labels = change.labels

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        self.ngrams.score(batch, scores, familiarity)
        rows = np.flatnonzero(self.blend.wanted(scores, familiarity, self.settings))
        if len(rows):
            concept_scores, nearest = self.learner.score([batch.texts[row] for row in rows.tolist()])
            scores[rows] = self.blend.mixed(scores[rows], concept_scores)
            familiarity[rows] = familiarity_with_concepts(familiarity[rows], nearest)

    def evidence(self, text: str, label: str) -> list[Passage]:
        """A vector has no parts, so the concept space's share is one passage: the whole text."""
        scores, familiarity = np.empty((1, len(self.labels)), np.float32), np.empty(1, np.uint8)
        self.ngrams.score(Batch.of([text]), scores, familiarity)
        passages, weight = self.ngrams.evidence(text, label), self.blend.weight
        if not self.blend.wanted(scores, familiarity, self.settings)[0]:
            return passages
        whole = float(self.learner.score([text])[0][0, self.labels.index(label)]) - OFFSET
        shrunk = [passage._replace(weight=(1 - weight) * passage.weight) for passage in passages]
        return [*shrunk, Passage(0, len(text), weight * whole)]

    def neighbours(self, text: str, count: int) -> list[Neighbour]:
        return self.learner.neighbours(text, count)

    def to_arrays(self) -> dict[str, Array]:
        own = {**self.learner.to_arrays(), "blend": np.array(self.blend)}
        return self.ngrams.to_arrays() | {_PREFIX + name: array for name, array in own.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        own = {name.removeprefix(_PREFIX): array for name, array in arrays.items() if name.startswith(_PREFIX)}
        ngrams = Linear.from_arrays(arrays, labels, settings.without_concepts())
        return cls(settings, labels, ngrams, Learner.from_arrays(own, labels, settings), Blend(*own["blend"].tolist()))
