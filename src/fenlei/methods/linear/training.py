"""A corpus to the SVM's vectors, and the solution to a table."""

import numpy as np
from scipy.sparse import csr_array, vstack

from fenlei.compute.arrays import Array, Floats, Ints, Keys
from fenlei.compute.jit import kernel
from fenlei.features.counts import TermCounts, column_counts
from fenlei.features.vocabulary import table_of
from fenlei.features.weighting import concentration_weights, damped
from fenlei.methods.corpus import Corpus
from fenlei.methods.linear.solver import Problem, solve
from fenlei.methods.linear.step import OFFSET, ridges_of
from fenlei.methods.table.rows import pack
from fenlei.methods.table.scoring import PRIOR_SQUARE, SLOT, Table
from fenlei.methods.terms import selected_terms
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer
from fenlei.text.folding import PUNCTUATION, ROLE_MASK, SYLLABLE, SYMBOL
from fenlei.text.ngrams import PAIR, SUBWORD

_WEIGHT_OF_KIND = np.ones(2**3, np.float32)
_WEIGHT_OF_KIND[[SYMBOL, SYLLABLE, PUNCTUATION]] = 0.8
_WEIGHT_OF_KIND[SUBWORD] = 0.5
_SMALL_LABEL_POWER = 0.2
_MINOR_SHARE = 0.15
# For terms that the analyzer or selection drops. The scorer needs a square above 0, and this one moves no score.
_DROPPED_SQUARE = np.float32(1e-14)


def train(corpus: Corpus, settings: Settings, analyzer: Analyzer) -> tuple[Table, Ints, Floats]:
    """The table; the handle of each document's β among its rows; and each label's factor on the cost."""
    counts, dropped_units = _selected(corpus.counts_by(analyzer), corpus, settings)
    counted_kinds = (analyzer.kinds >> np.arange(2**3) & 1 == 1) & (settings.selection == "none")
    with_subwords = settings.subwords and counted_kinds[SUBWORD]
    subwords = counts.subwords if with_subwords else counts.subwords[:, :0]
    keys = np.concatenate([counts.keys, counts.subword_keys[: subwords.shape[1]]])
    kinds = (keys & ROLE_MASK).astype(np.uint8)
    term_count, feature_count = len(counts.keys), len(keys)

    by_label = corpus.memberships.tocsc()
    offsets, columns, values = _vectors(counts.matrix, subwords)
    del counts
    weights, spreads = concentration_weights(offsets, columns, feature_count + 1, by_label.indices, by_label.indptr)
    if settings.contrast != 1 and spreads[:-1].any():
        weights = _with_contrast(weights, spreads, settings.contrast)
    unseen_squares = np.where(counted_kinds, (weights[-1] * _WEIGHT_OF_KIND) ** 2, _DROPPED_SQUARE)
    unseen_squares[SUBWORD] *= with_subwords
    weights = np.append(weights[:feature_count] * _WEIGHT_OF_KIND[kinds], np.float32(PRIOR_SQUARE**0.5))
    squares = weights[:-1] ** 2
    squares[:term_count] += subwords @ squares[term_count:]

    label_costs = _label_costs(np.diff(by_label.indptr))
    ridges = ridges_of(
        settings.cost * corpus.weights, corpus.memberships.indptr, label_costs[corpus.memberships.indices]
    )
    problem = Problem(offsets, columns, values, _scale(offsets, columns, values, weights, squares, term_count), ridges)
    solved, betas = solve(problem, feature_count + 1, corpus.memberships)
    del problem, columns, values

    solved.data *= np.repeat(weights, np.diff(solved.indptr))
    subword_rows = solved[term_count:-1]
    feature_rows = vstack([solved[:term_count] + subwords @ subword_rows, _thinned(subword_rows)], format="csr")
    # A unit keeps its slot even without weights: that it is known is a ground to answer.
    kept = np.flatnonzero((np.diff(feature_rows.indptr) > 0) | (spreads[:-1] > np.where(kinds < PAIR, 0, 2)))
    kept = kept[spreads[kept] > 0]
    stacked = vstack([feature_rows[kept], betas], format="csr")
    rows, handles = pack(stacked.indptr, stacked.indices, stacked.data, len(corpus.labels))

    records = np.zeros(len(kept) + len(dropped_units), SLOT)
    weighted, dropped = records[: len(kept)], records[len(kept) :]
    weighted["key"], weighted["row"], weighted["square"] = keys[kept], handles[: len(kept)], squares[kept]
    dropped["key"], dropped["square"] = dropped_units, _DROPPED_SQUARE
    priors = np.pad(solved[-1:].toarray()[0], (0, rows.width - len(corpus.labels)))
    table = Table(
        table_of(records), rows, unseen_squares, priors, np.arange(len(corpus.labels), dtype=np.int32), OFFSET
    )
    return table, handles[len(kept) :], label_costs


