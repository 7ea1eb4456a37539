"""Metrics against scikit-learn's, cross-validation, the audit and the report."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.preprocessing import MultiLabelBinarizer

from fenlei import Classifier, Document
from fenlei.evaluation import metrics
from fenlei.evaluation.auditing import audit, worth_labelling
from fenlei.evaluation.comparing import compare, stratified_folds
from tests.samples import topic_corpus

label_sets = st.sets(st.sampled_from("abcd"), max_size=3)


def write(name, texts, labels):
    rows = ({"text": text, "label": label} for text, label in zip(texts, labels, strict=True))
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@given(st.lists(st.tuples(label_sets, label_sets), max_size=20))
def test_label_scores_agree_with_scikit_learn(pairs):
    pairs = [({"a"}, {"b"}), *pairs]
    binarizer = MultiLabelBinarizer().fit([true | answer for true, answer in pairs])
    true, answers = (binarizer.transform(side) for side in zip(*pairs, strict=True))
    scores = metrics.label_scores(pairs)
    assert scores["accuracy"] == pytest.approx(reference.accuracy_score(true, answers))
    for mean in ("micro", "macro"):
        expected = reference.precision_recall_fscore_support(true, answers, average=mean, zero_division=0)[:3]
        assert [scores[f"{mean}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    by_label = reference.precision_recall_fscore_support(true, answers, average=None, zero_division=0)
    np.testing.assert_allclose([list(row.values()) for row in scores["labels"].values()], np.transpose(by_label))


def test_the_confusion_matrix_agrees_with_scikit_learn():
    true, answers = (random.Random(seed).choices("abc", k=50) for seed in (0, 1))
    counts = metrics.confusion(zip(true, answers, strict=True))
    assert [[counts[row].get(column, 0) for column in "abc"] for row in "abc"] == reference.confusion_matrix(
        true, answers
    ).tolist()


def test_calibration_error_and_coverage_match_a_worked_example():
    confidences, right = [0.95, 0.95, 0.55, 0.55], [True, False, True, True]
    assert metrics.calibration(confidences, right)[0] == pytest.approx((2 * 0.45 + 2 * 0.45) / 4)
    assert {"min_confidence": 0.9, "coverage": 0.4, "precision": 0.5} in metrics.coverage(confidences, right, 5)


def test_evaluate_counts_abstentions_as_misses_and_sets_seen_texts_apart(cli):
    write("train.jsonl", ["股市上涨", "球队夺冠"], ["财经/股", "体育/球"])
    write("test.jsonl", ["股市上涨", "股市大涨", "球队失利", "Привет"], ["财经/股", "财经/股", "体育/田径", "体育/球"])
    cli("train", "m", "train.jsonl", "--hierarchy", "/")
    [summary] = cli("evaluate", "m", "test.jsonl", "--json").rows
    assert (summary["documents"], summary["accuracy"], summary["abstained"], summary["seen_in_training"]) == (
        4,
        0.5,
        1,
        1,
    )
    assert summary["unseen"]["accuracy"] == pytest.approx(1 / 3)
    assert [level["accuracy"] for level in summary["levels"]] == [0.75, 0.5]
    assert summary["confusion"]["体育/球"] == {"": 1}
    assert "1 of the texts also stand in the training set" in cli("evaluate", "m", "test.jsonl").out


def test_folds_are_stratified_and_keep_copies_together():
    texts, labels = topic_corpus(200)
    documents = [Document(text, (label,)) for text, label in zip(texts * 2, labels * 2, strict=True)]
    folds = stratified_folds(documents, 10)
    assert folds[:200] == folds[200:]
    assert set(Counter(zip(folds, labels * 2, strict=True)).values()) == {10}


def test_nothing_leaks_into_the_open_test():
    texts, labels = topic_corpus(150, signal=0, length=20)
    documents = [Document(text, (label,)) for text, label in zip(texts * 2, labels * 2, strict=True)]
    figures = compare(documents, ["knn"], folds=5, settings={"selection": "chi-square", "terms": 100, "neighbours": 1})[
        "knn"
    ].summary()
    assert figures["closed_accuracy"]["mean"] > 0.95
    assert figures["accuracy"]["mean"] < 0.4


def test_compare_gives_a_setting_to_the_methods_that_have_it(cli):
    write("data.jsonl", *topic_corpus(60))
    [result] = cli(
        "compare", "data.jsonl", "--methods", "linear,knn", "--folds", 3, "--set", "neighbours=3", "--json"
    ).rows
    assert [figures["accuracy"]["mean"] > 0.9 for figures in result["methods"].values()] == [True, True]
    assert cli("compare", "data.jsonl", "--methods", "linear", "--set", "neighbours=3").status == 2


@pytest.mark.parametrize("command", ["evaluate m data.jsonl", "compare data.jsonl --methods linear --folds 2"])
def test_the_report_shows_users_text_as_text_and_fetches_nothing(cli, command):
    texts, labels = topic_corpus(40)
    labels = [f"<img src=x>{label}" for label in labels]
    write("train.jsonl", texts, labels)
    write("data.jsonl", [*texts, texts[0] + " <script>"], [*labels, "体育"])
    cli("train", "m", "train.jsonl")
    assert cli(*command.split(), "--report", "report.html").status == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<b>体育</b> was taken for <b>&lt;img src=x&gt;topic0</b>" in page
    assert not any(marker in page for marker in ("<img", "<script", "http:", "https:"))
    assert cli(*command.split(), "--report", "data.jsonl").status == 2


def test_the_audit_finds_flips_clashes_small_labels_and_confusions():
    texts, labels = topic_corpus(400, length=30)
    model = Classifier()
    model.add_many(
        texts, ["topic1" if row < 32 and row % 4 == 0 else label for row, label in enumerate(labels)], ids=range(400)
    )
    model.add(texts[41] + " again", "rare", id="near")
    model.relabel(42, "topic0")
    found = audit(model)
    assert {(one.id, one.suggested) for one in found.suspects[:9]} >= {(str(row), "topic0") for row in range(0, 32, 4)}
    assert "42" not in {one.id for one in found.suspects}
    assert [set(clash.ids) for clash in found.duplicates] == [{"41", "near"}]
    assert found.small_labels == {"rare": 1}
    assert [one[:3] for one in found.confusions] == [("topic1", "topic0", 8)]


@pytest.mark.parametrize(
    ("texts", "labels"), [([], []), (["", " "], ["a", "b"]), (["x", "x"], ["a", "b"]), (["x", "y"], ["a", "b"])]
)
def test_a_tiny_model_has_no_suspects(texts, labels):
    model = Classifier()
    model.add_many(texts, labels)
    assert audit(model).suspects == []


def test_the_texts_worth_labelling_are_the_unsure_and_the_unknown():
    model, (clear, _) = Classifier(), topic_corpus(50, signal=1, seed=1)
    model.add_many(*topic_corpus(200))
    torn = f"{clear[0]} {clear[1]}"
    picks = worth_labelling(model, [[Document(text) for text in (*clear, torn, torn, "", "Привет")]], 2)
    assert {pick.text for pick in picks} == {torn, "Привет"}


def test_explain_and_audit_print_tables_and_json(cli):
    write("data.jsonl", ["股市上涨", "球队\x1b夺冠"], ["财经", "体育"])
    cli("train", "m", "data.jsonl")
    assert cli("explain", "m", "--text", "今天股市", "--json").rows[0]["passages"][0]["text"] == "股市"
    shown = cli("explain", "m", "data.jsonl").out
    assert "for 体育" in shown
    assert "\x1b" not in shown
    assert "Labels with too few documents to learn well: 2" in cli("audit", "m").out
    assert cli("audit", "m", "data.jsonl", "--json").rows == [{"worth_labelling": []}]
