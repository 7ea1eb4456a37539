"""Everything that answers: a fitted method, and the policy that turns its scores into answers."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fenlei.compute.arrays import Array
from fenlei.decision.corrections import Corrections
from fenlei.decision.decider import Decider
from fenlei.decision.policy import Policy
from fenlei.decision.predictions import LonePrediction, Prediction, Predictions
from fenlei.document import StoredDocument
from fenlei.fitting.scoring import score_batch
from fenlei.methods.protocol import Change, Method, method_class
from fenlei.settings import Settings
from fenlei.text.batch import Batch
from fenlei.text.familiarity import Familiarity

_SHORT_TEXT = 10_000  # In characters. Scoring one may keep the GIL.
_SCORE = np.dtype(np.float32)


@dataclass
class Fit:
    settings: Settings
    method: Method | None  # None while there is no label.
    label_counts: Counter[str]
    unlabelled: int
    policy: Policy
    corrections: Corrections

    @functools.cached_property
    def decider(self) -> Decider:
        return Decider(self.label_counts, self.unlabelled, self.policy, self.settings)

    def predict(self, batch: Batch, threads: int | None) -> Predictions:
        if self.method is None:
            count = len(batch.texts)
            statuses = np.full(count, Familiarity.UNTRAINED)
            return Predictions(self.decider, np.empty((count, 0), np.float32), statuses, np.full(count, -1), {})
        scores, statuses, answers = score_batch(self.method, batch, self.decider, threads)
        corrected = self.corrections.among(batch.texts)
        if corrected:
            self.decider.overrule(corrected, statuses, answers)
        return Predictions(self.decider, scores, statuses, answers, corrected)

    def predict_one(self, text: str) -> Prediction:
        """`predict`, without the cost of a batch where the answer is a plain one."""
        method, decider = self.method, self.decider
        if method is not None and decider.plain and len(text) <= _SHORT_TEXT and not self.corrections.among((text,)):
            scores = np.empty((1, len(decider.labels)), _SCORE)
            familiarity, best = method.score_one(text, scores)
            if not familiarity:
                return LonePrediction(decider, scores, best)
        return self.predict(Batch.of([text]), 1)[0]

    def configure(self, settings: Settings) -> None:
        """Take settings that need no refit."""
        if settings != self.settings:
            self.settings = settings
            self.__dict__.pop("decider", None)
            if self.method is not None:
                self.method.settings = settings

    def update(
        self,
        added: Sequence[StoredDocument],
        removed: Sequence[StoredDocument],
        seed: int,
        fetch: Callable[[Sequence[int]], list[StoredDocument]],
    ) -> bool:
        """Follow a change. False if it takes a fit instead, because there is no label before it or after."""
        self.label_counts.update(label for document in added for label in document.labels)
        self.label_counts -= Counter(label for document in removed for label in document.labels)
        self.unlabelled += sum(not one.labels for one in added) - sum(not one.labels for one in removed)
        self.corrections.update(added, removed)
        if self.method is None or not self.label_counts:
            return False
        labels = sorted(self.label_counts)
        if labels != self.method.labels or self.settings.multi_label:
            self.__dict__.pop("decider", None)
        self.method.update(Change(added, removed, labels, seed, fetch))
        return True

    def to_state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """What JSON can hold, and the arrays."""
        facts = {"label_counts": self.label_counts, "unlabelled": self.unlabelled, "policy": self.policy.to_facts()}
        arrays = {} if self.method is None else self.method.to_arrays()
        return facts, {**arrays, "corrected_texts": self.corrections.to_array()}

    @classmethod
    def from_state(cls, facts: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Fit:
        counts = Counter[str](facts["label_counts"])
        method = method_class(settings).from_arrays(arrays, sorted(counts), settings) if counts else None
        policy, corrections = Policy.from_facts(facts["policy"]), Corrections.from_array(arrays["corrected_texts"])
        return cls(settings, method, counts, facts["unlabelled"], policy, corrections)
