"""Methods that score against each label's profile alone, so that a query's cost does not grow with the corpus."""

import functools
from abc import abstractmethod

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.features.vectors import Vectors
from fenlei.methods.protocol import Change
from fenlei.methods.vector.indexed import Indexed
from fenlei.methods.vector.postings import padded
from fenlei.methods.vector.products import label_scores, term_products


class Profiles(Indexed):
    @abstractmethod
    def _lines(self) -> Array:
        """Rows a, b and c, by label, in score = a·(vector · profile) + b·(sum of the vector) + c."""

    @functools.cached_property
    def lines(self) -> Array:
        return self._lines()

    def update(self, change: Change) -> None:
        self.__dict__.pop("lines", None)
        super().update(change)

    def _score(self, vectors: Vectors, scores: Floats) -> None:
        columns = self.members.columns
        label_scores(self.profiles, vectors, padded(columns.used), columns.in_order, self.lines, scores)

    def _parts(self, vector: Vectors, label: str) -> Array:
        return self._blended_parts(vector, np.array([own == label for own in self.labels], np.float64))

    def _blended_parts(self, vector: Vectors, blend: Array) -> Array:
        """Each term's part in a weighted sum of the labels' scores."""
        factors = np.zeros(padded(self.members.columns.used))
        factors[self.members.columns.in_order] = blend * self.lines[0]
        return term_products(self.profiles, vector, factors) + vector.values * (blend @ self.lines[1])
