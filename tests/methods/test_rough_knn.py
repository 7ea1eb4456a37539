"""`rough-knn`, the reduct as a step of selection, and the `statistical` analyzer."""

import random

import numpy as np
import pytest

from fenlei import Classifier, FenleiError
from fenlei.settings.vector import METHODS
from fenlei.text.statistical import Statistical
from tests.methods.test_vector import LABELS, PROBES, TEXTS, trained
from tests.samples import accuracy, topic_corpus

WORDS = ["股票", "市场", "足球", "比赛", "银行", "巧克力", "天气", "电脑"]
SENTENCES = ["".join(random.Random(seed).choices(WORDS, k=6)) for seed in range(200)]


def kept_terms(model):
    with model._inspecting() as (inner, _):
        return inner.space.known_terms


@pytest.mark.parametrize("discretiser", ["equal-width", "equal-frequency", "adaptive"])
def test_the_reduct_is_filled_up_to_so_many_terms(discretiser):
    bare, filled = (trained("rough-knn", discretiser=discretiser, reduct_terms=count) for count in (0, 150))
    assert kept_terms(bare) < 50
    assert kept_terms(filled) == 150
    assert accuracy(filled, *topic_corpus(100, seed=1, signal=0.25, length=25)) >= 0.95


def test_with_room_for_all_selected_terms_it_is_knn():
    plain = trained("knn", selection="information-gain", per_label=False, terms=200)
    np.testing.assert_array_equal(trained("rough-knn", terms=200).raw_scores(PROBES), plain.raw_scores(PROBES))


@pytest.mark.parametrize("method", METHODS)
def test_any_vector_method_can_drop_the_terms_that_a_reduct_spares(method):
    texts = [f"{words} {number}" for words in ("cat purr", "dog bark", "fish") for number in range(6)]
    settings = {"selection": "chi-square", "terms": 2, "reduct": True, "reduct_terms": 0, "levels": 1}
    model = trained(method, texts, sorted("abc" * 6), analyzer="words", **settings)
    empty, *scores = model.raw_scores(["", "cat", "purr", "dog", "bark", "fish"])
    assert sum(not np.allclose(own, empty, atol=1e-4) for own in scores) == 2


def test_a_reduct_without_a_selection_is_refused():
    with pytest.raises(FenleiError, match="Also set selection"):
        Classifier(method="knn", reduct=True)


def test_the_printed_score_ranks_by_mean_log_count_and_drops_very_frequent_terms():
    """Σ log(1 + count): cat 2·log 3, dog log 6, fish log 2. Pet is in three texts of four."""
    texts = ["cat cat pet pet pet", "dog dog dog dog dog pet", "cat cat pet pet pet", "fish"]
    model = trained("rough-knn", texts, list("aabb"), faithful=True, reduct=False, terms=1)
    assert [reason is None for reason in model.classify_many(["cat", "dog", "pet"]).reasons] == [True, False, False]


def test_a_label_of_one_document_keeps_its_terms_through_a_fit():
    model = trained("rough-knn", [*TEXTS, "元宇宙"], [*LABELS, "new"], terms=100, reduct_terms=50)
    assert model.classify("元宇宙").label == "new"


def test_new_terms_come_in_for_a_document_that_needs_them_and_dropped_ones_stay_out(tmp_path):
    model = trained("rough-knn", [*TEXTS, "zebra"], [*LABELS, "topic0"], path=tmp_path / "m", terms=100)
    before = model.raw_scores(PROBES)
    ids = [model.add(f"{TEXTS[0]} okapi", "topic0"), model.add("zebra okapi quagga", "topic1")]
    for opened in (model, Classifier(tmp_path / "m")):
        assert opened.classify_many(["zebra", "okapi", "quagga"]).best == [None, None, "topic1"]
    model.remove(*ids)
    np.testing.assert_allclose(model.raw_scores(PROBES), before, atol=1e-5)


@pytest.mark.parametrize("texts", [["", " "], ["股票", "股票"], ["股票", "\0\ud800"]])
@pytest.mark.parametrize("labels", ["aa", "ab"])
def test_degenerate_corpora_give_finite_scores_and_rules_in_the_papers_form(cli, texts, labels):
    with trained("rough-knn", texts, list(labels), path="m", faithful=True) as model:
        assert np.isfinite(model.raw_scores(texts)).all()
    assert cli("info", "m", "--rules").status == 0


def test_statistical_finds_the_words_that_sentences_were_made_of():
    analyzer = Statistical().fitted(SENTENCES)
    assert analyzer.cut("电脑巧克力ＡＢ股票市场，猫狗") == ["电脑", "巧克力", "ab", "股票", "市场", "猫", "狗"]
    assert Statistical(dictionary="猫狗").fitted(SENTENCES).cut("股票猫狗市场") == ["股票", "猫狗", "市场"]


@pytest.mark.parametrize("method", ["linear", "rough-knn"])
def test_what_statistical_learned_is_kept_with_the_model(method, tmp_path):
    labels = ["money" if "股票" in sentence else "other" for sentence in SENTENCES]
    model = trained(method, SENTENCES, labels, path=tmp_path / "m", analyzer="statistical")
    model.rebuild()
    for opened in (model, Classifier(tmp_path / "m")):
        assert opened.classify_many(["天气股票", "股"]).best == ["money", None]
        with opened._inspecting() as (inner, _):
            assert [passage[:2] for passage in inner.evidence("天气股票", "money")] == [(0, 2), (2, 4)]


def test_info_prints_the_core_the_reducts_and_the_rules_with_their_support(cli):
    texts = ["cat purr", "purr cat", "cat, purr", "dog", "fish", "Fish"]
    trained("rough-knn", texts, list("aaabbc"), path="m", analyzer="words", levels=1).close()
    found = cli("info", "m", "--rules", "--json").rows[0]["rules"]
    assert found["core"] == []
    assert len(found["reducts"]) == 5  # Any two of the four terms but cat and purr.
    assert {label: (own["lower"], own["upper"]) for label, own in found["labels"].items()} == {
        "a": (3, 3),
        "b": (1, 3),
        "c": (0, 2),
    }
    assert [[rule["support"] for rule in own["rules"]] for own in found["labels"].values()] == [[3], [1], []]
    assert "a      3        [cat] >= 1" in cli("info", "m", "--rules").out.replace("purr", "cat")


def test_info_reads_rules_off_any_model(cli):
    Classifier("empty").close()
    assert cli("info", "empty", "--rules").status == 0
    trained("suffix", path="m").close()
    labels = cli("info", "m", "--rules", "--top", 2, "--json").rows[0]["rules"]["labels"]
    assert max(len(own["rules"]) for own in labels.values()) == 2
