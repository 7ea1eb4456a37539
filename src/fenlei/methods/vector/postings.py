"""An inverted index: for each term a list of columns with a value each. The columns are documents or labels.

A list is sorted by column. One that was nearly full when it was packed begins with every column up to `dense`,
so that scoring runs down it with vector instructions.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Floats, Ints, Longs, aligned_zeros, with_room
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vectors import Vectors

LIST = np.dtype([("start", "i8"), ("size", "i4"), ("capacity", "i4"), ("dense", "i4")])
_LOOKAHEAD = 8
# A list of documents is the quicker dense once it has one in so many.
DENSE_FROM = 12
# How a value is made from its total t: t, √t, or ln(1 + t / smoothing).
PLAIN, ROOT, LOGARITHM = range(3)


class Postings(NamedTuple):
    lists: Array  # By term, with room to grow, as the next three have.
    columns: Ints
    values: Floats
    totals: Array  # float64 sums that the values are made from. Empty where each value comes from one vector.
    used: Longs  # One number: the entries in use.

    def trimmed(self, terms: int) -> Postings:
        used = self.used[0]
        return Postings(self.lists[:terms], self.columns[:used], self.values[:used], self.totals[:used], self.used)

    def check(self, terms: int, width: int, *, summing: bool) -> None:
        """Raises `ValueError` unless every list lies within the entries, and every column within the padded width."""
        (used,), lists = self.used.tolist(), self.lists
        start, size, capacity, dense = (lists[name] for name in LIST.names or ())
        nested = (start >= 0) & (dense >= 0) & (dense <= size) & (size <= capacity) & (capacity <= used - start)
        if not (
            used > 0
            and tuple(map(len, self[:4])) == (terms, used, used, used * summing)
            and (nested & (dense % LANES == 0) & (dense <= padded(width))).all()
            and 0 <= self.columns.min() <= self.columns.max() < padded(width)
        ):
            raise ValueError("The index's arrays do not fit each other.")


class Shares(NamedTuple):
    """Vector `rows[i]`, times `scales[i]`, goes into column `columns[i]`."""

    rows: Longs
    columns: Longs
    scales: Array


class Sums(NamedTuple):
    """For an index with totals: how values are made from them, and what is kept up beside them."""

    form: int
    smoothing: float
    moments: Array  # By column: the sum of its totals, and of their squares.


NO_SUMS = Sums(PLAIN, 0.0, np.zeros((0, 2)))


def padded(width: int) -> int:
    return max(-(-width // LANES), 1) * LANES


def packed(vectors: Vectors, shares: Shares, terms: int, width: int, *, summing: bool) -> Postings:
    """An index of zeros, with an entry for each term of each share."""
    lists = np.zeros(terms, LIST)
    order = shares.columns.argsort(kind="stable")
    rows, columns = shares.rows[order], shares.columns[order]
    _list_columns(vectors, rows, columns, lists, np.empty(0, np.int32))
    # A dense list of labels is too short to gain as much, and takes twice the bytes.
    lists["dense"] = np.where(
        lists["size"] * (3.0 if summing else float(DENSE_FROM)) >= padded(width), padded(width), 0
    )
    lists["capacity"] = np.maximum(lists["size"], lists["dense"])
    layout = (lists["dense"] == 0).argsort(kind="stable")  # The dense first, each on a cache line.
    lists["start"][layout] = lists["capacity"][layout].cumsum() - lists["capacity"][layout]
    lists["size"] = lists["dense"]
    used = int(lists["capacity"].sum()) + 1
    entries = (np.zeros(used, np.int32), aligned_zeros(used, np.float32), np.zeros(used * summing))
    _list_columns(vectors, rows, columns, lists, entries[0])
    return Postings(lists, *entries, np.array([used]))


@kernel
def _list_columns(vectors: Vectors, rows: Longs, columns: Longs, lists: Array, listed: Ints) -> None:
    """Append the rising columns to the sparse lists of their rows' terms. With nothing to write to, only count."""
    last = np.full(len(lists), -1, np.int32)
    for share in range(len(rows)):
        for term in vectors.terms[vectors.offsets[rows[share]] : vectors.offsets[rows[share] + 1]]:
            own = lists[term]
            if last[term] != columns[share] and not own.dense:
                last[term] = columns[share]
                if len(listed):
                    listed[own.start + own.size] = columns[share]
                own.size += 1
    for own in lists:
        for column in range(own.dense):
            listed[own.start + column] = column


