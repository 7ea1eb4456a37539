"""The steps of a fit: vectors, counts by label, weights, the problem, its solution, the table."""

import numpy as np
from scipy.sparse import csr_array, vstack

from fenlei.compute.arrays import Floats, Ints, Keys
from fenlei.compute.jit import kernel
from fenlei.compute.threads import thread_map
from fenlei.features.blocks import Block, Blocks
from fenlei.features.label_counts import count_by_label
from fenlei.features.lexicon import Lexicon
from fenlei.features.vocabulary import table_of
from fenlei.methods.corpus import Corpus
from fenlei.methods.linear.solver import Problem, solve
from fenlei.methods.linear.step import OFFSET, ridges_of
from fenlei.methods.linear.vectors import constant_feature, vectorised
from fenlei.methods.linear.weights import DROPPED_SQUARE, Weights, weights_of
from fenlei.methods.table.rows import pack
from fenlei.methods.table.scoring import SLOT, Table
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer
from fenlei.text.folding import ROLE_MASK
from fenlei.text.ngrams import PAIR

_MINOR_SHARE = 0.15


def train(corpus: Corpus, settings: Settings, analyzer: Analyzer) -> tuple[Table, Ints, Weights]:
    """The table; the handle of each document's β among its rows; and the weights that it was fitted with."""
    lexicon, vectors, dropped_units = vectorised(corpus, settings, analyzer)
    weights = weights_of(count_by_label(vectors, corpus.memberships), lexicon, settings, analyzer)
    problem = problem_of(vectors, corpus.memberships, settings.cost * corpus.weights, weights)
    return *table_from(*solve(problem), lexicon, weights, dropped_units), weights


def problem_of(vectors: Blocks, memberships: csr_array, costs: Floats, weights: Weights) -> Problem:
    """`costs` is by document."""
    scales, lengths = np.empty((2, len(vectors)), np.float32)
    both_squares = np.column_stack([weights.norm_squares, weights.squares])

    def measure(number: int) -> None:
        rows = vectors.rows[number]
        _measure(vectors.blocks[number].take(), both_squares, scales[rows], lengths[rows])

    thread_map(measure, range(len(vectors.blocks)))
    ridges = ridges_of(costs, memberships.indptr, weights.label_costs[memberships.indices])
    return Problem(vectors, weights.squares, scales, lengths, ridges, memberships, weights.start)


def table_from(
    solved: csr_array, betas: csr_array, lexicon: Lexicon, weights: Weights, dropped_units: Keys
) -> tuple[Table, Ints]:
    """The table for a solution, features by labels; and the handles of the rows of `betas` in it."""
    term_count, constant, label_count = len(lexicon.keys), constant_feature(lexicon), solved.shape[1]
    keys, spreads = np.concatenate([lexicon.keys, lexicon.subword_keys]), weights.spreads[:constant]
    squares = np.concatenate([weights.norm_squares[:term_count], weights.squares[term_count:constant]])
    subword_rows = solved[term_count:constant]
    feature_rows = vstack([solved[:term_count] + lexicon.subwords @ subword_rows, _thinned(subword_rows)], format="csr")
    # A unit keeps its slot even without weights: that it is known is a ground to answer.
    kept = np.flatnonzero((np.diff(feature_rows.indptr) > 0) | (spreads > 2) | (keys & ROLE_MASK < PAIR))
    kept = kept[spreads[kept] > 0]
    stacked = vstack([feature_rows[kept], betas], format="csr")
    del feature_rows
    rows, handles = pack(stacked.indptr, stacked.indices, stacked.data, label_count)

    records = np.zeros(len(kept) + len(dropped_units), SLOT)
    weighted, dropped = records[: len(kept)], records[len(kept) :]
    weighted["key"], weighted["row"], weighted["square"] = keys[kept], handles[: len(kept)], squares[kept]
    dropped["key"], dropped["square"] = dropped_units, DROPPED_SQUARE
    priors = np.pad(solved[[constant]].toarray()[0], (0, rows.width - label_count))
    columns = np.arange(label_count, dtype=np.int32)
    table = Table(table_of(records), rows, weights.unseen_squares, priors, columns, weights.gains, OFFSET, weights.lead)
    return table, handles[len(kept) :]


def _thinned(rows: csr_array) -> csr_array:
    """Without each row's minor weights. Subwords are most of a small model, and serve only unknown words."""
    if rows.nnz:
        largest = abs(rows).max(axis=1).toarray().repeat(np.diff(rows.indptr))
        rows.data[np.abs(rows.data) < _MINOR_SHARE * largest] = 0
        rows.eliminate_zeros()
    return rows


@kernel
def _measure(block: Block, both_squares: Floats, scales: Floats, lengths: Floats) -> None:
    """Fill in 1 / the scorer's norm of each row, and the true ‖x‖² that it has at that scale."""
    for row in range(len(scales)):
        norm = length = 0.0
        for at in range(np.uint64(block.starts[row]), np.uint64(block.stops[row])):
            column, square = np.uint32(block.columns[at]), block.values[at] ** 2
            norm += square * both_squares[column, 0]
            length += square * both_squares[column, 1]
        scales[row], lengths[row] = 1 / np.sqrt(norm), length / norm
