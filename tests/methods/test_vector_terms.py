"""Analyzers, selection, the faithful forms, and `info --terms`."""

import json
from math import log

import numpy as np
import pytest
from scipy.sparse import csr_array

from fenlei import Classifier, FenleiError
from fenlei.features.selection import CountTable
from fenlei.settings.vector import SELECTIONS
from tests.samples import accuracy, topic_corpus

METHODS = ["linear", "knn", "centroid", "bayes", "maxent", "perceptron"]

# Six documents by three terms. The first two are of label 0, the next three of label 1, the last of label 2.
# Term 0 occurs 3, 1 and 0 times under the labels, in 2, 1 and 0 documents. The labels have 4, 6 and 2 occurrences.
COUNTS = [[2, 0, 0], [1, 1, 0], [1, 0, 1], [0, 2, 0], [0, 1, 1], [0, 0, 2]]
TABLE = CountTable(csr_array(np.array(COUNTS, np.float32)), csr_array(np.eye(3, dtype=np.float32)[[0, 0, 1, 1, 1, 2]]))
PRIORS = [2 / 6, 3 / 6, 1 / 6]
LIKELIHOODS = [4 / 7, 2 / 9, 1 / 5]  # (1 + count) / (3 + occurrences); over all labels it is 5/15.
FIRST_TERM = {
    "mutual-information": [log(p / (5 / 15)) for p in LIKELIHOODS],
    "entropy": [p * log(3 * p) for p in (4 / 7, 2 / 7, 1 / 7)],
    "kl-distance": [prior * p * log(p / (5 / 15)) for prior, p in zip(PRIORS, LIKELIHOODS, strict=True)],
    "cross-entropy": [1 / 2 * 2 / 3 * log(2), 1 / 2 * 1 / 3 * log(2 / 3), 0],
    "information-gain": [2 / 6 * log(2), 1 / 6 * log(2 / 3) + 2 / 6 * log(4 / 3), 1 / 6 * log(2)],
    "weight-of-evidence": [
        prior / 2 * abs(log(odds / prior_odds))
        for prior, odds, prior_odds in zip(PRIORS, (3 / 2, 2 / 3, 1 / 4), (3 / 5, 4 / 4, 2 / 6), strict=True)
    ],
    "chi-square": [
        (a + c) / 6 * 6 * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))
        for a, b, c, d in [(2, 1, 0, 3), (1, 2, 2, 1), (0, 3, 1, 2)]
    ],
    "document-frequency": [2, 1, 0],
}


@pytest.mark.parametrize("name", SELECTIONS)
def test_each_score_matches_a_table_worked_by_hand(name):
    expected = FIRST_TERM[name]
    np.testing.assert_allclose(TABLE.scores(name)[TABLE.terms == 0], expected[:2])
    assert TABLE.overall_scores(name)[0] == pytest.approx((max if name == "mutual-information" else sum)(expected))


def trained(method, texts, labels, **settings):
    model = Classifier(method=method, **settings)
    model.add_many(texts, labels)
    return model


@pytest.mark.parametrize("per_label", [False, True])
@pytest.mark.parametrize("name", SELECTIONS[:-1])
def test_selection_keeps_the_telling_terms_and_drops_the_rest(name, per_label):
    texts = [f"{word} {number} common" for word in ("cat", "dog") for number in range(6)]
    settings = {"analyzer": "words", "merge_numbers": False, "stop_list": False, "per_label": per_label}
    model = trained("centroid", texts, ["a"] * 6 + ["b"] * 6, selection=name, terms=2 - per_label, **settings)
    assert model.classify_many(["cat", "dog", "common", "3"]).best == ["a", "b", None, None]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("settings", [{"selection": "chi-square", "terms": 30}, {"analyzer": "words"}], ids=str)
