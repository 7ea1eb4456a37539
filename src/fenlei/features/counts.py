"""The term counts of many texts, as one sparse matrix in memory."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Keys, Longs
from fenlei.compute.threads import thread_map
from fenlei.features.lexicon import lexicon_of, numbered
from fenlei.features.pages import Page, count_page, page_slices
from fenlei.features.pages import column_counts as column_counts
from fenlei.features.sparse import sparse_rows
from fenlei.features.vectors import numbers_of
from fenlei.text.batch import Batch


@dataclass(frozen=True)
class TermCounts:
    """Terms are numbered from the most widespread down, and then by key."""

    matrix: csr_array  # Texts by terms, float32. A row's entries are in the text's order, not sorted.
    keys: Keys

    def of_texts(self, rows: Longs) -> TermCounts:
        return replace(self, matrix=self.matrix[rows])

    def of_terms(self, terms: Longs) -> TermCounts:
        """Only these terms, given by rising number."""
        if len(terms) == len(self.keys):
            return self
        numbers = np.full(len(self.keys), -1, np.int32)
        numbers[terms] = np.arange(len(terms))
        columns = numbers[self.matrix.indices]
        kept = np.flatnonzero(columns >= 0)
        sizes = np.diff(kept.searchsorted(self.matrix.indptr))
        matrix = sparse_rows(sizes, columns[kept], self.matrix.data[kept], len(terms))
        return TermCounts(matrix, self.keys[terms])


def count_terms(texts: Sequence[str]) -> TermCounts:
    """Count the terms of one text or more, on all cores."""
    batch = Batch.of(texts)
    return joined_pages(thread_map(lambda rows: count_page(batch.part(rows)), page_slices(batch.lengths)))


def joined_pages(pages: Sequence[Page]) -> TermCounts:
    keys = lexicon_of(lambda: pages, sys.maxsize, subwords=False).keys
    slots, edges = numbered(keys), np.cumsum([0, *(len(page.terms) for page in pages)])
    terms, counts = np.empty(edges[-1], np.int32), np.empty(edges[-1], np.float32)

    def fill(number: int) -> None:
        page, entries = pages[number], slice(*edges[number : number + 2])
        terms[entries], counts[entries] = numbers_of(page.keys, slots)[page.terms], page.counts

    thread_map(fill, range(len(pages)))
    return TermCounts(sparse_rows(np.concatenate([page.sizes for page in pages]), terms, counts, len(keys)), keys)
