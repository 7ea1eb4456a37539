"""Sparse rows in blocks, of which only one need be in memory at a time."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Floats, Ints, Longs
from fenlei.compute.shelf import Shelved, taken


class Block(NamedTuple):
    """Row i has the entries from `starts[i]` up to `stops[i]`."""

    starts: Longs
    stops: Longs
    columns: Ints
    values: Floats


class ShelvedBlock(NamedTuple):
    starts: Longs
    stops: Longs
    columns: Shelved
    values: Shelved

    def take(self) -> Block:
        return Block(self.starts, self.stops, taken(self.columns), taken(self.values))


class Blocks:
    def __init__(self, blocks: Iterable[ShelvedBlock], width: int) -> None:
        self.blocks, self.width = [block for block in blocks if len(block.starts)], width
        self.edges = np.cumsum([0, *(len(block.starts) for block in self.blocks)])
        self.rows = [slice(*pair) for pair in itertools.pairwise(self.edges.tolist())]  # Of each block.

    @classmethod
    def of(cls, offsets: Longs, columns: Ints, values: Floats, width: int) -> Blocks:
        """CSR arrays as one block."""
        return cls([ShelvedBlock(offsets[:-1], offsets[1:], columns, values)], width)

    def __len__(self) -> int:
        return int(self.edges[-1])

    def by_block(self, rows: Longs) -> list[tuple[int, Longs]]:
        """The blocks that hold some of these rising rows, each with the rows' places in it."""
        cuts = itertools.pairwise(rows.searchsorted(self.edges).tolist())
        return [
            (number, rows[start:stop] - self.edges[number]) for number, (start, stop) in enumerate(cuts) if start < stop
        ]

    def subset(self, rows: Longs) -> Blocks:
        """By rising row. The entries are shared."""
        chosen = ((self.blocks[number], places) for number, places in self.by_block(rows))
        return Blocks((one._replace(starts=one.starts[at], stops=one.stops[at]) for one, at in chosen), self.width)
