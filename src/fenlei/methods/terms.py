"""A corpus to the terms that a vector method is fitted on: the analyzer's, less those that selection drops."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from fenlei.compute.arrays import Longs
from fenlei.features.counts import TermCounts, column_counts
from fenlei.features.rough.covering import covering_order
from fenlei.features.rough.discretising import discretised
from fenlei.features.rough.reducts import reduct
from fenlei.features.rough.table import DecisionTable, decisions_of
from fenlei.features.selection import CountTable
from fenlei.features.vectors import FORMULAS, Vectors, idf_of, weighted
from fenlei.methods.corpus import Corpus
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer, fit_analyzer

_VERY_FREQUENT = 0.5  # Of the documents.
_TERMS_OF_A_TINY_LABEL = 10


class Terms(NamedTuple):
    analyzer: Analyzer
    counts: TermCounts  # Each of its terms is in some document.
    selected: bool  # Whether the other terms are to stay out until the next fit.


class Reduction(NamedTuple):
    terms: Longs  # The selected terms, the most useful first.
    table: DecisionTable  # With a column for each.
    reduct: Longs  # Columns.


def fit_terms(corpus: Corpus, settings: Settings) -> Terms:
    analyzer = fit_analyzer(corpus.texts, settings)
    counts = corpus.counts_by(analyzer)
    selected = settings.selection != "none"
    if selected:
        kept = selected_terms(counts, corpus, settings)
    else:
        kept = np.flatnonzero(column_counts(counts.matrix.indices, len(counts.keys)))
    return Terms(analyzer, counts.of_terms(kept), selected)


def selected_terms(counts: TermCounts, corpus: Corpus, settings: Settings) -> Longs:
    """By rising number."""
    table = CountTable(counts.matrix, corpus.memberships)
    if not settings.reduct:
        return np.sort(_ranked(table, counts, corpus, settings))
    terms, _, columns = reduction(table, counts, corpus, settings)
    if not settings.reduct_terms:
        return np.sort(terms[columns])
    filling = np.delete(terms, columns)[: max(settings.reduct_terms - len(columns), 0)]
    return np.unique(np.concatenate([terms[columns], filling, *_of_tiny_labels(table, counts, corpus, settings)]))


def reduction(table: CountTable, counts: TermCounts, corpus: Corpus, settings: Settings) -> Reduction:
    terms, memberships = _ranked(table, counts, corpus, settings), corpus.memberships.tocoo()
    decisions = decisions_of(memberships.row, memberships.col, len(corpus))
    weights = _weights(counts.matrix[:, terms], settings.weighting)
    decision_table = DecisionTable(discretised(weights, decisions, settings.discretiser, settings.levels), decisions)
    order = covering_order(decision_table, settings.reduct_terms)
    decision_table = decision_table.of_columns(order)
    return Reduction(terms[order], decision_table, reduct(decision_table))


def _ranked(table: CountTable, counts: TermCounts, corpus: Corpus, settings: Settings) -> Longs:
    """The selected terms, best first; the labels take turns."""
    if settings.printed_score:
        return _by_printed_score(table, counts, corpus)[: settings.terms]
    ranking = settings.selection, counts.keys, settings.min_documents, settings.terms
    if not settings.per_label:
        return table.best_overall(*ranking)
    best = table.best_by_label(*ranking)
    turns = np.concatenate([np.arange(len(own)) for own in best])
    terms = table.terms[np.concatenate(best)[turns.argsort(kind="stable")]]
    return np.asarray(terms[np.sort(np.unique(terms, return_index=True)[1])])


def _by_printed_score(table: CountTable, counts: TermCounts, corpus: Corpus) -> Longs:
    """Σ P(c)·log(P(w|c) / P(c)), which ranks as Σ P(c)·log(1 + count in c) does. Very frequent terms come last."""
    scores = corpus.memberships.sum(axis=0, dtype=np.float64) @ (corpus.memberships.T @ counts.matrix).log1p()
    order = np.lexsort((counts.keys, -scores, table.spreads > _VERY_FREQUENT * len(corpus)))
    return np.asarray(order[table.spreads[order] > 0])


def _of_tiny_labels(table: CountTable, counts: TermCounts, corpus: Corpus, settings: Settings) -> list[Longs]:
    """The best terms of the labels that have too few documents for a term of their own to rank."""
    tiny = np.flatnonzero(corpus.memberships.sum(axis=0) < settings.min_documents)
    best = table.best_by_label(settings.selection, counts.keys, 1, _TERMS_OF_A_TINY_LABEL) if len(tiny) else []
    return [table.terms[best[label]] for label in tiny]


def _weights(counts: csr_array, weighting: str) -> csc_array:
    """Each row of length 1."""
    vectors = Vectors(counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False), counts.data)
    idf = idf_of(vectors.terms, FORMULAS[weighting][1], column_counts(vectors.terms, counts.shape[1]), counts.shape[0])
    return csr_array((weighted(vectors, weighting, idf).values, counts.indices, counts.indptr), counts.shape).tocsc()