def test_every_method_learns_and_follows_changes_with_selection_or_words(method, settings, tmp_path):
    with Classifier(tmp_path / "m", method=method, **settings) as model:
        ids = model.add_many(*topic_corpus(200))
        model.remove(ids[0])
        model.add("zebra crossing", "topic0")
        probes, labels = topic_corpus(100, seed=1)
        assert accuracy(model, probes, labels) >= 0.9
        assert model.classify("zebra").label == (None if "selection" in settings and method != "linear" else "topic0")
        assert np.isfinite(model.raw_scores(["", "zebra", "\0\ud800"])).all()
        np.testing.assert_allclose(Classifier(tmp_path / "m").raw_scores(probes), model.raw_scores(probes), atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_terms_that_selection_drops_move_no_score(method):
    texts = [f"{word} common" + " filler" * number for word in ("cat", "dog") for number in range(6)]
    model = trained(method, texts, ["a"] * 6 + ["b"] * 6, selection="chi-square", terms=2)
    model.add("cat zebra", "a")
    plain, padded = model.raw_scores(["cat", "filler zebra cat cats"])
    np.testing.assert_allclose(plain, padded, atol=1e-5)
    assert plain[0] > plain[1]


@pytest.mark.parametrize("method", METHODS)
def test_a_corpus_with_no_word_to_select_abstains(method):
    model = trained(method, ["", "the"], ["a", "b"], analyzer="words", selection="information-gain", per_label=False)
    assert model.classify_many(["", "cat"]).reasons == ["empty text", "no known terms"]


def same_terms(one, other, **settings):
    model = trained("centroid", [one, "zebra"], ["a", "b"], analyzer="words", weighting="tf", **settings)
    return model.raw_scores([other])[0, 0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("one", "other", "setting"),
    [
        ("股票的价格", "价格，股票", {"stop_list": False}),
        ("the Dogs were running", "dog runs", {"stemming": False}),
        ("涨幅35.5", "涨幅 1,200", {"merge_numbers": False}),
    ],
)
def test_words_drops_stop_words_merges_numbers_and_stems_unless_told_not_to(one, other, setting):
    assert same_terms(one, other)
    assert not same_terms(one, other, **setting)


@pytest.mark.parametrize(
    ("one", "other", "setting"),
    [
        ("李小明访问", "张三访问", {"merge_names": True}),
        ("股票 据悉", "股票 快讯", {"stop_words": "\ufeff据悉，快讯\r\n"}),
        ("經濟發展", "经济发展", {"fold_traditional": True}),
        ("die Häuser", "Haus", {"language": "de"}),
    ],
)
def test_options_of_words_make_texts_alike(one, other, setting):
    assert same_terms(one, other, **setting)
    assert not same_terms(one, other)


def test_words_reads_widths_cases_and_accents_alike():
    assert same_terms("ＣＡＦÉ 手机", "cafe\u0301手机")


@pytest.mark.parametrize(("word", "part"), [("股票手机", "股票"), ("C++", "c"), ("Visa卡", "visa")])
def test_a_word_of_the_users_dictionary_stays_whole(word, part):
    for dictionary, expected in (("", "a"), (f"{word} 3 nz\n", None)):
        model = trained(
            "knn", [f"学习{word}技术", "zebra"], ["a", "b"], analyzer="words", stop_list=False, dictionary=dictionary
        )
        assert model.classify_many([word, part]).best == ["a", expected]


def test_a_word_list_that_would_have_no_effect_is_refused():
    with pytest.raises(FenleiError, match="Set analyzer=words"):
        Classifier(method="knn", stop_words="the")
    assert Classifier(method="knn", faithful=True, stop_words="the").settings.stop_words == "the"


def test_a_files_name_is_not_taken_for_a_word_list():
    with pytest.raises(FenleiError, match="looks like a file's name"):
        Classifier(method="knn", analyzer="words", dictionary="my words.txt")


@pytest.mark.parametrize("method", METHODS)
def test_traditional_text_scores_as_simplified_when_folded(method):
    model = trained(method, ["經濟發展", "体育比赛"], ["a", "b"], fold_traditional=True)
    np.testing.assert_array_equal(model.raw_scores(["经济", "體育"]), model.raw_scores(["經濟", "体育"]))
    assert model.classify_many(["经济", "體育"]).best == ["a", "b"]


@pytest.mark.parametrize("method", METHODS)
def test_evidence_for_words_points_into_the_text_as_given(method):
    model = trained(method, ["经济发展 runs", "体育比赛"], ["a", "b"], analyzer="words", fold_traditional=True)
    text = "Straße… 我们的經濟發展, the ＲＵＮＮＩＮＧ!"
    with model._inspecting() as (inner, _):
        passages = [text[start:stop] for start, stop, weight in inner.evidence(text, "a") if weight > 0]
    assert passages == ["經濟", "發展", "ＲＵＮＮＩＮＧ"]


def test_the_faithful_forms_follow_the_papers_formulas():
    """The terms are 股票, 上涨, 球队 and the number. The query has each of the first two once."""
    texts, labels = ["股票的股票上涨", "股票 12", "球队上涨 7"], ["a", "a", "b"]
    two, one = log(3 / 2 + 0.01), log(3 + 0.01)
    vectors = np.array([[2 * two, two, 0, 0], [two, 0, 0, two], [0, two, one, two], [two, two, 0, 0]])
    *documents, query = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    mean = (documents[0] + documents[1]) / 2
    odds = log(2 / 3 * (4 / 9) * (2 / 9)) - log(1 / 3 * (1 / 7) * (2 / 7))
    for method, expected in {
        "knn": [query @ documents[0] + query @ documents[1], query @ documents[2]],
        "centroid": [query @ mean / np.linalg.norm(mean), query @ documents[2]],
        "bayes": [odds / 2, -odds / 2],
    }.items():
        np.testing.assert_allclose(
            trained(method, texts, labels, faithful=True).raw_scores(["股票上涨了"])[0], expected, atol=1e-6
        )


@pytest.mark.parametrize(("analyzer", "expected"), [("ngrams", {"股", "票", "股票"}), ("words", {"股票"})])
def test_info_shows_each_labels_best_terms_as_text(cli, analyzer, expected):
    with Classifier("m", method="bayes", analyzer=analyzer) as model:
        model.add_many(["股票上涨", "买股票", "Football 上涨", "买 FOOTBALL"], ["财经", "财经", "体育", "体育"])
    terms = json.loads(cli("info", "m", "--terms", "--top", len(expected), "--json").out)["terms"]
    assert terms["财经"].keys() == expected
    assert "体育   football" in cli("info", "m", "--terms").out


def test_info_shows_no_terms_for_an_empty_model(cli):
    Classifier("m").close()
    assert json.loads(cli("info", "m", "--terms", "--json").out)["terms"] == {}
