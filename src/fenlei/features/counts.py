"""The term counts of many texts, as a sparse matrix."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Ints, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.compute.threads import thread_map
from fenlei.features.vocabulary import Vocabulary
from fenlei.text.batch import Batch
from fenlei.text.folding import LONGEST_EXPANSION, ROLE_MASK, fold_table
from fenlei.text.ngrams import MOST_TERMS_A_CHARACTER, WORD, new_scan, scan_terms, subword_keys

_CHUNK_CHARACTERS = 400_000
_RECENT_WORD_BITS = 16


@dataclass(frozen=True)
class TermCounts:
    """Terms are numbered from the most widespread down, and then by key."""

    matrix: csr_array  # Texts by terms, float32. A row's entries are in the text's order, not sorted.
    keys: Keys
    subwords: csr_array  # Terms by subwords: 1 for each occurrence in the word.
    subword_keys: Keys

    def of_texts(self, rows: Longs) -> "TermCounts":
        return replace(self, matrix=self.matrix[rows])

    def of_terms(self, terms: Longs) -> "TermCounts":
        """Only these terms, given by rising number."""
        if len(terms) == len(self.keys):
            return self
        numbers = np.full(len(self.keys), -1, np.int32)
        numbers[terms] = np.arange(len(terms))
        columns = numbers[self.matrix.indices]
        kept = np.flatnonzero(columns >= 0)
        sizes = np.diff(kept.searchsorted(self.matrix.indptr))
        matrix = sparse_rows(sizes, columns[kept], self.matrix.data[kept], len(terms))
        return TermCounts(matrix, self.keys[terms], self.subwords[terms], self.subword_keys)


class _Lists(NamedTuple):
    """Lists of keys, end to end."""

    sizes: Longs
    keys: Keys


def count_terms(texts: Sequence[str]) -> TermCounts:
    """Count the terms of one text or more, on all cores."""
    vocabulary, numbering = Vocabulary(), threading.Lock()
    batch, folds = Batch.of(texts), fold_table()

    def count(chunk: slice) -> tuple[Array, ...]:
        part = batch.part(chunk)
        terms, counts, words, spellings = _scan_texts(part.code_points(), part.lengths, folds)
        with numbering:
            numbers, word_numbers = vocabulary.add(terms.keys), vocabulary.add(words)
        return (
            terms.sizes,
            numbers,
            counts.astype(np.min_scalar_type(counts.max(initial=0))),
            word_numbers,
            spellings.sizes.copy(),
            spellings.keys.copy(),
        )

    columns = list(zip(*thread_map(count, batch.chunks(_CHUNK_CHARACTERS)), strict=True))
    sizes, numbers, counts, words, spelling_sizes, spelling_keys = (np.concatenate(columns.pop(0)) for _ in range(6))

    # Threads number terms in no fixed order, and a fit must not depend on it.
    keys = vocabulary.keys()
    order = keys.argsort()
    spread = np.minimum(column_counts(numbers, len(keys)), 2**16 - 1).astype(np.uint16)
    order = order[(~spread[order]).argsort(kind="stable")]
    renumbered = np.empty(len(keys), np.int32)
    renumbered[order] = np.arange(len(keys))
    _renumber(numbers, renumbered)
    matrix = sparse_rows(sizes, numbers, counts.astype(np.float32), len(keys))
    spellings = _Lists(spelling_sizes, spelling_keys)
    return TermCounts(matrix, keys[order], *_subword_matrix(renumbered[words], spellings, len(keys)))


def sparse_rows(sizes: Array, columns: Array, values: Array, width: int) -> csr_array:
    """The matrix whose rows take these many entries each."""
    offsets = np.zeros(len(sizes) + 1, np.int32 if len(columns) < 2**31 else np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return csr_array((values, columns, offsets), shape=(len(sizes), width))


@kernel
def column_counts(columns: Ints, width: int) -> Ints:
    """`np.bincount`, without its 64-bit copy of the input."""
    counts = np.zeros(width, np.int32)
    for column in columns:
        counts[column] += 1
    return counts


@kernel
def _renumber(numbers: Ints, renumbered: Ints) -> None:
    for at in range(len(numbers)):
        numbers[at] = renumbered[numbers[at]]


def _subword_matrix(words: Ints, spellings: _Lists, term_count: int) -> tuple[csr_array, Keys]:
    spelled, first = np.unique(words, return_index=True)
    places = np.arange(len(spellings.keys), dtype=np.int32)
    chosen = sparse_rows(spellings.sizes, places, spellings.keys, len(places))[first]
    sizes = np.zeros(term_count, np.int64)
    sizes[spelled] = spellings.sizes[first]
    vocabulary = Vocabulary()
    numbers = vocabulary.add(chosen.data)
    return sparse_rows(sizes, numbers, np.ones(len(numbers), np.float32), vocabulary.size), vocabulary.keys()


@kernel
def _scan_texts(codes: Array, lengths: Longs, folds: Keys) -> tuple[_Lists, Array, Keys, _Lists]:
    """Each text's terms and their counts; and the words, each at least once, with their subwords."""
    scan = new_scan(lengths)
    most_terms, most_letters = MOST_TERMS_A_CHARACTER * len(codes), LONGEST_EXPANSION * len(codes)
    sizes, keys = np.empty(len(lengths), np.int64), np.empty(most_terms, np.uint64)
    counts = np.empty(most_terms, np.uint32)
    words, spelling_sizes = np.empty(most_letters, np.uint64), np.empty(most_letters, np.int64)
    spelling_keys = np.empty(most_terms, np.uint64)
    recent_words = np.zeros(2**_RECENT_WORD_BITS, np.uint64)
    start = found = word_count = spelled = 0
    for text in range(len(lengths)):
        sizes[text] = scan_terms(codes[start : start + lengths[text]], folds, scan)
        start += lengths[text]
        for term in range(1, sizes[text] + 1):
            key = scan.keys[term]
            keys[found], counts[found] = key, scan.counts[term]
            found += 1
            if key & ROLE_MASK == WORD and recent_words[key >> np.uint64(64 - _RECENT_WORD_BITS)] != key:
                recent_words[key >> np.uint64(64 - _RECENT_WORD_BITS)] = words[word_count] = key
                spelling_sizes[word_count] = subword_keys(scan.letters, scan.starts[term], spelling_keys[spelled:])
                spelled += spelling_sizes[word_count]
                word_count += 1
    spellings = _Lists(spelling_sizes[:word_count], spelling_keys[:spelled])
    return _Lists(sizes, keys[:found]), counts[:found], words[:word_count], spellings
