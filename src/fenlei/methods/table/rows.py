"""Rows of one number a label, each stored dense or sparse by how full it is.

A row is known by a handle. Handle h ≥ 0 is `dense[h * width:][:width]`, and 0 is the shared empty row.
Handle h < 0 starts at `entries[~h]`, whose `label` is the number of entries that follow.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Floats, Ints, Longs, aligned_zeros, with_room
from fenlei.compute.hints import choose, keep_rolled, on_stack, unlikely
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES

ENTRY = np.dtype([("label", "i4"), ("weight", "f4")])
EMPTY_ROW = 0
# Places in `Rows.sizes`.
WIDTH, DENSE_USED, ENTRIES_USED = range(3)
_LISTED = 1024
_LISTED_ROOM = _LISTED + LANES


class Rows(NamedTuple):
    dense: Floats  # Ends in `LANES` spare floats, since vector loads read past a row.
    entries: Array
    sizes: Longs

    @property
    def width(self) -> int:
        return int(self.sizes[WIDTH])

    def with_room(self, rows: int) -> Rows:
        """These rows, in arrays where `has_room` holds."""
        dense = with_room(self.dense, (int(self.sizes[DENSE_USED]) + rows) * self.width + LANES)
        return Rows(dense, with_room(self.entries, int(self.sizes[ENTRIES_USED]) + rows * self.width // 2), self.sizes)

    def widened(self, labels: int) -> Rows:
        """These rows, with a column for so many labels."""
        if labels <= self.width:
            return self
        width, used = padded_width(labels + labels // 8), int(self.sizes[DENSE_USED])
        dense = aligned_zeros(used * width + LANES, np.float32)
        dense[:-LANES].reshape(used, width)[:, : self.width] = self.dense[: used * self.width].reshape(used, -1)
        return Rows(dense, self.entries, np.array([width, used, self.sizes[ENTRIES_USED]]))

    def trimmed(self) -> Rows:
        dense = self.dense[: self.sizes[DENSE_USED] * self.width + LANES]
        return Rows(dense, self.entries[: self.sizes[ENTRIES_USED]], self.sizes)

    def check(self, handles: Ints) -> None:
        """Raise `ValueError` unless these handles lead to whole rows."""
        width, dense_used, entries_used = self.sizes.tolist()
        fits = (
            width > 0 and 0 < dense_used * width <= len(self.dense) - LANES and 0 <= entries_used <= len(self.entries)
        )
        fits &= width == padded_width(width) and (width > LANES or handles.min(initial=0) >= 0)
        if not fits or handles.max(initial=0) >= dense_used or not _sparse_rows_fit(self, handles):
            raise ValueError("A row lies outside its table.")


def padded_width(labels: int) -> int:
    """Rows of 9 to 16 labels fill a cache line, so that none straddles two."""
    return LANES if LANES // 2 < labels < LANES else -(-labels // 4) * 4


def pack(offsets: Array, labels: Ints, weights: Floats, label_count: int) -> tuple[Rows, Ints]:
    """Rows from CSR arrays, laid out in their order, and their handles."""
    width = padded_width(label_count)
    most_dense = 1 + min(len(offsets), len(labels) // (width // 8 if width > LANES else 1))
    dense = aligned_zeros(most_dense * width + LANES, np.float32)
    rows = Rows(dense, aligned_zeros(4 * len(labels), ENTRY), np.array([width, 1, 0]))
    handles = _pack(rows, offsets.astype(np.int64), labels.astype(np.int32, copy=False), weights)
    return rows.trimmed(), handles


@kernel
def _pack(rows: Rows, offsets: Longs, labels: Ints, weights: Floats) -> Ints:
    handles = np.zeros(len(offsets) - 1, np.int32)
    for row in range(len(handles)):
        if offsets[row + 1] > offsets[row]:
            handles[row] = _new_row(rows, offsets[row + 1] - offsets[row])
            for at in range(offsets[row], offsets[row + 1]):
                _append(rows, handles[row], labels[at], weights[at])
    return handles


@kernel
def _sparse_rows_fit(rows: Rows, handles: Ints) -> bool:
    used = rows.sizes[ENTRIES_USED]
    for handle in handles:
        if handle < 0:
            size = rows.entries[~handle].label if ~handle < used else -1
            if size < 0 or ~handle + _capacity(size) > used:
                return False
            for at in range(~handle + 1, ~handle + 1 + size):
                if not 0 <= rows.entries[at].label < rows.sizes[WIDTH]:
                    return False
    return True


@routine
def has_room(rows: Rows, count: int) -> bool:
    """Whether so many rows can be made or moved, twice each."""
    width = rows.sizes[WIDTH]
    dense_fit = (rows.sizes[DENSE_USED] + count) * width + LANES <= len(rows.dense)
    return bool(dense_fit and rows.sizes[ENTRIES_USED] + count * width // 2 <= len(rows.entries))


@routine
def prefetch_row(rows: Rows, handle: int, width: int) -> None:
    """Fetch the row's first cache line, or two of a wide one, with no branch on its form."""
    if width <= LANES:
        simd.prefetch(rows.dense, handle * width)
    else:
        entries = np.int64(rows.entries.ctypes.data - rows.dense.ctypes.data) >> 2  # Counted in floats from `dense`.
        start = choose(handle < 0, entries + 2 * ~np.int64(handle), handle * width)
        simd.prefetch(rows.dense, start)
        simd.prefetch(rows.dense, start + choose(handle < 0, np.int64(2), np.int64(LANES)))


