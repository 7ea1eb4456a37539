"""Everything that answers: a fitted method and its calibration."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.compute.threads import available_cores, thread_map
from fenlei.decision.calibration import Calibration
from fenlei.decision.predictions import Predictions
from fenlei.document import StoredDocument
from fenlei.methods.protocol import Change, Method, method_class
from fenlei.settings import Settings
from fenlei.text.batch import Batch
from fenlei.text.familiarity import Familiarity

# Below the first, a thread costs more than it gains. Above the second, a chunk falls out of the cache.
_SMALLEST_CHUNK, _LARGEST_CHUNK = 10_000, 100_000


@dataclass
class Fit:
    settings: Settings
    method: Method | None  # None while there is no document.
    label_counts: Counter[str]
    calibration: Calibration

    def predict(self, batch: Batch, threads: int | None) -> Predictions:
        if self.method is None:
            scores = np.empty((len(batch.texts), 0), np.float32)
            return Predictions([], scores, np.full(len(scores), Familiarity.UNTRAINED), self.calibration)
        return Predictions(self.method.labels, *score_batch(self.method, batch, threads), self.calibration)

    def configure(self, settings: Settings) -> None:
        """Take settings that need no refit."""
        self.settings = settings
        if self.method is not None:
            self.method.settings = settings

    def update(
        self,
        added: Sequence[StoredDocument],
        removed: Sequence[StoredDocument],
        seed: int,
        fetch: Callable[[Sequence[int]], list[StoredDocument]],
    ) -> None:
        """Follow a change of a model that has documents before it and after."""
        assert self.method is not None
        self.label_counts.update(label for document in added for label in document.labels)
        self.label_counts -= Counter(label for document in removed for label in document.labels)
        self.method.update(Change(added, removed, sorted(self.label_counts), seed, fetch))

    def to_state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """What JSON can hold, and the arrays."""
        facts = {"label_counts": self.label_counts, "sharpness": self.calibration.sharpness}
        return facts, {} if self.method is None else self.method.to_arrays()

    @classmethod
    def from_state(cls, facts: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> "Fit":
        counts = Counter[str](facts["label_counts"])
        method = method_class(settings).from_arrays(arrays, sorted(counts), settings) if counts else None
        return cls(settings, method, counts, Calibration(facts["sharpness"]))


def score_batch(method: Method, batch: Batch, threads: int | None = None) -> tuple[Floats, Array]:
    """The scores and the familiarity of any number of texts."""
    count = len(batch.texts)
    scores, familiarity = np.empty((count, len(method.labels)), np.float32), np.empty(count, np.uint8)
    if count == 1:
        method.score(batch, scores, familiarity)
    else:
        share = int(batch.lengths.sum()) // (4 * (threads or available_cores())) + 1
        chunks = batch.chunks(min(max(share, _SMALLEST_CHUNK), _LARGEST_CHUNK))
        thread_map(lambda rows: method.score(batch.part(rows), scores[rows], familiarity[rows]), chunks, threads)
    return scores, familiarity
