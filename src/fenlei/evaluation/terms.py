"""Each label's best terms, as text."""

import numpy as np

from fenlei.classifier import Classifier
from fenlei.evaluation.training_set import corpus_of, spellings
from fenlei.features.selection import CountTable
from fenlei.text.analyzers import fit_analyzer

_WITHOUT_SELECTION = "chi-square"


def best_terms(classifier: Classifier, count: int = 15) -> dict[str, dict[str, float]]:
    """By label, the terms that rank best under the model's `selection`, or else by chi-square, with their scores."""
    settings, corpus = classifier.settings, corpus_of(classifier)
    if not corpus.labels:
        return {}
    analyzer = fit_analyzer(corpus.texts, settings)
    counts, name = corpus.counts_by(analyzer), settings.selection.replace("none", _WITHOUT_SELECTION)
    table = CountTable(counts.matrix, corpus.memberships)
    scores, best = table.scores(name), table.best_by_label(name, counts.keys, settings.min_documents, count)
    terms = np.unique(table.terms[np.concatenate(best)])
    name_of = dict(zip(terms.tolist(), spellings(terms, counts, corpus, analyzer), strict=True))
    return {
        label: dict(zip(map(name_of.__getitem__, table.terms[cells]), scores[cells].tolist(), strict=True))
        for label, cells in zip(corpus.labels, best, strict=True)
    }
