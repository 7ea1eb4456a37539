"""What pruning costs. A model's own documents would flatter it, so this fits a second one without some of them."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from fenlei.document import StoredDocument
from fenlei.export.reading import opened
from fenlei.export.writing import export_of
from fenlei.fitting.build import build
from fenlei.methods.corpus import Corpus
from fenlei.settings import Settings
from fenlei.text.batch import Batch

_HELD_OUT_ONE_IN, _FEWEST_HELD_OUT = 5, 20


class Loss(NamedTuple):
    """Shares of the held-out documents."""

    documents: int
    right_before: float  # Whose best label is a true one. An abstention is a miss.
    right_after: float
    changed: float  # Whose labels differ.


def held_out_loss(documents: Sequence[StoredDocument], settings: Settings, share: float) -> Loss | None:
    """The loss from keeping this share of the terms; None if the documents are too few to tell."""
    # By the text's hash, so that copies of a text stay on one side.
    testing = [one for one in documents if one.digest[-1] % _HELD_OUT_ONE_IN == 0 and one.labels]
    training = [one for one in documents if one.digest[-1] % _HELD_OUT_ONE_IN]
    if len(testing) < _FEWEST_HELD_OUT or not any(one.labels for one in training):
        return None
    whole, batch = build(Corpus.of(training), settings), Batch.of([one.text for one in testing])
    pruned = opened(io.BytesIO(export_of(whole, share=share).content), "The trial export").fit
    before, after = whole.predict(batch, None), pruned.predict(batch, None)
    right = [sum(best in one.labels for best, one in zip(own.best, testing, strict=True)) for own in (before, after)]
    changed = sum(set(old) != set(new) for old, new in zip(before.accepted, after.accepted, strict=True))
    return Loss(len(testing), *(count / len(testing) for count in (*right, changed)))
