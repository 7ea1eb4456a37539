"""Methods that sum each label's documents into one profile, so that a query's cost does not grow with the corpus."""

import functools
from abc import abstractmethod

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.features.vectors import Vectors
from fenlei.methods.protocol import Change
from fenlei.methods.vector.indexed import Indexed
from fenlei.methods.vector.postings import Shares, padded
from fenlei.methods.vector.products import label_scores, recount, term_products

# A sum that shrinks by more than this at one stroke is left with too few good digits.
_DEEPEST_DROP = 1e-6


class Profiles(Indexed):
    summing = True

    @abstractmethod
    def _lines(self) -> Array:
        """Rows a, b and c, by label, in score = a·(vector · profile) + b·(sum of the vector) + c."""

    @functools.cached_property
    def lines(self) -> Array:
        return self._lines()

    @property
    def width(self) -> int:
        return self.members.columns_used

    def update(self, change: Change) -> None:
        self.__dict__.pop("lines", None)
        if self.kept_counts is not None or not change.removed:
            return super().update(change)
        squares = self.moments[:, 1].copy()
        super().update(change)
        columns = self.members.columns[self.members.columns < len(squares)]
        if (self.moments[columns, 1] < _DEEPEST_DROP * squares[columns]).any():
            recount(self.index, self.moments)
        return None

    def _shares(self, places: Longs, sign: float) -> Shares:
        rows, columns = self.members.labels_at(places)
        return Shares(rows, columns, sign * self.members.weights[places[rows]])

    def _score(self, vectors: Vectors, scores: Floats) -> None:
        label_scores(self.index, vectors, padded(self.width), self.members.columns, self.lines, scores)

    def _parts(self, vector: Vectors, label: str) -> Array:
        return self._blended_parts(vector, np.array([own == label for own in self.labels], np.float64))

    def _blended_parts(self, vector: Vectors, blend: Array) -> Array:
        """Each term's part in a weighted sum of the labels' scores."""
        factors = np.zeros(padded(self.width))
        factors[self.members.columns] = blend * self.lines[0]
        return term_products(self.index, vector, factors) + vector.values * (blend @ self.lines[1])
