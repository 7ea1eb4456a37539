"""Whole models, as a user gets them, on the documents whose answers the search never saw."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from fenlei.classifier import Classifier
from fenlei.document import Document, StoredDocument
from fenlei.evaluation.evaluating import Evaluation
from fenlei.evaluation.metrics import Pair
from fenlei.evaluation.tuning.folds import JUDGED, split
from fenlei.settings import Settings


class Verdict(NamedTuple):
    pairs: list[Pair]
    seconds: float
    fitting_seconds_a_document: float


def judge(documents: Sequence[StoredDocument], settings: Settings) -> Verdict:
    evaluation, start, fitting, fitted = Evaluation(), time.monotonic(), 0.0, 0
    public = [Document(one.text, one.labels, one.id, one.weight) for one in documents]
    for training, testing in split(documents, JUDGED):
        with Classifier(**settings.in_use()) as model:
            before = time.monotonic()
            model.add_documents(public[row] for row in training)
            fitting, fitted = fitting + time.monotonic() - before, fitted + len(training)
            evaluation.add(model, [public[row] for row in testing])
    return Verdict(evaluation.pairs(), time.monotonic() - start, fitting / max(fitted, 1))
