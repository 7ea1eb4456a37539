"""Python strings in the form that kernels read."""

import codecs
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Longs

_CODE_POINT = np.dtype("<u4")
_LENGTH = np.dtype(np.int64)


class Batch(NamedTuple):
    texts: Sequence[str]
    lengths: Longs

    @staticmethod
    def of(texts: Sequence[str]) -> Batch:
        return Batch(texts, np.fromiter(map(len, texts), _LENGTH, len(texts)))

    def code_points(self) -> Array:
        """The texts end to end. Fixed-width code points need no decoding, and keep Python's offsets."""
        return np.frombuffer(codecs.utf_32_le_encode("".join(self.texts), "surrogatepass")[0], _CODE_POINT)

    def part(self, rows: slice) -> Batch:
        return Batch(self.texts[rows], self.lengths[rows])

    def chunks(self, characters: int) -> list[slice]:
        """Runs of consecutive texts with about so many characters each."""
        ends = self.lengths.cumsum()
        cuts = ends.searchsorted(np.arange(characters, ends[-1] if len(ends) else 0, characters)) + 1
        edges = sorted({0, *cuts.tolist(), len(ends)})
        return [slice(start, stop) for start, stop in itertools.pairwise(edges)]
