"""A fresh build."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from fenlei.compute.arrays import Longs
from fenlei.compute.threads import thread_map
from fenlei.decision.calibration import Softmax
from fenlei.decision.corrections import Corrections
from fenlei.decision.policy import Policy, Thresholds
from fenlei.document import CORRECTION_WEIGHT
from fenlei.fitting import thresholding
from fenlei.fitting.adapting import best_variation, contenders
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
    method, held = _fit_and_hold_out(corpus, settings.without_concepts(), _held_out_needed(corpus, settings))
    if settings.concepts:
        from fenlei.fitting.joining import join  # Other fits need not import it.

        method, held = join(method, held, corpus, settings)
    held = held.take(held.familiarity == Familiarity.KNOWN)
    policy = _several_labels(held, method, corpus, unlabelled) if settings.multi_label else _one_label(held, method)
    return Fit(settings, method, label_counts, unlabelled, policy, corrections)


def _fit_and_hold_out(corpus: Corpus, settings: Settings, needed: int) -> tuple[Method, HeldOut]:
    kind, characters = method_class(settings), int(corpus.lengths.sum())
    adapting = len(corpus) >= _FEWEST_TO_ADAPT and characters <= _MOST_CHARACTERS_TO_ADAPT
    variations = kind.variations(settings) if adapting else []
    # The order is that of a hash, so the first rows are a random sample.
    sampled = min(max(_CHEAP_CHARACTERS, _LEAST_SHARE * characters), _MOST_CHARACTERS)
    affordable = min(math.ceil(len(corpus) * sampled / (1 + characters)), _MOST_DOCUMENTS)
    folds = [(training[:affordable], testing[:_MOST_HELD_OUT]) for training, testing in splits(corpus)]
    fewest, most = _folds_for(needed, corpus), _folds_for(_ENOUGH_TO_CHOOSE, corpus)
    forms = [settings, *(variations if folds else ())]

    def tried(folds: list[tuple[Longs, Longs]]) -> list[HeldOut]:
        """For each of the forms."""
        return thread_map(
            lambda form: joined(thread_map(lambda fold: held_out(corpus, form, *fold), folds), corpus), forms
        )

    # The settings as given mostly stand, so their fit need not wait for the choice.
    tasks: list[Callable[[], Any]] = [lambda: tried(folds[:fewest]), lambda: kind.fit(corpus, settings)]
    results, method = thread_map(lambda task: task(), tasks)
    for fold in folds[fewest:most] if variations else ():
        places = contenders(results)
        if len(places) == 1:
            break
        forms = [forms[place] for place in places]
        results = [joined([results[place], more], corpus) for place, more in zip(places, tried([fold]), strict=True)]
    best = best_variation(results) if len(forms) > 1 else 0
    return kind.fit(corpus, forms[best]) if best else method, results[best]


def _folds_for(documents: int, corpus: Corpus) -> int:
    """One fold of a large corpus, and all folds of a small one."""
    return math.ceil(documents * FOLDS / len(corpus))


def _held_out_needed(corpus: Corpus, settings: Settings) -> int:
    if settings.multi_label and settings.thresholds == "percentile":
        return len(corpus)
    choosing = settings.multi_label or settings.target_precision or settings.concepts
    return _ENOUGH_TO_CHOOSE if choosing else _ENOUGH_TO_CALIBRATE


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
