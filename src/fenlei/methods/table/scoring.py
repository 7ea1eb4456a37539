"""The fused loop from code points to scores.

score = offset + gain · Σ tf·row / √(Σ tf²·square), over a text's terms, with tf = (1 + ln(count)) · `lead_factor`.
Every text also has one constant term, whose row is the labels' priors. Since it is divided by the norm like any
other, a text full of unseen words is still judged by the words that are known, and not by the priors.
A known word's row and square include those of its subwords, so only an unknown word is spelled out.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute import simd
from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import LANES
from fenlei.features.vocabulary import LOOKAHEAD, find_slot, home_slot, slot_count
from fenlei.features.weighting import damped, lead_factor
from fenlei.methods.table.rows import WIDTH, Rows, prefetch_row, sum_rows
from fenlei.text.familiarity import Familiarity
from fenlei.text.folding import PUNCTUATION, ROLE_BITS, ROLE_MASK
from fenlei.text.ngrams import SUBWORD, WORD, Scan, new_scan, scan_terms, subword_keys

SLOT = np.dtype([("key", "u8"), ("row", "i4"), ("square", "f4")])  # A term's square is above 0.
PRIOR_SQUARE = 0.64


class Table(NamedTuple):
    slots: Array
    rows: Rows
    unseen_squares: Floats  # By kind of term, for those that have no slot. 0 for subwords switches them off.
    priors: Floats  # By column.
    columns: Ints  # The column of each label that is answered.
    gains: Floats  # By label.
    offset: float
    lead: float = 0.0  # How much more a text's first terms count.

    def check(self, label_count: int) -> int:
        """Raise `ValueError` if scoring could leave the arrays or never end; return the slots in use."""
        self.rows.check(np.ascontiguousarray(self.slots["row"]))
        used, width = int(np.count_nonzero(self.slots["key"])), self.rows.width
        lengths = (len(self.slots), len(self.unseen_squares), len(self.priors), len(self.columns), len(self.gains))
        columns_fit = ((self.columns >= 0) & (self.columns < width)).all()
        if (
            lengths != (slot_count(len(self.slots) // 2), 2**ROLE_BITS, width, label_count, label_count)
            or used == len(self.slots)
            or not columns_fit
        ):
            raise ValueError("The table's arrays do not fit each other.")
        return used


class Sums(NamedTuple):
    """One thread's working space for summing a text's rows."""

    frequencies: Floats  # Each term's tf, numbered as in the scan.
    handles: Ints
    scales: Floats
    unknown_words: Ints
    totals: Floats


class Picked(NamedTuple):
    """What `pick_rows` found."""

    rows: np.uint64
    scale: np.float32  # 1 / the norm.
    familiarity: int


@kernel
def score_texts(table: Table, folds: Keys, codes: Array, lengths: Longs, scores: Floats, familiarity: Array) -> None:
    """Two texts overlap: one's rows arrive while the next is scanned, and the next's slots while those are summed."""
    scan = new_scan(lengths)
    sums = new_sums(table, scan)
    start = term_count = 0
    for text in range(-1, len(lengths)):
        picked = pick_rows(table, scan, term_count, sums)
        if text + 1 < len(lengths):
            term_count = scan_terms(codes[start : start + lengths[text + 1]], folds, scan)
            start += lengths[text + 1]
            prefetch_slots(table, scan, 1, term_count + 1)
        if text >= 0:
            sum_rows(table.rows, sums.handles, sums.scales, picked.rows, sums.totals)
            familiarity[text] = picked.familiarity
            for label in range(len(table.columns)):
                column = np.uint64(table.columns[label])
                scores[text, label] = np.float32(table.offset) + picked.scale * table.gains[label] * (
                    table.priors[column] + sums.totals[column]
                )


@kernel
def new_sums(table: Table, scan: Scan) -> Sums:
    return Sums(
        np.empty(len(scan.keys), np.float32),
        np.empty(2 * len(scan.keys), np.int32),
        np.empty(2 * len(scan.keys), np.float32),
        np.empty(len(scan.units), np.int32),
        np.empty(table.rows.sizes[WIDTH] + LANES, np.float32),
    )


@routine
def prefetch_slots(table: Table, scan: Scan, first: int, stop: int) -> None:
    for term in range(np.uint64(first), np.uint64(min(stop, first + LOOKAHEAD))):
        simd.prefetch(table.slots, home_slot(table.slots, scan.keys[term]))


@routine
def pick_rows(table: Table, scan: Scan, term_count: int, sums: Sums) -> Picked:
    """List the rows of the scanned text in `sums`: those of its terms, then of its unknown words' subwords."""
    if term_count == 0:
        return Picked(np.uint64(0), np.float32(PRIOR_SQUARE**-0.5), Familiarity.EMPTY.value)
    stop = term_count + 1
    for term in range(np.uint64(1), np.uint64(stop)):
        sums.frequencies[term] = damped(scan.counts[term]) * lead_factor(table.lead, int(term) - 1)
    squares, _, unknown_count = look_up(table, scan, 1, stop, sums)
    known_subwords = 0
    if unknown_count and table.unseen_squares[SUBWORD]:
        for at in range(unknown_count):
            stop = append_subwords(scan, sums.unknown_words[at], stop, sums)
        prefetch_slots(table, scan, term_count + 1, stop)
        subword_squares, known_subwords, _ = look_up(table, scan, term_count + 1, stop, sums)
        squares += subword_squares
    known = 2 * known_subwords > stop - 1 - term_count or _has_known_unit(table, scan, term_count)
    familiarity = Familiarity.KNOWN.value if known else Familiarity.UNKNOWN.value
    return Picked(np.uint64(stop - 1), np.float32(1) / np.sqrt(squares + np.float32(PRIOR_SQUARE)), familiarity)


