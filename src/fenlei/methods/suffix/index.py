"""The generalised suffix index: a few suffix arrays, each over twice as large as the next.

New documents make a small one, and the last ones merge when they come near each other in size. So a letter is
sorted again only a logarithmic number of times (Bentley and Saxe's method). A removed document stays, marked,
until half of its segment is gone.
"""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from fenlei.compute.arrays import Array, Keys, Longs
from fenlei.methods.suffix.letters import DEPTH, Texts, joined, ranked
from fenlei.methods.suffix.matching import positions_in
from fenlei.methods.suffix.segment import Segment, checked_segment, forget, locate, segment_arrays, segment_of
from fenlei.methods.suffix.sorting import sort_suffixes
from fenlei.methods.suffix.strings import Strings, strings_of
from fenlei.text.batch import Batch

# In characters. It keeps positions within 32 bits, and bounds the pause and the memory of one merge.
_LARGEST_SEGMENT = 2**26
_LETTERS_TO_NARROW_BY = 256


@dataclass
class Index:
    """Documents are known by their places, which rise with each addition."""

    segments: list[Segment] = field(default_factory=list)

    def add(self, texts: Sequence[str], places: Longs) -> None:
        batch = Batch.of(texts)
        for rows in batch._replace(lengths=batch.lengths + 1).chunks(_LARGEST_SEGMENT):
            new = ranked(texts[rows])
            first, size = len(self.segments), new.starts[-1]
            while first and self.segments[first - 1].size[0] <= min(2 * size, _LARGEST_SEGMENT - size):
                first -= 1
                size += self.segments[first].size[0]
            self.segments[first:] = [_merged([*map(_remainder, self.segments[first:]), (new, places[rows])])]

    def remove(self, places: Longs) -> None:
        for place in places.tolist():
            segment, row = self._row_of(place)
            letters = segment.texts.letters(row)
            forget(segment, strings_of(letters, DEPTH))
            segment.present[row] = False
            segment.size[0] -= len(letters) + 1
        self.segments = [
            segment if 2 * segment.size[0] > len(segment.suffixes) else _merged([_remainder(segment)])
            for segment in self.segments
            if segment.size[0]
        ]

    def letters(self, place: int) -> Keys:
        segment, row = self._row_of(place)
        return segment.texts.letters(row)

    def locate(self, strings: Strings) -> tuple[list[Array], Longs]:
        """The strings' sites in each segment, and how many documents hold each string."""
        holders = np.zeros(len(strings.keys), np.int64)
        return [locate(segment, strings, holders) for segment in self.segments], holders

    def occurrences(self, letters: Keys) -> Iterator[tuple[int, Array]]:
        """The place of each document that holds these letters, and the rising positions at which it does.

        A string that is longer than the suffixes are sorted is sought in the documents that hold its rarest part.
        """
        strings = strings_of(letters[:_LETTERS_TO_NARROW_BY], DEPTH)
        parts = np.flatnonzero(strings.lengths[: len(strings.keys)] == min(len(letters), DEPTH))
        for segment, sites in zip(self.segments, self.locate(strings)[0], strict=True):
            rarest = sites[parts[(sites["high"] - sites["low"])[parts].argmin()]]
            positions, starts = np.sort(segment.suffixes[rarest["low"] : rarest["high"]]), segment.texts.starts
            edges = positions.searchsorted(starts)
            for row in np.flatnonzero((np.diff(edges) > 0) & segment.present).tolist():
                if len(letters) <= DEPTH:
                    yield int(segment.places[row]), positions[edges[row] : edges[row + 1]] - starts[row]
                elif len(own := positions_in(segment.texts.letters(row), letters)):
                    yield int(segment.places[row]), own

    def _row_of(self, place: int) -> tuple[Segment, int]:
        segment = self.segments[bisect.bisect(self.segments, place, key=lambda segment: segment.places[0]) - 1]
        return segment, int(segment.places.searchsorted(place))

    def to_arrays(self) -> dict[str, Array]:
        return {"segments": np.array([len(self.segments)])} | {
            f"{number}/{name}": array
            for number, segment in enumerate(self.segments)
            for name, array in segment_arrays(segment).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], place_count: int) -> Self:
        segments = []
        for number in range(arrays["segments"].item()):
            own = {name.removeprefix(f"{number}/"): array for name, array in arrays.items()}
            segments.append(checked_segment(own, place_count))
        return cls(segments)


def _remainder(segment: Segment) -> tuple[Texts, Longs]:
    return segment.texts.where(segment.present), segment.places[segment.present]


def _merged(parts: list[tuple[Texts, Longs]]) -> Segment:
    texts = parts[0][0] if len(parts) == 1 else joined([texts for texts, _ in parts])
    places = np.concatenate([places for _, places in parts])
    return segment_of(texts, sort_suffixes(texts), places, np.ones(len(places), bool))
