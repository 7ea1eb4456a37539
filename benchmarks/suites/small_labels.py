"""Labels of few documents: on an uneven corpus, and when one is new."""

import random
import statistics

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.corpora import Corpora, Corpus
from benchmarks.measuring import accuracy, trained

_EXAMPLES = 5


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("fudan"):
        ids = set((corpus.folder / "test_unseen_ids.txt").read_text(encoding="utf-8").splitlines())
        unseen = corpus.test.take([row for row, id in enumerate(corpus.test.ids) if id in ids])
        best = [label or "" for label in trained(corpus.train).classify_many(unseen.texts).best]
        macro = 100 * f1_score(unseen.labels, best, labels=sorted(set(unseen.labels)), average="macro")
        print(f"{corpus.name}, {len(best):,} unseen rows: {accuracy(best, unseen.labels):.2f}%, macro-F1 {macro:.1f}.")
    for corpus in corpora.each("fudan_small"):
        outcomes = [_as_new(corpus, label) for label in sorted(set(corpus.train.labels))]
        recall, loss = (100 * statistics.fmean(column) for column in zip(*outcomes, strict=True))
        print(f"{corpus.name}, a new label of {_EXAMPLES}: recall {recall:.1f}%; the others lose {loss:.2f} points.\n")


def _as_new(corpus: Corpus, label: str) -> tuple[float, float]:
    """Trains without the label and adds a few of its documents; gives its recall, and the others' loss of accuracy."""
    is_new, truth = np.array(corpus.train.labels) == label, np.array(corpus.test.labels)
    model = trained(corpus.train.take(np.flatnonzero(~is_new).tolist()))
    before = np.array(model.classify_many(corpus.test.texts).best) == truth
    for row in random.Random(0).sample(np.flatnonzero(is_new).tolist(), _EXAMPLES):
        model.add(corpus.train.texts[row], label)
    after = np.array(model.classify_many(corpus.test.texts).best) == truth
    return after[truth == label].mean(), before[truth != label].mean() - after[truth != label].mean()