@routine
def look_up(table: Table, scan: Scan, first: int, stop: int, sums: Sums) -> tuple[np.float32, int, int]:
    """List each term's row and tf at its number less one; return Σ tf²·square, and count known terms and new words."""
    slots, width = table.slots, table.rows.sizes[WIDTH]
    # Two loops: the shorter the one that waits for memory, the more of its turns the processor overlaps.
    for term in range(np.uint64(first), np.uint64(stop)):
        simd.prefetch(slots, home_slot(slots, scan.keys[min(term + np.uint64(LOOKAHEAD), np.uint64(stop - 1))]))
        slot = slots[find_slot(slots, scan.keys[term])]
        sums.handles[term - np.uint64(1)], sums.scales[term - np.uint64(1)] = slot.row, slot.square
    squares, known_count, unknown_count = np.float32(0), 0, 0
    for term in range(np.uint64(first), np.uint64(stop)):
        prefetch_row(table.rows, sums.handles[term - np.uint64(1)], width)
        square, kind, frequency = (
            sums.scales[term - np.uint64(1)],
            scan.keys[term] & ROLE_MASK,
            sums.frequencies[term],
        )
        unknown = square == 0
        squares += frequency * frequency * (square + table.unseen_squares[kind] * np.float32(unknown))
        sums.scales[term - np.uint64(1)] = frequency
        sums.unknown_words[np.uint64(unknown_count)] = term
        unknown_count += unknown & (kind == WORD)
        known_count += not unknown
    return squares, known_count, unknown_count


@routine
def append_subwords(scan: Scan, word: int, stop: int, sums: Sums) -> int:
    """Add a word's subwords to the scan as terms from `stop` on, each as frequent as the word; return the new stop."""
    count = subword_keys(scan.letters, scan.starts[word], scan.keys[stop:])
    for term in range(stop, stop + count):
        sums.frequencies[term] = sums.frequencies[word]
    return stop + count


@routine
def _has_known_unit(table: Table, scan: Scan, term_count: int) -> bool:
    only_punctuation, known_punctuation = True, False
    for term in range(1, term_count + 1):
        kind = scan.keys[term] & ROLE_MASK
        if kind <= PUNCTUATION:
            known = table.slots[find_slot(table.slots, scan.keys[term])].key != 0
            if known and kind != PUNCTUATION:
                return True
            only_punctuation &= kind == PUNCTUATION
            known_punctuation |= known
    return only_punctuation and known_punctuation
