"""The fused loop from code points to scores.

score = intercept + Σ tf·row / √(Σ tf²·square), over a text's terms, with tf = 1 + ln(count).
A known word's row and square include those of its subwords, so only an unknown word is spelled out.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vocabulary import LOOKAHEAD, find_slot, home_slot
from fenlei.features.weighting import damped
from fenlei.methods.table.rows import WIDTH, Rows, prefetch_row, sum_rows
from fenlei.text.familiarity import Familiarity
from fenlei.text.folding import PUNCTUATION, ROLE_BITS, ROLE_MASK
from fenlei.text.ngrams import MOST_SUBWORDS, SUBWORD, WORD, Scan, new_scan, scan_terms, subword_keys

SLOT = np.dtype([("key", "u8"), ("row", "i4"), ("square", "f4")])


class Table(NamedTuple):
    slots: Array
    rows: Rows
    unseen_squares: Floats  # By kind of term, for those that have no slot. 0 for subwords switches them off.
    intercepts: Floats  # By column.
    columns: Ints  # The column of each label that is answered.

    def check(self, label_count: int) -> int:
        """Raise `ValueError` if scoring could leave the arrays or never end; return the slots in use."""
        self.rows.check(np.ascontiguousarray(self.slots["row"]))
        used, width = int(np.count_nonzero(self.slots["key"])), self.rows.width
        lengths = (len(self.slots).bit_count(), len(self.unseen_squares), len(self.intercepts), len(self.columns))
        columns_fit = ((self.columns >= 0) & (self.columns < width)).all()
        if lengths != (1, 2**ROLE_BITS, width, label_count) or used == len(self.slots) or not columns_fit:
            raise ValueError("The table's arrays do not fit each other.")
        return used


class Sums(NamedTuple):
    """One thread's working space for summing a text's rows."""

    handles: Ints
    scales: Floats
    subwords: Keys
    totals: Floats


@kernel
def score_texts(table: Table, folds: Keys, codes: Array, lengths: Longs, scores: Floats, familiarity: Array) -> None:
    scan = new_scan(lengths)
    sums = new_sums(table, scan)
    start = 0
    for text in range(len(lengths)):
        term_count = scan_terms(codes[start : start + lengths[text]], folds, scan)
        start += lengths[text]
        scale, familiarity[text] = sum_terms(table, scan, term_count, sums)
        for label in range(len(table.columns)):
            column = np.uint64(table.columns[label])
            scores[text, label] = table.intercepts[column] + scale * sums.totals[column]


@kernel
def new_sums(table: Table, scan: Scan) -> Sums:
    most_rows = 2 * (len(scan.keys) + MOST_SUBWORDS)
    return Sums(
        np.empty(most_rows, np.int32),
        np.empty(most_rows, np.float32),
        np.empty(MOST_SUBWORDS, np.uint64),
        np.empty(table.rows.sizes[WIDTH] + LANES, np.float32),
    )


@routine
def sum_terms(table: Table, scan: Scan, term_count: int, sums: Sums) -> tuple[np.float32, int]:
    """Sum the scanned text's rows into `sums.totals`; return 1 / its norm, and its familiarity."""
    slots, width = table.slots, table.rows.sizes[WIDTH]
    for term in range(1, min(LOOKAHEAD, term_count) + 1):
        simd.prefetch(slots, home_slot(slots, scan.keys[term]))
    picked = np.uint64(0)
    squares = np.float32(0)
    kinds = known_kinds = np.uint64(0)
    for term in range(1, term_count + 1):
        simd.prefetch(slots, home_slot(slots, scan.keys[np.uint64(min(term + LOOKAHEAD, term_count))]))
        key, frequency = scan.keys[term], damped(scan.counts[term])
        slot, kind = slots[find_slot(slots, key)], key & ROLE_MASK
        known = slot.key != 0
        square = slot.square + table.unseen_squares[kind] * np.float32(not known)
        prefetch_row(table.rows, slot.row, width)
        sums.handles[picked], sums.scales[picked] = slot.row, frequency
        picked += np.uint64(1)
        if slot.key | (kind ^ np.uint64(WORD)) == 0:
            picked, subword_squares, known = pick_subwords(table, scan, term, frequency, sums, picked)
            square += subword_squares
        squares += frequency * frequency * square
        kinds |= np.uint64(1) << kind
        known_kinds |= np.uint64(known) << kind
    sum_rows(table.rows, sums.handles, sums.scales, picked, sums.totals)
    if term_count == 0:
        return np.float32(0), Familiarity.EMPTY.value
    content = np.uint64(2**PUNCTUATION - 1)
    grounds = known_kinds & content if kinds & content else known_kinds
    return np.float32(1) / np.sqrt(squares), Familiarity.KNOWN.value if grounds else Familiarity.UNKNOWN.value


@routine
def pick_subwords(
    table: Table, scan: Scan, term: int, frequency: np.float32, sums: Sums, picked: np.uint64
) -> tuple[np.uint64, np.float32, bool]:
    """List the rows of a word's subwords; return the list's length, their squares, and whether most are known."""
    slots, unseen = table.slots, table.unseen_squares[SUBWORD]
    count = subword_keys(scan.letters, scan.starts[term], sums.subwords) if unseen else 0
    for at in range(count):
        simd.prefetch(slots, home_slot(slots, sums.subwords[at]))
    squares, known = np.float32(0), 0
    for at in range(count):
        slot = slots[find_slot(slots, sums.subwords[at])]
        prefetch_row(table.rows, slot.row, table.rows.sizes[WIDTH])
        sums.handles[picked], sums.scales[picked] = slot.row, frequency
        picked += np.uint64(1)
        squares += slot.square + unseen * np.float32(slot.key == 0)
        known += slot.key != 0
    return picked, squares, 2 * known > count
