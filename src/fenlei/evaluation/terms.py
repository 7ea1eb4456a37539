"""Each label's best terms, as text. A model keeps only hashes, so they are read back from its documents."""

import functools

import numpy as np

from fenlei.classifier import Classifier
from fenlei.document import StoredDocument
from fenlei.features.selection import CountTable
from fenlei.methods.corpus import Corpus
from fenlei.text.analyzers import fit_analyzer

_WITHOUT_SELECTION = "chi-square"


def best_terms(classifier: Classifier, count: int = 15) -> dict[str, dict[str, float]]:
    """By label, the terms that rank best under the model's `selection`, or else by chi-square, with their scores."""
    settings, documents = classifier.settings, sorted(classifier.documents(), key=lambda one: (len(one.text), one.text))
    corpus = Corpus([StoredDocument(0, "", b"", one.labels, one.weight, None, 0, one.text) for one in documents])
    if not corpus.labels:
        return {}
    analyzer = fit_analyzer(corpus.texts, settings)
    counts, name = corpus.counts_by(analyzer), settings.selection.replace("none", _WITHOUT_SELECTION)
    table, holders = CountTable(counts.matrix, corpus.memberships), counts.matrix.tocsc()
    spans_of = functools.cache(analyzer.spans)

    def spelling(term: int) -> str:
        text = corpus.texts[holders.indices[holders.indptr[term]]]  # The shortest that has it.
        spans = spans_of(text)
        at = np.flatnonzero(spans.keys == counts.keys[term])[0]
        return analyzer.spelling(text[spans.starts[at] : spans.stops[at]])

    scores, best = table.scores(name), table.best_by_label(name, counts.keys, settings.min_documents, count)
    return {
        label: dict(zip(map(spelling, table.terms[cells]), scores[cells].tolist(), strict=True))
        for label, cells in zip(corpus.labels, best, strict=True)
    }
