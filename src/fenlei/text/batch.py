"""Python strings in the form that kernels read."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Longs
from fenlei.compute.strings import code_points_of, lengths_of
from fenlei.errors import NotTextError


class Batch(NamedTuple):
    texts: list[str]
    lengths: Longs

    @staticmethod
    def of(texts: Sequence[str]) -> Batch:
        listed = texts if type(texts) is list else list(texts)
        if (lengths := lengths_of(listed)) is None:
            raise NotTextError("A text must be a string.")
        return Batch(listed, lengths)

    def code_points(self) -> Array:
        """The texts end to end. Fixed-width code points need no decoding, and keep Python's offsets."""
        return code_points_of(self.texts, self.lengths)

    def part(self, rows: slice) -> Batch:
        return Batch(self.texts[rows], self.lengths[rows])

    def chunks(self, characters: int) -> list[slice]:
        """Runs of consecutive texts with about so many characters each."""
        ends = self.lengths.cumsum()
        cuts = ends.searchsorted(np.arange(characters, ends[-1] if len(ends) else 0, characters)) + 1
        edges = sorted({0, *cuts.tolist(), len(ends)})
        return [slice(start, stop) for start, stop in itertools.pairwise(edges)]
