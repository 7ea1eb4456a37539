"""A model's documents as a corpus, and its terms as text. A model keeps only their hashes."""

import functools
import itertools

from fenlei.classifier import Classifier
from fenlei.compute.arrays import Longs
from fenlei.document import StoredDocument, digest_of, encode_text
from fenlei.features.counts import TermCounts
from fenlei.methods.corpus import Corpus
from fenlei.text.analyzers import Analyzer


def corpus_of(model: Classifier) -> Corpus:
    return Corpus.of(
        StoredDocument(key, one.id or "", digest_of(encode_text(one.text)), one.labels, one.weight, None, 0, one.text)
        for key, one in enumerate(model.documents())
    )


def spellings(terms: Longs, counts: TermCounts, corpus: Corpus, analyzer: Analyzer) -> list[str]:
    """The shortest in the first few documents that have the term: in one, a line may break inside it."""
    holders, spans_of = counts.matrix[:, terms].tocsc(), functools.cache(analyzer.spans)

    def spelling(term: int, row: int) -> str:
        spans = spans_of(text := corpus.texts[row])
        at = (spans.keys == counts.keys[term]).argmax()
        return analyzer.spelling(text[spans.starts[at] : spans.stops[at]])

    return [
        min((spelling(term, row) for row in holders.indices[start:stop][:3]), key=len)
        for term, (start, stop) in zip(terms, itertools.pairwise(holders.indptr), strict=True)
    ]
