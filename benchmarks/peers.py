"""fastText and scikit-learn, each from Python strings to labels."""

import random
import re
import tempfile
from pathlib import Path

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer, Normalizer
from sklearn.svm import LinearSVC

from benchmarks.corpora import Corpus

# The best of the recipes on each public corpus. This choice helps the peer only.
_BEST_RECIPE = {
    "20news": "word 1-2",
    "banking77": "word + char",
    "clinc150": "word + char",
    "cooking": "word + char",
    "reuters": "word 1",
    "spamassassin": "word 1-2",
    "webkb": "word 1-2",
    "wisesight_th": "char 1-4",
}
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_WORD = re.compile(r"\w+")


def is_unspaced(texts: list[str]) -> bool:
    sample = "".join(text[:500] for text in texts[:: len(texts) // 200 + 1])
    return len(_UNSPACED.findall(sample)) > len(sample) / 4


class FastText:
    """Set for speed. Chinese and Thai get a blank between characters; other text is cut into lower-case words."""

    def __init__(self, corpus: Corpus) -> None:
        self._unspaced = is_unspaced(corpus.train.texts)
        self._labels = sorted(set(corpus.train.labels))
        number_of = {label: number for number, label in enumerate(self._labels)}
        rows = zip(corpus.train.labels, self.prepare(corpus.train.texts), strict=True)
        lines = [f"__label__{number_of[label]} {text}\n" for label, text in rows]
        random.Random(0).shuffle(lines)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            with path.open("w", encoding="utf-8") as file:
                file.writelines(lines)
            # With fewer than ten threads it leaves part of its matrix uninitialised.
            self._model = fasttext.train_supervised(
                str(path), dim=16, wordNgrams=2, epoch=25, lr=1.0, thread=12, verbose=0
            )
        self._label_of = {f"__label__{number}": label for label, number in number_of.items()}

    def prepare(self, texts: list[str]) -> list[str]:
        if self._unspaced:
            return [" ".join(text).replace("\n", " ") for text in texts]
        return [" ".join(_WORD.findall(text.lower())) for text in texts]

    def predict_prepared(self, prepared: list[str]) -> list[str]:
        return [self._label_of[labels[0]] for labels in self._model.predict(prepared)[0]]

    def predict(self, texts: list[str]) -> list[str]:
        return self.predict_prepared(self.prepare(texts))


class ScikitLearn:
    """Sublinear tf-idf and `LinearSVC`; for several labels, one against rest, always keeping the top label."""

    def __init__(self, corpus: Corpus) -> None:
        self.recipe = _BEST_RECIPE.get(corpus.name, "char 1-2" if is_unspaced(corpus.train.texts) else "word + char")
        self._binarizer = None if corpus.single_label else MultiLabelBinarizer()
        if self._binarizer is None:
            learner, targets = LinearSVC(), corpus.train.labels
        else:
            learner, targets = OneVsRestClassifier(LinearSVC()), self._binarizer.fit_transform(corpus.train.label_lists)
        self._pipeline = make_pipeline(_vectorizer(self.recipe), learner).fit(corpus.train.texts, targets)

    def predict(self, texts: list[str]) -> list[str]:
        return self._pipeline.predict(texts).tolist()

    def predict_several(self, texts: list[str]) -> list[list[str]]:
        scores = self._pipeline.decision_function(texts)
        accepted = (scores > 0) | (scores == scores.max(axis=1, keepdims=True))
        return [self._binarizer.classes_[np.flatnonzero(row)].tolist() for row in accepted]


def _vectorizer(recipe: str) -> object:
    if recipe == "word + char":
        in_words = TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5))
        return make_pipeline(make_union(_vectorizer("word 1-2"), in_words), Normalizer())
    return TfidfVectorizer(sublinear_tf=True, analyzer=recipe[:4], ngram_range=(1, int(recipe[-1])))
