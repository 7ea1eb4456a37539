"""`knn`: the K nearest training documents vote."""

from collections.abc import Mapping

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.features.vectors import Vectors
from fenlei.methods.protocol import Neighbour
from fenlei.methods.vector.indexed import Indexed, named
from fenlei.methods.vector.nearest import Nearest, count_votes, nearest, votes
from fenlei.methods.vector.postings import Postings, Shares, added, packed, padded
from fenlei.methods.vector.products import term_products


class Knn(Indexed):
    sharpness = 5.0

    index: Postings  # Its columns are the documents' places.

    def neighbours(self, text: str, count: int) -> list[Neighbour]:
        if count < 1:
            return []
        found, similarities, _ = self._election(self._query(text), count)
        order = np.lexsort((self.members.digests[found.places], -found.cosines))[:count]
        return list(
            map(Neighbour, self.members.keys[found.places[order]].tolist(), similarities[order].tolist(), strict=True)
        )

    def _score(self, vectors: Vectors, scores: Floats) -> None:
        found, _, cast = self._election(vectors, self.settings.neighbours)
        members, columns = self.members, self.members.columns
        count_votes(found, cast, members.label_offsets, members.label_columns, columns.in_order, columns.used, scores)

    def _parts(self, vector: Vectors, label: str) -> Array:
        """Each vote for the label is split among the terms as its cosine is."""
        found, _, cast = self._election(vector, self.settings.neighbours)
        rows, columns, _ = self.members.by_label(found.places.astype(np.int64), 1.0)
        voters, factors = rows[columns == self.members.columns.of[label]], np.zeros(padded(self.members.count))
        factors[found.places[voters]] = cast[voters] / found.cosines[voters]
        return term_products(self.index, vector, factors)

    def _election(self, vectors: Vectors, count: int) -> tuple[Nearest, Array, Array]:
        settings, space = self.settings, self.space
        found = nearest(self.index, vectors, space.spreads, space.documents, self.members.count, count)
        return found, *votes(found, self.members.weights, settings.distance == "euclidean", settings.vote == "share")

    def _add(self, vectors: Vectors, places: Longs, sign: float) -> None:
        super()._add(vectors, places, sign)
        self.index = added(self.index, vectors, _own_columns(places, sign), self.space.vocabulary.size)

    def _make_room(self, vectors: Vectors, places: Longs) -> None:
        super()._make_room(vectors, places)
        shares = _own_columns(places, 1.0)
        self.index = packed(vectors, shares, self.space.vocabulary.size, self.members.count, summing=False)

    def _index_arrays(self) -> dict[str, Array]:
        return super()._index_arrays() | named("index", self.index.trimmed(self.space.vocabulary.size))

    def _load_indexes(self, arrays: Mapping[str, Array]) -> None:
        super()._load_indexes(arrays)
        self.index = Postings(*(arrays[f"index_{name}"] for name in Postings._fields))
        self.index.check(self.space.vocabulary.size, self.members.count, summing=False)


def _own_columns(places: Longs, sign: float) -> Shares:
    return Shares(np.arange(len(places)), places, np.full(len(places), sign))
