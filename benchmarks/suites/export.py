"""The size of an export, what it loses on the test rows, and how near its own report comes to that."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import print_header, print_row
from fenlei import Classifier

_BUDGETS = {"fudan": ["1MB"], "20news": ["1MB"], "thucnews_titles": ["200kB"]}
_OTHER_METHODS = ("bayes", "centroid", "flp", "maxent", "perceptron")


def run(corpora: Corpora) -> None:
    print_header("corpus", "method", "budget", "snapshot MB", "export MB", "model", "export", "loss", "reported loss")
    for corpus in corpora.each("fudan", "20news", "thucnews_titles", "banking77", "reuters"):
        _print_rows(corpus, "linear", [None, *_BUDGETS.get(corpus.name, ())])
    for corpus in corpora.each("fudan_small"):
        for method in _OTHER_METHODS:
            _print_rows(corpus, method, [None])


def _print_rows(corpus: Corpus, method: str, budgets: list[str | None]) -> None:
    with tempfile.TemporaryDirectory() as folder, Classifier(Path(folder, "model"), method=method) as model:
        model.add_many(corpus.train.texts, corpus.train.label_lists, ids=corpus.train.ids)
        snapshot, before = Path(folder, "model", "snapshot.bin").stat().st_size, _right(model, corpus.test)
        for budget in budgets:
            size, _, _, loss = model.export(Path(folder, "export"), max_size=budget)
            with Classifier(Path(folder, "export")) as frozen:
                after = _right(frozen, corpus.test)
            reported = 100 * (loss.right_before - loss.right_after) if loss else ""
            sizes = snapshot / 1e6, size / 1e6
            print_row(corpus.name, method, budget or "", *sizes, before, after, before - after, reported)


def _right(model: Classifier, test: Split) -> float:
    """The percent of texts whose best label is a true one."""
    answers = zip(model.classify_many(test.texts).best, test.label_lists, strict=True)
    return 100 * statistics.fmean(best in labels for best, labels in answers)
