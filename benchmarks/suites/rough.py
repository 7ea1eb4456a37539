"""`rough-knn`: the paper's experiment, a reduct beside all terms and as many top terms, and what reducing costs."""

import functools
import random
import sys
import tempfile
from pathlib import Path

from sklearn.metrics import f1_score

import fenlei
from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import accuracy, print_header, print_row, process, race, timed
from benchmarks.peers import ScikitLearn
from benchmarks.suites.flp import trained_as
from fenlei import Classifier
from fenlei.text.statistical import Statistical
from fenlei.text.words import Words

_FORMS: dict[str, dict[str, object]] = {
    "all 3,000 terms": {"reduct": False},
    "rough-knn": {},
    "the top 1,000": {"reduct": False, "terms": 1000},
    "bare reduct": {"reduct_terms": 0},
    "bare, equal frequency": {"reduct_terms": 0, "discretiser": "equal-frequency"},
    "bare, adaptive": {"reduct_terms": 0, "discretiser": "adaptive"},
    "faithful": {"faithful": True},
}
_PAPERS_FORMS = [{"faithful": faithful, "reduct": reduct} for faithful in (True, False) for reduct in (False, True)]


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("fudan_small"):
        papers_table(corpus)
        segmenting(corpus)
        reductions(corpus)
    for corpus in corpora.each("webkb"):
        reductions(from_raw_pages(corpus))
    for corpus in corpora.each("fudan"):
        cost(corpus)


def from_raw_pages(corpus: Corpus) -> Corpus:
    """The same split, with each page as fenlei reads it from its file."""
    text_of = {document.id: document.text for document in fenlei.read(corpus.folder / "raw")}
    train, test = (split._replace(texts=[text_of.get(id, "") for id in split.ids]) for split in corpus[2:])
    print(f"\n{sum(not text for text in train.texts + test.texts)} pages have no text.")
    return corpus._replace(train=train, test=test)


def reductions(corpus: Corpus) -> None:
    print_header(corpus.name, "terms", "accuracy", "speed, × all terms")
    models = [trained_as(corpus.train, method="rough-knn", **settings) for settings in _FORMS.values()]
    queries = [functools.partial(model.classify_many, corpus.test.texts, threads=1) for model in models]
    slow, quick = race(*queries[:2])
    for form, model, query, speed in zip(_FORMS, models, queries, [1.0, slow / quick, *[""] * 5], strict=True):
        print_row(form, _kept_terms(model), accuracy(query().best, corpus.test.labels), speed)


def papers_table(corpus: Corpus) -> None:
    """240 training and 60 test texts in 5 classes, as in the paper; the mean of ten draws."""
    print_header("settings", "terms", "macro-F1")
    draws = [_draw(corpus, random.Random(seed)) for seed in range(10)]
    for settings in _PAPERS_FORMS:
        terms = f1 = 0.0
        for train, test in draws:
            model = trained_as(train, method="rough-knn", **settings)
            best = list(map(str, model.classify_many(test.texts).best))
            f1 += 100 * f1_score(test.labels, best, labels=sorted(set(test.labels)), average="macro")
            terms += _kept_terms(model)
        print_row(settings, round(terms / len(draws)), f1 / len(draws))


def segmenting(corpus: Corpus) -> None:
    print_header("analyzer", "jieba's words found, %", "accuracy")
    ours, theirs = Statistical().fitted(corpus.train.texts), Words()
    found, wanted = (
        {(row, *place[1:]) for row, text in enumerate(corpus.test.texts[::4]) for place in analyzer._located(text)}
        for analyzer in (ours, theirs)
    )
    for analyzer, share in (("statistical", 100 * len(found & wanted) / len(wanted)), ("words", 100.0)):
        best = trained_as(corpus.train, method="rough-knn", analyzer=analyzer).classify_many(corpus.test.texts).best
        print_row(analyzer, share, accuracy(best, corpus.test.labels))


def cost(corpus: Corpus) -> None:
    """`fenlei train` as a whole: starting, reading, storing, counting, selecting, reducing and calibrating."""
    print_header("fenlei train, s", "peak MB", "accuracy", "scikit-learn's training, s")
    with tempfile.TemporaryDirectory() as folder:
        path, source = Path(folder, "model"), corpus.folder / "train.jsonl"
        seconds, peak = timed(process(sys.executable, "-m", "fenlei", "train", path, source, "--method", "rough-knn"))
        with Classifier(path) as model:
            right = accuracy(model.classify_many(corpus.test.texts).best, corpus.test.labels)
    print_row(seconds, peak // 10**6, right, timed(functools.partial(ScikitLearn, corpus))[0])


def _draw(corpus: Corpus, chance: random.Random) -> tuple[Split, ...]:
    labels = chance.sample(sorted(set(corpus.train.labels)), 5)

    def some(split: Split, count: int) -> Split:
        rows = ([row for row, own in enumerate(split.labels) if own == label] for label in labels)
        return split.take([row for own in rows for row in chance.sample(own, count)])

    return some(corpus.train, 48), some(corpus.test, 12)


def _kept_terms(model: Classifier) -> int:
    with model._inspecting() as (method, _):
        return method.space.known_terms
