"""Scores of training documents from fits that did not see them."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats, Longs
from fenlei.fitting.fit import score_batch
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import method_class
from fenlei.settings import Settings
from fenlei.text.batch import Batch

FOLDS = 5


class HeldOut(NamedTuple):
    """A row for each held-out document, and a column for each label of the whole corpus."""

    rows: Longs  # In the corpus.
    scores: Floats  # -inf for a label that the fit did not have.
    familiarity: Array
    truth: Flags


def folds_of(corpus: Corpus, count: int = FOLDS) -> Longs:
    """Each document's fold, by the hash of its text, so that copies stay together."""
    return np.array([int.from_bytes(document.digest[-4:]) % count for document in corpus.documents])


def held_out(corpus: Corpus, settings: Settings, training: Longs, testing: Longs) -> HeldOut:
    """Fit on some rows of the corpus and score others."""
    method = method_class(settings).fit(corpus.subset(training), settings)
    own_scores, familiarity = score_batch(method, Batch.of([corpus.texts[row] for row in testing.tolist()]))
    scores = np.full((len(testing), len(corpus.labels)), -np.inf, np.float32)
    fitted = set(method.labels)
    scores[:, [label in fitted for label in corpus.labels]] = own_scores
    return HeldOut(testing, scores, familiarity, corpus.memberships[testing].toarray() > 0)
