"""What each fitted document gave to the solver's start, so that removing the document takes it back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Keys
from fenlei.compute.jit import kernel
from fenlei.features.vocabulary import find_slot
from fenlei.methods.table.rows import WIDTH, add_to_row
from fenlei.methods.table.scoring import Table

_COLUMN_STRIDE = np.uint64(0x9E3779B97F4A7C15)


class Shares(NamedTuple):
    """For a term and a column: the start's weight there, split evenly among the documents that it came from."""

    share_keys: Keys  # Rising.
    share_amounts: Floats

    @classmethod
    def of(cls, terms: Keys, columns: Array, amounts: Array) -> Shares:
        keys = _paired(terms, columns)
        order = keys.argsort()
        return cls(keys[order], amounts[order].astype(np.float32))

    def withdrawn(self, table: Table, terms: Keys, columns: Sequence[int]) -> Table:
        """The table without the shares of a document that has these terms and labels."""
        for column in columns:
            keys = _paired(terms, np.array([column]))
            places = self.share_keys.searchsorted(keys) % len(self.share_keys)
            found = self.share_keys[places] == keys
            table = table._replace(rows=table.rows.with_room(int(found.sum())))
            _subtract(table, terms[found], np.array([column], np.int32), self.share_amounts[places[found]])
        return table


def _paired(terms: Keys, columns: Array) -> Keys:
    return terms + columns.astype(np.uint64) * _COLUMN_STRIDE


@kernel
def _subtract(table: Table, terms: Keys, column: Ints, amounts: Floats) -> None:
    width = table.rows.sizes[WIDTH]
    ones, places = np.ones(width, np.float32), np.empty(width, np.int32)
    for at in range(len(terms)):
        slot = table.slots[find_slot(table.slots, terms[at])]
        if slot.key:
            slot.row = add_to_row(table.rows, slot.row, column, ones, -amounts[at], places)
