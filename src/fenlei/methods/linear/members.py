"""The documents that a linear model holds, and which of them to re-solve after a change."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Flags, Ints, Longs, with_room
from fenlei.document import CORRECTION_WEIGHT, StoredDocument

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus

_MOST_CORRECTIONS = 16


@dataclass
class Members:
    """Parallel arrays by rising key, with room to grow. A removed document keeps its place until the next fit."""

    keys: Longs
    betas: Ints  # Handles of rows in the table.
    present: Flags
    corrections: Longs  # Places.
    count: int
    fitted: int  # How many of them the fit saw.

    @classmethod
    def of(cls, corpus: Corpus, betas: Ints) -> Self:
        """`betas` is in the corpus's order."""
        by_key = corpus.keys.argsort()
        corrections = np.flatnonzero(corpus.weights[by_key] >= CORRECTION_WEIGHT)
        return cls(
            corpus.keys[by_key], betas[by_key], np.ones(len(corpus), bool), corrections, len(corpus), len(corpus)
        )

    def places(self, documents: Sequence[StoredDocument]) -> Longs:
        return self.keys[: self.count].searchsorted([document.key for document in documents])

    def remove(self, documents: Sequence[StoredDocument]) -> None:
        self.present[self.places(documents)] = False
        self.corrections = self.corrections[self.present[self.corrections]]

    def add(self, documents: Sequence[StoredDocument]) -> None:
        start, self.count = self.count, self.count + len(documents)
        self.keys, self.betas, self.present = (
            with_room(column, self.count) for column in (self.keys, self.betas, self.present)
        )
        self.keys[start : self.count] = [document.key for document in documents]
        self.present[start : self.count] = True
        corrected = [place for place, document in enumerate(documents, start) if document.weight >= CORRECTION_WEIGHT]
        if corrected:
            self.corrections = np.append(self.corrections, corrected)

    def replays(self, count: int, chance: random.Random) -> list[int]:
        """The keys of about `count` documents, and last some corrections, so that those have the last word.

        A quarter are from those added since the fit, whose β have had the fewest steps.
        """
        recent = count // 4 if self.count > self.fitted else 0
        places = chance.choices(range(self.count), k=count - recent) + chance.choices(
            range(self.fitted, self.count), k=recent
        )
        chance.shuffle(places)
        corrections = chance.sample(
            range(len(self.corrections)), min(len(self.corrections), _MOST_CORRECTIONS, count // 2)
        )
        chosen = np.append(places, self.corrections[corrections])
        keys: list[int] = self.keys[chosen[self.present[chosen]]].tolist()
        return keys
