"""A fresh build."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fenlei.compute.arrays import Longs
from fenlei.compute.threads import thread_map
from fenlei.decision.calibration import Calibration
from fenlei.document import StoredDocument
from fenlei.fitting.fit import Fit
from fenlei.fitting.held_out import FOLDS, HeldOut, folds_of, held_out
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import method_class
from fenlei.settings import Settings
from fenlei.text.familiarity import Familiarity

_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 1000, 10_000


def build(documents: Sequence[StoredDocument], settings: Settings) -> Fit:
    """The fit that these documents give, in whatever order they come and on however many threads."""
    label_counts = Counter(label for document in documents for label in document.labels)
    if not label_counts:
        return Fit(settings, None, label_counts, Calibration(1.0))
    corpus, kind = Corpus.of(documents), method_class(settings)
    tasks: list[Callable[[], Any]] = [functools.partial(kind.fit, corpus, settings)]
    tasks += [functools.partial(held_out, corpus, settings, *split) for split in _calibration_splits(corpus)]
    method, *parts = thread_map(lambda task: task(), tasks)
    return Fit(settings, method, label_counts, _calibration(parts, kind.sharpness))


def _calibration_splits(corpus: Corpus) -> list[tuple[Longs, Longs]]:
    """One fold of a large corpus, and all folds of a small one."""
    if len(corpus.labels) < 2:
        return []
    folds = folds_of(corpus)
    wanted = min(FOLDS, math.ceil(_ENOUGH_HELD_OUT * FOLDS / len(corpus)))
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)[:_MOST_HELD_OUT]) for fold in range(wanted)]
    return [(training, testing) for training, testing in splits if len(training) and len(testing)]


def _calibration(parts: list[HeldOut], usual_sharpness: float) -> Calibration:
    if not parts:
        return Calibration(usual_sharpness)
    held = HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
    answerable = (held.familiarity == Familiarity.KNOWN) & (held.truth & np.isfinite(held.scores)).any(axis=1)
    return Calibration.fit(held.scores[answerable], held.truth[answerable], usual_sharpness)
