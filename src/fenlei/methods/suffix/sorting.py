"""Sorting suffixes, and counting strings along the way.

It is a radix sort from the first letter on, so each group that it meets is a node of the suffix trie.
It is stable, so a group's suffixes come document by document.
"""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Ints, Keys, Longs, with_room
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import prefetch
from fenlei.methods.suffix.letters import DEPTH, Texts
from fenlei.methods.suffix.strings import DAMPED, HIGHEST_COUNT, LONGEST_IN_LETTERS, longer_key
from fenlei.text.folding import ROLE_MASK, SYMBOL

# A string gets a node, with its count in each document, if it is this short or if it is frequent.
# Strings that the default N does not reach must also be frequent for the number of documents.
ALWAYS_COUNTED = 2
_FREQUENT, _DOCUMENTS_AN_OCCURRENCE = 24, 8
# `suffixes[low:high]` begin with the string, `postings[first:stop]` count it, and `holders` are the documents left.
# `line` is for the segment to fill in.
NODE = np.dtype([("key", "u8"), *((name, "i4") for name in ("low", "high", "first", "stop", "holders", "line"))])
POSTING = np.dtype([("row", "u4"), ("count", "u4")])

_GROUP = np.dtype([("key", "u8"), ("low", "i8"), ("high", "i8"), ("length", "i4"), ("has_han", "?")], align=True)
_BLOCK_BITS = 7
_FEW, _AHEAD = 24, 16


class Sorted(NamedTuple):
    suffixes: Array
    nodes: Array  # By key.
    postings: Array
    squares: Array  # By length and document: the sum of the squares of its strings' damped counts.


class Owners(NamedTuple):
    """Which document a position is in."""

    starts: Longs
    of_block: Ints

    @staticmethod
    def of(starts: Longs) -> Owners:
        blocks = np.arange(0, starts[-1], 1 << _BLOCK_BITS)
        return Owners(starts, (starts.searchsorted(blocks, "right") - 1).astype(np.int32))


class _Work(NamedTuple):
    pending: Array
    next_ranks: Array
    moved: Array
    sizes: Longs  # By rank; zero between uses.
    met: Array
    used: Longs  # Of the pending groups, the nodes and the postings.


@routine
def owner(owners: Owners, position: int) -> int:
    row = owners.of_block[position >> _BLOCK_BITS]
    while owners.starts[row + 1] <= position:
        row += 1
    return row


def sort_suffixes(texts: Texts) -> Sorted:
    size, documents, letters = int(texts.starts[-1]), len(texts.starts) - 1, len(texts.alphabet)
    suffixes, owners = np.arange(size, dtype=np.uint32), Owners.of(texts.starts)
    # As if no string came twice; the kernel corrects that for those that do.
    squares = np.maximum(np.diff(texts.starts) - np.arange(1, DEPTH + 1)[:, None], 0) * float(DAMPED[1]) ** 2
    work = _Work(
        np.zeros(DEPTH * letters + 1, _GROUP),
        np.empty(size, np.uint32),
        np.empty(size, np.uint32),
        np.zeros(letters, np.int64),
        np.empty(letters, np.uint32),
        np.array([1, 0, 0]),
    )
    work.pending["high"][0] = size
    nodes, postings = np.empty(min(size, 2**20), NODE), np.empty(size + documents, POSTING)
    while work.used[0]:
        nodes = with_room(nodes, work.used[1] + 1)
        postings = with_room(postings, work.used[2] + documents)
        _sort(texts, owners, suffixes, nodes, postings, squares, work)
    nodes = nodes[: work.used[1]]
    return Sorted(suffixes, nodes.take(nodes["key"].argsort()), postings[: work.used[2]], squares)


@kernel
def _sort(
    texts: Texts, owners: Owners, suffixes: Array, nodes: Array, postings: Array, squares: Array, work: _Work
) -> None:
    """Go on until no group is pending, or the nodes or the postings may be full."""
    used, documents = work.used, len(owners.starts) - 1
    very_frequent = max(_FREQUENT, documents // _DOCUMENTS_AN_OCCURRENCE)
    while used[0] and used[1] < len(nodes) and used[2] + documents <= len(postings):
        used[0] -= 1
        group = work.pending[used[0]]
        key, low, high, length, has_han = group.key, group.low, group.high, group.length, group.has_han
        members = suffixes[low:high]
        if length:
            holders = _count(owners, members, postings[used[2] :], squares[length - 1])
            enough = very_frequent if has_han or length > LONGEST_IN_LETTERS else _FREQUENT
            if length <= ALWAYS_COUNTED or high - low >= enough:
                node = nodes[used[1]]
                node.key, node.low, node.high = key, low, high
                node.first, node.stop, node.holders = used[2], used[2] + holders, holders
                used[1] += 1
                used[2] += holders
        if length < DEPTH:
            _order(texts.ranks[length:], members, work)
            _push_children(texts.alphabet, key, low, high, length + 1, has_han, work)


@routine
def _count(owners: Owners, members: Array, postings: Array, squares: Array) -> int:
    at = holders = 0
    while at < len(members):
        first, row = at, owner(owners, members[at])
        while at < len(members) and members[at] < owners.starts[row + 1]:
            at += 1
        count = at - first
        postings[holders].row, postings[holders].count = row, count
        squares[row] += DAMPED[min(count, HIGHEST_COUNT)] ** 2 - count * np.float64(DAMPED[1]) ** 2
        holders += 1
    return holders


@routine
def _order(ranks: Array, members: Array, work: _Work) -> None:
    """Sort the members by their rank, stably, and leave those ranks in `next_ranks`."""
    count, following, sizes = len(members), work.next_ranks, work.sizes
    if count <= _FEW:
        for at in range(count):
            member, rank, place = members[at], ranks[members[at]], at
            while place and following[place - 1] > rank:
                following[place], members[place] = following[place - 1], members[place - 1]
                place -= 1
            following[place], members[place] = rank, member
        return
    kinds = 0
    for at in range(count):
        prefetch(ranks, np.int64(members[min(at + _AHEAD, count - 1)]))
        rank = following[at] = ranks[members[at]]
        if not sizes[rank]:
            work.met[kinds] = rank
            kinds += 1
        sizes[rank] += 1
    met, total = work.met[:kinds], 0
    _shell_sort(met)
    for rank in met:
        sizes[rank], total = total, total + sizes[rank]
    for at in range(count):
        work.moved[sizes[following[at]]] = members[at]
        sizes[following[at]] += 1
    total = 0
    for rank in met:
        for at in range(total, sizes[rank]):
            members[at], following[at] = work.moved[at], rank
        total, sizes[rank] = sizes[rank], 0


@routine
def _shell_sort(values: Array) -> None:
    """Numba's own sort allocates, which costs more than sorting a few values."""
    gap = len(values)
    while gap > 1:
        gap = gap // 3 | 1
        for at in range(gap, len(values)):
            value, place = values[at], at
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@routine
def _push_children(
    alphabet: Keys, key: np.uint64, low: int, high: int, length: int, has_han: bool, work: _Work
) -> None:
    following, stop = work.next_ranks, high - low
    while stop and following[stop - 1]:  # Rank 0 ends a document.
        first = stop - 1
        while first and following[first - 1] == following[first]:
            first -= 1
        if stop - first > 1 or length <= ALWAYS_COUNTED:
            child, letter = work.pending[work.used[0]], alphabet[following[first]]
            child.key, child.has_han = longer_key(key, letter), has_han | (letter & ROLE_MASK == SYMBOL)
            child.low, child.high, child.length = low + first, low + stop, length
            work.used[0] += 1
        stop = first
