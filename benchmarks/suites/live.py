"""What a change costs, and how closely a model follows a stream that is sorted by class."""

import math
import os
import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import accuracy, print_header, print_row, timed, trained
from benchmarks.peers import ScikitLearn

_CHECKPOINTS = 10


def run(corpora: Corpora) -> None:
    print_header("last quarter streamed", "shuffled first: worst gap", "file order: worst gap")
    for corpus in corpora.each("thucnews_titles", "20news", "banking77"):
        rows = list(range(len(corpus.train.ids)))
        shuffled = corpus.train.take(random.Random(0).sample(rows, len(rows)))
        print_row(corpus.name, _worst_gap(shuffled, corpus.test), _worst_gap(corpus.train, corpus.test))
    for corpus in corpora.each("fudan"):
        _print_costs(corpus)


def _worst_gap(train: Split, test: Split) -> float:
    """The most points by which the live model is behind a fresh build, at ten checkpoints."""
    count, start = len(train.ids), len(train.ids) * 3 // 4
    labels = train.labels
    order = [*range(start), *sorted(range(start, count), key=labels.__getitem__)]
    checkpoints = {start + (count - start) * step // _CHECKPOINTS for step in range(1, _CHECKPOINTS + 1)}
    live, gaps = trained(train.take(order[:start])), []
    for done, row in enumerate(order[start:], start + 1):
        live.add(train.texts[row], labels[row], id=train.ids[row])
        if done in checkpoints:
            fresh, own = (model.classify_many(test.texts).best for model in (trained(train.take(order[:done])), live))
            gaps.append(accuracy(fresh, test.labels) - accuracy(own, test.labels))
    return max(gaps)


def _print_costs(corpus: Corpus) -> None:
    refit, _ = timed(lambda: ScikitLearn(corpus))
    print_header(f"a change and a query, {corpus.name}", "median ms", "mean ms", "maximum s", "refit ÷ median")
    medians = []
    for step in (1, 10):
        times = _change_times(corpus.train.take(range(0, len(corpus.train.ids), step)), corpus.test)
        medians.append(statistics.median(times))
        ratio = f"{refit / medians[-1]:,.0f}" if step == 1 else ""
        print_row(
            f"1/{step} of it, {len(times)} changes",
            1000 * medians[-1],
            1000 * statistics.fmean(times),
            max(times),
            ratio,
        )
    print(
        f"\nWhole ÷ tenth: {medians[0] / medians[1]:.2f}. "
        f"scikit-learn's refit: {refit:.0f} s. A bare fsync: {_fsync_ms():.2f} ms.\n"
    )


def _change_times(train: Split, test: Split) -> list[float]:
    """Adds and removes in turn, each followed by a query, for at least one whole cycle of refitting."""
    chance, times = random.Random(0), []
    with tempfile.TemporaryDirectory() as folder, trained(train, Path(folder)) as model:
        turns = max(math.ceil(len(model) * model.settings.refit_share / 2) + 1, 250)
        for turn, (new, old) in enumerate(
            zip(chance.sample(range(len(test.ids)), turns), chance.sample(train.ids, turns), strict=True)
        ):
            text, label = test.texts[new], test.label_lists[new]
            times.append(timed(lambda: (model.add(text, label, id=f"new{turn}"), model.classify(text)))[0])  # noqa: B023
            times.append(timed(lambda: (model.remove(old), model.classify(text)))[0])  # noqa: B023
    return times


def _fsync_ms() -> float:
    with tempfile.TemporaryFile(buffering=0) as file:
        return 1000 * statistics.median(timed(lambda: (file.write(bytes(4096)), os.fsync(file)))[0] for _ in range(50))
