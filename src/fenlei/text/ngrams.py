"""One text to its distinct terms and their counts.

A unit is a word of a spaced script or one character of an unspaced one. Terms are units, pairs of
neighbouring units and, in syllabic scripts, triples. The first and the last unit also pair with the text's edges.
A term's key is its hash, with its kind in the low bits.
"""

import unicodedata
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from fenlei.compute.arrays import Array, Keys, Longs
from fenlei.compute.hints import choose, keep_rolled, opaque, unlikely
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import prefetch
from fenlei.text.folding import (
    BLANK,
    HASH_MASK,
    LAST_CODE,
    LETTER,
    LONGEST_EXPANSION,
    MARK,
    ROLE_BITS,
    ROLE_MASK,
    SYLLABLE,
)

# Stored keys mean something only under the same hashing and the same character data.
FEATURE_VERSION = f"4/{unicodedata.unidata_version}"

# A unit's kind is the role of its letters. No kind is 0, so no key is.
WORD = LETTER
PAIR = 5  # Or triple.
EDGE = 6
SUBWORD = 7

# Longer runs of letters are encoded data, and their pieces mean nothing.
LONGEST_WORD = 32
# A unit gives three terms at most, and a word of n letters two terms and under 3n - 2 subwords.
MOST_TERMS_A_CHARACTER = 3 * LONGEST_EXPANSION

_NEXT_LETTER = np.uint64(0x9FB21C651E98DF25)
_NEXT_UNIT = np.uint64(0xD6E8FEB86659FD93)
_WORD_EDGE = np.uint64(0x2545F4914F6CDD18)
_TEXT_EDGE = np.uint64(0x6A09E667F3BCC908)
_ONE = np.uint64(1)
_COUNT_BITS = np.uint64(25)
_COUNT_MASK = (_ONE << _COUNT_BITS) - _ONE


class Scan(NamedTuple):
    """One thread's working space. After `scan_terms`, entries 1 to n of the last three describe the terms."""

    letters: Keys
    units: Keys
    unit_starts: Array
    # By a key's high bits: its low bits, and below them its count. The last entry says how many are cleared.
    seen: Keys
    keys: Keys
    counts: Array
    starts: Array  # The letter at which the term's last unit first begins.


@kernel
def new_scan(lengths: Longs) -> Scan:
    """Space for any one of the texts with these lengths."""
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    letters, terms = LONGEST_EXPANSION * longest + 2, MOST_TERMS_A_CHARACTER * longest + 4
    seen = np.empty((1 << np.int64(_seen_bits(letters))) + 1, np.uint64)
    seen[-1] = 0
    return Scan(
        np.empty(letters, np.uint64),
        np.empty(letters, np.uint64),
        np.empty(letters, np.uint32),
        seen,
        np.empty(terms, np.uint64),
        np.empty(terms, np.uint32),
        np.empty(terms, np.uint32),
    )


@routine
def scan_terms(codes: Array, folds: Keys, scan: Scan, table: Array | None = None) -> int:
    """Find a text's distinct terms, in the order of their first occurrence; return how many.

    Given a table in which they will be looked up, their places in it are fetched meanwhile.
    """
    unit_count = _join_units(scan, _fold(codes, folds, scan.letters))
    return _count_terms(scan, unit_count, _list_terms(scan, unit_count), table) if unit_count else 0


@routine
def place_by_high_bits(table: Array, key: np.uint64) -> np.uint64:
    """For a table whose length is a power of two."""
    return key >> np.uint64(leading_zeros(len(table)) + 1)


@routine
def subword_keys(letters: Keys, start: int, keys: Keys) -> int:
    """Write the keys of the runs of 3 to 5 letters in the word at `start`, its edges counted as letters."""
    first = stop = np.uint64(start)
    while letters[stop] & ROLE_MASK == LETTER:
        keep_rolled()
        stop += _ONE
        if stop - first > LONGEST_WORD:
            return 0
    a, b, found = _WORD_EDGE, letters[first] & HASH_MASK, np.uint64(0)
    c, d = _letter_or_edge(letters, first + _ONE, stop), _letter_or_edge(letters, first + np.uint64(2), stop)
    for at in range(first, stop):
        keep_rolled()
        e = _letter_or_edge(letters, at + np.uint64(3), stop)
        three = (a * _NEXT_LETTER + b) * _NEXT_LETTER + c
        four = three * _NEXT_LETTER + d
        keys[found], keys[found + _ONE] = three | np.uint64(SUBWORD), four | np.uint64(SUBWORD)
        keys[found + np.uint64(2)] = four * _NEXT_LETTER + e | np.uint64(SUBWORD)
        found += min(stop - at, np.uint64(3))  # Runs past the word's end are written, and not counted.
        a, b, c, d = b, c, d, e
    return np.int64(found)  # type: ignore[return-value]


@routine
def _letter_or_edge(letters: Keys, at: np.uint64, stop: np.uint64) -> np.uint64:
    return choose(at < stop, letters[min(at, stop)] & HASH_MASK, _WORD_EDGE)


