"""Cosines to scores. Both votes depend on the documents' cosines, weights and labels, and never on their order."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.compute.jit import kernel
from fenlei.methods.vector.members import Members

# The best K of a large label lie nearer than the best K of a small one, by chance alone. This power evens that out.
_SIZE_POWER = 0.03
_LEAST = np.finfo(np.float32).tiny  # A document that shares nothing with the text has no vote.


class Electorate(NamedTuple):
    """The documents that are present, once for each of their labels."""

    documents: int
    places: Array
    columns: Array
    sizes: Longs  # By column.

    @staticmethod
    def of(members: Members) -> Electorate:
        places = np.flatnonzero(members.weights[: members.count])
        rows, columns, _ = members.by_label(places, 1.0)
        sizes = np.bincount(columns, minlength=members.columns.used)
        return Electorate(len(places), places[rows].astype(np.uint32), columns.astype(np.uint32), sizes)


class Ballots(NamedTuple):
    """Each is what one document adds to one label's score for one text."""

    texts: Longs
    columns: Longs
    places: Longs
    votes: Array

    def totals(self, members: Members, texts: int) -> Array:
        """The scores, texts by labels."""
        width = members.columns.used
        by_column = np.bincount(self.texts * width + self.columns, self.votes, texts * width)
        return by_column.reshape(texts, width)[:, members.columns.in_order]


def summed_ballots(cosines: Floats, members: Members, count: int) -> Ballots:
    """The paper's vote: the K nearest of all documents add their cosines. Those that tie share the last seats."""
    count = min(count, cosines.shape[1])
    last = np.partition(cosines, -count)[:, -count]
    texts, places = np.nonzero(cosines >= np.maximum(last, _LEAST)[:, None])
    found = cosines[texts, places]
    ties = found == last[texts]
    tied, above = (np.bincount(texts, flags, len(cosines))[texts] for flags in (ties, ~ties))
    votes = np.where(ties, (count - above) / np.maximum(tied, 1), 1) * found
    rows, columns, weights = members.by_label(places, 1.0)
    return Ballots(texts[rows], columns, places[rows], votes[rows] * weights)


def balanced_ballots(cosines: Floats, members: Members, electorate: Electorate, count: int) -> Ballots:
    """Each label has K seats, or as many as it has documents.

    Its own nearest documents take them, each as many as it weighs. Its score is the mean cosine over the seats,
    to the power (size / largest size)^0.03.
    """
    sizes = electorate.sizes
    seats, powers = np.minimum(sizes, count), (sizes / sizes.max()) ** _SIZE_POWER
    return _balanced(cosines, members.weights, electorate.places, electorate.columns, seats, powers)


@kernel
def _balanced(cosines: Floats, weights: Array, holders: Array, listed: Array, seats: Longs, powers: Array) -> Ballots:
    stops = seats.cumsum()
    room, cast = len(cosines) * stops[-1], 0
    texts, columns, places = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    votes, best, seated = np.empty(room), np.empty(stops[-1], np.float32), np.zeros(stops[-1], np.int64)
    floors = np.empty(len(seats), np.float32)
    for text in range(len(cosines)):
        best[:] = 0
        for column in range(len(seats)):
            floors[column] = _LEAST if seats[column] else np.inf
        for own in range(len(listed)):
            place, column = holders[own], listed[own]
            cosine = cosines[text, place]
            if cosine < floors[column]:
                continue
            stop = at = stops[column]
            while at > stop - seats[column] and (
                cosine > best[at - 1] or (cosine == best[at - 1] and weights[place] > weights[seated[at - 1]])
            ):
                if at < stop:
                    best[at], seated[at] = best[at - 1], seated[at - 1]
                at -= 1
            if at < stop:
                best[at], seated[at] = cosine, place
            floors[column] = max(best[stop - 1], _LEAST)
        for column in range(len(seats)):
            first, free, mean = cast, float(seats[column]), 0.0
            for at in range(stops[column] - seats[column], stops[column]):
                if best[at] and free:
                    taken = min(weights[seated[at]], free)
                    texts[cast], columns[cast], places[cast] = text, column, seated[at]
                    votes[cast] = best[at] * taken / seats[column]
                    free, mean, cast = free - taken, mean + votes[cast], cast + 1
            lift = mean ** (powers[column] - 1)
            for at in range(first, cast):
                votes[at] *= lift
    return Ballots(texts[:cast], columns[:cast], places[:cast], votes[:cast])
