"""A query's cosine with each document of a segment, in the two spaces.

`scales[n]` is n^p, for a string of n letters, and idf is ln(M/m + 0.01) if m of the M documents hold it.
"""

import math

import numpy as np

from fenlei.compute.arrays import CACHE_LINE, Array, Floats, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import prefetch
from fenlei.methods.suffix.segment import Segment, new_tally, tally
from fenlei.methods.suffix.sorting import POSTING
from fenlei.methods.suffix.strings import DAMPED, HIGHEST_COUNT, Strings

_AHEAD, _PREFETCHED, _POSTINGS_A_CACHE_LINE = 2, 128, CACHE_LINE // POSTING.itemsize


def idf_of(holders: Longs, documents: int) -> Array:
    """Zero for a string that no document holds."""
    return np.log(documents / np.maximum(holders, 1) + 0.01) * (holders > 0)


@kernel
def string_cosines(
    segment: Segment, strings: Strings, sites: Array, idf: Array, scales: Array, cosines: Floats
) -> None:
    """One dimension for each distinct string, with damped counts times n^p.

    The query carries the idf of both sides, so a document's norm never changes. Every sum runs in the order
    of the query's strings, so it is the same to the last bit in whatever segment the document lies.
    """
    documents, normed_for = len(segment.present), 0
    sums, factors = np.empty(segment.lines.shape[1], np.float32), np.empty(documents)
    postings, counts = new_tally(segment)
    for text, longest in enumerate(strings.longest):
        if longest != normed_for:
            _inverse_norms(segment, scales[1 : longest + 1], factors)
            normed_for = longest
        sums[:] = 0
        square, stop = 0.0, strings.starts[text + 1]
        for string in range(strings.starts[text], stop):
            prefetch(segment.nodes, sites[min(string + 4 * _AHEAD, stop - 1)].node)
            _prefetch_postings(segment, sites[min(string + _AHEAD, stop - 1)].node)
            site, scale = sites[string], scales[strings.lengths[string]]
            own = DAMPED[min(strings.counts[string], HIGHEST_COUNT)] * idf[string] ** 2 * scale
            square += own * own
            weight = np.float32(own * scale)
            if site.node < 0:
                _add_damped(sums, postings[: tally(segment, site.low, site.high, postings, counts)], weight)
                continue
            node = segment.nodes[site.node]
            if node.line < 0:
                _add_damped(sums, segment.postings[node.first : node.stop], weight)
            else:
                following = segment.lines[_first_line(segment, sites[string + 1 : stop])]
                _add_line(sums, segment.lines[node.line], weight, following)
        own_factor = 1 / math.sqrt(square) if square else 0.0
        for row in range(documents):
            cosines[text, segment.places[row]] = sums[row] * factors[row] * own_factor


@kernel
def position_cosines(
    segment: Segment, strings: Strings, sites: Array, idf: Array, scales: Array, cosines: Floats
) -> None:
    """The paper's space: one dimension for each position k of the query.

    D's coordinate is Σ count_D(query[k : k+n]) · n^p · idf over n = 1…N, and the query's is that against itself.
    Positions with the same N letters are worked out once.
    """
    documents = len(segment.present)
    coordinates, products, squares = np.zeros(documents), np.empty(documents), np.empty(documents)
    postings, counts = new_tally(segment)
    for text in range(len(strings.longest)):
        products[:], squares[:], square = 0, 0, 0.0
        for longest in range(strings.starts[text], strings.starts[text + 1]):
            times, string, own = strings.positions[longest], longest, 0.0
            if not times:
                continue
            while string >= 0:
                site, weight = sites[string], idf[string] * scales[strings.lengths[string]]
                own += strings.counts[string] * weight
                if site.node < 0:
                    _add_counts(coordinates, postings[: tally(segment, site.low, site.high, postings, counts)], weight)
                else:
                    node = segment.nodes[site.node]
                    _add_counts(coordinates, segment.postings[node.first : node.stop], weight)
                string = strings.prefixes[string]
            square += times * own * own
            for row in range(documents):
                products[row] += times * own * coordinates[row]
                squares[row] += times * coordinates[row] * coordinates[row]
                coordinates[row] = 0
        for row in range(documents):
            shares = segment.present[row] and products[row] > 0
            cosines[text, segment.places[row]] = products[row] / math.sqrt(square * squares[row]) if shares else 0


@routine
def _inverse_norms(segment: Segment, scales: Array, factors: Array) -> None:
    for row in range(len(factors)):
        square = 0.0
        for length, scale in enumerate(scales):
            square += scale * scale * segment.squares[length, row]
        factors[row] = 1 / math.sqrt(square) if square and segment.present[row] else 0


@routine
def _prefetch_postings(segment: Segment, number: int) -> None:
    if number >= 0 and segment.nodes[number].line < 0:
        node = segment.nodes[number]
        for at in range(node.first, min(node.stop, node.first + _PREFETCHED), _POSTINGS_A_CACHE_LINE):
            prefetch(segment.postings, at)


@routine
def _first_line(segment: Segment, sites: Array) -> int:
    for at in range(len(sites)):
        if sites[at].node >= 0 and segment.nodes[sites[at].node].line >= 0:
            return segment.nodes[sites[at].node].line
    return 0


@routine
def _add_damped(sums: Floats, postings: Array, weight: np.float32) -> None:
    for at in range(len(postings)):
        sums[postings[at].row] += weight * DAMPED[min(postings[at].count, np.uint32(HIGHEST_COUNT))]


@routine
def _add_line(sums: Floats, line: Array, weight: np.float32, following: Array) -> None:
    """Waiting for a line takes four times as long as adding it, so the following one is fetched meanwhile."""
    for block in range(0, len(line), CACHE_LINE):
        prefetch(following, block)
        for at in range(CACHE_LINE):
            sums[np.uint64(block + at)] += weight * np.float32(line[np.uint64(block + at)])


@routine
def _add_counts(sums: Array, postings: Array, weight: float) -> None:
    for at in range(len(postings)):
        sums[postings[at].row] += weight * postings[at].count
