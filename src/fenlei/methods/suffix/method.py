"""`suffix` behind the common protocol."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import xxhash

from fenlei.compute.arrays import Array, Floats, Keys
from fenlei.document import StoredDocument
from fenlei.methods.protocol import Change, Method, Neighbour, Passage
from fenlei.methods.suffix.index import Index
from fenlei.methods.suffix.letters import DEPTH, fold, fold_one, given_spans
from fenlei.methods.suffix.matching import longest_shared
from fenlei.methods.suffix.similarity import idf_of, position_cosines, string_cosines
from fenlei.methods.suffix.strings import distinct_strings, judge_familiarity
from fenlei.methods.suffix.voting import Ballots, Electorate, balanced_ballots, summed_ballots
from fenlei.methods.vector.members import Members, written
from fenlei.settings import Settings
from fenlei.text.batch import Batch

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus

_COSINES_AT_ONCE = 2**19
_PASSAGES_A_NEIGHBOUR = 3


@dataclass
class Suffix(Method):
    sharpness = 40.0

    settings: Settings
    labels: list[str]
    members: Members
    hashes: Keys  # By place, of each document's content. They order neighbours that are equally near.
    index: Index

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        method = cls(settings, corpus.labels, Members.of([], corpus.labels), np.zeros(0, np.uint64), Index())
        method._add(corpus.documents)
        return method

    def update(self, change: Change) -> None:
        self.__dict__.pop("_electorate", None)
        if change.removed:
            places = self.members.places(change.removed)
            self.index.remove(places)
            self.members.weights[places] = 0
        if change.labels != self.labels:
            self.labels, self.members.columns = change.labels, self.members.columns.following(change.labels)
        if change.added:
            self._add(change.added)

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        step = max(1, _COSINES_AT_ONCE // self.members.count)
        for start in range(0, len(scores), step):
            rows = slice(start, start + step)
            cosines = self.cosines(batch.part(rows), familiarity[rows])
            scores[rows] = self.ballots(cosines, self.settings).totals(self.members, len(cosines))

    def cosines(self, batch: Batch, familiarity: Array) -> Floats:
        """Texts by places. Also fills in each text's `Familiarity`."""
        settings, folded = self.settings, fold(batch)
        strings = distinct_strings(folded.letters, folded.starts, settings.suffix_longest)
        sites, holders = self.index.locate(strings)
        judge_familiarity(strings, holders, familiarity)
        idf, scales = (
            idf_of(holders, self._electorate.documents),
            np.arange(DEPTH + 1.0).clip(1) ** settings.suffix_power,
        )
        cosines = np.zeros((len(familiarity), self.members.count), np.float32)
        fill = position_cosines if settings.suffix_space == "positions" else string_cosines
        for segment, own_sites in zip(self.index.segments, sites, strict=True):
            fill(segment, strings, own_sites, idf, scales, cosines)
        return cosines

    def ballots(self, cosines: Floats, settings: Settings) -> Ballots:
        if settings.suffix_vote == "sum":
            return summed_ballots(cosines, self.members, settings.suffix_neighbours)
        return balanced_ballots(cosines, self.members, self._electorate, settings.suffix_neighbours)

    def neighbours(self, text: str, count: int) -> list[Neighbour]:
        cosines = self._cosines_of(text)[0]
        places = np.flatnonzero(cosines)
        places = places[np.lexsort((self.hashes[places], -cosines[places]))[: max(count, 0)]]
        return list(map(Neighbour, self.members.keys[places].tolist(), cosines[places].tolist(), strict=True))

    def evidence(self, text: str, label: str) -> list[Passage]:
        """The longest passages shared with the documents that voted for the label.

        Each vote is split among its passages by their length, so the weights add up to the score.
        """
        ballots, (letters, offsets) = self.ballots(self._cosines_of(text), self.settings), fold_one(text)
        own, weights = ballots.columns == self.members.columns.of[label], defaultdict[tuple[int, int], float](float)
        for place, vote in zip(ballots.places[own].tolist(), ballots.votes[own].tolist(), strict=True):
            starts, stops = longest_shared(letters, self.index.letters(place), _PASSAGES_A_NEIGHBOUR)
            shares = (stops - starts) / (stops - starts).sum()
            for span, share in zip(given_spans(offsets, starts, stops), shares.tolist(), strict=True):
                weights[span] += vote * share
        return [Passage(*span, weight) for span, weight in sorted(weights.items())]

    def occurrences(self, letters: Keys) -> dict[int, Array]:
        """By key, the documents that hold these folded letters, and at which of their own letters."""
        return {int(self.members.keys[place]): positions for place, positions in self.index.occurrences(letters)}

    @functools.cached_property
    def _electorate(self) -> Electorate:
        return Electorate.of(self.members)

    def _add(self, documents: Sequence[StoredDocument]) -> None:
        places = self.members.add(documents)
        contents = (repr((document.digest, document.labels, document.weight, document.id)) for document in documents)
        hashes = np.array([xxhash.xxh3_64_intdigest(content.encode()) for content in contents], np.uint64)
        self.hashes = written(self.hashes, places[0], hashes)
        self.index.add([document.text for document in documents], places)

    def _cosines_of(self, text: str) -> Floats:
        return self.cosines(Batch.of([text]), np.empty(1, np.uint8))

    def to_arrays(self) -> dict[str, Array]:
        return self.members.to_arrays() | {"hashes": self.hashes[: self.members.count]} | self.index.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        members = Members.from_arrays(arrays, labels)
        if len(arrays["hashes"]) != members.count:
            raise ValueError("The documents' arrays differ in length.")
        return cls(settings, labels, members, arrays["hashes"], Index.from_arrays(arrays, members.count))
