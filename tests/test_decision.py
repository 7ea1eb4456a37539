"""Several labels, hierarchies, abstention and explanations, for every method."""

import random

import numpy as np
import pytest

from fenlei import Classifier, InputError, NotFoundError, SettingsError
from fenlei.fitting.thresholding import for_precision, percentiles
from fenlei.settings import METHODS
from tests.samples import topic_corpus

every_method = pytest.mark.parametrize("method", METHODS)


def mixtures(size, *, seed=0, signal=0.8, labels=4):
    """Texts made of one topic's words or of two."""
    texts, names = topic_corpus(2 * size, seed=seed, signal=signal, labels=labels)
    chance = random.Random(seed)
    parts = [chance.sample(range(2 * size), chance.choice([1, 2])) for _ in range(size)]
    return [" ".join(texts[row] for row in rows) for rows in parts], [
        sorted({names[row] for row in rows}) for rows in parts
    ]


def precision_and_recall(model, texts, label_lists):
    answers = model.classify_many(texts).accepted
    hits = sum(len(set(answer) & set(labels)) for answer, labels in zip(answers, label_lists, strict=True))
    return hits / sum(map(len, answers)), hits / sum(map(len, label_lists))


def trained(texts, labels, **settings):
    model = Classifier(**settings)
    model.add_many(texts, labels)
    return model


@every_method
def test_data_with_several_labels_makes_a_multi_label_model(method):
    model = trained(*mixtures(400), method=method)
    assert model.settings.multi_label
    assert min(precision_and_recall(model, *mixtures(300, seed=1))) > 0.85
    for prediction in model.classify_many(mixtures(50, seed=1)[0]):
        probabilities = [prediction.probabilities[label] for label in prediction.labels]
        assert prediction.labels[0] == prediction.label
        assert probabilities == sorted(probabilities, reverse=True)
        assert all(
            probability >= model.thresholds[label] - 1e-6
            for label, probability in zip(prediction.labels[1:], probabilities[1:], strict=True)
        )


def test_several_labels_in_a_single_label_model_are_a_clear_error_with_a_way_out():
    model = trained(*topic_corpus(20))
    with pytest.raises(InputError, match=r"2 labels.*multi_label=true"):
        model.add("x", ["a", "b"])
    model.configure(multi_label=True)
    model.add("x", ["a", "b"])
    assert sorted(model.classify("x").labels) == ["a", "b"]
    with pytest.raises(SettingsError, match="several labels"):
        model.configure(multi_label=False)
    assert model.remove_label("a") == 1
    assert model.classify("x").labels == ["b"]


def test_no_accepted_label_is_under_min_confidence():
    predictions = trained(*mixtures(400, signal=0.2), min_confidence=0.9).classify_many(
        mixtures(200, signal=0.2, seed=1)[0]
    )
    assert 0.9 <= min(one.probabilities[label] for one in predictions for label in one.labels) < 0.93


def test_a_correction_gives_exactly_its_labels():
    texts, labels = mixtures(200)
    model = trained(texts, labels, method="bayes")
    model.correct(texts[0], ["topic3", "new"])
    model.correct(texts[1], [])
    predictions = model.classify_many(texts[:2])
    assert (predictions.accepted, predictions.reasons) == ([["new", "topic3"], []], [None, "no label applies"])


def test_the_best_label_is_kept_unless_the_model_knows_texts_of_none():
    texts, labels = mixtures(300)
    background, _ = topic_corpus(140, signal=0, seed=5)
    model = trained(texts, labels)
    assert None not in model.classify_many(background[100:]).best
    model.add_many(background[:100], [[]] * 100)
    assert model.classify_many(background[100:]).reasons.count("no label applies") > 35


def test_a_model_of_unlabelled_texts_alone_can_gain_and_lose_a_label():
    model = trained(topic_corpus(50)[0], [[]] * 50, multi_label=True)
    id = model.add("元宇宙", ["new"])
    assert model.classify("元宇宙").label == "new"
    model.remove(id)
    assert model.classify("元宇宙").label is None


