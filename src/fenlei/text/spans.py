"""Where a text's terms stand in it, for explanations."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.text.batch import Batch
from fenlei.text.folding import EXPANSION, LAST_CODE, LETTER, MARK, ROLE_BITS, ROLE_MASK, fold_table
from fenlei.text.ngrams import PAIR, joined, new_scan, scan_terms


class TermSpans(NamedTuple):
    """A text's distinct terms in the scanner's order. Each first occurs at `text[start:stop]`, an edge at its unit."""

    keys: Keys
    counts: Array
    starts: Longs
    stops: Longs


def term_spans(text: str) -> TermSpans:
    batch = Batch.of([text])
    return _term_spans(batch.code_points(), batch.lengths, fold_table())


@kernel
def _term_spans(codes: Array, lengths: Longs, folds: Keys) -> TermSpans:
    scan = new_scan(lengths)
    count = scan_terms(codes, folds, scan)
    offsets, letter = np.empty(len(scan.letters), np.int64), 1
    for offset in range(len(codes)):
        entry = folds[min(codes[offset], LAST_CODE)]
        size = 0 if entry & ROLE_MASK == MARK else 1
        while entry & ROLE_MASK == EXPANSION and folds[np.int64(entry >> np.uint64(ROLE_BITS)) + size]:
            size += 1
        offsets[letter : letter + size] = offset
        letter += size
    offsets[letter] = len(codes)

    starts, stops = np.empty(count, np.int64), np.empty(count, np.int64)
    unit = 0
    for term in range(count):
        last = np.int64(scan.starts[term + 1])
        while scan.unit_starts[unit] < last:
            unit += 1
        key, first = scan.keys[term + 1], unit
        if key & ROLE_MASK == PAIR:
            first -= 1 if key == joined(scan.units[unit - 1], scan.units[unit], PAIR) else 2
        starts[term] = offsets[scan.unit_starts[first]]
        while scan.letters[last] & ROLE_MASK == LETTER and scan.letters[last + 1] & ROLE_MASK == LETTER:
            last += 1
        stops[term] = max(offsets[last + 1], offsets[last] + 1)
    return TermSpans(scan.keys[1 : count + 1], scan.counts[1 : count + 1], starts, stops)
