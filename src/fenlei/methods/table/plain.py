"""A table to and from its plain form. No other code that exports knows how a table lies in memory."""

import numpy as np

from fenlei.compute.arrays import Floats, Ints, Longs
from fenlei.compute.jit import kernel
from fenlei.compute.simd import LANES
from fenlei.features.vocabulary import table_of
from fenlei.methods.plain import Plain, numbers
from fenlei.methods.table.rows import WIDTH, Rows, pack, sum_rows
from fenlei.methods.table.scoring import SLOT, Table
from fenlei.text.folding import ROLE_BITS

FORM = "table"
# These travel by name. Older exports lack a new one, so its default in `Table` must leave scores as they were.
_SCALARS = [name for name, kind in Table.__annotations__.items() if kind is float]


def plain_table(table: Table) -> Plain:
    terms = table.slots[table.slots["key"] != 0]
    parameters = {name: float(getattr(table, name)) for name in _SCALARS}
    parameters |= {"unseen_squares": table.unseen_squares.tolist(), "priors": table.priors[table.columns].tolist()}
    parameters["gains"] = table.gains.tolist()
    rows = unpack(table.rows, terms["row"].copy(), table.columns)
    return Plain(FORM, terms["key"].copy(), terms["square"].copy(), *rows, parameters)


def table_from(plain: Plain, label_count: int) -> Table:
    """Raises `ValueError` on parameters that do not fit."""
    given = plain.parameters.keys() - {"unseen_squares", "priors", "gains"}
    if unknown := given - set(_SCALARS):
        raise ValueError(f"it has the unknown parameter {min(unknown)}")
    rows, handles = pack(plain.offsets, plain.labels, plain.weights, label_count)
    records = np.zeros(len(handles), SLOT)
    records["key"], records["row"], records["square"] = plain.keys, handles, plain.squares
    return Table(
        slots=table_of(records),
        rows=rows,
        unseen_squares=numbers(plain.parameters, "unseen_squares", 2**ROLE_BITS).clip(0),
        priors=np.pad(numbers(plain.parameters, "priors", label_count), (0, rows.width - label_count)),
        columns=np.arange(label_count, dtype=np.int32),
        gains=numbers(plain.parameters, "gains", label_count),
        **{name: numbers(plain.parameters, name).item() for name in given},
    )


def unpack(rows: Rows, handles: Ints, columns: Ints) -> tuple[Longs, Ints, Floats]:
    """The inverse of `pack`, for these columns alone."""
    offsets = np.zeros(len(handles) + 1, np.int64)
    _unpack(rows, handles, columns, offsets, np.empty(0, np.int32), np.empty(0, np.float32))
    labels, weights = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    _unpack(rows, handles, columns, offsets, labels, weights)
    return offsets, labels, weights


@kernel
def _unpack(rows: Rows, handles: Ints, columns: Ints, offsets: Longs, labels: Ints, weights: Floats) -> None:
    """Reads each row as the scorer does. With nothing to write to, it only counts."""
    own, scales = np.empty(4, np.int32), np.empty(4, np.float32)
    totals, used = np.empty(rows.sizes[WIDTH] + LANES, np.float32), 0
    for row in range(len(handles)):
        own[0], scales[0] = handles[row], 1
        sum_rows(rows, own, scales, np.uint64(1), totals)
        for label in range(len(columns)):
            if totals[columns[label]] != 0:
                if len(labels):
                    labels[used], weights[used] = label, totals[columns[label]]
                used += 1
        offsets[row + 1] = used
