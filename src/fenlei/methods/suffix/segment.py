"""One suffix array over some documents, and looking strings up in it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import CACHE_LINE, Array, Flags, Ints, Longs, aligned_zeros
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import prefetch
from fenlei.methods.suffix.letters import DEPTH, Texts, table_bits
from fenlei.methods.suffix.sorting import ALWAYS_COUNTED, NODE, POSTING, Owners, Sorted, owner
from fenlei.methods.suffix.strings import DAMPED, HIGHEST_COUNT, Strings

# Adding a line of bytes to every document's sum is quicker than visiting one in this many.
_DOCUMENTS_A_HOLDER, _FEWEST_HOLDERS = 16, 16
_AHEAD = 8
SITE = np.dtype([("node", "i4"), ("low", "i4"), ("high", "i4")])  # The node is -1 if the string has none.


class Segment(NamedTuple):
    """Removing a document changes `present`, `size` and the nodes' `holders`. The rest never changes."""

    texts: Texts
    suffixes: Array
    nodes: Array
    postings: Array
    squares: Array
    places: Longs  # Each document's number in the whole index, rising.
    present: Flags
    size: Longs  # One number: the letters of the documents that are present.
    owners: Owners
    buckets: Ints  # Where the nodes with each value of a key's top bits begin.
    shift: int
    lines: Array  # For each string that many documents hold, its damped count in every document, then padding.


def segment_of(texts: Texts, order: Sorted, places: Longs, present: Flags) -> Segment:
    nodes, bits = order.nodes, table_bits(len(order.nodes) // 2)
    sizes = np.bincount((nodes["key"] >> np.uint64(64 - bits)).astype(np.int64), minlength=1 << bits)
    buckets = np.append(0, sizes.cumsum()).astype(np.int32)
    common = nodes["stop"] - nodes["first"] >= max(_FEWEST_HOLDERS, len(present) // _DOCUMENTS_A_HOLDER)
    nodes["line"] = np.where(common, common.cumsum() - 1, -1)
    lines = aligned_zeros((int(common.sum()), len(present) + -len(present) % CACHE_LINE), np.uint8)
    _fill_lines(nodes, order.postings, lines)
    size = np.diff(texts.starts)[present].sum(keepdims=True)
    return Segment(texts, *order, places, present, size, Owners.of(texts.starts), buckets, 64 - bits, lines)


def segment_arrays(segment: Segment) -> dict[str, Array]:
    """Without what is quicker to work out than to read."""
    return segment.texts._asdict() | {name: getattr(segment, name) for name in (*Sorted._fields, "places", "present")}


def checked_segment(arrays: Mapping[str, Array], place_count: int) -> Segment:
    """Raises `ValueError` on arrays that would lead a kernel out of bounds."""
    texts, order = Texts(*map(arrays.__getitem__, Texts._fields)), Sorted(*map(arrays.__getitem__, Sorted._fields))
    (suffixes, nodes, postings, squares), places, present = order, arrays["places"], arrays["present"]
    size, documents = len(suffixes), len(present)
    if not (
        texts.ranks.dtype == suffixes.dtype == np.uint32
        and (nodes.dtype, postings.dtype) == (NODE, POSTING)
        and (len(texts.ranks), len(texts.starts), squares.shape) == (size + DEPTH, documents + 1, (DEPTH, documents))
        and (len(places), texts.starts[0], texts.starts[-1]) == (documents, 0, size)
        and (np.diff(texts.starts) > 0).all()
        and 0 <= places.min() <= places.max() < place_count
        and texts.ranks.max() < len(texts.alphabet)
        and suffixes.max() < size
        and postings["row"].max(initial=0) < documents
        and ((nodes["low"] >= 0) & (nodes["low"] <= nodes["high"]) & (nodes["high"] <= size)).all()
        and ((nodes["first"] >= 0) & (nodes["first"] <= nodes["stop"]) & (nodes["stop"] <= len(postings))).all()
    ):
        raise ValueError("The suffix index does not fit together.")
    return segment_of(texts, order, places, present)


@kernel
def _fill_lines(nodes: Array, postings: Array, lines: Array) -> None:
    for node in nodes:
        if node.line >= 0:
            for at in range(node.first, node.stop):
                lines[node.line, postings[at].row] = DAMPED[min(postings[at].count, HIGHEST_COUNT)]


@kernel
def locate(segment: Segment, strings: Strings, holders: Longs) -> Array:
    """Each string's site. Adds the number of documents that hold it to `holders`."""
    count = len(strings.keys)
    sites = np.empty(count, SITE)
    postings, counts = new_tally(segment)
    for string in range(count):
        prefetch(segment.buckets, _bucket(segment, strings.keys[min(string + 2 * _AHEAD, count - 1)]))
        prefetch(
            segment.nodes, np.int64(segment.buckets[_bucket(segment, strings.keys[min(string + _AHEAD, count - 1)])])
        )
        site, length = sites[string], strings.lengths[string]
        site.node, site.low, site.high = -1, 0, 0
        if length <= ALWAYS_COUNTED or sites[strings.prefixes[string]].node >= 0:
            site.node = _node(segment, strings.keys[string])
        if site.node >= 0:
            node = segment.nodes[site.node]
            site.low, site.high = node.low, node.high
            holders[string] += node.holders
        elif length > ALWAYS_COUNTED:
            prefix, letter = sites[strings.prefixes[string]], strings.last_letters[string]
            site.low = _first_from(segment, prefix.low, prefix.high, length - 1, letter)
            site.high = _first_from(segment, site.low, prefix.high, length - 1, letter + np.uint64(1))
            for at in range(tally(segment, site.low, site.high, postings, counts)):
                holders[string] += segment.present[postings[at].row]
    return sites


@kernel
def forget(segment: Segment, strings: Strings) -> None:
    """Count one holder less for each of a document's strings."""
    for key in strings.keys:
        node = _node(segment, key)
        if node >= 0:
            segment.nodes[node].holders -= 1


@kernel
def new_tally(segment: Segment) -> tuple[Array, Array]:
    return np.empty(len(segment.present), POSTING), np.zeros(len(segment.present), np.uint32)


@routine
def tally(segment: Segment, low: int, high: int, postings: Array, counts: Array) -> int:
    """Write the postings of a string that is too rare for a node; return how many."""
    found = 0
    for at in range(low, high):
        row = owner(segment.owners, segment.suffixes[at])
        if not counts[row]:
            postings[found].row = row
            found += 1
        counts[row] += 1
    for at in range(found):
        postings[at].count = counts[postings[at].row]
        counts[postings[at].row] = 0
    return found


@routine
def _bucket(segment: Segment, key: np.uint64) -> np.int64:
    return np.int64(key >> np.uint64(segment.shift))


@routine
def _node(segment: Segment, key: np.uint64) -> int:
    bucket = _bucket(segment, key)
    for node in range(segment.buckets[bucket], segment.buckets[bucket + 1]):
        if segment.nodes[node].key == key:
            return node
    return -1


@routine
def _first_from(segment: Segment, low: int, high: int, depth: int, letter: np.uint64) -> int:
    """The first of these suffixes whose letter at this depth is not below the given one."""
    while low < high:
        middle = (low + high) // 2
        if segment.texts.alphabet[segment.texts.ranks[np.int64(segment.suffixes[middle]) + depth]] < letter:
            low = middle + 1
        else:
            high = middle
    return low
