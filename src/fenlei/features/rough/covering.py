"""Columns in the order in which they cover the discernibility matrix, each cell many times over.

A reduct tells two rows apart once, perhaps by chance, and new texts need more. So a sample of cells is covered
greedily, and a cell loses worth with each column that tells its rows apart for a good reason.
"""

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Longs
from fenlei.features.rough.table import DecisionTable

_PAIRS_A_ROW, _MOST_ENTRIES, _ROUNDS = 8, 4_000_000, 100


def covering_order(table: DecisionTable, count: int) -> Longs:
    """All columns: the `count` that cover best, best first, and then the others in the table's order."""
    columns = np.arange(table.levels.shape[1])
    if not 0 < count < len(columns):
        return columns
    strengths, step = _strengths(table), -(-count // _ROUNDS)
    worths, chosen = np.ones(strengths.shape[1], np.float32), columns[:0]
    while len(chosen) < count:
        gains = strengths @ worths
        gains[chosen] = -1
        best = (-gains).argsort(kind="stable")[: min(step, count - len(chosen))]
        worths *= np.exp(-strengths[best].sum(axis=0))
        chosen = np.append(chosen, best)
    return np.append(chosen, np.setdiff1d(columns, chosen))


def _strengths(table: DecisionTable) -> csr_array:
    """Columns by sampled pairs of rows of different decisions.

    Where only one row has the term, the strength is the square of how much more the term points to that row's class
    than to the other's. It is 0 where the term points the wrong way.
    """
    present, decisions = table.levels.tocsr().astype(bool).astype(np.float32), table.decisions
    size, class_sizes = len(decisions), np.bincount(decisions)
    rates = csr_array((1 / class_sizes[decisions], (decisions, np.arange(size))), dtype=np.float32) @ present
    shares = csr_array(rates / (rates.sum(axis=0) + np.float32(len(class_sizes) / (2 * size))))
    shares.sum_duplicates()  # Sorted rows are searched, not scanned.

    pairs = min(_PAIRS_A_ROW * size, _MOST_ENTRIES * size // present.nnz + 1)
    ones, others = (np.random.PCG64(1).random_raw((2, pairs)) % np.uint64(size)).astype(np.int64)
    differ = decisions[ones] != decisions[others]
    ones, others = ones[differ], others[differ]
    cells = (present[ones] - present[others]).tocoo()
    if cells.nnz:
        leads = shares[decisions[ones][cells.row], cells.col] - shares[decisions[others][cells.row], cells.col]
        cells.data = np.maximum(cells.data * leads, 0) ** 2
        cells.eliminate_zeros()
    return csr_array(cells.T)
