"""`knn`: the K nearest training documents vote."""

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.features.vectors import Vectors
from fenlei.methods.protocol import Neighbour
from fenlei.methods.vector.indexed import Indexed
from fenlei.methods.vector.nearest import Nearest, count_votes, nearest, votes
from fenlei.methods.vector.postings import Shares, padded
from fenlei.methods.vector.products import term_products


class Knn(Indexed):
    sharpness = 5.0
    summing = False

    @property
    def width(self) -> int:
        return self.members.count

    def neighbours(self, text: str, count: int) -> list[Neighbour]:
        if count < 1:
            return []
        found, similarities, _ = self._election(self._query(text), count)
        order = (-found.cosines).argsort(kind="stable")[:count]
        return list(map(Neighbour, self.members.keys[found.places[order]].tolist(), similarities[order].tolist()))

    def _shares(self, places: Longs, sign: float) -> Shares:
        return Shares(np.arange(len(places)), places, np.full(len(places), sign))

    def _score(self, vectors: Vectors, scores: Floats) -> None:
        found, _, cast = self._election(vectors, self.settings.neighbours)
        members = self.members
        count_votes(
            found, cast, members.label_offsets, members.label_columns, members.columns, members.columns_used, scores
        )

    def _parts(self, vector: Vectors, label: str) -> Array:
        """Each vote for the label is split among the terms as its cosine is."""
        found, _, cast = self._election(vector, self.settings.neighbours)
        rows, columns = self.members.labels_at(found.places)
        voters, factors = rows[columns == self.members.column_of[label]], np.zeros(padded(self.width))
        factors[found.places[voters]] = cast[voters] / found.cosines[voters]
        return term_products(self.index, vector, factors)

    def _election(self, vectors: Vectors, count: int) -> tuple[Nearest, Array, Array]:
        found, settings = nearest(self.index, vectors, self.width, count), self.settings
        return found, *votes(found, self.members.weights, settings.distance == "euclidean", settings.vote == "share")
