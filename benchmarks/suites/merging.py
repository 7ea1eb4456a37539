"""How close a cluster's models come to the export of one machine's."""

import itertools
import random
import tempfile
from pathlib import Path

from benchmarks.clustering import command, running_cluster
from benchmarks.corpora import Corpora, Corpus
from benchmarks.generated import write_shards
from benchmarks.measuring import accuracy, print_header, print_row
from fenlei import Classifier

_WORKERS, _ORDERS = (2, 8), ("shuffled", "sorted")
_LONG_TEXTS = ("fudan", "20news")  # Eight copies of their weights are too much for one small machine.


def run(corpora: Corpora) -> None:
    cases = [f"{workers} workers, {order}" for workers in _WORKERS for order in _ORDERS]
    print_header("linear: % (rounds)", "one machine", *cases, "counts: equal answers, %")
    for corpus in corpora.each("thucnews_titles", "banking77", *_LONG_TEXTS):
        with tempfile.TemporaryDirectory() as folder:
            print_row(corpus.name, *_figures(corpus, Path(folder)))


def _figures(corpus: Corpus, folder: Path) -> list[object]:
    rows = [{"id": id, "text": text, "labels": labels} for id, text, labels in zip(*corpus.train, strict=True)]
    write_shards(folder / "shuffled", random.Random(0).sample(rows, len(rows)), len(rows), max(_WORKERS))
    write_shards(folder / "sorted", sorted(rows, key=lambda row: row["labels"]), len(rows), max(_WORKERS))
    paths = (folder / str(number) for number in itertools.count())

    def answers(method: str, order: str, address: str | None = None) -> tuple[list[str | None], int]:
        cluster, model = ("--cluster", address) if address else (), next(paths)
        rounds = command("train", model, folder / order, "--method", method, *cluster)
        if not address:
            command("export", model, model := next(paths))
        with Classifier(model) as export:
            return export.classify_many(corpus.test.texts).best, max((one.number for one in rounds), default=0)

    figures: list[object] = [accuracy(answers("linear", "shuffled")[0], corpus.test.labels)]
    for workers in _WORKERS:
        if workers > 2 and corpus.name in _LONG_TEXTS:
            figures += [""] * len(_ORDERS)
            continue
        with running_cluster(workers) as client:
            for best, rounds in (answers("linear", order, client.scheduler.address) for order in _ORDERS):
                figures.append(f"{accuracy(best, corpus.test.labels):.2f} ({rounds})")
    with running_cluster(2) as client:
        agreements = [
            accuracy(answers(method, "sorted", client.scheduler.address)[0], answers(method, "sorted")[0])
            for method in ("bayes", "centroid", "flp")
        ]
    return [*figures, min(agreements)]