def _selected(counts: TermCounts, corpus: Corpus, settings: Settings) -> tuple[TermCounts, Keys]:
    """The counts of the selected terms; and the keys of the other units, which stay known."""
    if settings.selection == "none":
        return counts, counts.keys[:0]
    kept = selected_terms(counts, corpus, settings)
    dropped = (column_counts(counts.matrix.indices, len(counts.keys)) > 0) & (counts.keys & ROLE_MASK < PAIR)
    dropped[kept] = False
    return counts.of_terms(kept), counts.keys[dropped]


def _thinned(rows: csr_array) -> csr_array:
    """Without each row's minor weights. Subwords are most of a small model, and serve only unknown words."""
    if rows.nnz:
        largest = abs(rows).max(axis=1).toarray().repeat(np.diff(rows.indptr))
        rows.data[np.abs(rows.data) < _MINOR_SHARE * largest] = 0
        rows.eliminate_zeros()
    return rows


def _with_contrast(weights: Floats, spreads: Ints, contrast: float) -> Floats:
    """The weights to that power, at their old size beside the constant term."""
    powered = weights**contrast
    before, after = (np.average(values[:-1] ** 2, weights=spreads) for values in (weights, powered))
    return (powered * np.sqrt(before / after)).astype(np.float32)


def _label_costs(sizes: Array) -> Floats:
    """Mistakes on the documents of small labels cost more; the mean over documents is 1."""
    costs = sizes**-_SMALL_LABEL_POWER
    scaled: Floats = (costs / np.average(costs, weights=sizes)).astype(np.float32)
    return scaled


def _vectors(matrix: csr_array, subwords: csr_array) -> tuple[Array, Ints, Floats]:
    """CSR rows of damped counts: each document's terms, its words' subwords, and last the constant feature."""
    term_count, subword_count = subwords.shape
    most = (
        matrix.nnz
        + matrix.shape[0]
        + int(column_counts(matrix.indices, term_count) @ np.diff(subwords.indptr).astype(np.int64))
    )
    # NumPy asks for huge pages and Numba does not, which for arrays this large halves the time to fill them.
    starts, columns, values = (
        np.zeros(len(matrix.indptr), np.int64),
        np.empty(most, np.int32),
        np.empty(most, np.float32),
    )
    _fill_vectors(
        matrix.indptr,
        matrix.indices,
        matrix.data,
        subwords.indptr,
        subwords.indices,
        subword_count,
        starts,
        columns,
        values,
    )
    return starts, columns[: starts[-1]], values[: starts[-1]]


@kernel
def _fill_vectors(
    offsets: Array,
    terms: Ints,
    counts: Floats,
    subword_offsets: Array,
    subwords: Ints,
    subword_count: int,
    starts: Array,
    columns: Ints,
    values: Floats,
) -> None:
    first_subword = len(subword_offsets) - 1
    constant = first_subword + subword_count
    places = np.full(subword_count, -1, np.int64)
    used = 0
    for document in range(len(offsets) - 1):
        for at in range(offsets[document], offsets[document + 1]):
            frequency = damped(int(counts[at]))
            columns[used], values[used] = terms[at], frequency
            used += 1
            for part in range(subword_offsets[terms[at]], subword_offsets[terms[at] + 1]):
                subword = subwords[part]
                if places[subword] < starts[document]:
                    places[subword] = used
                    columns[used], values[used] = first_subword + subword, 0
                    used += 1
                values[places[subword]] += frequency
        columns[used], values[used] = constant, 1
        used += 1
        starts[document + 1] = used


@kernel
def _scale(offsets: Array, columns: Ints, values: Floats, weights: Floats, squares: Floats, term_count: int) -> Floats:
    """Weight the vectors in place and divide them by the scorer's norm; return their true ‖x‖²."""
    lengths = np.empty(len(offsets) - 1, np.float32)
    for document in range(len(lengths)):
        start, stop = offsets[document], offsets[document + 1]
        total = PRIOR_SQUARE
        for at in range(start, stop):
            if columns[at] < term_count:
                total += values[at] ** 2 * squares[columns[at]]
        scale, length = 1 / np.sqrt(total), 0.0
        for at in range(start, stop):
            values[at] *= weights[columns[at]] * scale
            length += values[at] ** 2
        lengths[document] = length
    return lengths
