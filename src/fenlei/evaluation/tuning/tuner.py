"""Searching a model's settings within a time, and applying them if they prove better."""

import logging
import math
import numbers
import time
from dataclasses import dataclass
from typing import Any

from fenlei.classifier import Classifier
from fenlei.document import StoredDocument
from fenlei.errors import InputError
from fenlei.evaluation.tuning.folds import JUDGED, SEARCHED, split
from fenlei.evaluation.tuning.gain import Gain, gain, score
from fenlei.evaluation.tuning.judging import Verdict, judge
from fenlei.evaluation.tuning.searching import Search, changes

METRICS = ("accuracy", "micro_f1", "macro_f1", "micro_precision", "macro_precision", "micro_recall", "macro_recall")

# In standard errors. Chance gives this much about one time in thirty.
_CLEAR_GAIN = 2.0
_FEWEST_DOCUMENTS, _FIRST_SAMPLE, _FASTEST_GROWTH, _LEAST_GROWTH = 20, 100, 4, 1.3
# Shares of the time: for judging one set of settings, and the most that is kept for the last refit.
_JUDGING, _REFITTING = 0.17, 0.3
# Judging takes two models of two fits or more, and most trials one fit, so this leaves time for 20 trials or more.
_JUDGINGS_A_SEARCH = 5
_SPARE = 1.3  # Times vary from run to run.


@dataclass(frozen=True)
class Tuning:
    metric: str
    changes: dict[str, Any]  # The best that the search found; empty if nothing beat the model's own settings.
    before: float  # This and the next two are measured on documents that the search did not score.
    after: float
    standard_error: float  # Of the gain.
    better: bool  # Whether the gain is more than chance.
    applied: bool
    tried: int
    finished: bool  # False if the time ended the search.
    documents: int  # Fewer than the model has, if the time required a sample.
    judged_on: int
    seconds: float


def tune(model: Classifier, seconds: float = 60, *, metric: str = "accuracy", dry_run: bool = False) -> Tuning:
    """Search the settings of the model's method, and apply the best if they are clearly better than its own."""
    start, metric = time.monotonic(), _checked_metric(metric)
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real) or not 0 < float(seconds) < math.inf:
        raise InputError(f"The time must be a number of seconds above 0, not {seconds!r}.")
    if not dry_run:
        model.configure()  # A read-only model is refused now, and not after the search.
    settings, size = model.settings, len(model)
    documents, own = _affordable_sample(model, _JUDGING * seconds)

    refit = 0 if dry_run else min(own.fitting_seconds_a_document * size, _REFITTING * seconds)
    search = _search(model, metric, len(documents) / own.seconds, start + seconds, _SPARE * (own.seconds + refit))

    found = changes(settings, search.best)
    before = score(own.pairs, metric)
    result = gain(own.pairs, judge(documents, search.best).pairs, metric) if found else Gain(before, before, 0.0)
    better = result.exceeds(_CLEAR_GAIN)
    if applied := better and not dry_run:
        model.configure(**found)
    counts = (search.tried, search.finished, len(documents), len(own.pairs))
    return Tuning(metric, found, *result, better, applied, *counts, time.monotonic() - start)


def _checked_metric(metric: object) -> str:
    name = str(metric).lower().replace("-", "_")
    if name not in METRICS:
        raise InputError(f"There is no metric {metric!r}. There are: {', '.join(METRICS)}.")
    return name


def _affordable_sample(model: Classifier, seconds: float) -> tuple[list[StoredDocument], Verdict]:
    """As many documents as can be judged in this time, found by growing a sample; and the model's own verdict."""
    settings, wanted = model.settings, _FIRST_SAMPLE
    documents = model._sample(wanted)
    if len(documents) < _FEWEST_DOCUMENTS or not (split(documents, SEARCHED) and split(documents, JUDGED)):
        raise InputError(f"Tuning needs at least {_FEWEST_DOCUMENTS} different, labelled documents. Add some first.")
    judge(documents[:_FEWEST_DOCUMENTS], settings)  # Loading the kernels is no part of a fit's time.
    while True:
        verdict = judge(documents, settings)
        logging.getLogger("fenlei").debug("Judged on %d documents in %.2f s.", len(documents), verdict.seconds)
        growth = min(seconds / verdict.seconds, _FASTEST_GROWTH)
        if len(documents) == len(model) or len(documents) < wanted or growth < _LEAST_GROWTH:
            return documents, verdict
        documents = model._sample(wanted := int(wanted * growth))


def _search(model: Classifier, metric: str, judged_a_second: float, deadline: float, reserve: float) -> Search:
    """A search that ends early on a sample is made again on a larger one."""
    wanted = judged_a_second * (deadline - reserve - time.monotonic()) / _JUDGINGS_A_SEARCH
    while True:
        start, documents = time.monotonic(), model._sample(max(int(wanted), _FIRST_SAMPLE))
        search = Search(documents, model.settings, metric)
        search.run(deadline, reserve)
        now = time.monotonic()
        growth = (deadline - reserve - now) / (_SPARE * (now - start))
        if not search.finished or len(documents) == len(model) or growth < _LEAST_GROWTH:
            return search
        wanted = growth * len(documents)
