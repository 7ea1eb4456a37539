"""Dual steps on the finished table, which let it follow changes between fits.

A step treats each term as one feature whose squared weight is the term's `square`. It leaves subword
rows alone, so that they can stay folded into the words. Squares never change, so a step can be undone exactly.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.features.vocabulary import find_slot
from fenlei.methods.linear.step import NEGLIGIBLE, dual_change
from fenlei.methods.table.rows import EMPTY_ROW, WIDTH, add_to_row, has_room, sum_rows
from fenlei.methods.table.scoring import (
    PRIOR_SQUARE,
    Sums,
    Table,
    append_subwords,
    look_up,
    new_sums,
    pick_rows,
)
from fenlei.text.folding import ROLE_MASK
from fenlei.text.ngrams import SUBWORD, WORD, Scan, new_scan, scan_terms

# The ridge of a document whose β must return to 0.
FORGET = np.inf
# Finding a term slows as the table fills.
FULLEST = 0.6


class Steps(NamedTuple):
    """The documents to re-solve, in order."""

    codes: Array
    lengths: Longs
    members: Longs  # Each one's place in the list of β handles.
    ridges: Floats
    label_offsets: Longs
    label_columns: Ints


class _Work(NamedTuple):
    """One number or label for each column."""

    changes: Floats
    changed: Ints
    spelled: Ints
    places: Ints


@kernel
def relearn(table: Table, folds: Keys, steps: Steps, betas: Ints, first: int, slots_used: int) -> tuple[int, int, int]:
    """Take the steps from `first` on.

    Returns the first step not taken, the slots in use, and for how many more terms the table then needs room.
    """
    scan, width = new_scan(steps.lengths), table.rows.sizes[WIDTH]
    sums = new_sums(table, scan)
    work = _Work(
        np.empty(width, np.float32), np.empty(width, np.int32), np.empty(width, np.int32), np.empty(width, np.int32)
    )
    scores, positive = np.empty(width, np.float32), np.empty(width, np.bool_)
    stop = 0
    for step in range(len(steps.lengths)):
        stop += steps.lengths[step]
        if step < first:
            continue
        term_count = scan_terms(steps.codes[stop - steps.lengths[step] : stop], folds, scan, table.slots)
        if slots_used + term_count > FULLEST * len(table.slots) or not has_room(table.rows, term_count + 1):
            return step, slots_used, term_count + 1

        row_count, scale, _ = pick_rows(table, scan, term_count, sums)
        sum_rows(table.rows, sums.handles, sums.scales, row_count, sums.totals)
        for column in range(width):
            scores[column], positive[column] = (
                table.offset + scale * (table.priors[column] + sums.totals[column]),
                False,
            )
        for at in range(steps.label_offsets[step], steps.label_offsets[step + 1]):
            positive[steps.label_columns[at]] = True
        member, ridge = steps.members[step], steps.ridges[step]
        sums.handles[0], sums.scales[0] = betas[member], 1
        sum_rows(table.rows, sums.handles, sums.scales, np.uint64(1), sums.totals)

        count = 0
        for column in table.columns:
            beta = sums.totals[column]
            change = -beta if ridge == FORGET else dual_change(scores[column], beta, positive[column], 1.0, ridge)
            if abs(change) > NEGLIGIBLE:
                work.changes[column], work.changed[count] = change, column
                table.priors[column] += change * scale * PRIOR_SQUARE
                count += 1
        if count:
            changed = work.changed[:count]
            betas[member] = add_to_row(table.rows, betas[member], changed, work.changes, np.float32(1), work.places)
            slots_used += _add_document(table, scan, term_count, scale, changed, work, sums)
    return len(steps.lengths), slots_used, 0


@routine
def _add_document(
    table: Table, scan: Scan, term_count: int, scale: np.float32, changed: Ints, work: _Work, sums: Sums
) -> int:
    """Add the change of β times the scanned document to the table; return the number of new terms."""
    new_terms = 0
    for term in range(1, term_count + 1):
        slot = table.slots[find_slot(table.slots, scan.keys[term])]
        if slot.key == 0:
            slot.row, slot.square = _first_row(table, scan, term, term_count + 1, work, sums)
            slot.key = scan.keys[term]
            new_terms += 1
        amount = sums.frequencies[term] * scale * slot.square
        slot.row = add_to_row(table.rows, slot.row, changed, work.changes, amount, work.places)
    return new_terms


@routine
def _first_row(table: Table, scan: Scan, term: int, spare: int, work: _Work, sums: Sums) -> tuple[int, np.float32]:
    """A row and a square with which a new term scores as it did while it was unknown. `spare` is a free term."""
    kind = scan.keys[term] & ROLE_MASK
    if kind != WORD or not table.unseen_squares[SUBWORD]:
        return EMPTY_ROW, table.unseen_squares[kind]
    stop = append_subwords(table, scan, term, spare, sums)
    for subword in range(spare, stop):
        sums.frequencies[subword] = 1
    squares, _, _ = look_up(table, scan, spare, stop, sums)
    for at in range(stop - spare):
        sums.handles[at], sums.scales[at] = sums.handles[spare - 1 + at], 1
    sum_rows(table.rows, sums.handles, sums.scales, np.uint64(stop - spare), sums.totals)
    count = 0
    for column in table.columns:
        work.spelled[count] = column
        count += sums.totals[column] != 0
    row = add_to_row(table.rows, EMPTY_ROW, work.spelled[:count], sums.totals, np.float32(1), work.places)
    return row, table.unseen_squares[kind] + squares
