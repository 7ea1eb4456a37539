"""What a method must do, and what it is given."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.document import StoredDocument
from fenlei.settings import METHODS, Settings
from fenlei.text.batch import Batch

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus


class Change(NamedTuple):
    """One committed change of the training set."""

    added: Sequence[StoredDocument]  # By rising key, and above every earlier key.
    removed: Sequence[StoredDocument]
    labels: list[str]  # Those that have a document afterwards, sorted. Never empty.
    seed: int  # The same in every process.
    fetch: Callable[[Sequence[int]], list[StoredDocument]]  # Documents by key, in the order asked.


class Passage(NamedTuple):
    """`text[start:stop]` of the text as given, and what it adds to a label's score."""

    start: int
    stop: int
    weight: float


class Neighbour(NamedTuple):
    key: int
    similarity: float


class Method(ABC):
    """Scores texts against labels. `score` may run on many threads at once; `update` runs alone."""

    # The usual factor from this method's scores to logits. Calibration starts from it.
    sharpness: ClassVar[float]

    settings: Settings
    labels: list[str]  # Sorted; they name the columns of the scores. Replaced, never changed in place.

    @classmethod
    @abstractmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        """Learn from a corpus of one document or more."""

    @classmethod
    def variations(cls, settings: Settings) -> list[Settings]:
        """Other settings that suit some corpora better. A build tries them on held-out documents.

        `fit` may so get settings that are not the model's, and must keep what `update` needs of them.
        """
        return []

    @abstractmethod
    def update(self, change: Change) -> None:
        """Follow a change, at a cost that does not grow with the corpus."""

    @abstractmethod
    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        """Fill in finite scores, texts by labels, and each text's `Familiarity`."""

    def score_one(self, text: str, scores: Floats) -> tuple[int, int]:
        """`score` for one short text; returns its `Familiarity` and best column. There may be a quicker way."""
        familiarity = np.empty(1, np.uint8)
        self.score(Batch.of([text]), scores, familiarity)
        return familiarity.item(), int(scores.argmax())

    @abstractmethod
    def evidence(self, text: str, label: str) -> list[Passage]:
        """What speaks for the label and against it. Passages may overlap.

        In a linear method their weights add up to the score, less the label's prior, which belongs to no passage.
        """

    def neighbours(self, text: str, count: int) -> list[Neighbour] | None:
        """The nearest training documents, nearest first; None if the method keeps no index of them."""
        return None

    @abstractmethod
    def to_arrays(self) -> dict[str, Array]:
        """The whole state. It holds no training text that the method does not need."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        """The inverse of `to_arrays`. Raises `ValueError` on arrays that would lead a kernel out of bounds."""


def method_class(settings: Settings) -> type[Method]:
    location = "fenlei.methods.concepts.method:Joined" if settings.concepts else METHODS[settings.method].location
    found: type[Method] = pkgutil.resolve_name(location)
    return found
