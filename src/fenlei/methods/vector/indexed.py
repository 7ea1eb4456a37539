"""What `knn`, `centroid` and `bayes` share: their whole state is a sum of the documents' vectors in an inverted index.

So a change adds or subtracts its own vectors, and any history gives the scores of a fresh build. Only where idf is
part of the documents' vectors does a change move them all. Their counts are then kept, and summed anew when next used.
"""

import functools
import threading
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Longs, with_room
from fenlei.features.space import Space
from fenlei.features.vectors import Vectors, weighted
from fenlei.methods.protocol import Change, Method, Passage
from fenlei.methods.vector.members import Members, check_rows, written
from fenlei.methods.vector.postings import PLAIN, Postings, Sums, added, packed, padded
from fenlei.methods.vector.products import concentrate, recount
from fenlei.settings import Settings
from fenlei.text.batch import Batch

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus


# A sum that shrinks by more than this at one stroke is left with too few good digits.
_DEEPEST_DROP = 1e-6
# Below 1, so that the few documents of a small label do not claim every common term.
_SIZE_POWER = 0.75


@dataclass
class Indexed(Method):
    settings: Settings
    labels: list[str]
    space: Space
    members: Members
    profiles: Postings = field(init=False)  # The sum of each label's vectors.
    moments: Array = field(init=False)  # By label's column: the sum of its profile, and of the squares.
    kept_counts: Vectors | None = None  # By place, with room to grow.
    stale: bool = False
    _refreshing: threading.Lock = field(default_factory=threading.Lock)

    def _form(self) -> int:
        """How the profiles' values are made from their totals."""
        return PLAIN

    @abstractmethod
    def _score(self, vectors: Vectors, scores: Floats) -> None: ...

    @abstractmethod
    def _parts(self, vector: Vectors, label: str) -> Array:
        """What each term of one vector adds to a label's score."""

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        from fenlei.methods.terms import fit_terms  # SciPy is slow to import, and scoring does without.

        analyzer, term_counts, selected = fit_terms(corpus, settings)
        space, counts = Space.of(analyzer, term_counts, selected=selected)
        method = cls(settings, corpus.labels, space, Members.of_corpus(corpus))
        method.kept_counts = counts if settings.document_idf else None
        method._sum_afresh(counts)
        return method

    def update(self, change: Change) -> None:
        self.__dict__.pop("_worths", None)
        if change.labels != self.labels:
            self.labels, self.members.columns = change.labels, self.members.columns.following(change.labels)
        if change.removed:
            places = self.members.places(change.removed)
            self._follow(self.space.remove([document.text for document in change.removed]), places, -1.0)
            self.members.weights[places] = 0
        if change.added:
            places = self.members.add(change.added)
            counts = self.space.add([document.text for document in change.added])
            self._keep(counts, places[0])
            self._follow(counts, places, 1.0)

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        self._score(self._queries(batch, familiarity), scores)

    def evidence(self, text: str, label: str) -> list[Passage]:
        return list(map(Passage, *self.space.places(text), self._parts(self._query(text), label).tolist(), strict=True))

    def _query(self, text: str) -> Vectors:
        return self._queries(Batch.of([text]), np.empty(1, np.uint8))

    def _queries(self, batch: Batch, familiarity: Array) -> Vectors:
        self.refresh()
        counts, settings = self.space.counts(batch, familiarity), self.settings
        return weighted(counts, settings.weighting, self.factors(counts.terms), unit_length=settings.unit_length)

    def factors(self, terms: Ints) -> Floats:
        """What each term weighs in a query, beside its frequency there."""
        factors = self.space.idf(terms, self.settings.weighting)
        if self.settings.weighting == "concentration":
            concentrate(self.profiles, terms, self.space.spreads, self._worths, len(self.labels), factors)
        return factors

    @functools.cached_property
    def _worths(self) -> Array:
        """By column. They even out the labels' sizes."""
        worths, columns = np.zeros(len(self.moments)), self.members.columns.in_order
        worths[columns] = np.maximum(self.moments[columns, 0], 1e-30) ** -_SIZE_POWER
        return worths

    def _documents(self, counts: Vectors) -> Vectors:
        settings = self.settings
        factors = self.space.idf(counts.terms, settings.weighting) if settings.document_idf else None
        return weighted(counts, settings.weighting, factors, unit_length=settings.unit_length)

    def _follow(self, counts: Vectors, places: Longs, sign: float) -> None:
        if self.kept_counts is None:
            self._add(self._documents(counts), places, sign)
        else:
            self.stale = True

    def _add(self, vectors: Vectors, places: Longs, sign: float) -> None:
        """Add or subtract one vector for each place."""
        self.moments = moments = with_room(self.moments, padded(self.members.columns.used))
        floors = _DEEPEST_DROP * moments[:, 1] if sign < 0 else None
        shares, sums = self.members.by_label(places, sign), Sums(self._form(), self.settings.smoothing, moments)
        self.profiles = added(self.profiles, vectors, shares, self.space.vocabulary.size, sums)
        if floors is not None and (moments[:, 1] < floors)[self.members.columns.in_order].any():
            recount(self.profiles, moments)

    def _make_room(self, vectors: Vectors, places: Longs) -> None:
        """Begin with indexes of zeros that have an entry for all that `_add` will put in."""
        shares, width = self.members.by_label(places, 1.0), self.members.columns.used
        self.profiles = packed(vectors, shares, self.space.vocabulary.size, width, summing=True)
        self.moments = np.zeros((padded(width), 2))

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

    def refresh(self) -> None:
        if self.stale:
            with self._refreshing:
                if self.stale:
                    self._sum_afresh(self._trimmed_counts())
                    self.stale = False

    def _sum_afresh(self, counts: Vectors) -> None:
        weights = self.members.weights[: self.members.count]
        places = np.flatnonzero(weights)
        if len(places) < len(weights):
            sizes = np.diff(counts.offsets)
            present = (weights > 0).repeat(sizes)
            counts = Vectors(np.append(0, sizes[places].cumsum()), counts.terms[present], counts.values[present])
        self.sum_vectors(self._documents(counts), places)

    def sum_vectors(self, vectors: Vectors, places: Longs) -> None:
        """Make the indexes anew, from one vector for each place."""
        self._make_room(vectors, places)
        self._add(vectors, places, 1.0)

    def to_arrays(self) -> dict[str, Array]:
        arrays = self.space.to_arrays() | self.members.to_arrays()
        return arrays | (self._index_arrays() if self.kept_counts is None else named("kept", self._trimmed_counts()))

    def _index_arrays(self) -> dict[str, Array]:
        return named("profiles", self.profiles.trimmed(self.space.vocabulary.size)) | {"moments": self.moments}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        method = cls(settings, labels, Space.from_arrays(arrays, settings), Members.from_arrays(arrays, labels))
        if settings.document_idf:
            counts = Vectors(*(arrays[f"kept_{name}"] for name in Vectors._fields))
            check_rows(counts.offsets, method.members.count, counts.terms, method.space.vocabulary.size)
            if len(counts.values) != len(counts.terms):
                raise ValueError("The counts do not fit their terms.")
            method.kept_counts, method.stale = counts, True
        else:
            method._load_indexes(arrays)
        return method

    def _load_indexes(self, arrays: Mapping[str, Array]) -> None:
        width, self.moments = self.members.columns.used, arrays["moments"]
        self.profiles = Postings(*(arrays[f"profiles_{name}"] for name in Postings._fields))
        self.profiles.check(self.space.vocabulary.size, width, summing=True)
        if len(self.moments) < padded(width) or self.moments.shape[1:] != (2,):
            raise ValueError("The profiles' sums do not fit the labels.")


def named(prefix: str, arrays: Postings | Vectors) -> dict[str, Array]:
    return {f"{prefix}_{name}": array for name, array in arrays._asdict().items()}
