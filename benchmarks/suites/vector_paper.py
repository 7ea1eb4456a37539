"""The experiments of Pang, Bu and Bai: their Table 1, their costs, and the choices that they name."""

import functools

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import accuracy, print_header, print_row, race, timed
from fenlei import Classifier
from fenlei.document import Document
from fenlei.evaluation.comparing import compare
from fenlei.settings.vector import SELECTIONS, WEIGHTINGS

_PAPERS = ["centroid", "bayes", "knn"]
_CHOICES: list[dict[str, object]] = [
    {"analyzer": "words"},
    *({"weighting": name} for name in WEIGHTINGS[:-1]),
    *({"selection": name, "terms": 300} for name in SELECTIONS),
    {"selection": "mutual-information", "terms": 300, "min_documents": 1},
]


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("fudan_small"):
        _table_one(corpus)
        _choices(corpus)
    for corpus in corpora.each("thucnews_titles"):
        sizes = [len(corpus.train.texts) // share for share in (16, 4, 1)]
        _costs([corpus.train.take(range(0, len(corpus.train.texts), sizes[-1] // size)) for size in sizes], corpus)
    for corpus in corpora.each("clinc150"):
        _costs([_with_labels(corpus.train, count, 1000) for count in (10, 40, 125)], corpus)


def _table_one(corpus: Corpus) -> None:
    documents = [Document(text, tuple(labels)) for split in corpus[2:] for _, text, labels in zip(*split, strict=True)]
    figures = [f"{test}macro_{name}" for test in ("closed_", "") for name in ("recall", "precision", "f1")]
    print_header("method", "form", *figures, "micro_f1")
    for faithful in (True, False):
        for method, result in compare(documents, _PAPERS, settings={"faithful": faithful}).items():
            means = (100 * result.summary()[name]["mean"] for name in (*figures, "micro_f1"))
            print_row(method, "faithful" if faithful else "default", *means)


def _choices(corpus: Corpus) -> None:
    def score(method: str, settings: dict[str, object]) -> float:
        model = Classifier(method=method, **settings)
        model.add_many(corpus.train.texts, corpus.train.labels)
        return accuracy(model.classify_many(corpus.test.texts).best, corpus.test.labels)

    print_header("settings", *_PAPERS)
    for settings in _CHOICES:
        name = " ".join(f"{name}={value}" for name, value in settings.items())
        print_row(name, *(score(method, settings) for method in _PAPERS))
    methods = [*_PAPERS, "maxent", "perceptron"]
    print_header("settings", *methods)
    print_row("faithful=true", *(score(method, {"faithful": True}) for method in methods))


def _with_labels(split: Split, count: int, size: int) -> Split:
    """So many documents, evenly from so many labels."""
    labels = split.labels
    rows = ([row for row, own in enumerate(labels) if own == label] for label in sorted(set(labels))[:count])
    return split.take([row for own in rows for row in own[: size // count]])


def _costs(splits: list[Split], corpus: Corpus) -> None:
    print_header(
        "documents", "labels", *(f"{method} {cost}" for cost in ("fit, ms", "µs a text") for method in _PAPERS)
    )
    for split in splits:
        models = [Classifier(method=method) for method in _PAPERS]
        for model in models:
            model.add_many(split.texts, split.labels)
        fits = [1e3 * timed(model.rebuild)[0] for model in models]
        seconds = race(
            *(functools.partial(model.classify_many, corpus.test.texts, threads=1) for model in models), seconds=1
        )
        print_row(
            len(split.texts), len(set(split.labels)), *fits, *(1e6 * one / len(corpus.test.texts) for one in seconds)
        )
