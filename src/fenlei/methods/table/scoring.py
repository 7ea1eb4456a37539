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
from fenlei.compute.hints import choose, keep_rolled, opaque, unlikely
from fenlei.compute.jit import for_types_of, kernel, kernel_with_gil, routine
from fenlei.compute.simd import LANES
from fenlei.compute.strings import copy_text
from fenlei.features.vocabulary import BUCKET, find_slot, home_slot, slot_count
from fenlei.features.weighting import damped, lead_factor
from fenlei.methods.table.rows import WIDTH, Rows, prefetch_row, sum_rows
from fenlei.text.familiarity import Familiarity
from fenlei.text.folding import PUNCTUATION, ROLE_BITS, ROLE_MASK, fold_table
from fenlei.text.ngrams import SUBWORD, WORD, Scan, new_scan, scan_terms, subword_keys

SLOT = np.dtype([("key", "u8"), ("row", "i4"), ("square", "f4")])  # A term's square is above 0.
PRIOR_SQUARE = 0.64
_MISSING = -(2**63)  # The sign of a square, when a slot's row and square are read as one integer.
_LEADS_AT_ONCE = 64
_ONE = np.uint64(1)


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
    postponed: Ints  # Terms, and then the unknown words among them.
    leads: Floats  # `lead_factor` by term. Entry 0 counts the blocks of them that are worked out.
    unseen: Longs  # By kind: what stands in for a slot's row and square.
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
            term_count = scan_terms(codes[start : start + lengths[text + 1]], folds, scan, table.slots)
            start += lengths[text + 1]
        if text >= 0:
            sum_rows(table.rows, sums.handles, sums.scales, picked.rows, sums.totals)
            familiarity[text] = picked.familiarity
            for label in range(len(table.columns)):
                keep_rolled()
                column = np.uint64(table.columns[label])
                scores[text, label] = np.float32(table.offset) + picked.scale * table.gains[label] * (
                    table.priors[column] + sums.totals[column]
                )


class TextScorer:
    """Scores one text at a time, in one cheap call. It keeps the GIL meanwhile."""

    def __init__(self, table: Table) -> None:
        self.table, self._folds = table, fold_table()
        self._kernel = for_types_of(_score_text, table, self._folds, 0, 0, np.empty((1, 0), np.float32))

    def score(self, text: str, scores: Floats) -> tuple[int, int]:
        return self._kernel(self.table, self._folds, id(text), len(text), scores)


@kernel_with_gil
def _score_text(table: Table, folds: Keys, text: int, length: int, scores: Floats) -> tuple[int, int]:
    """For the string at this address, in one call: its `Familiarity` and its best label."""
    codes, lengths, familiarity = np.empty(length, np.uint32), np.empty(1, np.int64), np.empty(1, np.uint8)
    lengths[0], best = length, 0
    copy_text(text, codes, 0, length)
    score_texts(table, folds, codes, lengths, scores, familiarity)
    for label in range(scores.shape[1]):
        best = choose(scores[0, label] > scores[0, best], label, np.int64(best))
    return familiarity[0], best


@kernel
def new_sums(table: Table, scan: Scan) -> Sums:
    leads, unseen = np.empty(len(scan.keys) + _LEADS_AT_ONCE, np.float32), np.empty(2**ROLE_BITS, np.int64)
    for kind in range(len(unseen)):
        square = np.int64(np.float32(table.unseen_squares[kind]).view(np.int32))
        unseen[kind] = _MISSING | square << 32 | (kind == WORD)
    leads[0] = 0
    return Sums(
        np.empty(len(scan.keys), np.float32),
        np.empty(2 * len(scan.keys), np.int32),
        np.empty(2 * len(scan.keys), np.float32),
        np.empty(len(scan.keys), np.int32),
        leads,
        unseen,
        np.empty(table.rows.sizes[WIDTH] + LANES, np.float32),
    )


@routine
def pick_rows(table: Table, scan: Scan, term_count: int, sums: Sums) -> Picked:
    """List the rows of the scanned text in `sums`: those of its terms, then of its unknown words' subwords."""
    if term_count == 0:
        return Picked(np.uint64(0), np.float32(PRIOR_SQUARE**-0.5), Familiarity.EMPTY.value)
    stop = term_count + 1
    _work_out_leads(table.lead, term_count, sums.leads)
    squares, _, unknown_count = look_up(table, scan, 1, stop, sums)
    known_subwords = 0
    if unknown_count and table.unseen_squares[SUBWORD]:
        for at in range(unknown_count):
            stop = append_subwords(table, scan, sums.postponed[at], stop, sums)
        subword_squares, known_subwords, _ = look_up(table, scan, term_count + 1, stop, sums)
        squares += subword_squares
    known = _has_known_unit(table, scan, term_count) or (
        known_subwords > 0 and _has_known_stem(table, scan, term_count)
    )
    familiarity = Familiarity.KNOWN.value if known else Familiarity.UNKNOWN.value
    return Picked(np.uint64(stop - 1), np.float32(1) / np.sqrt(squares + np.float32(PRIOR_SQUARE)), familiarity)


