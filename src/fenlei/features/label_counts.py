"""How many documents of each label hold each feature. The counts of two sets of documents add up to those of both."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Ints, Longs
from fenlei.compute.jit import kernel
from fenlei.compute.threads import available_cores, thread_map
from fenlei.features.blocks import Block, Blocks
from fenlei.features.sparse import sparse_rows

_ENTRIES_A_THREAD = 2_000_000


@dataclass(frozen=True)
class LabelCounts:
    holders: csr_array  # Labels by features. A row's entries are not sorted.
    sizes: Longs  # The documents of each label.
    documents: int

    def __add__(self, other: LabelCounts) -> LabelCounts:
        return LabelCounts(self.holders + other.holders, self.sizes + other.sizes, self.documents + other.documents)


def count_by_label(vectors: Blocks, memberships: csr_array) -> LabelCounts:
    """Label by label, so that the counters at work are one a feature, and stay in the cache."""
    by_label = memberships.tocsc()
    members = np.split(by_label.indices.astype(np.int64), by_label.indptr[1:-1])
    entries = sum(int((block.stops - block.starts).sum()) for block in vectors.blocks)
    threads = min(available_cores(), 1 + entries // _ENTRIES_A_THREAD)
    found: dict[int, tuple[Ints, Array]] = {}
    pending = iter(range(len(members)))

    def count(_: int) -> None:
        counters, met = np.zeros(vectors.width, np.uint32), np.empty(vectors.width + 1, np.int32)
        for label in pending:
            met_count = 0
            for number, places in vectors.by_block(members[label]):
                met_count = _count(vectors.blocks[number].take(), places, counters, met, met_count)
            features = met[:met_count].copy()
            found[label] = features, counters[features]
            counters[features] = 0

    thread_map(count, range(threads))
    features, counts = zip(*(found.pop(label) for label in range(len(members))), strict=True)
    sizes = np.array([len(own) for own in features])
    holders = sparse_rows(sizes, np.concatenate(features), np.concatenate(counts), vectors.width)
    return LabelCounts(holders, np.diff(by_label.indptr).astype(np.int64), len(vectors))


@kernel
def _count(block: Block, rows: Longs, counters: Array, met: Ints, met_count: int) -> int:
    """Count the rows' columns, and add to `met` those that come for the first time."""
    for row in rows:
        for column in block.columns[block.starts[row] : block.stops[row]]:
            before = counters[np.uint32(column)]
            met[np.uint64(met_count)] = column
            met_count += before == 0
            counters[np.uint32(column)] = before + 1
    return met_count