@pytest.mark.parametrize(("setting", "place"), [("target_precision", 0), ("target_recall", 1)])
def test_thresholds_reach_the_precision_or_recall_asked(setting, place):
    training, testing = mixtures(2000, signal=0.12), mixtures(2000, signal=0.12, seed=1)
    assert precision_and_recall(trained(*training), *testing)[place] < 0.93
    assert precision_and_recall(trained(*training, **{setting: 0.96}), *testing)[place] == pytest.approx(0.96, abs=0.02)


def test_a_percentile_threshold_is_the_score_at_that_rank():
    scores = np.array([[0.9, 0], [0.1, 0], [0.5, 0], [0.7, 0], [0.3, 0.6], [2, 0.4]], np.float32)
    truth = np.array([[1, 0], [1, 0], [1, 0], [1, 0], [1, 1], [0, 1]], bool)
    assert percentiles(scores, truth, ["a", "b"], 80).own == pytest.approx({"a": 0.3, "b": 0.4})
    assert percentiles(scores, truth, ["a", "b"], 40).own == pytest.approx({"a": 0.7, "b": 0.6})


def test_a_higher_percentile_trades_precision_for_recall():
    low, high = (
        precision_and_recall(
            trained(*mixtures(500, signal=0.2), thresholds="percentile", percentile=s),
            *mixtures(500, signal=0.2, seed=1),
        )
        for s in (60, 98)
    )
    assert low[0] > high[0]
    assert low[1] < high[1]


def test_a_precision_cut_never_splits_a_tie():
    assert for_precision(np.array([3.0, 2, 2, 1]), np.array([True, True, False, True]), 0.9, otherwise=9) == 3


def test_hundreds_of_labels_keep_the_weights_sparse(tmp_path):
    texts, labels = topic_corpus(1500, labels=500, signal=0.9, length=6)
    with trained(texts, labels, path=tmp_path, subwords=False):
        terms = len({text[at : at + size] for text in texts for at in range(0, len(text), 7) for size in (6, 13)})
        assert (tmp_path / "snapshot.bin").stat().st_size < terms * 500 * 4 / 4


PATHS = {"topic0": "sport/ball/foot", "topic1": "sport/other", "topic2": "finance/other", "topic3": "finance"}


def tree_model(**settings):
    texts, labels = topic_corpus(400, signal=0.4)
    return trained(texts, [PATHS[label] for label in labels], **settings)


@every_method
def test_answers_in_a_hierarchy_are_consistent_and_as_deep_as_is_sure(method):
    model, (texts, labels) = tree_model(hierarchy="/", method=method), topic_corpus(200, signal=0.4, seed=1)
    predictions = model.classify_many(texts + topic_corpus(200, signal=0.05, seed=2)[0])
    assert np.mean([best == PATHS[label] for best, label in zip(predictions.best, labels, strict=False)]) > 0.85
    for prediction in filter(lambda one: one.label, predictions):
        path, probabilities = prediction.label.split("/"), prediction.probabilities
        assert prediction.labels == ["/".join(path[:depth]) for depth in range(len(path), 0, -1)]
        assert probabilities["sport"] + probabilities["finance"] == pytest.approx(1)
        assert probabilities["sport"] == pytest.approx(probabilities["sport/ball"] + probabilities["sport/other"])
        assert prediction.confidence >= 0.5 - 1e-6
        assert all(
            value < 0.5 + 1e-6 for name, value in probabilities.items() if name.startswith(prediction.label + "/")
        )


def test_it_stops_at_the_parent_when_no_child_is_sure_unless_a_leaf_is_forced():
    model = trained(
        ["球赛 足球", "球赛 篮球", "球赛 排球", "股市"], ["体育/足", "体育/篮", "体育/排", "财经/股"], hierarchy="/"
    )
    assert model.classify_many(["球赛", "球赛 篮球"]).best == ["体育", "体育/篮"]
    assert model.explain("球赛").label.startswith("体育/")
    model.configure(child_confidence=0)
    assert model.classify("球赛").label.startswith("体育/")


