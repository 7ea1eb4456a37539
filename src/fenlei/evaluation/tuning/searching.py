"""Changing one setting at a time, and keeping what helps."""

import itertools
import logging
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fenlei.document import StoredDocument
from fenlei.errors import SettingsError
from fenlei.evaluation.metrics import Pair
from fenlei.evaluation.tuning.folds import SEARCHED, split
from fenlei.evaluation.tuning.gain import gain, score
from fenlei.fitting.held_out import HeldOut, held_out
from fenlei.methods.corpus import Corpus
from fenlei.settings import Settings

# In standard errors. Without a bar, the result would collect changes that do nothing.
_WORTH_KEEPING = 0.5
# A setting that was never tried may be this much slower than the best so far.
_CAUTION = 3


class Search:
    """It compares a method's bare scores, which takes one fit a fold where a whole model takes several."""

    def __init__(self, documents: Sequence[StoredDocument], settings: Settings, metric: str) -> None:
        self._corpus, self._folds, self._metric = Corpus.of(documents), split(documents, SEARCHED), metric
        self._labels = [document.labels for document in documents]
        self.best, self.tried = settings, 0
        self.slowdown = 1.0  # Of the best settings, against the first.
        self.finished = False

    def run(self, deadline: float, reserve: float) -> None:
        """Stop so that `reserve` seconds are left, or more if the best settings are slower than the first."""
        answers, seconds = self._trial(self.best, None)
        first_seconds, seen = seconds, {self.best}
        while True:
            start = self.best
            for candidate in self._candidates():
                if candidate in seen:
                    continue
                if time.monotonic() + _CAUTION * seconds + reserve * self.slowdown > deadline:
                    return
                seen.add(candidate)
                own, own_seconds = self._trial(candidate, answers)
                self.tried += 1
                slowdown = max(own_seconds / first_seconds, 1)
                if self._is_better(own, answers) and time.monotonic() + reserve * slowdown < deadline:
                    self.best, self.slowdown, answers, seconds = candidate, slowdown, own, own_seconds
            if self.best == start:
                self.finished = True
                return

    def _candidates(self) -> Iterator[Settings]:
        """Each setting's first value comes before any setting's second. Each goes on top of the best so far."""
        columns = [[(name, value) for value in values] for name, values in self.best.worth_trying().items()]
        for name, value in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*columns))):
            if value in self.best.worth_trying().get(name, ()):
                try:
                    yield self.best.changed({name: value})
                except SettingsError:
                    continue  # It contradicts another setting.

    def _trial(self, settings: Settings, rival: list[list[Pair]] | None) -> tuple[list[list[Pair]], float]:
        """The answers by fold, up to the first fold at which they are behind the rival's; and the time for all."""
        start, answers = time.monotonic(), list[list[Pair]]()
        for fold, (training, testing) in enumerate(self._folds):
            chosen = self._answers(held_out(self._corpus, settings, training, testing), bool(settings.multi_label))
            answers.append([(self._labels[row], own) for row, own in zip(testing.tolist(), chosen, strict=True)])
            if rival and score(answers[fold], self._metric) < score(rival[fold], self._metric):
                break
        seconds = (time.monotonic() - start) * len(self._folds) / len(answers)
        logging.getLogger("fenlei").debug("A trial of %.2f s: %s", seconds, changes(self.best, settings))
        return answers, seconds

    def _answers(self, held: HeldOut, multi_label: bool) -> list[list[str]]:
        """The best label. Several are cut where as many are accepted as are true, which needs no fitted threshold."""
        accepted = np.zeros(held.scores.shape, bool)
        if multi_label and (wanted := int(held.truth.sum())):
            accepted = held.scores >= np.partition(held.scores, -wanted, axis=None)[-wanted]
        accepted[np.arange(len(accepted)), held.scores.argmax(axis=1)] |= held.truth.any(axis=1)
        return [[self._corpus.labels[column] for column in row.nonzero()[0]] for row in accepted]

    def _is_better(self, answers: list[list[Pair]], rival: list[list[Pair]]) -> bool:
        after, before = (list(itertools.chain.from_iterable(folds)) for folds in (answers, rival))
        is_ahead = len(after) == len(before) and score(after, self._metric) > score(before, self._metric)
        return is_ahead and gain(before, after, self._metric).exceeds(_WORTH_KEEPING)


def changes(before: Settings, after: Settings) -> dict[str, Any]:
    return {name: value for name, value in after.in_use().items() if value != getattr(before, name)}
