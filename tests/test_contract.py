"""What every method must do."""

import random

import numpy as np
import pytest

from fenlei import Classifier
from fenlei.settings import METHODS
from tests.samples import accuracy, topic_corpus

EXACT = {"suffix", "knn", "centroid", "bayes", "flp"}
FORMS = {name: {"method": name} for name in METHODS} | {"lsa": {"method": "linear", "concepts": "lsa"}}
NEVER_REFIT = {"refit_share": 100}


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


def trained(form, path=None, size=200, **settings):
    model = Classifier(path, **form, **settings)
    model.add_many(*topic_corpus(size), ids=range(size))
    return model


@pytest.mark.parametrize("han", [False, True])
def test_it_learns_separable_topics(form, han):
    model = Classifier(**form)
    model.add_many(*topic_corpus(200, han=han))
    assert accuracy(model, *topic_corpus(200, seed=1, han=han)) >= 0.9


def test_scores_are_by_sorted_label_and_alike_for_one_text_and_many(form):
    model, (texts, _) = trained(form), topic_corpus(20, seed=1)
    scores = model.raw_scores(texts)
    assert scores.shape == (20, 4)
    assert [sorted(model.label_counts)[column] for column in scores.argmax(1)] == model.classify_many(texts).best
    np.testing.assert_allclose(scores, np.vstack([model.raw_scores([text]) for text in texts]), atol=1e-6)
    for text in [*texts, "", "Привет"]:
        assert model.classify(text) == model.classify_many([text])[0]


def test_order_of_input_and_threads_change_nothing(form):
    rows = list(zip(*topic_corpus(200, signal=0.2), strict=True))
    probes, _ = topic_corpus(2000, seed=1, signal=0.2)
    results = []
    for threads, order in enumerate(
        [sorted(rows, key=lambda row: row[1]), rows[::-1], random.Random(0).sample(rows, 200)], 1
    ):
        model = Classifier(**form)
        model.add_many(*zip(*order, strict=True))
        results.append(model.classify_many(probes, threads=threads).probabilities)
    rounding = 1e-6 if "concepts" in form else 0  # How BLAS rounds depends on a batch's size.
    np.testing.assert_allclose(results[1:], [results[0]] * 2, rtol=0, atol=rounding)


def test_a_new_word_under_a_new_label_counts_at_once_and_goes_with_its_document(form):
    model = trained(form)
    id = model.add("元宇宙", "新闻")
    assert model.classify("元宇宙").label == "新闻"
    model.remove(id)
    assert "新闻" not in model.classify("元宇宙").probabilities


def test_another_opening_reaches_the_same_state(form, tmp_path):
    probes, _ = topic_corpus(30, seed=1)
    with trained(form, tmp_path / "m", **NEVER_REFIT) as model:
        for number, (text, label) in enumerate(zip(*topic_corpus(45, labels=6, seed=2), strict=True)):
            model.add(text, label)
            model.remove(number)
            model.classify(text)
        with Classifier(tmp_path / "m") as other:
            np.testing.assert_allclose(other.raw_scores(probes), model.raw_scores(probes), atol=1e-6)


def test_any_history_stays_with_a_fresh_build(form):
    model, chance = trained(form, **NEVER_REFIT), random.Random(0)
    for number, (text, label) in enumerate(zip(*topic_corpus(60, labels=5, seed=2), strict=True)):
        model.add(text, label, weight=chance.choice([1, 1, 2]))
        model.remove(number)
    model.relabel(100, "topic0")
    model.remove_label("topic3")
    fresh = Classifier(**form)
    fresh.add_documents(list(model.documents()))
    probes = topic_corpus(200, labels=3, seed=1)
    if form["method"] in EXACT:
        np.testing.assert_allclose(model.raw_scores(probes[0]), fresh.raw_scores(probes[0]), rtol=1e-5, atol=1e-5)
    else:
        assert accuracy(model, *probes) >= accuracy(fresh, *probes) - 0.03
    model.rebuild()
    np.testing.assert_array_equal(model.raw_scores(probes[0]), fresh.raw_scores(probes[0]))


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["股票", "足球"], ["a", "b"]),
        (["股票", "基金"], ["a", "a"]),
        (["股票", "股票"], ["a", "b"]),
        (["", " "], ["a", "b"]),
        (["股票", "基金", "债券", "啊" * 1_000_000], ["a", "a", "a", "b"]),
    ],
    ids=["two documents", "one class", "one text twice", "no terms", "a million times"],
)
def test_degenerate_corpora_give_finite_scores(form, texts, labels):
    model = Classifier(**form)
    model.add_many(texts, labels)
    predictions = model.classify_many([*texts, "", "\0\ud800", "a" * 100_000])
    assert np.isfinite(predictions.scores).all()
    np.testing.assert_allclose(predictions.probabilities.sum(axis=1), 1)


def test_it_abstains_on_empty_and_wholly_unknown_text(form):
    predictions = trained(form).classify_many(["", " \n\u3000", "Привет, мир!"])
    assert predictions.best == [None] * 3
    assert predictions.reasons == ["empty text", "empty text", "no known terms"]


def test_a_correction_sticks_against_its_copies_and_teaches_the_method(form, tmp_path):
    (text, other, *_), _ = topic_corpus(2)
    with trained(form, tmp_path, min_confidence=0.9) as model:
        model.add_many([text] * 15, ["topic0"] * 15, ids=range(1000, 1015))
        before = model.raw_scores([text])[0]
        model.relabel(0, "topic2")
        after = model.raw_scores([text])[0]
        assert after[2] - after[0] > before[2] - before[0]
        model.rebuild()
    with Classifier(tmp_path) as model:
        [prediction] = model.classify_many([other, text])[1:]
        assert (prediction.label, prediction.labels, prediction.confidence) == ("topic2", ["topic2"], 1)
        model.remove(0)
        assert model.classify_many([text]).guesses[0][0] == "topic0"
