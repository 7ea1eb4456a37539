"""Scores of training documents from fits that did not see them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats, Longs
from fenlei.fitting.scoring import score_batch
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import Method, method_class
from fenlei.settings import Settings
from fenlei.text.batch import Batch

FOLDS = 5


class HeldOut(NamedTuple):
    """A row for each held-out document, and a column for each label of the whole corpus."""

    rows: Longs  # In the corpus.
    scores: Floats  # -inf for a label that the fit did not have.
    familiarity: Array
    truth: Flags

    def take(self, chosen: Any) -> HeldOut:
        return HeldOut(self.rows[chosen], self.scores[chosen], self.familiarity[chosen], self.truth[chosen])


def splits(corpus: Corpus, count: int = FOLDS) -> list[tuple[Longs, Longs]]:
    """The training and testing rows of each usable fold. Folds go by the text's hash, so copies stay together."""
    folds = corpus.hashes % count
    labelled = np.diff(corpus.memberships.indptr) > 0
    usable = [fold for fold in np.unique(folds) if labelled[folds != fold].any()]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in usable]


def held_out(corpus: Corpus, settings: Settings, training: Longs, testing: Longs) -> HeldOut:
    """Fit on some rows of the corpus and score others."""
    return scored(method_class(settings).fit(corpus.subset(training), settings), corpus, testing)


def scored(method: Method, corpus: Corpus, rows: Longs) -> HeldOut:
    scores, familiarity = np.full((len(rows), len(corpus.labels)), -np.inf, np.float32), np.empty(len(rows), np.uint8)
    chosen, fitted = corpus.subset(rows), set(method.labels)
    columns = [label in fitted for label in corpus.labels]
    for page in chosen.pages():
        scores[page, columns], familiarity[page], _ = score_batch(method, Batch.of(chosen.texts[page]))
    return HeldOut(rows, scores, familiarity, corpus.memberships[rows].toarray() > 0)


def joined(parts: Sequence[HeldOut], corpus: Corpus) -> HeldOut:
    shape = (0, len(corpus.labels))
    none = HeldOut(np.empty(0, np.int64), np.empty(shape, np.float32), np.empty(0, np.uint8), np.empty(shape, bool))
    return HeldOut(*map(np.concatenate, zip(none, *parts, strict=True)))
