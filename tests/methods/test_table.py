"""The scorer against its formula."""

import numpy as np
import pytest

from fenlei.features.vocabulary import table_of
from fenlei.methods.table.evidence import table_evidence
from fenlei.methods.table.rows import pack
from fenlei.methods.table.scoring import PRIOR_SQUARE, SLOT, Table, score_texts
from fenlei.text.batch import Batch
from fenlei.text.folding import fold_table
from fenlei.text.ngrams import SUBWORD
from fenlei.text.spans import term_spans

UNSEEN_SQUARE, OFFSET = 0.3, -1.0


def random_texts(chance):
    units = [*map(chr, range(0x4E00, 0x4E40)), *"กขคงかきく，!", " cat ", " dog ", " Straße "]
    return ["".join(chance.choice(units, size)) for size in [0, 1, 2, 700, *chance.integers(0, 90, 60), 3000, 0, 5]]


@pytest.mark.parametrize("lead", [0.0, 2.0])
@pytest.mark.parametrize("labels", [3, 10, 20, 67, 300])
def test_scores_and_evidence_follow_the_formula(labels, lead):
    chance = np.random.default_rng(labels)
    texts = random_texts(chance)
    keys = np.unique(np.concatenate([term_spans(text).keys for text in texts]))[::2]
    filled = chance.random((len(keys), labels)) < chance.random((len(keys), 1)) ** 4
    weights = (chance.normal(size=filled.shape) * filled).astype(np.float32)
    rows, handles = pack(np.append(0, filled.sum(1).cumsum()), filled.nonzero()[1], weights[filled], labels)
    records = np.zeros(len(keys), SLOT)
    records["key"], records["row"], records["square"] = keys, handles, chance.random(len(keys)) + 0.1
    unseen = np.where(np.arange(8) == SUBWORD, 0, UNSEEN_SQUARE).astype(np.float32)
    priors = chance.normal(size=rows.width).astype(np.float32)
    gains = chance.uniform(1, 2, labels).astype(np.float32)
    table = Table(table_of(records), rows, unseen, priors, np.arange(labels, dtype=np.int32), gains, OFFSET, lead)

    batch, scores = Batch.of(texts), np.empty((len(texts), labels), np.float32)
    score_texts(table, fold_table(), batch.code_points(), batch.lengths, scores, np.empty(len(texts), np.uint8))
    for text, found in zip(texts, scores, strict=True):
        terms = term_spans(text)
        tf = (1 + np.log(terms.counts)) * (1 + lead / (1 + np.arange(len(terms.keys)) / 100)) / (1 + 0.88 * lead)
        known, at = np.isin(terms.keys, keys), keys.searchsorted(terms.keys) % len(keys)
        norm = np.sqrt(PRIOR_SQUARE + tf**2 @ np.where(known, records["square"][at], UNSEEN_SQUARE))
        shares = (tf * known / norm)[:, None] * weights[at] * gains
        np.testing.assert_allclose(found, OFFSET + gains * priors[:labels] / norm + shares.sum(0), atol=1e-4)
        np.testing.assert_allclose([one.weight for one in table_evidence(table, text, 1)], shares[:, 1], atol=1e-5)


def test_keys_that_crowd_one_bucket_are_all_found():
    text = "".join(map(chr, range(0x4E00, 0x5E00)))
    keys = np.sort(term_spans(text).keys)[:31]  # The lowest keys all begin their search in the first slot.
    rows, handles = pack(np.arange(32), np.arange(31), np.ones(31, np.float32), 31)
    records = np.ones(31, SLOT)
    records["key"], records["row"] = keys, handles
    unseen, priors, gains = np.zeros(8, np.float32), np.zeros(rows.width, np.float32), np.ones(31, np.float32)
    table = Table(table_of(records), rows, unseen, priors, np.arange(31, dtype=np.int32), gains, 0.0)

    batch, scores = Batch.of([text]), np.empty((1, 31), np.float32)
    score_texts(table, fold_table(), batch.code_points(), batch.lengths, scores, np.empty(1, np.uint8))
    np.testing.assert_allclose(scores, (31 + PRIOR_SQUARE) ** -0.5, rtol=1e-5)