@routine
def sum_rows(rows: Rows, handles: Ints, scales: Floats, count: np.uint64, totals: Floats) -> None:
    """Set `totals`, which has `LANES` spare floats, to Σ scale · row. Uses the two lists' second halves as scratch."""
    width, half = rows.sizes[WIDTH], np.uint64(len(handles) // 2)
    if width <= LANES:
        _sum_narrow(rows.dense, width, handles, scales, count, totals)
        return
    dense_count, sparse_stop = np.uint64(0), half
    for at in range(count):
        keep_rolled()
        handle, scale = handles[at], scales[at]
        handles[dense_count] = handles[sparse_stop] = handle
        scales[dense_count] = scales[sparse_stop] = scale
        dense_count += np.uint64(handle > 0)
        sparse_stop += np.uint64(handle < 0)
    _sum_dense(rows.dense, width, handles, scales, dense_count, totals)
    _add_sparse(rows.entries, handles, scales, half, sparse_stop, totals)


@routine
def _sum_narrow(dense: Floats, width: int, handles: Ints, scales: Floats, count: np.uint64, totals: Floats) -> None:
    """Rows of 4, 8 or 16 floats, which are never sparse. No load reaches into another cache line."""
    if width == LANES:
        total = simd.zeros()
        for at in range(count):
            keep_rolled()
            total = simd.add_scaled(total, simd.load(dense, handles[at] * LANES), scales[at])
        simd.store(totals, 0, total)
        return
    low = high = simd.four_zeros()
    for at in range(count):
        keep_rolled()
        low = simd.add_scaled(low, simd.load_four(dense, handles[at] * width), scales[at])
        high = simd.add_scaled(high, simd.load_four(dense, handles[at] * width + width - 4), scales[at])
    simd.store(totals, 0, low)
    simd.store(totals, width - 4, high)


@routine
def _sum_dense(dense: Floats, width: int, handles: Ints, scales: Floats, count: np.uint64, totals: Floats) -> None:
    """Five vectors at a time, which is what the registers hold."""
    last = width - LANES  # The last vector overlaps the one before, and does not read the next row.
    for first in range(0, width, 5 * LANES):
        second, third = min(first + LANES, last), min(first + 2 * LANES, last)
        fourth, fifth, first = min(first + 3 * LANES, last), min(first + 4 * LANES, last), min(first, last)
        a = b = c = d = e = simd.zeros()
        for at in range(count):
            keep_rolled()
            row, scale = handles[at] * width, scales[at]
            a = simd.add_scaled(a, simd.load(dense, row + first), scale)
            b = simd.add_scaled(b, simd.load(dense, row + second), scale)
            if second < last:
                ahead = handles[min(at + np.uint64(6), count - np.uint64(1))] * width
                simd.prefetch(dense, ahead + third)
                simd.prefetch(dense, ahead + fourth)
                simd.prefetch(dense, ahead + fifth)
                c = simd.add_scaled(c, simd.load(dense, row + third), scale)
                d = simd.add_scaled(d, simd.load(dense, row + fourth), scale)
                e = simd.add_scaled(e, simd.load(dense, row + fifth), scale)
        simd.store(totals, fifth, e)
        simd.store(totals, fourth, d)
        simd.store(totals, third, c)
        simd.store(totals, second, b)
        simd.store(totals, first, a)


@routine
def _add_sparse(entries: Array, handles: Ints, scales: Floats, at: np.uint64, stop: np.uint64, totals: Floats) -> None:
    """Lists many rows' entries and then adds them in one loop, since the end of a row's own cannot be predicted."""
    places, factors = on_stack(_LISTED_ROOM, np.uint32), on_stack(_LISTED_ROOM, np.float32)
    done = 0  # Of the row `at`.
    while at < stop:
        listed = 0
        while at < stop and listed < _LISTED:
            start = ~np.int64(handles[at])
            left = entries[np.uint64(start)].label - done
            simd.count_up(places, listed, start + 1 + done)
            simd.fill(factors, listed, scales[at])
            if unlikely(left > LANES):
                listed, done = listed + LANES, done + LANES
            else:
                listed, done, at = listed + left, 0, at + np.uint64(1)
        for place in range(np.uint64(listed)):
            keep_rolled()
            entry = entries[places[place]]
            totals[np.uint32(entry.label)] += factors[place] * entry.weight


@routine
def add_to_row(rows: Rows, handle: int, labels: Ints, amounts: Floats, scale: np.float32, places: Ints) -> int:
    """Add scale · amounts[label] for each of `labels`; return the row's handle, which is new if it had to move.

    `places` has one int a label and may hold anything.
    """
    if handle > 0:
        row = handle * rows.sizes[WIDTH]
        for label in labels:
            rows.dense[np.uint64(row + label)] += scale * amounts[np.uint64(label)]
        return handle

    start, size = ~handle + 1, rows.entries[~handle].label if handle else 0
    for label in labels:
        places[label] = 0
    for at in range(start, start + size):
        places[rows.entries[at].label] = at
    grown = size
    for label in labels:
        if places[label]:
            rows.entries[places[label]].weight += scale * amounts[label]
        else:
            grown += 1
    if grown > size and (handle == EMPTY_ROW or grown >= _capacity(size)):
        handle = _new_row(rows, grown)
        for at in range(start, start + size):
            _append(rows, handle, rows.entries[at].label, rows.entries[at].weight)
    for label in labels:
        if not places[label]:
            _append(rows, handle, label, scale * amounts[label])
    return handle


@routine
def _capacity(size: int) -> int:
    capacity = 4
    while capacity <= size:
        capacity *= 2
    return capacity


@routine
def _new_row(rows: Rows, size: int) -> int:
    """An empty row that can take `size` labels: sparse if that halves its bytes and saves a cache line."""
    if 4 * _capacity(size) > rows.sizes[WIDTH] or rows.sizes[WIDTH] <= LANES:
        rows.sizes[DENSE_USED] += 1
        return rows.sizes[DENSE_USED] - 1
    start = rows.sizes[ENTRIES_USED]
    rows.sizes[ENTRIES_USED] += _capacity(size)
    return ~start


@routine
def _append(rows: Rows, handle: int, label: int, weight: np.float32) -> None:
    if handle > 0:
        rows.dense[handle * rows.sizes[WIDTH] + label] = weight
    else:
        rows.entries[~handle].label += 1
        entry = rows.entries[~handle + rows.entries[~handle].label]
        entry.label, entry.weight = label, weight
