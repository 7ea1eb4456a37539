"""The experiments of Yin et al.: small and large classes, and the time for 500 queries as the training set grows."""

import functools
import random
from collections import Counter

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import normalize

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import print_header, print_row, race
from fenlei import Classifier
from fenlei.features.counts import count_terms
from fenlei.features.space import Space
from fenlei.features.vectors import Vectors, weighted
from fenlei.text.analyzers import Analyzer
from fenlei.text.batch import Batch

_FORMS = {
    "flp": {"method": "flp"},
    "flp, faithful": {"method": "flp", "faithful": True},
    "knn, K = 9": {"method": "knn", "neighbours": 9},
}


def trained_as(split: Split, **settings: object) -> Classifier:
    model = Classifier(**settings)
    model.add_many(split.texts, split.labels, ids=split.ids)
    return model


class _ClusterKnn:
    """Our reading of the paper's peer: K = 9 among cluster centres, one for each ten documents of a class.

    The centres are those of one round of spherical k-means. Terms are fenlei's, weighted by tf-idf.
    """

    def __init__(self, split: Split) -> None:
        self._space, counts = Space.of(Analyzer(), count_terms(split.texts), selected=False)
        vectors, labels = self._weighted(counts), np.array(split.labels)
        self._labels, centres, owners = np.unique(labels), [], []
        for number, label in enumerate(self._labels):
            own = vectors[np.flatnonzero(labels == label)]
            nearest = (own @ own[::10].T).toarray().argmax(axis=1)
            centres.append(normalize(csr_array(np.eye(nearest.max() + 1, dtype=np.float32)[nearest].T) @ own))
            owners += [number] * centres[-1].shape[0]
        self._centres, self._owners = vstack(centres).T.tocsr(), np.eye(len(self._labels))[owners]

    def _weighted(self, counts: Vectors) -> csr_array:
        offsets, terms, values = weighted(counts, "smooth-tf-idf", self._space.idf(counts.terms, "smooth-tf-idf"))
        return csr_array((values, terms, offsets.astype(np.int32)), (len(offsets) - 1, self._space.known_terms))

    def predict(self, texts: list[str]) -> list[str]:
        counts = self._space.counts(Batch.of(texts), np.empty(len(texts), np.uint8))
        cosines = (self._weighted(counts) @ self._centres).toarray()
        cosines[cosines < np.partition(cosines, -9)[:, -9:-8]] = 0
        return self._labels[(cosines @ self._owners).argmax(axis=1)].tolist()


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("fudan"):
        scores(corpus)
        times(corpus)


def scores(corpus: Corpus) -> None:
    print_header("classes", "method", "precision", "recall", "macro-F1")
    sizes = Counter(corpus.train.labels)
    for name, (least, most) in {"small": (0, 99), "large": (1001, np.inf)}.items():
        train, test = (
            split.take([row for row, label in enumerate(split.labels) if least <= sizes[label] <= most])
            for split in (corpus.train, corpus.test)
        )
        labels = sorted(set(train.labels))
        for form in [*_FORMS, "cluster KNN"]:
            if form in _FORMS:
                best = trained_as(train, **_FORMS[form]).classify_many(test.texts).best
            else:
                best = _ClusterKnn(train).predict(test.texts)
            figures = precision_recall_fscore_support(test.labels, list(map(str, best)), labels=labels, average="macro")
            print_row(f"{len(labels)} {name}", form, *(100 * figure for figure in figures[:3]))


def times(corpus: Corpus) -> None:
    """All sizes take turns in one race, so that their ratio is fair."""
    chance = random.Random(0)
    rows = chance.sample(range(len(corpus.train.ids)), len(corpus.train.ids))
    queries = chance.sample(corpus.test.texts, 500)
    splits = [corpus.train.take(rows[:size]) for size in (1000, 3000, len(rows))]
    print_header("ms for 500 queries", *(f"{len(split.ids)} documents" for split in splits), "growth")
    for form in ("flp", "knn, K = 9", "cluster KNN"):
        if form in _FORMS:
            sides = [
                functools.partial(trained_as(split, **_FORMS[form]).classify_many, queries, threads=1)
                for split in splits
            ]
        else:
            sides = [functools.partial(_ClusterKnn(split).predict, queries) for split in splits]
        seconds = race(*sides)
        print_row(form, *(1e3 * one for one in seconds), seconds[-1] / seconds[0])
