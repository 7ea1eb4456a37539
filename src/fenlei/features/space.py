"""The one step from texts to vectors that the methods of the vector space share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs, with_room
from fenlei.features.vectors import FORMULAS, Vectors, idf_of, known, numbers_of, scanned, tally
from fenlei.features.vocabulary import Vocabulary
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer, load_analyzer
from fenlei.text.batch import Batch
from fenlei.text.folding import fold_table

if TYPE_CHECKING:
    from fenlei.features.counts import TermCounts


@dataclass
class Space:
    """Numbers the terms, and knows in how many documents each stands."""

    analyzer: Analyzer
    vocabulary: Vocabulary
    spreads: Ints  # Documents by term, with room to grow. A term in none is unknown.
    documents: int
    known_terms: int
    selected: bool  # Whether the terms were chosen by a fit, so that no new one comes in.

    @classmethod
    def of(cls, analyzer: Analyzer, counts: TermCounts, *, selected: bool) -> tuple[Self, Vectors]:
        """The space of a corpus's terms, and its documents' counts in it."""
        matrix, vocabulary = counts.matrix, Vocabulary()
        vocabulary.add(counts.keys)
        vectors = Vectors(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)
        space = cls(analyzer, vocabulary, np.zeros(len(counts.keys) + 1, np.int32), 0, 0, selected)
        space._tally(vectors, 1)
        return space, vectors

    def counts(self, batch: Batch, familiarity: Array) -> Vectors:
        """The counts of the texts' known terms. Fills in each text's `Familiarity`."""
        rows = self._scanned(batch, familiarity)
        return known(*rows, self.vocabulary.slots, self.spreads, self.selected, familiarity)

    def add(self, texts: Sequence[str]) -> Vectors:
        """Take in new documents and return their counts."""
        offsets, keys, counts = self._scanned(Batch.of(texts), np.empty(len(texts), np.uint8))
        if self.selected:
            terms = numbers_of(keys, self.vocabulary.slots)
            kept = np.flatnonzero(terms >= 0)
            vectors = Vectors(kept.searchsorted(offsets), terms[kept], counts[kept])
        else:
            vectors = Vectors(offsets, self.vocabulary.add(keys), counts)
            self.spreads = with_room(self.spreads, self.vocabulary.size + 1)
        self._tally(vectors, 1)
        return vectors

    def remove(self, texts: Sequence[str]) -> Vectors:
        """Let go of documents and return their counts."""
        vectors = self.counts(Batch.of(texts), np.empty(len(texts), np.uint8))
        self._tally(vectors, -1)
        return vectors

    def idf(self, terms: Ints, weighting: str) -> Floats:
        return idf_of(terms, FORMULAS[weighting][1], self.spreads, self.documents)

    def places(self, text: str) -> tuple[list[int], list[int]]:
        """Where each of the terms that `counts` gives for the text first starts and stops."""
        spans = self.analyzer.spans(text)
        terms = numbers_of(spans.keys, self.vocabulary.slots)
        found = (terms >= 0) & (self.spreads[terms] > 0)
        return spans.starts[found].tolist(), spans.stops[found].tolist()

    def _scanned(self, batch: Batch, familiarity: Array) -> tuple[Longs, Keys, Array]:
        batch = self.analyzer.rewrite(batch)
        return scanned(batch.code_points(), batch.lengths, fold_table(), self.analyzer.kinds, familiarity)

    def _tally(self, vectors: Vectors, step: int) -> None:
        self.known_terms += tally(vectors.terms, self.spreads, step)
        self.documents += step * (len(vectors.offsets) - 1)

    def to_arrays(self) -> dict[str, Array]:
        return {
            **self.analyzer.to_arrays(),
            "term_keys": self.vocabulary.keys(),
            "spreads": self.spreads[: self.vocabulary.size + 1],
            "space_counters": np.array([self.documents, self.selected]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], settings: Settings) -> Self:
        vocabulary, spreads = Vocabulary(), arrays["spreads"]
        vocabulary.add(arrays["term_keys"])
        if len(spreads) != vocabulary.size + 1:
            raise ValueError("The terms' arrays differ in length.")
        documents, selected = arrays["space_counters"].tolist()
        analyzer = load_analyzer(arrays, settings)
        return cls(analyzer, vocabulary, spreads, documents, int(np.count_nonzero(spreads)), bool(selected))
