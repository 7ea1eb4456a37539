"""`linear` over parts: one lexicon, counts that add up, and then rounds of CoCoA+ (Ma et al., ICML 2015).

In a round each part takes dual steps on its own documents, as if they moved the weights σ times as far as they do,
which makes it safe to add all parts' changes. The paper's σ is the number of parts. Here each feature has its own,
1 / the part's share of the documents that hold it; by Cauchy-Schwarz that is as safe, and rare terms learn at full
speed. The sum of the changes is then the mean of the parts' weights, by those shares.

Each round starts a little ahead, along the last one's way (Nesterov's momentum). Without that, parts that hold
different labels pull the common terms apart, and take hundreds of rounds to agree.
"""

import functools
import logging
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from distributed import Future
from scipy.sparse import csr_array, get_index_dtype, hstack, vstack

from fenlei.cluster.parts import Parts
from fenlei.cluster.shards import Shard
from fenlei.cluster.stream import Job, Tally, windows
from fenlei.compute.arrays import Array, Flags, Floats, Keys, Longs
from fenlei.compute.shelf import Shelf
from fenlei.compute.simd import LANES
from fenlei.features.blocks import Blocks
from fenlei.features.label_counts import LabelCounts, count_by_label
from fenlei.features.lexicon import (
    Census,
    Lexicon,
    Spellings,
    census_of,
    most_widespread,
    spellings_of,
    spellings_on,
    words_to_spell,
)
from fenlei.features.pages import ShelvedPage
from fenlei.features.sparse import sparse_rows
from fenlei.methods.corpus import memberships_of
from fenlei.methods.linear.frozen import FrozenTable
from fenlei.methods.linear.solver import TOLERANCE, Problem, descend, label_groups, large_weights, starting_rows
from fenlei.methods.linear.start import Start
from fenlei.methods.linear.training import problem_of, table_from
from fenlei.methods.linear.vectors import lead_of, uses_subwords, vectors_of
from fenlei.methods.linear.weights import Weights, weights_of
from fenlei.methods.protocol import Method
from fenlei.methods.table.plain import plain_table
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer, fit_analyzer

_MOST_ROUNDS = 60
_LOCAL_TOLERANCE = TOLERANCE / 10  # Momentum magnifies what a part leaves undone.
_log = logging.getLogger("fenlei.cluster")

# Dask weighs what it might move to another worker.
sizeof.register(Blocks)(lambda vectors: sizeof(vectors.blocks))
sizeof.register((LabelCounts, ShelvedPage))(lambda held: sizeof(vars(held)))


class Counted(NamedTuple):
    pages: list[ShelvedPage]
    memberships: csr_array
    weights: Floats


class Local(NamedTuple):
    problem: Problem
    shares: Array  # By feature.


class Step(NamedTuple):
    moved: csr_array  # The part's share of v less its start, flat, as one row. Only this and the report travel.
    report: tuple[float, int, int]  # How far off it was, and the bytes that it sent and received.
    betas: Floats
    betas_before: Floats


def read_part(shards: Sequence[Shard], fresh: Flags, job: Job) -> tuple[Tally, Counted]:
    tally, shelf, analyzer = Tally(), Shelf(), _analyzer(job.settings)
    pages, memberships, weights = [], [memberships_of([], job.labels)], [np.zeros(0, np.float32)]
    for window in windows(shards, fresh, job, tally):
        pages += [ShelvedPage(window.count_page(rows, analyzer), shelf) for rows in window.pages()]
        memberships.append(memberships_of([document.labels for document in window.documents], job.labels))
        weights.append(window.weights)
    return tally, Counted(pages, vstack(memberships, format="csr"), np.concatenate(weights))


def fit(parts: Parts, counted: Sequence[Future[Counted]], labels: list[str], settings: Settings) -> Future[Method]:
    analyzer = _analyzer(settings)
    lexicon = _lexicon(parts, counted, settings.vocabulary, uses_subwords(settings, analyzer))
    vectors = parts.map(_vectors, counted, lexicon=lexicon, lead=lead_of(settings, analyzer))
    memberships = parts.items(counted, 1)
    counts = parts.merged(_total, parts.map(count_by_label, vectors, memberships))
    weights = parts.submit(weights_of, counts, lexicon, settings, analyzer)
    spreads = parts.map(_spreads, vectors)
    shared = {"all_spreads": parts.merged(_total, spreads), "weights": weights, "cost": settings.cost}
    problems = parts.map(_local, vectors, memberships, parts.items(counted, 2), spreads, **shared)
    for future in (*counted, *vectors, counts, *spreads):  # Workers keep whatever the client has a future of.
        future.release()
    solved = [_solved(parts, problems, weights, group) for group in label_groups(len(labels))]
    return parts.submit(_method, solved, lexicon, weights, labels, settings)


def _analyzer(settings: Settings) -> Analyzer:
    return fit_analyzer([], settings).with_edges(settings)


