"""Reducts: the smallest sets of columns that tell rows of different decisions apart as well as all columns do.

"Smallest" means that no column can be left out. Conflicting rows are merged first; see `without_conflicts`.
"""

import numpy as np

from fenlei.compute.arrays import Flags, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.errors import InputError
from fenlei.features.rough.table import DecisionTable

MOST_COLUMNS, MOST_ROWS = 20, 5000


def core(table: DecisionTable) -> Longs:
    """The columns that stand alone in a cell of the discernibility matrix, and so are in every reduct."""
    return _needed(table, dropping=False)


def reduct(table: DecisionTable) -> Longs:
    """The reduct that is left when columns are dropped from the last to the first, in time linear in the table."""
    return _needed(table, dropping=True)


def is_small(table: DecisionTable) -> bool:
    """Whether `all_reducts` takes it."""
    return bool(table.levels.shape[1] <= MOST_COLUMNS and table.blocks.max(initial=0) < MOST_ROWS)


def all_reducts(table: DecisionTable) -> list[list[int]]:
    """The terms of the discernibility function's minimal disjunctive form, shortest first."""
    if not is_small(table):
        raise InputError(
            f"All reducts are listed for at most {MOST_COLUMNS} terms and {MOST_ROWS:,} different rows. "
            "Select fewer terms, or take one reduct."
        )
    table = table.without_conflicts()
    rows, bits = table.levels.toarray(), 1 << np.arange(table.levels.shape[1])
    # A set of columns, as a bit mask, fails if two rows of different decisions agree on it; so do its subsets.
    fails = np.zeros(2 ** len(bits), bool)
    for row, decision in zip(rows, table.decisions, strict=True):
        fails[(rows[table.decisions < decision] == row) @ bits] = True
    for bit in bits:
        halves = fails.reshape(-1, 2, bit)
        halves[:, 0] |= halves[:, 1]
    minimal = ~fails
    for bit in bits:
        minimal.reshape(-1, 2, bit)[:, 1] &= fails.reshape(-1, 2, bit)[:, 0]
    found = [np.flatnonzero(mask & bits).tolist() for mask in np.flatnonzero(minimal)]
    return sorted(found, key=lambda columns: (len(columns), columns))


def _needed(table: DecisionTable, *, dropping: bool) -> Longs:
    table = table.without_conflicts()
    offsets, rows = table.levels.indptr.astype(np.int64), table.levels.indices.astype(np.int64)
    return np.flatnonzero(_eliminate(offsets, rows, table.codes, table.hashes.copy(), table.decisions, dropping))


@kernel
def _eliminate(offsets: Longs, rows: Longs, codes: Keys, hashes: Keys, decisions: Longs, dropping: bool) -> Flags:
    """Which columns are needed: without them, rows of different decisions would look alike."""
    decision_of = {hashes[row]: decisions[row] for row in range(len(hashes))}
    needed = np.zeros(len(offsets) - 1, np.bool_)
    entered = np.empty(len(hashes), np.uint64)
    for column in range(len(needed) - 1, -1, -1):
        count = 0
        for at in range(offsets[column], offsets[column + 1]):
            without, decision = hashes[rows[at]] - codes[at], decisions[rows[at]]
            if without not in decision_of:
                decision_of[without], entered[count] = decision, without
                count += 1
            elif decision_of[without] != decision:
                needed[column] = True
                break
        if needed[column] or not dropping:
            for without in entered[:count]:
                del decision_of[without]
        else:
            for at in range(offsets[column], offsets[column + 1]):
                decision_of.pop(hashes[rows[at]], 0)
                hashes[rows[at]] -= codes[at]
    return needed