def test_without_the_flag_a_slash_is_a_character():
    prediction = tree_model().classify(topic_corpus(1, signal=1)[0][0])
    assert (prediction.labels, set(prediction.probabilities)) == (["sport/ball/foot"], set(PATHS.values()))


def test_several_labels_in_a_hierarchy_bring_their_ancestors():
    texts, labels = mixtures(400)
    model = trained(texts, [[PATHS[label] for label in own] for own in labels], hierarchy="/")
    both = " ".join(topic_corpus(3, signal=1, seed=1)[0][1:])
    assert set(model.classify(both).labels) == {"sport/other", "finance/other", "sport", "finance"}


@every_method
def test_it_abstains_exactly_below_min_confidence(method):
    model, (texts, _) = trained(*topic_corpus(400, signal=0.2), method=method), topic_corpus(300, signal=0.15, seed=1)
    confidences = np.array(model.classify_many(texts).confidences, float)
    least = float(np.nanmedian(confidences)) - 1e-4
    model.configure(min_confidence=least)
    unsure = np.array([reason == "low confidence" for reason in model.classify_many(texts).reasons])
    clear = np.abs(confidences - least) > 1e-5
    assert unsure.any()
    np.testing.assert_array_equal(unsure[clear], (confidences < least)[clear])


def test_it_abstains_enough_to_reach_a_target_precision():
    model, (texts, labels) = (
        trained(*topic_corpus(3000, signal=0.12), target_precision=0.95),
        topic_corpus(3000, signal=0.12, seed=1),
    )
    right = [best == label for best, label in zip(model.classify_many(texts).best, labels, strict=True) if best]
    assert 1000 < len(right) < 2800
    assert np.mean(right) == pytest.approx(0.95, abs=0.025)


@every_method
def test_an_explanation_points_into_the_text_as_given_and_names_the_nearest(method):
    model, (texts, labels) = Classifier(method=method), topic_corpus(200)
    model.add_many(texts, labels, ids=range(200))
    text = "ﬁ\u0301 \U0001f600  " + texts[5].upper()
    explanation = model.explain(text)
    assert explanation.label == explanation.prediction.label == labels[5]
    assert all(text[one.start : one.end] == one.text for one in explanation.passages)
    own_words = {word for one in topic_corpus(400, signal=1)[0][1::4] for word in one.upper().split()}
    assert any(word in own_words or len(word) < 6 for word in explanation.strongest(1)[0].text.split())
    assert explanation.neighbours[0].id == "5"
    assert "".join(part for part, _ in explanation.shaded(1000)) == text


@pytest.mark.parametrize("method", ["centroid", "bayes", "maxent", "perceptron"])
def test_in_a_linear_method_the_passages_add_up_to_the_score(method):
    model, (texts, _) = trained(*topic_corpus(200), method=method), topic_corpus(4, seed=1)
    texts = [*texts, texts[0][1:] + "s " + texts[0]]
    passages = [sum(one.weight for one in model.explain(text, label="topic2").passages) for text in texts]
    rest = model.raw_scores(texts)[:, 2] - passages
    assert np.ptp(passages) > 0.01
    assert np.ptp(rest) < 1e-4 * np.ptp(passages)


def test_in_the_default_method_the_passages_add_up_to_the_score_less_a_share_of_the_priors():
    model, (texts, _) = trained(*topic_corpus(199)), topic_corpus(2, seed=1)
    bases = np.array(
        [
            [model.explain(text, label=label).base for label in model.label_counts]
            for text in (texts[0], "x" + texts[1] * 3)
        ]
    )
    shares = (bases[0] + 1) / (bases[1] + 1)
    assert np.abs(bases + 1).max() < 0.2
    assert shares == pytest.approx(shares[0], rel=0.01)


def test_an_unknown_text_or_label_has_no_explanation():
    model = trained(*topic_corpus(20))
    assert (model.explain("").passages, model.explain("Привет").prediction.reason) == ([], "no known terms")
    with pytest.raises(NotFoundError):
        model.explain("x", label="absent")
