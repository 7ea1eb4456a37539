"""A corpus to the terms that a vector method is fitted on: the analyzer's, less those that selection drops."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Longs
from fenlei.features.counts import TermCounts, column_counts
from fenlei.features.selection import CountTable
from fenlei.methods.corpus import Corpus
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer, fit_analyzer


class Terms(NamedTuple):
    analyzer: Analyzer
    counts: TermCounts  # Each of its terms is in some document.
    selected: bool  # Whether the other terms are to stay out until the next fit.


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
    ranking = settings.selection, counts.keys, settings.min_documents, settings.terms
    if settings.per_label:
        return np.unique(table.terms[np.concatenate(table.best_by_label(*ranking))])
    return np.sort(table.best_overall(*ranking))
