"""Texts as folded letters: what the index holds and what is looked up in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Flags, Ints, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.text.batch import Batch
from fenlei.text.folding import (
    BLANK,
    EXPANSION,
    HASH_MASK,
    LAST_CODE,
    LONGEST_EXPANSION,
    MARK,
    ROLE_BITS,
    ROLE_MASK,
    fold_table,
)

# Suffixes are sorted by this many letters, so that no text, however repetitive, makes sorting slow.
DEPTH = 8
_CHUNK = 100_000


class Folded(NamedTuple):
    """Texts end to end, each closed by a zero. A run of blanks is one letter."""

    letters: Keys
    starts: Longs  # Of each text, and the end of the last.
    offsets: Ints  # Where each letter begins in its text as given.


class Texts(NamedTuple):
    """The same in half the space: `alphabet[ranks]` are the letters, and `DEPTH` more zeros."""

    alphabet: Keys  # Sorted.
    ranks: Array
    starts: Longs

    def letters(self, row: int) -> Keys:
        return self.alphabet[self.ranks[self.starts[row] : self.starts[row + 1] - 1]]

    def where(self, kept: Flags) -> Texts:
        sizes = np.diff(self.starts)
        ranks = self.ranks[: self.starts[-1]][kept.repeat(sizes)]
        return Texts(self.alphabet, np.append(ranks, np.zeros(DEPTH, np.uint32)), np.append(0, sizes[kept].cumsum()))


def fold(batch: Batch) -> Folded:
    return _fold(batch.code_points(), batch.lengths, fold_table())


def fold_one(text: str) -> tuple[Keys, Ints]:
    """The letters, and their offsets followed by the text's length."""
    folded = fold(Batch.of([text]))
    return folded.letters[:-1], folded.offsets


def given_spans(offsets: Ints, starts: Array, stops: Array) -> list[tuple[int, int]]:
    """Runs of letters as spans of the text as given. Part of a character such as ß counts as all of it."""
    return list(zip(offsets[starts].tolist(), np.maximum(offsets[stops], offsets[stops - 1] + 1).tolist(), strict=True))


def ranked(texts: Sequence[str]) -> Texts:
    batch = Batch.of(texts)
    folded = (fold(batch.part(rows)) for rows in batch.chunks(_CHUNK))
    return joined([Texts(*_number(part.letters), part.starts) for part in folded])


def joined(parts: Sequence[Texts]) -> Texts:
    """One after another. The parts' alphabets may be in any order."""
    alphabet = np.unique(np.concatenate([part.alphabet for part in parts]))
    starts = np.append(0, np.concatenate([np.diff(part.starts) for part in parts]).cumsum())
    ranks, at = np.zeros(starts[-1] + DEPTH, np.uint32), 0
    for part in parts:
        size = part.starts[-1]
        ranks[at : at + size] = alphabet.searchsorted(part.alphabet).astype(np.uint32)[part.ranks[:size]]
        at += size
    return Texts(alphabet, ranks, starts)


@kernel
def _fold(codes: Array, lengths: Longs, folds: Keys) -> Folded:
    letters = np.empty(LONGEST_EXPANSION * len(codes) + len(lengths), np.uint64)
    offsets, starts = np.empty(len(letters), np.int32), np.zeros(len(lengths) + 1, np.int64)
    at = first = 0
    for text, length in enumerate(lengths):
        after_blank = False
        for offset in range(length):
            entry = folds[min(codes[first + offset], LAST_CODE)]
            if entry & ROLE_MASK == MARK:
                if at > starts[text] and not after_blank:
                    letters[at - 1] += entry & HASH_MASK
                continue
            part = np.int64(entry >> np.uint64(ROLE_BITS)) if entry & ROLE_MASK == EXPANSION else np.int64(0)
            entry = folds[part] if part else entry
            while entry:
                letters[at], offsets[at] = entry, offset
                at += not (after_blank and entry & ROLE_MASK == BLANK)
                after_blank = entry & ROLE_MASK == BLANK
                part += part > 0
                entry = folds[part] if part else np.uint64(0)
        letters[at], offsets[at] = 0, length
        at += 1
        first += length
        starts[text + 1] = at
    return Folded(letters[:at], starts, offsets[:at])


@kernel
def _number(letters: Keys) -> tuple[Keys, Array]:
    """The distinct letters as they come, and each letter's place among them. Hashing beats `np.unique` tenfold."""
    alphabet, numbers = np.empty(len(letters), np.uint64), np.empty(len(letters), np.uint32)
    bits, size = table_bits(len(letters)), 0
    seen = np.full(1 << bits, -1, np.int32)
    for at, letter in enumerate(letters):
        slot = np.int64(letter >> np.uint64(64 - bits))
        while seen[slot] >= 0 and alphabet[seen[slot]] != letter:
            slot = (slot + 1) & (len(seen) - 1)
        if seen[slot] < 0:
            seen[slot], alphabet[size] = size, letter
            size += 1
        numbers[at] = seen[slot]
    return alphabet[:size].copy(), numbers


@kernel
def table_bits(count: int) -> int:
    """A hash table of this many bits is at most half full."""
    bits = 1
    while 1 << bits < 2 * count:
        bits += 1
    return bits
