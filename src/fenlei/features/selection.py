"""Scores of terms for labels, all from one table of counts, and the choice of the best terms.

Each score is a formula for one cell of the table, a term and a label, with a rule that joins a term's cells.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from fenlei.compute.arrays import Array, Longs


class Cells(NamedTuple):
    """Counts for pairs of a term w and a label c, as arrays that broadcast."""

    documents: Array  # Of c, with w.
    occurrences: Array  # Of w in c.
    term_documents: Array
    term_occurrences: Array
    label_documents: Array
    label_occurrences: Array  # Of all terms in c.
    all_documents: int
    all_occurrences: float
    terms: int
    labels: int

    @property
    def prior(self) -> Array:
        """P(c)."""
        return self.label_documents / self.all_documents

    @property
    def likelihood(self) -> Array:
        """P(w|c), by Pang's formula."""
        return (1 + self.occurrences) / (self.terms + self.label_occurrences)

    @property
    def excess(self) -> Array:
        """How many more documents of c have w than chance would give it."""
        return self.documents - self.term_documents * self.prior


def _mutual_information(cells: Cells) -> Array:
    return np.log(cells.likelihood * (cells.terms + cells.all_occurrences) / (1 + cells.term_occurrences))


def _entropy(cells: Cells) -> Array:
    """Summed over the labels, this is the most entropy that they can have less what they have given w."""
    return rel_entr((1 + cells.occurrences) / (cells.labels + cells.term_occurrences), 1 / cells.labels)


def _kl_distance(cells: Cells) -> Array:
    return cells.prior * cells.likelihood * _mutual_information(cells)


def _cross_entropy(cells: Cells) -> Array:
    return rel_entr(cells.documents, cells.term_documents * cells.prior) / cells.all_documents


def _information_gain(cells: Cells) -> Array:
    expected = (cells.all_documents - cells.term_documents) * cells.prior
    # An empty cell can be impossible, as for a term that is in every document. Its score is taken out again.
    absent = rel_entr(cells.label_documents - cells.documents, np.maximum(expected, 1e-12))
    return _cross_entropy(cells) + absent / cells.all_documents


def _weight_of_evidence(cells: Cells) -> Array:
    odds = (cells.documents + 1) / (cells.term_documents - cells.documents + 1)
    prior_odds = (cells.label_documents + 1) / (cells.all_documents - cells.label_documents + 1)
    return cells.prior * cells.term_documents / cells.all_documents * np.abs(np.log(odds / prior_odds))


def _chi_square(cells: Cells) -> Array:
    """Times P(c), which changes no label's ranking and makes the sum the mean over labels."""
    variance = cells.term_documents * (1 - cells.term_documents / cells.all_documents) * (1 - cells.prior)
    return cells.excess**2 / np.where(variance > 0, variance, np.inf)


class Score(NamedTuple):
    of_cells: Callable[[Cells], Array]
    overall: str = "sum"  # Over all labels; or "max", over those that have the term; or "documents".
    two_sided: bool = False  # Whether a term also scores by being rare in the label.


SCORES = {
    "mutual-information": Score(_mutual_information, "max"),
    "entropy": Score(_entropy),
    "kl-distance": Score(_kl_distance),
    "information-gain": Score(_information_gain, two_sided=True),
    "cross-entropy": Score(_cross_entropy),
    "weight-of-evidence": Score(_weight_of_evidence, two_sided=True),
    "chi-square": Score(_chi_square, two_sided=True),
    "document-frequency": Score(lambda cells: cells.documents, "documents"),
}


class CountTable:
    """Labels by terms. Only the cells that are not empty are held."""

    def __init__(self, counts: csr_array, memberships: csr_array) -> None:
        """From documents by terms and documents by labels."""
        # Documents are the real parts, and occurrences the imaginary. The two products have the same layout.
        by_label = memberships.T.tocsr()
        present = csr_array((np.ones_like(counts.data), counts.indices, counts.indptr), counts.shape)
        table = by_label @ present
        table.data = table.data + 1j * (by_label @ counts).data.astype(np.float64)
        totals = present.sum(axis=0) + 1j * counts.sum(axis=0).astype(np.float64)
        self.offsets, self.terms, self.spreads = table.indptr, table.indices, totals.real
        self._labels = np.repeat(np.arange(table.shape[0]), np.diff(self.offsets))
        self._totals = totals
        self._by_label = memberships.sum(axis=0, dtype=np.float64), table.sum(axis=1).imag
        self._whole = counts.shape[0], totals.imag.sum(), int(np.count_nonzero(totals)), table.shape[0]
        self._filled = self._cells(table.data, totals[self.terms], self._labels)

    def scores(self, name: str) -> Array:
        """Of the filled cells: label c's are at `offsets[c] : offsets[c + 1]`, for those `terms`."""
        return SCORES[name].of_cells(self._filled)

    def overall_scores(self, name: str) -> Array:
        score, size = SCORES[name], len(self.spreads)
        if score.overall == "documents":
            return self.spreads
        if score.overall == "max":
            highest = np.full(size, -np.inf)
            np.maximum.at(highest, self.terms, self.scores(name))
            return highest
        # Sum as if all cells were empty, once for all terms with the same totals, and then mend the filled ones.
        totals, which = np.unique(self._totals, return_inverse=True)
        empty = sum(score.of_cells(self._cells(0 * totals, totals, label)) for label in range(len(self.offsets) - 1))
        mended = self.scores(name) - score.of_cells(self._cells(np.zeros(1), self._totals[self.terms], self._labels))
        return np.asarray(empty)[which] + np.bincount(self.terms, mended, size)

    def best_by_label(self, name: str, keys: Array, min_documents: int, count: int) -> list[Longs]:
        """For each label, the places among the filled cells of its best terms, best first."""
        scores = self.scores(name)
        if SCORES[name].two_sided:
            scores = np.where(self._filled.excess < 0, -scores, scores)
        return [
            start + self._ranking(self.terms[start:stop], scores[start:stop], keys, min_documents)[:count]
            for start, stop in zip(self.offsets[:-1], self.offsets[1:], strict=True)
        ]

    def best_overall(self, name: str, keys: Array, min_documents: int, count: int) -> Longs:
        """The best terms, best first."""
        terms = np.flatnonzero(self.spreads)
        return terms[self._ranking(terms, self.overall_scores(name)[terms], keys, min_documents)[:count]]

    def _ranking(self, terms: Array, scores: Array, keys: Array, min_documents: int) -> Longs:
        """A tie goes to the more widespread term, and then by the terms' hashes."""
        spreads = self.spreads[terms]
        return np.lexsort((keys[terms], -spreads, -scores, spreads < min_documents))

    def _cells(self, own: Array, totals: Array, labels: Array | int) -> Cells:
        documents, occurrences = self._by_label
        return Cells(own.real, own.imag, totals.real, totals.imag, documents[labels], occurrences[labels], *self._whole)
