"""The methods of the vector space: accuracy, speed beside scikit-learn, and the cost of a change."""

import functools
import statistics
from collections.abc import Callable

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import LabelBinarizer, normalize
from threadpoolctl import threadpool_limits

from benchmarks.corpora import Corpora, Corpus
from benchmarks.measuring import accuracy, print_header, print_row, race, timed
from fenlei import Classifier

_TIMED_CHARACTERS = 1_000_000


class _Centroids:
    """`NearestCentroid` has no cosine, and makes the corpus dense while it fits. This is quicker in both."""

    def fit(self, vectors, labels):
        self.centroids = np.ascontiguousarray(normalize(vectors.T @ LabelBinarizer().fit_transform(labels), axis=0))
        self.labels = np.unique(labels)

    def predict(self, vectors):
        return self.labels[(vectors @ self.centroids).argmax(axis=1)]


_TWINS: dict[str, Callable[[], object]] = {
    "centroid": _Centroids,
    "bayes": functools.partial(MultinomialNB, alpha=0.01),
    "knn": functools.partial(KNeighborsClassifier, 15, metric="cosine", weights="distance"),
    "maxent": functools.partial(SGDClassifier, "log_loss"),
    "perceptron": Perceptron,
}


def run(corpora: Corpora) -> None:
    print_header(
        "corpus",
        "method",
        "accuracy",
        "training, × scikit-learn",
        "µs a text",
        "× scikit-learn",
        "change and query, in queries",
    )
    for method in _TWINS:
        with Classifier(method=method) as warm_up:
            warm_up.add_many(["one text", "another", "one more"], ["a", "b", "a"])
    for corpus in corpora.each("fudan_small", "20news", "thucnews_titles"):
        _measure(corpus)


def _measure(corpus: Corpus) -> None:
    train, test = corpus.train, corpus.test
    vectorizer = TfidfVectorizer(
        analyzer="word" if corpus.name == "20news" else "char", ngram_range=(1, 2), sublinear_tf=True
    )
    vectorizing, vectors = timed(lambda: vectorizer.fit_transform(train.texts))
    texts = test.texts[:: sum(map(len, test.texts)) // _TIMED_CHARACTERS + 1]
    for method, new_twin in _TWINS.items():
        model, twin = Classifier(method=method), new_twin()
        twin_training = vectorizing + timed(functools.partial(twin.fit, vectors, train.labels))[0]
        training, _ = timed(functools.partial(model.add_many, train.texts, train.labels))
        right = accuracy(model.classify_many(test.texts).best, test.labels)
        with threadpool_limits(1):
            ours, theirs = race(
                lambda model=model: model.classify_many(texts, threads=1).best,
                lambda twin=twin: twin.predict(vectorizer.transform(texts)),
                seconds=1,
            )
        speeds = twin_training / training, 1e6 * ours / len(texts), theirs / ours
        print_row(corpus.name, method, right, *speeds, _change_cost(model, corpus))


def _change_cost(model: Classifier, corpus: Corpus) -> float:
    """The median time of one `add` and a `classify`, over that of a `classify` alone. No text is used twice."""
    rows, alone, changed = range(0, len(corpus.test.texts) - 2, len(corpus.test.texts) // 150), [], []
    for row in rows:
        first, added, second = corpus.test.texts[row : row + 3]
        alone.append(timed(functools.partial(model.classify, first))[0])
        adding, _ = timed(functools.partial(model.add, added, corpus.test.label_lists[row + 1]))
        changed.append(adding + timed(functools.partial(model.classify, second))[0])
    return statistics.median(changed) / statistics.median(alone)
