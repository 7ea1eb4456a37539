"""Why a text got its answer: the passages that decided it, and the nearest training documents."""

import heapq
import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fenlei.decision.predictions import Prediction
from fenlei.document import StoredDocument, lineage
from fenlei.errors import NotFoundError
from fenlei.live.model import LiveModel
from fenlei.methods.table.similarity import Likeness
from fenlei.text.batch import Batch

_SAMPLE, _PAGE = 200, 1000


class Evidence(NamedTuple):
    """A passage, which is `text[start:end]` of the text as given, and what it adds to the score."""

    start: int
    end: int
    text: str
    weight: float


class NearDocument(NamedTuple):
    id: str
    labels: tuple[str, ...]
    similarity: float
    text: str


@dataclass(frozen=True)
class Explanation:
    text: str
    prediction: Prediction
    label: str | None  # The label explained.
    score: float  # Its raw score, which is `base` plus the weights of the passages.
    base: float
    passages: list[Evidence]  # The strongest first, for or against. They may overlap.
    neighbours: list[NearDocument]

    def strongest(self, count: int, *, against: bool = False) -> list[Evidence]:
        return [passage for passage in self.passages if (passage.weight < 0) == against][:count]

    def shaded(self, length: int) -> list[tuple[str, float]]:
        """The most telling stretch of the text, in runs that are shaded alike, from -1 (against) to 1 (for)."""
        heat = np.zeros(len(self.text))
        for start, end, _, weight in self.passages:
            heat[start:end] += weight / (end - start) ** 0.5
        totals = np.concatenate([[0], np.abs(heat).cumsum()])
        first = int((totals[length:] - totals[:-length]).argmax()) if len(heat) > length else 0
        stop = min(first + length, len(heat))
        shades = np.round(4 * heat[first:stop] / (np.abs(heat).max(initial=0) or 1)) / 4
        edges = [*np.flatnonzero(np.diff(shades, prepend=np.inf)).tolist(), len(shades)]
        runs = [
            (self.text[first + start : first + end], float(shades[start])) for start, end in itertools.pairwise(edges)
        ]
        return [("…", 0.0)] * (first > 0) + runs + [("…", 0.0)] * (stop < len(heat))

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.prediction.to_dict(),
            "explained": self.label,
            "score": self.score,
            "base": self.base,
            "passages": [passage._asdict() for passage in self.passages],
            "neighbours": [neighbour._asdict() for neighbour in self.neighbours],
        }


def explain(model: LiveModel, text: str, label: str | None, neighbours: int) -> Explanation:
    with model.follower.fit() as fit:
        predictions, method = fit.predict(Batch.of([text]), 1), fit.method
        wanted = label or predictions.guesses[0][0]
        if wanted is not None and wanted not in predictions.label_names:
            raise NotFoundError(f"The model has no label {wanted!r}. `fenlei info` shows those that it has.")
        if method is None or wanted is None:
            return Explanation(text, predictions[0], None, 0.0, 0.0, [], [])
        # Only labels with documents have scores, so an inner node is explained by the best label under it.
        scores = dict(zip(method.labels, predictions.scores[0].tolist(), strict=True))
        if wanted not in scores:
            wanted = max(
                (name for name in scores if wanted in lineage(name, fit.settings.hierarchy)), key=scores.__getitem__
            )
        passages = [
            Evidence(start, stop, text[start:stop], weight)
            for start, stop, weight in method.evidence(text, wanted)
            if weight
        ]
        indexed, nearest = method.neighbours(text, neighbours) if neighbours else [], []
        if indexed:
            with model.reading() as reader:
                documents = reader.fetch([neighbour.key for neighbour in indexed])
            nearest = [
                _near(document, neighbour.similarity) for document, neighbour in zip(documents, indexed, strict=True)
            ]
    if indexed is None:
        nearest = _scan_for_neighbours(model, text, neighbours)
    passages.sort(key=lambda passage: -abs(passage.weight))
    base = scores[wanted] - sum(passage.weight for passage in passages)
    return Explanation(text, predictions[0], wanted, scores[wanted], base, passages, nearest)


def _scan_for_neighbours(model: LiveModel, text: str, count: int) -> list[NearDocument]:
    """One pass over the documents, since an index would cost every change more than it saves here."""
    with model.reading() as reader:
        sample = reader.sample(_SAMPLE)
    likeness, nearest = Likeness(text, [document.text for document in sample]), list[NearDocument]()
    for page in model.pages(_PAGE):
        similarities = likeness.of([document.text for document in page])
        rows = (-similarities).argsort(kind="stable")[:count].tolist()
        nearest += [_near(page[row], float(similarities[row])) for row in rows if similarities[row] > 0]
        nearest = heapq.nlargest(count, nearest, key=lambda neighbour: neighbour.similarity)
    return nearest


def _near(document: StoredDocument, similarity: float) -> NearDocument:
    return NearDocument(document.id, document.labels, similarity, document.text)