@routine
def joined(first: np.uint64, second: np.uint64, kind: int) -> np.uint64:
    """The key of one term followed by another."""
    return (first & HASH_MASK) * _NEXT_UNIT + (second & HASH_MASK) | np.uint64(kind)


@routine
def _fold(codes: Array, folds: Keys, letters: Keys) -> int:
    """Write the folded letters from index 1, between two blanks; return the index of the last blank."""
    letters[0] = letter = at = np.uint64(BLANK)
    plain = np.uint64(0)  # Most texts have no mark and no expansion, and end in this shorter loop.
    while plain < np.uint64(len(codes)):
        entry = folds[min(np.uint64(codes[plain]), np.uint64(LAST_CODE))]
        if entry & ROLE_MASK >= MARK:
            break
        at = plain = plain + _ONE
        letters[at] = letter = entry
    for code in codes[plain:]:
        entry = folds[min(np.uint64(code), np.uint64(LAST_CODE))]
        if entry & ROLE_MASK <= MARK:
            # Marks are common in some scripts and unpredictable, so they take no branch.
            is_mark = entry & ROLE_MASK == MARK
            letter = entry + choose(is_mark, letter - np.uint64(MARK), np.uint64(0))
            at += np.uint64(not is_mark)
            letters[at] = letter
        else:
            part = entry >> np.uint64(ROLE_BITS)
            while folds[part]:
                at += _ONE
                letters[at] = letter = folds[part]
                part += _ONE
    letters[at + _ONE] = BLANK
    return np.int64(at) + 1  # type: ignore[return-value]


@routine
def _join_units(scan: Scan, letter_stop: int) -> int:
    """Hash letters into units. Word ends are unpredictable, so the loop has no branch."""
    letters, units, unit_starts = scan.letters, scan.units, scan.unit_starts
    found = start = run = np.uint64(0)
    in_word, following = False, letters[1]
    for at in range(_ONE, np.uint64(letter_stop)):
        keep_rolled()
        letter, following = following, letters[at + _ONE]
        factor = opaque(choose(in_word, _NEXT_LETTER, np.uint64(0)))
        run = run * factor + opaque(letter - factor)  # Less the role of the run so far, which is 1.
        start = choose(in_word, start, at)
        units[found], unit_starts[found] = run, start
        in_word = ((letter ^ np.uint64(LETTER)) | (following ^ np.uint64(LETTER))) & ROLE_MASK == 0
        found += np.uint64(letter & ROLE_MASK != BLANK) - np.uint64(in_word)
    return np.int64(found)  # type: ignore[return-value]


@routine
def _seen_bits(unit_count: int) -> np.uint64:
    """A table this size is at most three quarters full, and nearly empty while it fits the fastest cache."""
    return np.uint64(64 - leading_zeros(max(4 * unit_count, min(32 * unit_count, 2047), 255)))


@routine
def _list_terms(scan: Scan, unit_count: int) -> np.uint64:
    """Write every occurrence of a term from index 1; return the index after the last."""
    keys, starts = scan.keys, scan.starts
    stop, previous, pair, kind, syllables = _ONE, _TEXT_EDGE, np.uint64(0), EDGE, 0
    for at in range(np.uint64(unit_count)):
        keep_rolled()
        unit, start = scan.units[at], scan.unit_starts[at]
        keys[stop], starts[stop] = unit, start
        stop += _ONE
        syllables = syllables + 1 if unit & ROLE_MASK == SYLLABLE else 0
        if syllables >= 3:
            keys[stop], starts[stop] = joined(pair, unit, PAIR), start
            stop += _ONE
        keys[stop] = pair = joined(previous, unit, kind)
        starts[stop] = start
        stop, previous, kind = stop + _ONE, unit, PAIR
    keys[stop], starts[stop] = joined(previous, _TEXT_EDGE, EDGE), starts[stop - _ONE]
    return stop + _ONE


@routine
def _count_terms(scan: Scan, unit_count: int, stop: np.uint64, table: Array | None) -> int:
    """Each occurrence is written down as new, with its slot in place of its count, so only a collision branches."""
    seen, keys, counts, starts, bits = scan.seen, scan.keys, scan.counts, scan.starts, _seen_bits(unit_count)
    if unlikely(seen[-1] < _ONE << bits):
        for slot in range(seen[-1], _ONE << bits):
            seen[slot] = 0
        seen[-1] = _ONE << bits
    shift, following = np.uint64(64) - bits, _ONE
    for at in range(_ONE, stop):
        key = keys[at]
        if table is not None:
            prefetch(table, place_by_high_bits(table, key))
        slot, mark = key >> shift, key << _COUNT_BITS
        entry = seen[slot]
        while unlikely(min(entry, entry ^ mark) > _COUNT_MASK):
            slot = (slot + _ONE) & (~np.uint64(0) >> shift)
            entry = seen[slot]
        seen[slot] = (entry | mark) + _ONE
        keys[following], counts[following], starts[following] = key, slot, starts[at]
        following += np.uint64(entry == 0)
    for term in range(_ONE, following):
        keep_rolled()
        slot = counts[term]
        counts[term], seen[slot] = seen[slot] & _COUNT_MASK, 0
    return np.int64(following) - 1  # type: ignore[return-value]
