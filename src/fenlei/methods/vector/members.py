"""The documents that a method holds, and the columns of its labels."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fenlei.compute.arrays import Array, Longs, with_room
from fenlei.document import StoredDocument


@dataclass
class Members:
    """Parallel arrays with room to grow. A removed document keeps its place, with weight 0, until the next fit."""

    keys: Longs
    weights: Array
    label_offsets: Longs
    label_columns: Longs
    count: int
    column_of: dict[str, int]  # In the order of the labels. A label that is gone leaves its column unused.
    columns_used: int

    def __post_init__(self) -> None:
        self._places = dict(zip(self.keys[: self.count].tolist(), itertools.count()))
        self.columns = np.array(list(self.column_of.values()), np.int64)

    @classmethod
    def of(cls, documents: Sequence[StoredDocument], labels: list[str]) -> Self:
        members = cls(np.zeros(0, np.int64), np.zeros(0), np.zeros(1, np.int64), np.zeros(0, np.int64), 0, {}, 0)
        members.set_labels(labels)
        members.add(documents)
        return members

    def set_labels(self, labels: list[str]) -> None:
        known, fresh = self.column_of, itertools.count(self.columns_used)
        self.column_of = {label: known[label] if label in known else next(fresh) for label in labels}
        self.columns, self.columns_used = np.array(list(self.column_of.values()), np.int64), next(fresh)

    def places(self, documents: Sequence[StoredDocument]) -> Longs:
        return np.array([self._places[document.key] for document in documents], np.int64)

    def add(self, documents: Sequence[StoredDocument]) -> Longs:
        """Returns their places."""
        start, stop = self.count, self.count + len(documents)
        columns = [self.column_of[label] for document in documents for label in document.labels]
        first = int(self.label_offsets[start])
        self.keys, self.weights = with_room(self.keys, stop), with_room(self.weights, stop)
        self.label_offsets = with_room(self.label_offsets, stop + 1)
        self.label_columns = written(self.label_columns, first, columns)
        for place, document in enumerate(documents, start):
            first += len(document.labels)
            self.keys[place], self.weights[place], self.label_offsets[place + 1] = document.key, document.weight, first
            self._places[document.key] = place
        self.count = stop
        return np.arange(start, stop)

    def labels_at(self, places: Array) -> tuple[Longs, Longs]:
        """For each label of each of these documents: the document's index in `places`, and the label's column."""
        starts = self.label_offsets[places]
        sizes = self.label_offsets[places + 1] - starts
        rows = np.arange(len(places)).repeat(sizes)
        return rows, self.label_columns[(starts - sizes.cumsum() + sizes)[rows] + np.arange(len(rows))]

    def to_arrays(self) -> dict[str, Array]:
        return {
            "keys": self.keys[: self.count],
            "weights": self.weights[: self.count],
            "label_offsets": self.label_offsets[: self.count + 1],
            "label_columns": self.label_columns[: self.label_offsets[self.count]],
            "own_columns": np.append(self.columns, self.columns_used),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str]) -> Self:
        keys, weights, offsets, listed = (
            arrays[name] for name in ("keys", "weights", "label_offsets", "label_columns")
        )
        *columns, used = arrays["own_columns"].tolist()
        check_rows(offsets, len(keys), listed, used)
        if len(weights) != len(keys) or not all(0 <= column < used for column in columns):
            raise ValueError("The documents' arrays do not fit each other.")
        return cls(keys, weights, offsets, listed, len(keys), dict(zip(labels, columns, strict=True)), used)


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
