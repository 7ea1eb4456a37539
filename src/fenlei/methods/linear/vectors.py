"""Pages of counts to the SVM's vectors, before any weight. So all fits of a corpus and its subsets share them.

The features are the lexicon's terms, its subwords, one constant, and for each kind of term a stand-in for those
that the lexicon lacks. A stand-in learns nothing; it lengthens a vector as an unseen term does in scoring.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.compute.shelf import Shelf
from fenlei.compute.threads import thread_map
from fenlei.features.blocks import Blocks, ShelvedBlock
from fenlei.features.lexicon import Lexicon, lexicon_of, numbered
from fenlei.features.pages import Page, ShelvedPage, column_counts
from fenlei.features.vectors import numbers_of
from fenlei.features.weighting import damped, lead_factor
from fenlei.methods.corpus import Corpus
from fenlei.methods.terms import selected_terms
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer
from fenlei.text.folding import ROLE_BITS, ROLE_MASK
from fenlei.text.ngrams import PAIR, SUBWORD, WORD

KINDS = 2**ROLE_BITS


class Vectorised(NamedTuple):
    lexicon: Lexicon
    vectors: Blocks
    dropped_units: Keys  # Those that selection left out. They stay known.


def constant_feature(lexicon: Lexicon) -> int:
    """The stand-ins follow it."""
    return len(lexicon.keys) + len(lexicon.subword_keys)


def uses_subwords(settings: Settings, analyzer: Analyzer) -> bool:
    return settings.subwords and settings.selection == "none" and bool(analyzer.kinds >> SUBWORD & 1)


def lead_of(settings: Settings, analyzer: Analyzer) -> float:
    """The scorer counts places among all of the scanner's terms, so the vectors must have them all."""
    return settings.lead if analyzer.kinds == 2**KINDS - 1 else 0.0


def vectorised(corpus: Corpus, settings: Settings, analyzer: Analyzer) -> Vectorised:
    """In a subset, some features occur in no document."""
    if settings.selection != "none":
        return _of_selected_terms(corpus, settings, analyzer)
    if corpus.whole is not None:
        whole, rows = corpus.whole
        shared = vectorised(whole, settings, analyzer)
        return shared._replace(vectors=shared.vectors.subset(rows))
    subwords, lead = uses_subwords(settings, analyzer), lead_of(settings, analyzer)

    def make() -> Vectorised:
        pages = shelved_pages(corpus, analyzer)
        lexicon = lexicon_of(lambda: (page.take() for page in pages), settings.vocabulary, subwords=subwords)
        return Vectorised(lexicon, vectors_of(pages, lexicon, lead), lexicon.keys[:0])

    return corpus.once((analyzer, subwords, lead, settings.vocabulary), make)


def shelved_pages(corpus: Corpus, analyzer: Analyzer) -> list[ShelvedPage]:
    shelf = Shelf()
    return thread_map(lambda rows: ShelvedPage(corpus.count_page(rows, analyzer), shelf), corpus.pages())


def vectors_of(pages: Sequence[ShelvedPage], lexicon: Lexicon, lead: float) -> Blocks:
    """A block for each page. A row has its terms in the order of their first occurrence, subwords among them."""
    shelf, slots, constant = Shelf(), numbered(lexicon.keys), constant_feature(lexicon)
    spelling_offsets = lexicon.subwords.indptr.astype(np.int64)
    spellings = lexicon.subwords.indices.astype(np.int32, copy=False)

    def block_of(shelved: ShelvedPage) -> ShelvedBlock:
        page = shelved.take()
        terms, most = _terms(page.keys, page.spreads, numbers_of(page.keys, slots), spelling_offsets, constant)
        offsets = np.zeros(len(page.sizes) + 1, np.int64)
        # NumPy asks for huge pages and Numba does not, which for arrays this large halves the time to fill them.
        columns, values = np.empty(most + len(offsets), np.int32), np.empty(most + len(offsets), np.float32)
        counts, rows = page.counts.astype(np.uint32, copy=False), (offsets, columns, values)
        _fill(page.sizes, page.terms, counts, lead, terms, spellings, len(lexicon.keys), constant, *rows)
        for entries in (columns, values):
            entries.resize(offsets[-1], refcheck=False)
        return ShelvedBlock(offsets[:-1], offsets[1:], shelf.put(columns), shelf.put(values))

    return Blocks(thread_map(block_of, pages), constant + 1 + KINDS)


def _of_selected_terms(corpus: Corpus, settings: Settings, analyzer: Analyzer) -> Vectorised:
    """Selection ranks the counts of the whole corpus in memory."""
    counts = corpus.counts_by(analyzer)
    kept = selected_terms(counts, corpus, settings)
    dropped = (column_counts(counts.matrix.indices, len(counts.keys)) > 0) & (counts.keys & ROLE_MASK < PAIR)
    dropped[kept] = False
    matrix, keys = counts.of_terms(kept).matrix, counts.keys[kept]
    sizes, terms = np.diff(matrix.indptr).astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    page = Page(sizes, terms, matrix.data, keys, column_counts(terms, len(keys)), keys[:0], sizes[:0], keys[:0])
    lexicon = lexicon_of(lambda: [page], settings.vocabulary, subwords=False)
    return Vectorised(lexicon, vectors_of([ShelvedPage(page, Shelf())], lexicon, 0.0), counts.keys[dropped])


@kernel
def _terms(keys: Keys, spreads: Ints, numbers: Ints, spelling_offsets: Longs, constant: int) -> tuple[Ints, int]:
    """For each of a page's terms its feature, and where its spelling starts and stops; and the page's most entries."""
    terms, most = np.zeros((len(keys), 3), np.int32), 0
    for term in range(len(keys)):
        number = numbers[term]
        terms[term, 0] = number if number >= 0 else constant + 1 + np.int64(keys[term] & ROLE_MASK)
        if number >= 0 and keys[term] & ROLE_MASK == WORD:
            terms[term, 1], terms[term, 2] = spelling_offsets[number], spelling_offsets[number + 1]
        most += spreads[term] * (1 + terms[term, 2] - terms[term, 1])
    return terms, most


@kernel
def _fill(
    sizes: Longs,
    page_terms: Ints,
    counts: Array,
    lead: float,
    terms: Ints,
    spellings: Ints,
    first_subword: int,
    constant: int,
    offsets: Longs,
    columns: Ints,
    values: Floats,
) -> None:
    """CSR rows of damped counts: each document's terms, its words' subwords, and last the constant feature."""
    places = np.full(constant - first_subword, -1, np.int32)
    start = used = 0
    for document in range(len(sizes)):
        for at in range(np.uint64(start), np.uint64(start + sizes[document])):
            term, frequency = (
                np.uint32(page_terms[at]),
                damped(counts[at]) * lead_factor(lead, int(np.int64(at)) - start),
            )
            columns[np.uint64(used)], values[np.uint64(used)] = terms[term, 0], frequency
            used += 1
            for part in range(np.uint64(terms[term, 1]), np.uint64(terms[term, 2])):
                subword = np.uint32(spellings[part])
                if places[subword] < offsets[document]:
                    places[subword] = used
                    columns[np.uint64(used)], values[np.uint64(used)] = first_subword + subword, 0
                    used += 1
                values[np.uint32(places[subword])] += frequency
        columns[used], values[used] = constant, 1
        used += 1
        offsets[document + 1] = used
        start += sizes[document]