@routine
def _work_out_leads(lead: float, term_count: int, leads: Floats) -> None:
    known = np.int64(leads[0]) * _LEADS_AT_ONCE
    if unlikely(known < term_count):
        leads[0] = blocks = term_count // _LEADS_AT_ONCE + 1
        for place in range(np.uint64(known), np.uint64(blocks * _LEADS_AT_ONCE)):
            leads[place + _ONE] = lead_factor(lead, place)


@routine
def look_up(table: Table, scan: Scan, first: int, stop: int, sums: Sums) -> tuple[np.float32, int, int]:
    """List each term's row and tf at its number less one; return Σ tf²·square, and count known terms and new words.

    From 1 on they are a text's own terms, and get their tf here. Others come with theirs.
    """
    postponed_count = _find_rows(table, scan, np.uint64(first), np.uint64(stop), sums)
    unknown_count = _find_postponed(table, scan, postponed_count, sums)
    squares, known_count = np.float32(0), 0
    for term in range(np.uint64(first), np.uint64(stop)):
        keep_rolled()
        if first == 1:
            sums.frequencies[term] = damped(scan.counts[term]) * sums.leads[term]
        square, frequency = sums.scales[term - _ONE], sums.frequencies[term]
        sums.scales[term - _ONE] = frequency
        squares += frequency * frequency * abs(square)
        known_count += square > 0
    return squares, known_count, unknown_count


@routine
def _find_rows(table: Table, scan: Scan, first: np.uint64, stop: np.uint64, sums: Sums) -> np.uint64:
    """List rows and squares, the latter negative for unknown terms; return how many terms need a second look.

    The loop waits for memory, and the shorter it is, the more of its turns the processor overlaps.
    """
    slots, width, postponed_count = table.slots, table.rows.sizes[WIDTH], np.uint64(0)
    for term in range(first, stop):
        key = scan.keys[term]
        home = home_slot(slots, key)
        value = simd.value_among_four(slots, home, key, opaque(sums.unseen[key & ROLE_MASK]))
        row = np.int64(np.int32(value))
        sums.handles[term - _ONE], sums.scales[term - _ONE] = row, np.int32(value >> 32).view(np.float32)
        prefetch_row(table.rows, int(row), width)
        if unlikely(opaque(value >> 63 & (row | np.int64(slots[home + np.uint64(BUCKET - 1)].key)))):
            # A new word; or a full bucket, whose neighbour would take long to wait for.
            simd.prefetch(slots, home + np.uint64(BUCKET))
            sums.postponed[postponed_count] = term
            postponed_count += _ONE
    return postponed_count


@routine
def _find_postponed(table: Table, scan: Scan, count: np.uint64, sums: Sums) -> int:
    """Leave the unknown words in `sums.postponed`, and return how many."""
    unknown_count = 0
    for at in range(count):
        term = np.uint64(sums.postponed[at])
        key = scan.keys[term]
        slot = table.slots[find_slot(table.slots, key)]
        prefetch_row(table.rows, slot.row, table.rows.sizes[WIDTH])
        sums.handles[term - _ONE], sums.postponed[np.uint64(unknown_count)] = slot.row, term
        sums.scales[term - _ONE] = choose(slot.key == 0, sums.scales[term - _ONE], slot.square)
        unknown_count += (slot.key == 0) & (key & ROLE_MASK == WORD)
    return unknown_count


@routine
def append_subwords(table: Table, scan: Scan, word: int, stop: int, sums: Sums) -> int:
    """Add a word's subwords to the scan as terms from `stop` on, each as frequent as the word; return the new stop."""
    count = subword_keys(scan.letters, scan.starts[word], scan.keys[stop:])
    frequency = sums.frequencies[word]
    for term in range(np.uint64(stop), np.uint64(stop + count)):
        keep_rolled()
        sums.frequencies[term] = frequency
        simd.prefetch(table.slots, home_slot(table.slots, scan.keys[term]))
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


@routine
def _has_known_stem(table: Table, scan: Scan, term_count: int) -> bool:
    """Whether most subwords of some word are known."""
    spelling = scan.keys[term_count + 1 :]
    for term in range(1, term_count + 1):
        if scan.keys[term] & ROLE_MASK == WORD:
            count, known = subword_keys(scan.letters, scan.starts[term], spelling), 0
            for at in range(count):
                known += table.slots[find_slot(table.slots, spelling[at])].key != 0
            if 2 * known > count:
                return True
    return False
