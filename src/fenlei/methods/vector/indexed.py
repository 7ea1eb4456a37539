"""What `knn`, `centroid` and `bayes` share: their whole state is a sum of the documents' vectors in an inverted index.

So a change adds or subtracts its own vectors, and any history gives the scores of a fresh build. Only where idf is
part of the documents' vectors does a change move them all. Their counts are then kept, and summed anew when next used.
"""

import threading
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs, with_room
from fenlei.features.space import Space
from fenlei.features.vectors import Vectors
from fenlei.methods.protocol import Change, Method, Passage
from fenlei.methods.vector.members import Members, check_rows, written
from fenlei.methods.vector.postings import Postings, Shares, added, packed, padded
from fenlei.settings import Settings
from fenlei.text.batch import Batch

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus


@dataclass
class Indexed(Method):
    summing: ClassVar[bool]  # Whether a column of the index takes many documents.

    settings: Settings
    labels: list[str]
    space: Space
    members: Members
    index: Postings = field(init=False)
    moments: Array = field(init=False)  # By column: the sum of the index's totals, and of their squares.
    kept_counts: Vectors | None = None  # By place, with room to grow.
    stale: bool = False
    _refreshing: threading.Lock = field(default_factory=threading.Lock)

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns."""

    @property
    def smoothing(self) -> float:
        """See `postings.added`."""
        return 0.0

    @abstractmethod
    def _shares(self, places: Longs, sign: float) -> Shares:
        """Where these documents' vectors go in the index."""

    @abstractmethod
    def _score(self, vectors: Vectors, scores: Floats) -> None: ...

    @abstractmethod
    def _parts(self, vector: Vectors, label: str) -> Array:
        """What each term of one vector adds to a label's score."""

    @classmethod
    def fit(cls, corpus: "Corpus", settings: Settings) -> Self:
        from fenlei.methods.terms import fit_terms  # SciPy is slow to import, and scoring does without.

        analyzer, term_counts, selected = fit_terms(corpus, settings)
        space, counts = Space.of(analyzer, term_counts, selected=selected)
        method = cls(settings, corpus.labels, space, Members.of(corpus.documents, corpus.labels))
        method.kept_counts = counts if settings.document_idf else None
        method._sum_afresh(counts)
        return method

    def update(self, change: Change) -> None:
        if change.removed:
            places = self.members.places(change.removed)
            self._follow(self.space.remove([document.text for document in change.removed]), places, -1.0)
            self.members.weights[places] = 0
        if change.labels != self.labels:
            self.labels = change.labels
            self.members.set_labels(change.labels)
        if change.added:
            places = self.members.add(change.added)
            counts = self.space.add([document.text for document in change.added])
            self._keep(counts, places[0])
            self._follow(counts, places, 1.0)

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        self._score(self._queries(batch, familiarity), scores)

    def evidence(self, text: str, label: str) -> list[Passage]:
        return list(map(Passage, *self.space.places(text), self._parts(self._query(text), label).tolist()))

    def _query(self, text: str) -> Vectors:
        return self._queries(Batch.of([text]), np.empty(1, np.uint8))

    def _queries(self, batch: Batch, familiarity: Array) -> Vectors:
        self._refresh()
        return self._weighted(self.space.counts(batch, familiarity), idf=True)

    def _weighted(self, counts: Vectors, *, idf: bool) -> Vectors:
        return self.space.weighted(counts, self.settings.weighting, idf=idf, unit_length=self.settings.unit_length)

    def _follow(self, counts: Vectors, places: Longs, sign: float) -> None:
        if self.kept_counts is None:
            self._add(self._weighted(counts, idf=False), self._shares(places, sign))
        else:
            self.stale = True

    def _add(self, vectors: Vectors, shares: Shares) -> None:
        if self.summing:
            self.moments = with_room(self.moments, padded(self.width))
        self.index = added(self.index, vectors, shares, self.space.vocabulary.size, self.smoothing, self.moments)

    def _keep(self, counts: Vectors, place: int) -> None:
        if self.kept_counts is not None:
            offsets, terms, values = self.kept_counts
            start = offsets[place]
            self.kept_counts = Vectors(
                written(offsets, place, counts.offsets + start),
                written(terms, start, counts.terms),
                written(values, start, counts.values),
            )

    def _trimmed_counts(self) -> Vectors:
        assert self.kept_counts is not None
        offsets = self.kept_counts.offsets[: self.members.count + 1]
        return Vectors(offsets, self.kept_counts.terms[: offsets[-1]], self.kept_counts.values[: offsets[-1]])

    def _refresh(self) -> None:
        if self.stale:
            with self._refreshing:
                if self.stale:
                    self._sum_afresh(self._trimmed_counts())
                    self.stale = False

    def _sum_afresh(self, counts: Vectors) -> None:
        places = np.flatnonzero(self.members.weights[: self.members.count])
        shares = self._shares(places, 1.0)
        shares = shares._replace(rows=places[shares.rows])
        self.index = packed(counts, shares, self.space.vocabulary.size, self.width, summing=self.summing)
        self.moments = np.zeros((0, 2))
        self._add(self._weighted(counts, idf=self.settings.document_idf), shares)

    def to_arrays(self) -> dict[str, Array]:
        arrays = self.space.to_arrays() | self.members.to_arrays()
        if self.kept_counts is not None:
            return arrays | {f"kept_{name}": array for name, array in self._trimmed_counts()._asdict().items()}
        return arrays | self.index.trimmed(self.space.vocabulary.size) | {"moments": self.moments}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        method = cls(settings, labels, Space.from_arrays(arrays, settings), Members.from_arrays(arrays, labels))
        terms = method.space.vocabulary.size
        if settings.document_idf:
            counts = Vectors(*(arrays[f"kept_{name}"] for name in Vectors._fields))
            check_rows(counts.offsets, method.members.count, counts.terms, terms)
            method.kept_counts, method.stale = counts, True
            fits = len(counts.values) == len(counts.terms) and bool((counts.values >= 1).all())
        else:
            method.index, method.moments = Postings.checked(arrays, terms, method.width), arrays["moments"]
            sizes = len(method.moments) >= padded(method.width), len(method.index.totals) > 0
            fits = method.moments.shape[1:] == (2,) and sizes == (cls.summing, cls.summing)
        if not fits:
            raise ValueError("The index does not fit its documents.")
        return method
