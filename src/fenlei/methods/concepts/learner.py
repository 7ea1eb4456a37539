"""Texts to scores by their concept vectors alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.document import CORRECTION_WEIGHT
from fenlei.features.concepts.encoder import Encoder, encoder_named
from fenlei.methods.concepts.svm import ConceptSvm
from fenlei.methods.protocol import Change, Neighbour
from fenlei.settings import Settings

if TYPE_CHECKING:
    from fenlei.features.concepts.lsa import Lsa
    from fenlei.methods.corpus import Corpus

# Fitting takes time by the square of the documents, and a text or a change by their number.
_MOST_DOCUMENTS = 20_000
_MOST_FOR_LSA, _LONGEST_FOR_LSA = 8000, 2000
_STEPS_A_DOCUMENT, _FEWEST_STEPS = 2, 8000
_ROUNDS_A_CHANGE, _SMALLEST_BLOCK = 3, 16
# The mean counts so many zeros too, so that the only document of a model is not its own centre.
_CENTRE_PRIOR = 5
_TEXTS_AT_ONCE = 1000


@dataclass
class Learner:
    space: Encoder | Lsa
    centre: Floats  # An encoder's vectors crowd into a narrow cone; seen from their mean, they spread out.
    labels: list[str]
    svm: ConceptSvm

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        from fenlei.features.concepts.lsa import fit_lsa  # SciPy is slow to import, and an encoder does without.

        rows = _chosen_rows(corpus)
        chosen = corpus.subset(rows)
        if settings.encoder:
            space: Encoder | Lsa = encoder_named(settings.encoder)
        else:
            sample = chosen.subset(np.arange(min(len(chosen), _MOST_FOR_LSA)))
            space = fit_lsa([text[:_LONGEST_FOR_LSA] for text in sample.texts])
        vectors = _unit(np.vstack([space.vectors(chosen.texts[page]) for page in chosen.pages()]))
        centre: Floats = vectors.sum(axis=0) / np.float32(len(vectors) + _CENTRE_PRIOR)
        svm = ConceptSvm.empty(len(centre), len(corpus.labels))
        svm.add(chosen.keys, _centred(vectors, centre), chosen.weights, corpus.memberships[rows].toarray() > 0)
        svm.descend(max(_STEPS_A_DOCUMENT * len(chosen), _FEWEST_STEPS))
        return cls(space, centre, corpus.labels, svm)

    def score(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """The scores of one text or more, and each one's cosine with its nearest document."""
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        scores, nearest = zip(
            *(self.svm.score(self._vectors(texts[at : at + _TEXTS_AT_ONCE])) for at in starts), strict=True
        )
        return np.concatenate(scores), np.concatenate(nearest)

    def neighbours(self, text: str, count: int) -> list[Neighbour]:
        cosines = self.svm.cosines(self._vectors([text])[0])
        rows = (-cosines).argsort(kind="stable")[:count]
        return [Neighbour(int(self.svm.keys[row]), float(cosines[row])) for row in rows if cosines[row] > 0]

    def update(self, change: Change) -> None:
        if change.labels != self.labels:
            column_of = {label: column for column, label in enumerate(self.labels)}
            self.svm.set_labels([column_of.get(label, -1) for label in change.labels])
            self.labels = change.labels
        if change.removed:
            self.svm.remove([document.key for document in change.removed])
        if added := change.added:
            self.svm.add(
                np.array([document.key for document in added]),
                self._vectors([document.text for document in added]),
                np.array([document.weight for document in added], np.float32),
                np.array([[label in document.labels for label in self.labels] for document in added]),
            )
        block = _SMALLEST_BLOCK + len(added) + len(change.removed)
        self.svm.descend(_ROUNDS_A_CHANGE * block, block)

    def to_arrays(self) -> dict[str, Array]:
        space = {} if isinstance(self.space, Encoder) else {"terms": self.space.keys, "lsa": self.space.directions}
        return {**self.svm.to_arrays(), **space, "centre": self.centre}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        names = ("keys", "vectors", "weights", "positive", "betas", "sums")
        svm = ConceptSvm(**{name: arrays[name] for name in names}, count=len(arrays["keys"]))
        svm.check(len(arrays["centre"]), len(labels))
        if settings.encoder:
            return cls(encoder_named(settings.encoder), arrays["centre"], labels, svm)
        from fenlei.features.concepts.lsa import Lsa

        return cls(Lsa(arrays["terms"], arrays["lsa"]), arrays["centre"], labels, svm)

    def _vectors(self, texts: Sequence[str]) -> Floats:
        return _centred(_unit(self.space.vectors(texts)), self.centre)


def _chosen_rows(corpus: Corpus) -> Longs:
    """Of too many documents: the corrections, and the first of each label, so that large labels give way."""
    by_label, ranks = corpus.memberships.tocsc(), np.full(len(corpus), len(corpus))
    np.minimum.at(
        ranks, by_label.indices, np.arange(by_label.nnz) - by_label.indptr[:-1].repeat(np.diff(by_label.indptr))
    )
    unlabelled = ranks == len(corpus)
    ranks[unlabelled] = np.arange(unlabelled.sum())
    ranks[corpus.weights >= CORRECTION_WEIGHT] = -1
    return np.sort(ranks.argsort(kind="stable")[:_MOST_DOCUMENTS])


def _unit(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    return vectors / lengths


def _centred(vectors: Floats, centre: Floats) -> Floats:
    """A text with no vector stays unlike all others."""
    return _unit(vectors - centre * vectors.any(axis=1, keepdims=True))
