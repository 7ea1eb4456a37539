"""Texts as sparse vectors: the kernels that count their terms, look them up and weigh them."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import prefetch
from fenlei.features.vocabulary import LOOKAHEAD, find_slot, home_slot
from fenlei.features.weighting import damped
from fenlei.text.familiarity import Familiarity
from fenlei.text.folding import PUNCTUATION, ROLE_MASK
from fenlei.text.ngrams import MOST_TERMS_A_CHARACTER, new_scan, scan_terms

# What a term's count weighs, and what its rarity among the documents does.
ONE, COUNT, LOG, LOG2 = range(4)
NO_IDF, SHIFTED_IDF, LOG2_IDF, SMOOTH_IDF = range(4)
FORMULAS = {
    "binary": (ONE, NO_IDF),
    "tf": (COUNT, NO_IDF),
    "log-tf": (LOG, NO_IDF),
    "tf-idf": (COUNT, SHIFTED_IDF),
    "log-tf-idf": (LOG2, LOG2_IDF),
    "smooth-tf-idf": (LOG, SMOOTH_IDF),
    "concentration": (LOG, SMOOTH_IDF),  # Times a factor from the labels, which the method supplies.
}
_NO_FACTORS = np.empty(0, np.float32)


class Vectors(NamedTuple):
    """CSR rows over the numbers of terms, each in its text's order."""

    offsets: Longs
    terms: Ints
    values: Floats


@kernel
def scanned(codes: Array, lengths: Longs, folds: Keys, kinds: int, familiarity: Array) -> tuple[Longs, Keys, Floats]:
    """CSR rows of the keys and counts of the texts' terms of these kinds. Marks each text as empty or unknown."""
    scan = new_scan(lengths)
    most = MOST_TERMS_A_CHARACTER * len(codes) + 1
    offsets, keys, counts = np.zeros(len(lengths) + 1, np.int64), np.empty(most, np.uint64), np.empty(most, np.float32)
    start, found = 0, np.uint64(0)
    for text in range(len(lengths)):
        term_count = scan_terms(codes[start : start + lengths[text]], folds, scan)
        start += lengths[text]
        for term in range(1, term_count + 1):
            keys[found], counts[found] = scan.keys[term], scan.counts[term]
            found += np.uint64(kinds) >> (scan.keys[term] & ROLE_MASK) & np.uint64(1)
        offsets[text + 1] = found
        familiarity[text] = Familiarity.UNKNOWN.value if term_count else Familiarity.EMPTY.value
    return offsets, keys[:found], counts[:found]


@kernel
def numbers_of(keys: Keys, slots: Array) -> Ints:
    """The keys' numbers in a `Vocabulary`'s slots, or -1."""
    numbers = np.empty(len(keys), np.int32)
    for at in range(min(LOOKAHEAD, len(keys))):
        prefetch(slots, home_slot(slots, keys[at]))
    for at in range(len(keys)):
        prefetch(slots, home_slot(slots, keys[np.uint64(min(at + LOOKAHEAD, len(keys) - 1))]))
        slot = slots[find_slot(slots, keys[at])]
        numbers[at] = slot.number - (slot.key == 0)
    return numbers


@kernel
def known(
    offsets: Longs, keys: Keys, counts: Floats, slots: Array, spreads: Ints, selected: bool, familiarity: Array
) -> Vectors:
    """Cut scanned rows down, in place, to the terms that some document has. Marks the texts that are known."""
    terms = numbers_of(keys, slots)
    start, kept = 0, np.uint64(0)
    for text in range(len(offsets) - 1):
        kinds = known_kinds = np.uint64(0)
        for at in range(np.uint64(start), np.uint64(offsets[text + 1])):
            term, kind = terms[at], keys[at] & ROLE_MASK
            is_known = np.uint64((term >= 0) & (spreads[np.uint64(max(term, 0))] > 0))
            terms[kept], counts[kept] = term, counts[at]
            kept += is_known
            kinds |= np.uint64(1) << kind
            known_kinds |= is_known << kind
        start, offsets[text + 1] = offsets[text + 1], kept
        # Selection may keep a pair and drop its units.
        content = np.uint64(2**PUNCTUATION - 1)
        if known_kinds & content if kinds & content and not selected else known_kinds:
            familiarity[text] = Familiarity.KNOWN.value
    return Vectors(offsets, terms[:kept], counts[:kept])


@kernel
def idf_of(terms: Ints, formula: int, spreads: Ints, documents: int) -> Floats:
    factors = np.ones(len(terms), np.float32)
    if formula != NO_IDF:
        for at in range(len(terms)):
            factors[at] = _idf(formula, documents, max(spreads[np.uint32(terms[at])], 1))
    return factors


def weighted(counts: Vectors, weighting: str, factors: Floats | None, *, unit_length: bool = True) -> Vectors:
    """The counts by the weighting's formula for frequency, each times its factor if there are any."""
    values = _weights(counts, FORMULAS[weighting][0], _NO_FACTORS if factors is None else factors, unit_length)
    return Vectors(counts.offsets, counts.terms, values)


@kernel
def _weights(counts: Vectors, frequency: int, factors: Floats, unit_length: bool) -> Floats:
    values = np.empty(len(counts.values), np.float32)
    for text in range(len(counts.offsets) - 1):
        start, stop = np.uint64(counts.offsets[text]), np.uint64(counts.offsets[text + 1])
        squares = 0.0
        for at in range(start, stop):
            value = _frequency(frequency, counts.values[at])
            if len(factors):
                value *= factors[at]
            values[at] = value
            squares += np.float64(value) ** 2
        if unit_length and squares > 0:
            scale = np.float32(1 / np.sqrt(squares))
            for at in range(start, stop):
                values[at] *= scale
    return values


@routine
def _frequency(formula: int, count: np.float32) -> np.float32:
    if formula == LOG:
        return damped(int(count))
    if formula == LOG2:
        return np.float32(1) + np.log2(count)
    return count if formula == COUNT else np.float32(1)


@routine
def _idf(formula: int, documents: int, spread: int) -> np.float32:
    if formula == SMOOTH_IDF:
        return np.log(np.float32((documents + 1) / spread))
    if formula == LOG2_IDF:
        return np.log2(np.float32(documents / spread))
    return np.log(np.float32(documents / spread + 0.01))


@kernel
def tally(terms: Ints, spreads: Ints, step: int) -> int:
    """Count documents' terms in (1) or out (-1); return the change in the number of terms that some document has."""
    change = 0
    for term in terms:
        change -= spreads[term] > 0
        spreads[term] += step
        change += spreads[term] > 0
    return change
