"""The default model against fastText and scikit-learn: accuracy, training time and classifying speed."""

import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.corpora import Corpora, Corpus
from benchmarks.limit import bare_pass
from benchmarks.measuring import accuracy, print_header, print_row, race, timed
from benchmarks.peers import FastText, ScikitLearn
from fenlei import Classifier
from fenlei.text.batch import Batch


def run(corpora: Corpora) -> None:
    with Classifier() as warm_up:
        warm_up.add_many(["one text", "another"], ["a", "b"])
        warm_up.classify("one")
    rows = {corpus.name: _measure(corpus) for corpus in corpora.each() if corpus.single_label}
    tables = {
        "accuracy": ("fenlei %", "scikit-learn %", "fastText %"),
        "training": ("fenlei s", "× fastText", "× scikit-learn"),
        "classifying": (
            "texts/s",
            "MB/s",
            "× fastText",
            "× fastText, prepared",
            "2 threads ÷ 1",
            "one text × fastText",
            "limit, MB/s",
            "loop, % of limit",
        ),
    }
    for place, (title, columns) in enumerate(tables.items()):
        print_header(title, *columns)
        for name, row in rows.items():
            print_row(name, *row[place])
        if title == "accuracy":
            print_row("mean", *map(statistics.fmean, zip(*(row[place] for row in rows.values()), strict=True)))
            print(f"\n{_fewer_errors([row[place] for row in rows.values()])}")


def _fewer_errors(accuracies: list[tuple[float, ...]]) -> str:
    errors = [(100 - own, 100 - peer) for own, peer, _ in accuracies]
    pooled = 1 - sum(own for own, _ in errors) / sum(peer for _, peer in errors)
    each = statistics.fmean(1 - own / peer for own, peer in errors)
    return f"Fewer errors than scikit-learn: {pooled:.1%} of its mean error, and {each:.1%} as a mean over corpora."


def _measure(corpus: Corpus) -> tuple[tuple[object, ...], ...]:
    texts, labels = corpus.test.texts, corpus.test.labels
    fast_training, fast = timed(lambda: FastText(corpus))
    scikit_training, scikit = timed(lambda: ScikitLearn(corpus))
    with tempfile.TemporaryDirectory() as folder, Classifier(Path(folder, "model")) as model:
        training, _ = timed(lambda: model.add_many(corpus.train.texts, corpus.train.labels, ids=corpus.train.ids))
        answers = model.classify_many(texts).best, scikit.predict(texts), fast.predict(texts)
        prepared, few = fast.prepare(texts), texts[:: len(texts) // 300 + 1]
        one, peer, peer_prepared = race(
            lambda: model.classify_many(texts, threads=1).best,
            lambda: fast.predict(texts),
            lambda: fast.predict_prepared(prepared),
        )
        alone, two = race(
            lambda: model.classify_many(texts, threads=1).best,
            lambda: model.classify_many(texts, threads=2).best,
            seconds=1,
        )
        single, peer_single = race(
            lambda: [model.classify(text).label for text in few],
            lambda: [fast.predict([text]) for text in few],
            seconds=0.5,
        )
        loop, limit = _race_with_limit(model, texts)
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    return (
        tuple(accuracy(side, labels) for side in answers),
        (training, fast_training / training, scikit_training / training),
        (
            f"{len(texts) / one:,.0f}",
            round(megabytes / one),
            peer / one,
            peer_prepared / one,
            alone / two,
            peer_single / single,
            round(megabytes / limit),
            round(100 * limit / loop),
        ),
    )


def _race_with_limit(model: Classifier, texts: list[str]) -> list[float]:
    """The scoring loop alone, from strings to scores, and the bare pass."""
    batch, familiarity = Batch.of(texts), np.empty(len(texts), np.uint8)
    with model._inspecting() as (method, _):
        scores = np.empty((len(texts), len(method.labels)), np.float32)
        return race(lambda: method.score(batch, scores, familiarity), bare_pass(texts), seconds=0.5)
