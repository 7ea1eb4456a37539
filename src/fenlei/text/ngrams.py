"""One text to its distinct terms and their counts.

A unit is a word of a spaced script or one character of an unspaced one. Terms are units, pairs of
neighbouring units and, in syllabic scripts, triples. The first and the last unit also pair with the text's edges.
A term's key is its hash, with its kind in the low bits.
"""

import unicodedata
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Keys, Longs
from fenlei.compute.jit import kernel, routine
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
FEATURE_VERSION = f"3/{unicodedata.unidata_version}"

# A unit's kind is the role of its letters. No kind is 0, so no key is.
WORD = LETTER
PAIR = 5  # Or triple.
EDGE = 6
SUBWORD = 7

SHORTEST_SUBWORD = 3
LONGEST_SUBWORD = 5
# Longer runs of letters are encoded data, and their pieces mean nothing.
LONGEST_WORD = 32
# A unit gives three terms at most, and a word of n letters two terms and under 3n - 2 subwords.
MOST_TERMS_A_CHARACTER = 3 * LONGEST_EXPANSION

_NEXT_LETTER = np.uint64(0x9FB21C651E98DF25)
_NEXT_UNIT = np.uint64(0xD6E8FEB86659FD93)
_WORD_EDGE = np.uint64(0x2545F4914F6CDD18)
_TEXT_EDGE = np.uint64(0x6A09E667F3BCC908)
_ONE = np.uint64(1)


class Scan(NamedTuple):
    """One thread's working space. After `scan_terms`, entries 1 to n of the last three describe the terms."""

    letters: Keys
    units: Keys
    unit_starts: Array
    seen: Array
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
    return Scan(
        np.empty(letters, np.uint64),
        np.empty(letters, np.uint64),
        np.empty(letters, np.uint32),
        np.empty(2 ** _seen_bits(letters), np.uint32),
        np.empty(terms, np.uint64),
        np.empty(terms, np.uint32),
        np.empty(terms, np.uint32),
    )


@routine
def scan_terms(codes: Array, folds: Keys, scan: Scan) -> int:
    """Find a text's distinct terms, in the order of their first occurrence; return how many."""
    return _count_terms(scan, _join_units(scan, _fold(codes, folds, scan.letters)))


@routine
def subword_keys(letters: Keys, start: int, keys: Keys) -> int:
    """Write the keys of the runs of 3 to 5 letters in the word at `start`, its edges counted as letters."""
    stop = start
    while letters[stop] & ROLE_MASK == LETTER:
        stop += 1
        if stop - start > LONGEST_WORD:
            return 0
    found = 0
    for first in range(start - 1, stop - 1):
        run = np.uint64(0)
        for at in range(first, min(first + LONGEST_SUBWORD, stop + 1)):
            run = run * _NEXT_LETTER + (letters[at] & HASH_MASK if start <= at < stop else _WORD_EDGE)
            if at - first + 1 >= SHORTEST_SUBWORD:
                keys[found] = run | np.uint64(SUBWORD)
                found += 1
    return found


@routine
def joined(first: np.uint64, second: np.uint64, kind: int) -> np.uint64:
    """The key of one term followed by another."""
    return (first & HASH_MASK) * _NEXT_UNIT + (second & HASH_MASK) | np.uint64(kind)


@routine
def _fold(codes: Array, folds: Keys, letters: Keys) -> int:
    """Write the folded letters from index 1, between two blanks; return the index of the last blank."""
    letters[0] = BLANK
    at = _ONE
    for code in codes:
        entry = folds[min(np.uint64(code), np.uint64(LAST_CODE))]
        if entry & ROLE_MASK < MARK:
            letters[at] = entry
            at += _ONE
        elif entry & ROLE_MASK == MARK:
            letters[at - _ONE] += entry & HASH_MASK
        else:
            part = entry >> np.uint64(ROLE_BITS)
            while folds[part]:
                letters[at] = folds[part]
                at += _ONE
                part += _ONE
    letters[at] = BLANK
    return np.int64(at)  # type: ignore[return-value]


@routine
def _join_units(scan: Scan, letter_stop: int) -> int:
    """Hash letters into units. Word ends are unpredictable, so the loop has no branch."""
    letters, units, unit_starts = scan.letters, scan.units, scan.unit_starts
    found = start = run = np.uint64(0)
    in_word = False
    for at in range(_ONE, np.uint64(letter_stop)):
        role = letters[at] & ROLE_MASK
        run = (run * _NEXT_LETTER & -np.uint64(in_word)) + (letters[at] & HASH_MASK)
        start = start if in_word else at  # type: ignore[assignment]
        units[found] = run | role
        unit_starts[found] = start
        in_word = (role == LETTER) & (letters[at + _ONE] & ROLE_MASK == LETTER)
        found += np.uint64((role != BLANK) & (not in_word))
    return np.int64(found)  # type: ignore[return-value]


@routine
def _seen_bits(unit_count: int) -> int:
    """A table this size is at most three quarters full, and nearly empty where clearing it is cheap."""
    bits = 8
    while 1 << bits < max(4 * unit_count, min(32 * unit_count, 2048)):
        bits += 1
    return bits


@routine
def _count_terms(scan: Scan, unit_count: int) -> int:
    bits = _seen_bits(unit_count)
    for slot in range(1 << bits):
        scan.seen[slot] = 0
    shift = np.uint64(64 - bits)
    following = _ONE
    previous, pair = _TEXT_EDGE, np.uint64(0)
    syllables = 0
    for at in range(unit_count):
        unit, start = scan.units[at], scan.unit_starts[at]
        following = _count(scan, shift, following, unit, start)
        syllables = syllables + 1 if unit & ROLE_MASK == SYLLABLE else 0
        if syllables >= 3:
            following = _count(scan, shift, following, joined(pair, unit, PAIR), start)
        pair = joined(previous, unit, PAIR if at else EDGE)
        following = _count(scan, shift, following, pair, start)
        previous = unit
    if unit_count:
        last = scan.unit_starts[unit_count - 1]
        scan.keys[following], scan.counts[following], scan.starts[following] = (
            joined(previous, _TEXT_EDGE, EDGE),
            1,
            last,
        )
        following += _ONE
    return np.int64(following) - 1  # type: ignore[return-value]


@routine
def _count(scan: Scan, shift: np.uint64, following: np.uint64, key: np.uint64, start: int) -> np.uint64:
    """Count one occurrence. It is written down as new in any case, so that only a collision branches."""
    scan.keys[following], scan.counts[following], scan.starts[following] = key, 0, start
    slot = key >> shift
    while True:
        term = np.uint64(scan.seen[slot])
        is_new = np.uint64(term == 0)
        term |= following & -is_new
        if scan.keys[term] == key:
            break
        slot = (slot + _ONE) & (~np.uint64(0) >> shift)
    scan.seen[slot] = term
    scan.counts[term] += 1
    return following + is_new
