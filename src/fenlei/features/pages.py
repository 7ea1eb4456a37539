"""The term counts of one page of texts. A page numbers its own terms, so pages are counted apart, anywhere."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Ints, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.compute.shelf import Shelf, Shelved, taken
from fenlei.features.vocabulary import Vocabulary
from fenlei.text.batch import Batch
from fenlei.text.folding import LONGEST_EXPANSION, ROLE_MASK, fold_table
from fenlei.text.ngrams import MOST_TERMS_A_CHARACTER, WORD, new_scan, scan_terms, subword_keys

_PAGE_CHARACTERS, _CHARACTERS_A_TEXT = 2_000_000, 20
_CHUNK_CHARACTERS = 100_000
_RECENT_WORD_BITS = 17
_CHARACTERS_A_TERM = 4  # A guess, for the first size of a page's vocabulary.


class Page(NamedTuple):
    sizes: Longs  # By text: how many of the entries below are its own.
    terms: Ints  # Each text's, in the order of their first occurrence.
    counts: Array  # uint32, or narrower where that holds them.
    keys: Keys  # By term.
    spreads: Ints  # By term: the texts that hold it.
    words: Keys  # Each at least once.
    spelling_sizes: Longs  # By word.
    spelling_keys: Keys  # The words' subwords, end to end.


class ShelvedPage:
    def __init__(self, page: Page, shelf: Shelf) -> None:
        self._arrays: list[Shelved] = [shelf.put(array) for array in page]

    def take(self) -> Page:
        return Page(*map(taken, self._arrays))


def page_slices(lengths: Longs) -> list[slice]:
    """Runs of texts with these lengths, each small enough to hold in memory."""
    return Batch([], lengths + _CHARACTERS_A_TEXT).chunks(_PAGE_CHARACTERS)


def count_page(batch: Batch, kinds: int = 0xFF) -> Page:
    """For one text or more. `kinds` has a bit for each kind of term that counts."""
    vocabulary, folds = Vocabulary(min(int(batch.lengths.sum()), _PAGE_CHARACTERS) // _CHARACTERS_A_TERM), fold_table()
    recent_words, chunks = np.zeros(2**_RECENT_WORD_BITS, np.uint64), []
    for rows in batch.chunks(_CHUNK_CHARACTERS):
        part = batch.part(rows)
        sizes, keys, counts, *spellings = _scan_texts(part.code_points(), part.lengths, folds, kinds, recent_words)
        narrow = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        chunks.append((sizes, vocabulary.add(keys), narrow, *(array.copy() for array in spellings)))
    sizes, terms, counts, *spellings = map(np.concatenate, zip(*chunks, strict=True))
    return Page(sizes, terms, counts, vocabulary.keys(), column_counts(terms, vocabulary.size), *spellings)


@kernel
def column_counts(columns: Ints, width: int) -> Ints:
    """`np.bincount`, without its 64-bit copy of the input."""
    counts = np.zeros(width, np.int32)
    for column in columns:
        counts[np.uint32(column)] += 1
    return counts


@kernel
def _scan_texts(codes: Array, lengths: Longs, folds: Keys, kinds: int, recent_words: Keys) -> tuple[Array, ...]:
    """Each text's number of terms, their keys and counts; and the words not met lately, with their subwords."""
    scan = new_scan(lengths)
    most_terms, most_letters = MOST_TERMS_A_CHARACTER * len(codes) + 1, LONGEST_EXPANSION * len(codes)
    sizes, keys = np.empty(len(lengths), np.int64), np.empty(most_terms, np.uint64)
    counts = np.empty(most_terms, np.uint32)
    words, spelling_sizes = np.empty(most_letters, np.uint64), np.empty(most_letters, np.int64)
    spelling_keys = np.empty(most_terms, np.uint64)
    start = found = word_count = spelled = 0
    for text in range(len(lengths)):
        before = found
        for term in range(1, scan_terms(codes[start : start + lengths[text]], folds, scan) + 1):
            key = scan.keys[term]
            keys[found], counts[found] = key, scan.counts[term]
            found += kinds >> int(np.int64(key & ROLE_MASK)) & 1
            if key & ROLE_MASK == WORD and recent_words[key >> np.uint64(64 - _RECENT_WORD_BITS)] != key:
                recent_words[key >> np.uint64(64 - _RECENT_WORD_BITS)] = words[word_count] = key
                spelling_sizes[word_count] = subword_keys(scan.letters, scan.starts[term], spelling_keys[spelled:])
                spelled += spelling_sizes[word_count]
                word_count += 1
        sizes[text] = found - before
        start += lengths[text]
    return sizes, keys[:found], counts[:found], words[:word_count], spelling_sizes[:word_count], spelling_keys[:spelled]
