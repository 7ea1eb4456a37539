"""A table's score for one text, term by term."""

import numpy as np

from fenlei.compute.arrays import Array, Floats, Keys, Longs
from fenlei.compute.jit import kernel
from fenlei.features.weighting import lead_factor
from fenlei.methods.protocol import Passage
from fenlei.methods.table.rows import sum_rows
from fenlei.methods.table.scoring import Table, new_sums, pick_rows
from fenlei.text.batch import Batch
from fenlei.text.folding import fold_table
from fenlei.text.ngrams import new_scan, scan_terms
from fenlei.text.spans import term_spans


def table_evidence(table: Table, text: str, label: int) -> list[Passage]:
    batch, spans = Batch.of([text]), term_spans(text)
    shares = (
        _shares(table, fold_table(), batch.code_points(), batch.lengths, int(table.columns[label])) * table.gains[label]
    )
    return list(map(Passage, spans.starts.tolist(), spans.stops.tolist(), shares.tolist(), strict=True))


@kernel
def _shares(table: Table, folds: Keys, codes: Array, lengths: Longs, column: int) -> Floats:
    """Runs the scorer on each term alone, and scales that by the term's place and the whole text's norm."""
    scan = new_scan(lengths)
    sums = new_sums(table, scan)
    shares = np.empty(scan_terms(codes, folds, scan), np.float32)
    scale = pick_rows(table, scan, len(shares), sums).scale
    keys, counts = scan.keys[: len(shares) + 1].copy(), scan.counts[: len(shares) + 1].copy()
    for term in range(1, len(shares) + 1):
        scan.keys[1], scan.counts[1], scan.starts[1] = keys[term], counts[term], scan.starts[term]
        sum_rows(table.rows, sums.handles, sums.scales, pick_rows(table, scan, 1, sums).rows, sums.totals)
        shares[term - 1] = scale * sums.totals[column] * lead_factor(table.lead, term - 1) / lead_factor(table.lead, 0)
    return shares