def _lexicon(parts: Parts, counted: Sequence[Future[Counted]], budget: int, subwords: bool) -> Future[Lexicon]:
    census = parts.merged(most_widespread, parts.map(_census, counted, budget=budget), budget=budget)
    keys = parts.submit(operator.getitem, census, 0)
    words = parts.submit(words_to_spell, keys, budget if subwords else 0)
    spellings = parts.merged(_merged_spellings, parts.map(_spellings, counted, words=words), words=words)
    return parts.submit(Lexicon.of, keys, spellings)


def _census(counted: Counted, budget: int) -> Census:
    return most_widespread((census_of(page.take()) for page in counted.pages), budget)


def _spellings(counted: Counted, words: Keys) -> Spellings:
    return spellings_of(words, (spellings_on(page.take()) for page in counted.pages))


def _merged_spellings(pieces: Sequence[Spellings], words: Keys) -> Spellings:
    return spellings_of(words, pieces)


def _vectors(counted: Counted, lexicon: Lexicon, lead: float) -> Blocks:
    return vectors_of(counted.pages, lexicon, lead)


def _total(pieces: Sequence[Any]) -> Any:
    return functools.reduce(operator.add, pieces)


def _spreads(vectors: Blocks) -> Floats:
    """The documents that hold each feature, those without a label too."""
    everyone = csr_array(np.ones((len(vectors), 1), np.float32))
    return count_by_label(vectors, everyone).holders.toarray()[0].astype(np.float32)


def _local(
    vectors: Blocks,
    memberships: csr_array,
    own: Floats,
    spreads: Floats,
    all_spreads: Floats,
    weights: Weights,
    cost: float,
) -> Local:
    bolder = weights._replace(squares=weights.squares * all_spreads / np.maximum(spreads, 1))
    return Local(problem_of(vectors, memberships, cost * own, bolder), spreads / np.maximum(all_spreads, 1))


def _solved(parts: Parts, problems: Sequence[Future[Local]], weights: Future[Weights], labels: Longs) -> Future[Any]:
    """A group's v. The rounds end as those on one machine do, when a sweep finds no document off."""
    steps: Sequence[Future[Step] | None] = [None] * len(problems)
    moved = before = None
    for number in range(_MOST_ROUNDS):
        momentum = max(number - 1, 0) / (number + 2)
        ahead = parts.submit(_ahead, moved, before, momentum)
        steps = taken = parts.map(_step, problems, steps, labels=labels, moved=ahead, momentum=momentum)
        moved, before = parts.merged(_total, parts.items(taken, 0)), moved
        worst, sent, received = np.max(parts.gather(parts.items(taken, 1)), axis=0)
        _log.debug("Round %d: off by %.3f; a part sent %d bytes and received %d.", number + 1, worst, sent, received)
        if worst < TOLERANCE:
            break
    else:
        _log.warning("The workers still differ after %d rounds. Shards that each mix all labels do better.", number + 1)
    return parts.submit(_large, moved, weights, labels)


def _step(local: Local, last: Step | None, labels: Longs, moved: csr_array | None, momentum: float) -> Step:
    """Its arguments stay as they are, since Dask may run it again."""
    problem, shares = local
    before = np.zeros((len(problem.vectors), LANES), np.float32) if last is None else last.betas
    betas, rows = np.array(_ahead(before, last and last.betas_before, momentum)), _rows(problem.start, labels, moved)
    worst = descend(problem, labels, betas, rows, 1, _LOCAL_TOLERANCE) if len(betas) else 0.0
    rows -= starting_rows(problem.start, labels)
    rows.reshape(-1, LANES)[:] *= shares[:, None]
    places = np.flatnonzero(rows != 0).astype(get_index_dtype(maxval=len(rows)))
    own = sparse_rows(np.array([len(places)]), places, rows[places], len(rows))
    return Step(own, (worst, _bytes(own), _bytes(moved)), betas, before)


def _ahead(now: Any, before: Any, momentum: float) -> Any:
    """β may cross 0 here; the round's first sweep brings it back."""
    return now + np.float32(momentum) * (now - before) if momentum else now


def _rows(start: Start, labels: Longs, moved: csr_array | None) -> Floats:
    rows = starting_rows(start, labels)
    if moved is not None:
        np.add.at(rows, moved.indices, moved.data)
    return rows


def _bytes(moved: csr_array | None) -> int:
    return 0 if moved is None else moved.indices.nbytes + moved.data.nbytes


def _large(moved: csr_array, weights: Weights, labels: Longs) -> csr_array:
    return large_weights(_rows(weights.start, labels, moved), weights.squares, len(labels))


def _method(
    groups: Sequence[csr_array], lexicon: Lexicon, weights: Weights, labels: list[str], settings: Settings
) -> Method:
    no_betas = csr_array((0, len(labels)), dtype=np.float32)
    table, _ = table_from(hstack(groups, format="csr"), no_betas, lexicon, weights, lexicon.keys[:0])
    return FrozenTable(plain_table(table), labels, _analyzer(settings), settings)