def added(index: Postings, vectors: Vectors, shares: Shares, terms: int, sums: Sums = NO_SUMS) -> Postings:
    """The index with the shares added in place, in larger arrays if need be."""
    if terms > len(index.lists):
        index = index._replace(lists=with_room(index.lists, terms))
    share, done, needed = _add(index, vectors, shares, 0, 0, sums)
    while needed:
        columns, values = with_room(index.columns, needed), with_room(index.values, needed)
        totals = with_room(index.totals, needed) if len(index.totals) else index.totals
        index = Postings(index.lists, columns, values, totals, index.used)
        share, done, needed = _add(index, vectors, shares, share, done, sums)
    return index


@kernel
def _add(index: Postings, vectors: Vectors, shares: Shares, first: int, done: int, sums: Sums) -> tuple[int, int, int]:
    """Go on from share `first`, `done` terms in. Returns where it stopped, and the entries it needs to go on, or 0."""
    for share in range(first, len(shares.rows)):
        start, stop = vectors.offsets[shares.rows[share]], vectors.offsets[shares.rows[share] + 1]
        column = shares.columns[share]
        for at in range(start + done * (share == first), stop):
            simd.prefetch(index.lists, vectors.terms[min(at + 2 * _LOOKAHEAD, stop - 1)])
            ahead = index.lists[vectors.terms[min(at + _LOOKAHEAD, stop - 1)]]
            simd.prefetch(index.columns, ahead.start + ahead.size - 1)
            simd.prefetch(index.values, ahead.start + ahead.size - 1)
            entry = _entry(index, vectors.terms[at], column)
            if entry < 0:
                return share, at - start, -entry
            # Sums of 24-bit amounts are all but exact in 53 bits, so what is taken out again leaves nothing.
            amount = np.float32(vectors.values[at] * shares.scales[share])
            if len(index.totals):
                before = index.totals[entry]
                total = index.totals[entry] = max(before + amount, 0.0)
                index.values[entry] = _value(np.float32(total), sums)
                sums.moments[column, 0] += total - before
                sums.moments[column, 1] += (total - before) * (total + before)
            else:
                index.values[entry] = amount if amount > 0 else 0
    return 0, 0, 0


@routine
def _value(total: np.float32, sums: Sums) -> np.float32:
    if sums.form == LOGARITHM:
        return np.log1p(total / np.float32(sums.smoothing))
    return np.sqrt(total) if sums.form == ROOT else total


@routine
def _entry(index: Postings, term: int, column: int) -> int:
    """The place of a term's entry for a column, made if need be; or minus the entries that making it takes."""
    own, columns = index.lists[term], index.columns
    if column < own.dense:
        return own.start + column
    low = own.size
    if own.size and columns[own.start + own.size - 1] >= column:
        low = first_from(columns, own.start + own.dense, own.start + own.size, column) - own.start
        if columns[own.start + low] == column:
            return own.start + low
    if own.size == own.capacity:
        start, capacity = index.used[0], own.size + own.size // 2 + 1
        if start + capacity > len(columns):
            return -(start + capacity)
        _move(index, own.start, start, own.size)
        own.start, own.capacity, index.used[0] = start, capacity, start + capacity
    entry = own.start + low
    _move(index, entry, entry + 1, own.size - low)
    own.size += 1
    columns[entry] = column
    if len(index.totals):
        index.totals[entry] = 0
    return entry


@routine
def first_from(columns: Ints, low: int, high: int, column: int) -> int:
    """The first entry from `low` to `high` whose column is not below this one."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if columns[middle] < column else (low, middle)
    return low


@routine
def _move(index: Postings, source: int, target: int, count: int) -> None:
    for at in range(count - 1, -1, -1):
        index.columns[target + at], index.values[target + at] = index.columns[source + at], index.values[source + at]
        if len(index.totals):
            index.totals[target + at] = index.totals[source + at]
