"""The documents that a method holds, and the columns of its labels."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Keys, Longs, with_room
from fenlei.compute.jit import kernel
from fenlei.document import StoredDocument
from fenlei.methods.vector.postings import Shares

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus


class Columns:
    """Each label's column. A new label gets a new one; that of a label which is gone is unused until the next fit."""

    def __init__(self, labels: list[str], columns: Iterable[int] | None = None, used: int | None = None) -> None:
        self.of = dict(zip(labels, range(len(labels)) if columns is None else columns, strict=True))
        self.in_order = np.array(list(self.of.values()), np.int64)
        self.used = len(labels) if used is None else used

    def following(self, labels: list[str]) -> Columns:
        fresh = itertools.count(self.used)
        return Columns(labels, [self.of[label] if label in self.of else next(fresh) for label in labels], next(fresh))

    def to_array(self) -> Longs:
        return np.append(self.in_order, self.used)

    @classmethod
    def from_array(cls, array: Longs, labels: list[str]) -> Self:
        *columns, used = array.tolist()
        if not all(0 <= column < used for column in columns):
            raise ValueError("A label's column lies outside its table.")
        return cls(labels, columns, used)


@dataclass
class Members:
    """Parallel arrays with room to grow. A removed document keeps its place, with weight 0, until the next fit."""

    keys: Longs
    digests: Keys  # Their last four bytes. They break ties, which keys would break by history.
    weights: Array
    label_offsets: Longs
    label_columns: Longs
    count: int
    columns: Columns

    def __post_init__(self) -> None:
        self._places = dict(zip(self.keys[: self.count].tolist(), itertools.count()))

    @classmethod
    def of(cls, documents: Sequence[StoredDocument], labels: list[str]) -> Self:
        members = cls(
            np.zeros(0, np.int64),
            np.zeros(0, np.uint64),
            np.zeros(0),
            np.zeros(1, np.int64),
            np.zeros(0, np.int64),
            0,
            Columns(labels),
        )
        members.add(documents)
        return members

    @classmethod
    def of_corpus(cls, corpus: Corpus) -> Self:
        """`of` its documents, without fetching them."""
        offsets, columns = (array.astype(np.int64) for array in (corpus.memberships.indptr, corpus.memberships.indices))
        digests, weights = corpus.hashes.astype(np.uint64), corpus.weights.astype(np.float64)
        return cls(corpus.keys.copy(), digests, weights, offsets, columns, len(corpus), Columns(corpus.labels))

    def places(self, documents: Sequence[StoredDocument]) -> Longs:
        return np.array([self._places[document.key] for document in documents], np.int64)

    def add(self, documents: Sequence[StoredDocument]) -> Longs:
        """Returns their places."""
        start, stop = self.count, self.count + len(documents)
        columns = [self.columns.of[label] for document in documents for label in document.labels]
        first = int(self.label_offsets[start])
        self.keys, self.weights = with_room(self.keys, stop), with_room(self.weights, stop)
        self.digests = with_room(self.digests, stop)
        self.label_offsets = with_room(self.label_offsets, stop + 1)
        self.label_columns = written(self.label_columns, first, columns)
        for place, document in enumerate(documents, start):
            first += len(document.labels)
            self.keys[place], self.weights[place], self.label_offsets[place + 1] = document.key, document.weight, first
            self.digests[place], self._places[document.key] = int.from_bytes(document.digest[-4:]), place
        self.count = stop
        return np.arange(start, stop)

    def by_label(self, places: Longs, sign: float) -> Shares:
        """These documents' vectors, each times its weight, as they go into the columns of their labels."""
        return Shares(*_by_label(places, self.weights, self.label_offsets, self.label_columns, sign))

    def to_arrays(self) -> dict[str, Array]:
        return {
            "keys": self.keys[: self.count],
            "digests": self.digests[: self.count],
            "weights": self.weights[: self.count],
            "label_offsets": self.label_offsets[: self.count + 1],
            "label_columns": self.label_columns[: self.label_offsets[self.count]],
            "own_columns": self.columns.to_array(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str]) -> Self:
        keys, digests, weights, offsets, listed = (
            arrays[name] for name in ("keys", "digests", "weights", "label_offsets", "label_columns")
        )
        columns = Columns.from_array(arrays["own_columns"], labels)
        check_rows(offsets, len(keys), listed, columns.used)
        if not len(keys) == len(digests) == len(weights):
            raise ValueError("The documents' arrays differ in length.")
        return cls(keys, digests, weights, offsets, listed, len(keys), columns)


@kernel
def _by_label(places: Longs, weights: Array, offsets: Longs, listed: Longs, sign: float) -> tuple[Longs, Longs, Array]:
    size = 0
    for place in places:
        size += offsets[place + 1] - offsets[place]
    rows, columns, scales = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    size = 0
    for row, place in enumerate(places):
        for at in range(offsets[place], offsets[place + 1]):
            rows[size], columns[size], scales[size] = row, listed[at], sign * weights[place]
            size += 1
    return rows, columns, scales


def written(array: Array, start: int, piece: Array | list[int]) -> Array:
    """The array, grown if need be, with the piece in it from `start` on."""
    array = with_room(array, start + len(piece))
    array[start : start + len(piece)] = piece
    return array


def check_rows(offsets: Array, count: int, columns: Array, width: int) -> None:
    """Raise `ValueError` unless these are so many CSR rows of this width."""
    whole = len(offsets) == count + 1 and offsets[0] == 0 and offsets[-1] == len(columns)
    if not whole or (np.diff(offsets) < 0).any() or ((columns < 0) | (columns >= width)).any():
        raise ValueError("A row lies outside its array.")
