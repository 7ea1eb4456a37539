"""`suffix`: its size and speed, its two votes, and the three tables of its paper."""

import dataclasses
import functools
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import accuracy, print_header, print_row, process, race, timed
from fenlei import Classifier
from fenlei.compute.threads import thread_map
from fenlei.fitting.scoring import score_batch
from fenlei.text.batch import Batch

_TIMED_CHARACTERS = 1_200_000
_KS = (1, 2, 3, 5, 7, 10, 15, 30)
_SIZES = {"up to 30": range(31), "31 to 60": range(31, 61), "over 60": range(61, 10**9)}
_FEATURES = (1000, 2000, 3000, 4000, 5000)
_TEXTS_AT_ONCE, _MOST_OF_A_CLASS = 20, 60


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("fudan_small", "fudan"):
        print(f"\n### {corpus.name}")
        with tempfile.TemporaryDirectory() as folder, index_size(corpus, Path(folder) / "model") as model:
            speed(model, corpus)
            answers = votes(model, corpus)
            if corpus.name == "fudan":
                by_class_size(model, corpus, answers)
        if corpus.name == "fudan_small":
            against_words(corpus)
            fixed_and_changing(corpus)


def index_size(corpus: Corpus, path: Path) -> Classifier:
    """Train in a process of its own, whose peak memory the system reports."""
    train = ("train", path, corpus.folder / "train.jsonl", "--method", "suffix")
    seconds, peak = timed(process(sys.executable, "-m", "fenlei", *train))
    print_header("million characters", "fenlei train, s", "peak memory, GB", "folder, GB")
    folder = sum(file.stat().st_size for file in path.iterdir())
    print_row(sum(map(len, corpus.train.texts)) / 1e6, seconds, peak / 1e9, folder / 1e9)
    return Classifier(path)


