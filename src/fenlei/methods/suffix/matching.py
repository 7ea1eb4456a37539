"""Matching within one document, in linear time whatever the texts repeat."""

import numpy as np

from fenlei.compute.arrays import Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.methods.suffix.letters import table_bits

_STATE = np.dtype([("length", "i4"), ("link", "i4"), ("edge", "i4")])
# A state's edges are chained by `earlier`, for copying, and all edges by `colliding`, for looking up.
_EDGE = np.dtype([("letter", "u8"), ("source", "i4"), ("target", "i4"), ("earlier", "i4"), ("colliding", "i4")])
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def positions_in(text: Keys, string: Keys) -> Longs:
    """Every position of a string that is not empty, overlapping ones too (Knuth, Morris and Pratt)."""
    if len(string) > len(text):
        return np.empty(0, np.int64)
    borders, matched = np.zeros(len(string) + 1, np.int64), 0
    for at in range(1, len(string)):
        while matched and string[at] != string[matched]:
            matched = borders[matched]
        matched += string[at] == string[matched]
        borders[at + 1] = matched
    positions, found, matched = np.empty(len(text), np.int64), 0, 0
    for at in range(len(text)):
        while matched and (matched == len(string) or text[at] != string[matched]):
            matched = borders[matched]
        matched += text[at] == string[matched]
        if matched == len(string):
            positions[found] = at + 1 - matched
            found += 1
    return positions[:found].copy()


def longest_shared(query: Keys, document: Keys, count: int) -> tuple[Longs, Longs]:
    """Starts and stops in the query of the longest passages that the document holds too. They do not overlap."""
    lengths = _shared_lengths(query, document)
    starts: list[int] = []
    stops: list[int] = []
    while len(stops) < count and lengths.any():
        stop = int(lengths.argmax()) + 1
        starts.append(stop - lengths[stop - 1])
        stops.append(stop)
        lengths[starts[-1] : stop] = 0
        lengths[stop:] = np.minimum(lengths[stop:], np.arange(1, len(query) - stop + 1))
    return np.array(starts, np.int64), np.array(stops, np.int64)


@kernel
def _shared_lengths(query: Keys, document: Keys) -> Longs:
    """For each letter of the query, the longest passage ending there that the document holds.

    It walks the document's suffix automaton (Blumer et al.). State 0 and edge 0 stand for none.
    """
    states, edges = np.zeros(2 * len(document) + 2, _STATE), np.zeros(3 * len(document) + 1, _EDGE)
    bits = table_bits(len(edges))
    heads, used = np.zeros(1 << bits, np.int32), np.ones(1, np.int64)

    def slot(state: int, letter: np.uint64) -> np.uint64:
        return (letter + np.uint64(state) * _SPREAD) >> np.uint64(64 - bits)

    def edge_of(state: int, letter: np.uint64) -> int:
        edge = heads[slot(state, letter)]
        while edge and (edges[edge].source != state or edges[edge].letter != letter):
            edge = edges[edge].colliding
        return edge

    def connect(state: int, letter: np.uint64, target: int) -> None:
        edge, head = edges[used[0]], slot(state, letter)
        edge.letter, edge.source, edge.target = letter, state, target
        edge.earlier, edge.colliding = states[state].edge, heads[head]
        states[state].edge = heads[head] = used[0]
        used[0] += 1

    root = whole = newest = 1
    for letter in document:
        newest += 1
        state, whole = whole, newest
        states[whole].length, states[whole].link = states[state].length + 1, root
        while state and not edge_of(state, letter):
            connect(state, letter, whole)
            state = states[state].link
        if not state:
            continue
        known = states[whole].link = edges[edge_of(state, letter)].target
        if states[known].length > states[state].length + 1:
            newest += 1
            states[newest].length, states[newest].link = states[state].length + 1, states[known].link
            states[known].link = states[whole].link = newest
            copied = states[known].edge
            while copied:
                connect(newest, edges[copied].letter, edges[copied].target)
                copied = edges[copied].earlier
            while state and edges[edge_of(state, letter)].target == known:
                edges[edge_of(state, letter)].target = newest
                state = states[state].link

    lengths, state, length = np.empty(len(query), np.int64), root, 0
    for at, letter in enumerate(query):
        while state != root and not edge_of(state, letter):
            state = states[state].link
            length = states[state].length
        step = edge_of(state, letter)
        if step:
            state, length = edges[step].target, length + 1
        lengths[at] = length
    return lengths
