"""`flp`: feature library projection (Yin, Zheng, Xu, Rong and Zhang, 2017).

A label's library is its profile. Projecting it keeps the query's terms, each times a concentration ratio that falls
as more of the n labels hold the term (m of them). The ratio rides on the query, so that a change moves no other weight.
"""

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Floats, Ints
from fenlei.compute.jit import kernel
from fenlei.features.vectors import Vectors, weighted
from fenlei.methods.vector.centroid import Centroid
from fenlei.methods.vector.postings import Postings, padded
from fenlei.text.batch import Batch

# Less than this in a library is the rounding that a removed document left.
_LEAST_TOTAL = 1e-9
# A term in every library still counts a little, so that a known text is never the zero vector.
_SPARE_LABELS = 0.1
_LOOKAHEAD = 8


class Flp(Centroid):
    def _lines(self) -> Array:
        lines = super()._lines()
        if self.settings.norm == "projection":
            lines[0] = 1
        return lines

    def _queries(self, batch: Batch, familiarity: Array) -> Vectors:
        vectors = super()._queries(batch, familiarity)
        ratios = self.ratios(vectors.terms)
        if self.settings.norm == "library":
            return weighted(vectors, "tf", ratios)
        return weighted(weighted(vectors, "tf", None), "tf", ratios, unit_length=False)

    def _score(self, vectors: Vectors, scores: Floats) -> None:
        super()._score(vectors, scores)
        if self.settings.norm == "projection":
            scores /= self._projection_norms(vectors)

    def _parts(self, vector: Vectors, label: str) -> Array:
        parts = super()._parts(vector, label)
        if self.settings.norm == "projection":
            parts /= self._projection_norms(vector)[0, self.labels.index(label)]
        return parts

    def ratios(self, terms: Ints) -> Array:
        inverse = 1 / _holders(self.profiles, terms, self._least_value())
        if self.settings.ratio == "log":
            return np.log((len(self.labels) + _SPARE_LABELS) * inverse)
        return inverse if self.settings.ratio == "inverse" else np.log1p(len(self.labels) * inverse)

    def _projection_norms(self, vectors: Vectors) -> Array:
        """Texts by labels; infinite for an empty projection, whose score is then 0."""
        columns, ratios = self.members.columns, vectors._replace(values=self.ratios(vectors.terms))
        squares = _squares(self.profiles, ratios, padded(columns.used), self._least_value())[:, columns.in_order]
        return np.where(squares > 0, np.sqrt(squares), np.inf)

    def _least_value(self) -> float:
        return float(np.sqrt(_LEAST_TOTAL)) if self.settings.square_root else _LEAST_TOTAL


@kernel
def _holders(libraries: Postings, terms: Ints, least: float) -> Floats:
    """m for each term, and at least 1."""
    holders, last = np.empty(len(terms), np.float32), len(terms) - 1
    for at in range(len(terms)):
        simd.prefetch(libraries.lists, terms[np.uint64(min(at + 2 * _LOOKAHEAD, last))])
        simd.prefetch(libraries.values, libraries.lists[np.uint32(terms[np.uint64(min(at + _LOOKAHEAD, last))])].start)
        own, count = libraries.lists[np.uint32(terms[at])], 0
        for entry in range(np.uint64(own.start), np.uint64(own.start + own.size)):
            count += libraries.values[entry] > np.float32(least)
        holders[at] = max(count, 1)
    return holders


@kernel
def _squares(libraries: Postings, ratios: Vectors, width: int, least: float) -> Array:
    """Texts by columns: Σ (library's value × ratio)² over the text's terms."""
    squares = np.zeros((len(ratios.offsets) - 1, width))
    for text in range(len(squares)):
        for at in range(ratios.offsets[text], ratios.offsets[text + 1]):
            own = libraries.lists[ratios.terms[at]]
            for entry in range(own.start, own.start + own.size):
                value = np.float64(libraries.values[entry])
                squares[text, libraries.columns[entry]] += (value > least) * (value * ratios.values[at]) ** 2
    return squares