def speed(model: Classifier, corpus: Corpus) -> None:
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    twin = KNeighborsClassifier(15, metric="cosine", weights="distance")
    twin.fit(vectorizer.fit_transform(corpus.train.texts), corpus.train.labels)
    texts = corpus.test.texts[:: sum(map(len, corpus.test.texts)) // _TIMED_CHARACTERS + 1]
    with threadpool_limits(1):
        ours, theirs = race(
            lambda: model.classify_many(texts, threads=1).best, lambda: twin.predict(vectorizer.transform(texts))
        )
    print_header("texts", "ms a text", "scikit-learn's KNN, ms a text", "× scikit-learn")
    print_row(len(texts), 1e3 * ours / len(texts), 1e3 * theirs / len(texts), theirs / ours)


def votes(model: Classifier, corpus: Corpus) -> dict[str, list[str]]:
    """Tune each vote's K by leaving out one training document at a time. Returns each row's test answers."""
    choices = [(vote, k) for vote in ("sum", "balanced") for k in _KS]
    left_out = _answers(model, corpus.train, choices, leave_out=True)
    tuning = {choice: _macro_f1(answers, corpus.train.labels) for choice, answers in left_out.items()}
    rows = {
        "summed vote, K tuned": max(choices[: len(_KS)], key=tuning.get),
        "balanced vote, K tuned": max(choices[len(_KS) :], key=tuning.get),
        "defaults": (model.settings.suffix_vote, model.settings.suffix_neighbours),
        "summed vote, K = 15": ("sum", 15),
    }
    tested = _answers(model, corpus.test, list(set(rows.values())), leave_out=False)
    print_header("vote", "K", "macro-F1, left out", "accuracy", "macro-F1")
    for name, choice in rows.items():
        answers, truth = tested[choice], corpus.test.labels
        print_row(name, choice[1], tuning[choice], accuracy(answers, truth), _macro_f1(answers, truth))
    return {name: tested[choice] for name, choice in rows.items()}


def _answers(model: Classifier, split: Split, choices: list[tuple[str, int]], *, leave_out: bool) -> dict:
    """Each vote's answers, from cosines that are worked out once."""
    settings = [model.settings.changed({"suffix_vote": vote, "suffix_neighbours": k}) for vote, k in choices]
    with model._inspecting() as (method, fetch):
        keys = method.members.keys[: method.members.count].tolist()
        place_of = {document.id: place for place, document in enumerate(fetch(keys))}

        def best(start: int) -> list:
            ids, texts = (column[start : start + _TEXTS_AT_ONCE] for column in (split.ids, split.texts))
            cosines = method.cosines(Batch.of(texts), np.empty(len(texts), np.uint8))
            if leave_out:
                cosines[range(len(ids)), [place_of[id] for id in ids]] = 0
            return [method.ballots(cosines, one).totals(method.members, len(ids)).argmax(1) for one in settings]

        columns = np.hstack(thread_map(best, range(0, len(split.ids), _TEXTS_AT_ONCE)))
        return dict(zip(choices, np.array(method.labels)[columns].tolist(), strict=True))


def _macro_f1(answers: list[str], truth: list[str]) -> float:
    return 100 * float(f1_score(truth, answers, average="macro"))


def by_class_size(model: Classifier, corpus: Corpus, answers: dict[str, list[str]]) -> None:
    """The paper's table 1: the mean of the classes' accuracies. The paper's form is slow, so it takes a sample."""
    sizes, truth = model.label_counts, np.array(corpus.test.labels)
    rows_of = {label: np.flatnonzero(truth == label) for label in sizes}
    rows_of = {label: rows[:: -(-len(rows) // _MOST_OF_A_CLASS)].tolist() for label, rows in rows_of.items()}
    groups = {name: [label for label in sizes if sizes[label] in span] for name, span in _SIZES.items()}
    sample = [row for rows in rows_of.values() for row in rows]
    with model._inspecting() as (method, _):
        # The index is the same for both forms, and no probabilities are needed.
        faithful = dataclasses.replace(method, settings=method.settings.changed({"faithful": True}))
        scores, *_ = score_batch(faithful, Batch.of([corpus.test.texts[row] for row in sample]))
        papers = dict(zip(sample, np.array(method.labels)[scores.argmax(1)].tolist(), strict=True))
    print_header("training documents a class", *(f"{name} ({len(labels)} classes)" for name, labels in groups.items()))
    for name, given in {"faithful": papers, **answers}.items():
        right = {label: 100 * statistics.fmean(given[row] == label for row in rows) for label, rows in rows_of.items()}
        print_row(name, *(statistics.fmean(map(right.get, labels)) for labels in groups.values()))


def against_words(corpus: Corpus) -> None:
    """The paper's table 2."""

    def score(**settings: object) -> float:
        return accuracy(_trained(corpus, **settings).classify_many(corpus.test.texts).best, corpus.test.labels)

    print_header("knn, by the number of terms", *map(str, _FEATURES), "all")
    for analyzer in ("ngrams", "words"):
        selected = [score(**_selecting(analyzer, terms)) for terms in _FEATURES]
        print_row(analyzer, *selected, score(method="knn", analyzer=analyzer))
    print_header("suffix", "accuracy")
    print_row("defaults", score(method="suffix"))
    print_row("faithful", score(method="suffix", faithful=True))
    print_row("faithful, but p = 0", score(method="suffix", faithful=True, suffix_power=0))
    print_row("faithful, but whole documents", score(method="suffix", faithful=True, suffix_space="strings"))


def fixed_and_changing(corpus: Corpus) -> None:
    """The paper's table 3. With selected terms, only a rebuild makes a new document's own terms count."""
    print_header("ms a text", "fixed", "after an add", "after an add and a rebuild")
    for name, settings in {
        "knn, 5000 words": _selecting("words", 5000),
        "knn, 5000 ngrams": _selecting("ngrams", 5000),
        "suffix, faithful": {"method": "suffix", "faithful": True},
        "suffix": {"method": "suffix"},
    }.items():
        model, test = _trained(corpus, **settings), corpus.test
        model.classify(test.texts[0])
        times: list[list[float]] = []
        for row in range(0, len(test.texts) - 2, len(test.texts) // 100):
            first, added, second = test.texts[row : row + 3]
            fixed, _ = timed(functools.partial(model.classify, first))
            adding, _ = timed(functools.partial(model.add, added, test.label_lists[row + 1]))
            times.append([1e3 * fixed, 1e3 * (adding + timed(functools.partial(model.classify, second))[0])])
        fixed, changing = np.mean(times[1:], axis=0).tolist()  # The first add loads kernels.
        print_row(name, fixed, changing, "no need" if "suffix" in name else changing + 1e3 * timed(model.rebuild)[0])


def _selecting(analyzer: str, terms: int) -> dict[str, object]:
    return {"method": "knn", "analyzer": analyzer, "selection": "information-gain", "terms": terms, "per_label": False}


def _trained(corpus: Corpus, **settings: object) -> Classifier:
    model = Classifier(**settings)
    model.add_many(corpus.train.texts, corpus.train.labels, ids=corpus.train.ids)
    return model
