"""Joining fitted n-grams with a concept space: held-out documents set the blend and the cascade."""

import numpy as np

from fenlei.compute.arrays import Floats
from fenlei.fitting.adapting import best_variation
from fenlei.fitting.held_out import HeldOut, splits
from fenlei.methods.concepts.blend import Blend
from fenlei.methods.concepts.learner import Learner
from fenlei.methods.concepts.method import Joined
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import Method
from fenlei.settings import Settings
from fenlei.text.familiarity import Familiarity

_WEIGHTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# Fewer held-out documents would choose by chance. Past the second number, another fold is not worth its fit.
_FEWEST, _ENOUGH = 50, 1500
_CHANGES_FORGONE = 0.003  # Of all texts.
_LEAST_OF_SHARE = 0.5  # New texts are often harder than held-out ones.


def join(ngrams: Method, held: HeldOut, corpus: Corpus, settings: Settings) -> tuple[Method, HeldOut]:
    """Given the n-grams' own fit and held-out scores, those of both together."""
    held, concept_scores = _with_concept_scores(held.take(held.familiarity == Familiarity.KNOWN), corpus, settings)
    fitted, blend = np.isfinite(held.scores), Blend.usual(settings)

    def blended(blend: Blend) -> HeldOut:
        mixing = fitted & blend.wanted(held.scores, held.familiarity, settings)[:, None]
        mixed = blend.mixed(np.where(fitted, held.scores, 0), concept_scores)
        return held._replace(scores=np.where(mixing, mixed, held.scores))

    if len(held.rows) >= _FEWEST:
        if not settings.concept_weight:
            blends = [blend, *map(Blend, _WEIGHTS)]
            blend = blends[best_variation(list(map(blended, blends)))]
        if settings.cascade:
            blend = blend._replace(border=float(np.quantile(held.scores[fitted], 1 - held.truth[fitted].mean())))
            blend = blend._replace(sure_from=_sure_from(blend, held.scores, blended(blend).scores, settings))
    return Joined(settings, corpus.labels, ngrams, Learner.fit(corpus, settings), blend), blended(blend)


def _sure_from(blend: Blend, alone: Floats, mixed: Floats, settings: Settings) -> float:
    """The sureness past which the concept space hardly changes an answer, if the share allowed reaches that far."""
    sureness = blend.sureness(alone, settings)
    changed = (blend.answers(alone, settings) != blend.answers(mixed, settings)).any(axis=1)
    enough = np.quantile(np.where(changed, sureness, 0), 1 - _CHANGES_FORGONE, method="higher")
    least, most = np.quantile(sureness, np.array([_LEAST_OF_SHARE, 1]) * settings.cascade_share, method="lower")
    return float(np.clip(enough, least, most))


def _with_concept_scores(held: HeldOut, corpus: Corpus, settings: Settings) -> tuple[HeldOut, Floats]:
    """Enough of the held-out documents, and their scores from concept spaces that did not see them either."""
    scores, done = np.zeros_like(held.scores), np.zeros(len(held.rows), bool)
    for training, testing in splits(corpus):
        places = np.flatnonzero(np.isin(held.rows, testing))[: 2 * _ENOUGH]
        if len(places) and done.sum() < _ENOUGH:
            places = places[held.rows[places].argsort()]
            learner = Learner.fit(corpus.subset(training), settings)
            columns = np.flatnonzero(np.isin(corpus.labels, learner.labels))
            scores[places[:, None], columns] = learner.score(corpus.subset(held.rows[places]).texts)[0]
            done[places] = True
    return held.take(done), scores[done]
