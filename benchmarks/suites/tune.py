"""What a minute of `tune` gains, by its own estimate and on the test file, which it never sees."""

from benchmarks.corpora import Corpora
from benchmarks.measuring import accuracy, print_header, print_row
from fenlei import Classifier
from fenlei.evaluation.tuning import tune

_SECONDS = 60
_CASES = {"banking77": "linear", "wisesight_th": "linear", "20news": "bayes", "csl_hier": "centroid"}


def run(corpora: Corpora) -> None:
    print_header("tune", "method", "tried", "seconds", "found", "its estimate", "applied", "test before", "test after")
    for corpus in corpora.each(*_CASES):
        train, test, model = corpus.train, corpus.test, Classifier(method=_CASES[corpus.name])
        model.add_many(train.texts, train.labels, ids=train.ids)
        before = accuracy(model.classify_many(test.texts).best, test.labels)
        result = tune(model, _SECONDS)
        print_row(
            corpus.name,
            model.settings.method,
            result.tried,
            round(result.seconds),
            " ".join(f"{name}={value}" for name, value in result.changes.items()) or "nothing",
            f"{100 * (result.after - result.before):+.2f} ± {100 * result.standard_error:.2f}",
            "yes" if result.applied else "no",
            before,
            accuracy(model.classify_many(test.texts).best, test.labels),
        )
