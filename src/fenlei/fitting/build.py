"""A fresh build."""

import functools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from fenlei.compute.threads import thread_map
from fenlei.decision.calibration import Softmax
from fenlei.decision.corrections import Corrections
from fenlei.decision.policy import Policy, Thresholds
from fenlei.document import CORRECTION_WEIGHT
from fenlei.fitting import thresholding
from fenlei.fitting.adapting import best_variation
from fenlei.fitting.calibrating import fit_sigmoid, fit_softmax
from fenlei.fitting.fit import Fit
from fenlei.fitting.held_out import FOLDS, HeldOut, held_out, joined, scored, splits
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import Method, method_class
from fenlei.settings import Settings
from fenlei.text.familiarity import Familiarity

_ENOUGH_TO_CALIBRATE, _ENOUGH_TO_CHOOSE, _MOST_HELD_OUT = 1000, 4000, 10_000
# How often a score is right depends little on the size of the fit, so a large corpus is calibrated on a part.
_CHEAP_CHARACTERS, _LEAST_SHARE = 18_000_000, 0.3
_MOST_CHARACTERS, _MOST_DOCUMENTS = 60_000_000, 200_000
# Fewer documents cannot tell variations apart, and more text makes trying them too slow.
_FEWEST_TO_ADAPT, _MOST_CHARACTERS_TO_ADAPT = 2000, 6_000_000


def build(corpus: Corpus, settings: Settings) -> Fit:
    """The fit that these documents give, in whatever order they come and on however many threads."""
    sizes = np.bincount(corpus.memberships.indices).tolist()
    label_counts = Counter(dict(zip(corpus.labels, sizes, strict=True)))
    unlabelled = int(np.count_nonzero(np.diff(corpus.memberships.indptr) == 0))
    corrections, corrected = Corrections(), corpus.subset(np.flatnonzero(corpus.weights >= CORRECTION_WEIGHT))
    for page in corrected.pages():
        corrections.update(corpus.source.documents(corrected.keys[page].tolist()))
    if not label_counts:
        return Fit(settings, None, label_counts, unlabelled, Policy(Softmax(1.0)), corrections)
    method, held = _fit_and_hold_out(corpus, settings.without_concepts())
    if settings.concepts:
        from fenlei.fitting.joining import join  # Other fits need not import it.

        method, held = join(method, held, corpus, settings)
    held = held.take(held.familiarity == Familiarity.KNOWN)
    policy = _several_labels(held, method, corpus, unlabelled) if settings.multi_label else _one_label(held, method)
    return Fit(settings, method, label_counts, unlabelled, policy, corrections)


def _fit_and_hold_out(corpus: Corpus, settings: Settings) -> tuple[Method, HeldOut]:
    kind, characters = method_class(settings), int(corpus.lengths.sum())
    adapting = len(corpus) >= _FEWEST_TO_ADAPT and characters <= _MOST_CHARACTERS_TO_ADAPT
    variations = kind.variations(settings) if adapting else []
    # The order is that of a hash, so the first rows are a random sample.
    sampled = min(max(_CHEAP_CHARACTERS, _LEAST_SHARE * characters), _MOST_CHARACTERS)
    affordable = min(math.ceil(len(corpus) * sampled / (1 + characters)), _MOST_DOCUMENTS)
    folds = splits(corpus)[: _folds_needed(corpus, settings, adapting=bool(variations))]
    folds = [(training[:affordable], testing[:_MOST_HELD_OUT]) for training, testing in folds]
    forms = [settings, *(variations if folds else ())]
    tasks: list[Callable[[], Any]] = [functools.partial(kind.fit, corpus, settings)] if len(forms) == 1 else []
    tasks += [functools.partial(held_out, corpus, form, *fold) for form in forms for fold in folds]
    done = thread_map(lambda task: task(), tasks)
    if len(forms) == 1:
        return done[0], joined(done[1:], corpus)
    results = [joined(done[start : start + len(folds)], corpus) for start in range(0, len(done), len(folds))]
    best = best_variation(results)
    return kind.fit(corpus, forms[best]), results[best]


def _folds_needed(corpus: Corpus, settings: Settings, *, adapting: bool) -> int:
    """One fold of a large corpus, and all folds of a small one."""
    if settings.multi_label and settings.thresholds == "percentile":
        return FOLDS
    enough = (
        _ENOUGH_TO_CHOOSE if adapting or settings.multi_label or settings.target_precision else _ENOUGH_TO_CALIBRATE
    )
    return math.ceil(enough * FOLDS / len(corpus))


def _one_label(held: HeldOut, method: Method) -> Policy:
    answerable = held.take((held.truth & np.isfinite(held.scores)).any(axis=1) & (len(method.labels) > 1))
    softmax, target = (
        fit_softmax(answerable.scores, answerable.truth, method.sharpness),
        method.settings.target_precision,
    )
    if not target:
        return Policy(softmax)
    confidences = softmax.probabilities(np.maximum(held.scores, -1e9)).max(axis=1)
    right = held.truth[np.arange(len(confidences)), held.scores.argmax(axis=1)]
    return Policy(softmax, precise_from=thresholding.for_precision(confidences, right, target, otherwise=1.0))


def _several_labels(held: HeldOut, method: Method, corpus: Corpus, unlabelled: int) -> Policy:
    settings, sigmoid = method.settings, fit_sigmoid(held.scores, held.truth, method.sharpness)
    fitted = np.isfinite(held.scores)
    coupled, right = sigmoid.coupled(held.scores)[fitted], held.truth[fitted]
    if settings.thresholds == "percentile":
        if settings.faithful or not right.any():
            held = scored(method, corpus, np.arange(len(corpus)))
        thresholds = thresholding.percentiles(held.scores, held.truth, corpus.labels, settings.percentile)
    elif settings.target_precision:
        cut = thresholding.for_precision(coupled, right, settings.target_precision, otherwise=1e30)
        thresholds = Thresholds(cut, 0.0, {}, coupled=True)
    elif settings.target_recall and right.any():
        thresholds = Thresholds(thresholding.for_recall(coupled[right], settings.target_recall), 0.0, {}, coupled=True)
    else:
        sizes = np.bincount(corpus.memberships.indices)
        thresholds = thresholding.best_f1(held.scores, held.truth, sizes, sigmoid, keep_best=not unlabelled)
    return Policy(sigmoid, thresholds)
