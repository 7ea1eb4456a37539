"""How like one text others are, for methods that keep no index of their documents."""

from collections.abc import Sequence

import numpy as np

from fenlei.compute.arrays import Floats
from fenlei.features.vocabulary import table_of
from fenlei.methods.table.rows import pack
from fenlei.methods.table.scoring import SLOT, Table, score_texts
from fenlei.text.batch import Batch
from fenlei.text.folding import ROLE_BITS, fold_table
from fenlei.text.ngrams import SUBWORD
from fenlei.text.spans import term_spans


class Likeness:
    """The text as a table with one label. Scoring another text with it gives their cosine, with idf on this side."""

    def __init__(self, text: str, sample: Sequence[str]) -> None:
        terms = term_spans(text)
        sampled = np.sort(np.concatenate([term_spans(other).keys for other in ["", *sample]]))
        spreads = sampled.searchsorted(terms.keys, "right") - sampled.searchsorted(terms.keys)
        weights = (1 + np.log(terms.counts)) * np.log((len(sample) + 2) / (spreads + 1))
        weights = (weights / (np.linalg.norm(weights) or 1)).astype(np.float32)
        rows, handles = pack(np.arange(len(weights) + 1), np.zeros(len(weights), np.int32), weights, 1)
        records = np.ones(len(weights), SLOT)
        records["key"], records["row"] = terms.keys, handles
        unseen_squares = (np.arange(2**ROLE_BITS) != SUBWORD).astype(np.float32)
        priors, columns, gains = np.zeros(rows.width, np.float32), np.zeros(1, np.int32), np.ones(1, np.float32)
        self._table = Table(table_of(records), rows, unseen_squares, priors, columns, gains, 0.0)

    def of(self, texts: Sequence[str]) -> Floats:
        batch, scores = Batch.of(texts), np.empty((len(texts), 1), np.float32)
        score_texts(
            self._table, fold_table(), batch.code_points(), batch.lengths, scores, np.empty(len(texts), np.uint8)
        )
        return scores[:, 0]
