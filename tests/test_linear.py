"""The default method against plain restatements, and on hard streams."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from fenlei import Classifier
from fenlei.features.blocks import Blocks
from fenlei.methods.linear.gains import gains_of
from fenlei.methods.linear.solver import Problem, solve
from fenlei.methods.linear.start import Start
from fenlei.settings import Settings
from tests.samples import accuracy, topic_corpus


def test_the_solver_reaches_the_minimum_of_the_primal():
    chance = np.random.default_rng(0)
    vectors = (chance.random((60, 15)) * (chance.random((60, 15)) < 0.3)).astype(np.float32)
    positive, costs = chance.random((60, 20)) < 0.2, chance.choice([1, 3], 60)
    rows = csr_array(vectors)
    factors, scales = (chance.uniform(0.5, 1.5, size).astype(np.float32) for size in (15, 60))
    vectors = vectors * factors * scales[:, None]
    blocks = Blocks.of(rows.indptr.astype(np.int64), rows.indices, rows.data, 15)
    own, common = (chance.normal(0, 0.2, shape).astype(np.float32) for shape in ((20, 15), 15))
    start, centre = Start(csr_array(own), common, np.ones(own.size)), ((own - common) / factors).T
    lengths, ridges = (vectors**2).sum(1), np.float32(0.5 / costs)
    solved, betas = solve(Problem(blocks, factors**2, scales, lengths, ridges, csr_array(positive), start))
    weights = solved.toarray() / factors[:, None]

    def primal(w, label):
        slack = np.maximum(0, 1 - np.where(positive[:, label], 1, -1) * (vectors @ w - 1))
        return ((w - centre[:, label]) ** 2).sum() / 2 + costs @ slack**2

    np.testing.assert_allclose(weights, centre + vectors.T @ betas.toarray(), atol=0.011)
    for label in (0, 19):
        assert primal(weights[:, label], label) <= 1.005 * minimize(primal, np.zeros(15), args=label).fun


@pytest.mark.parametrize("labels", [4, 70])
def test_a_stream_sorted_by_class_stays_with_a_fresh_build(labels):
    texts, names = topic_corpus(1400, labels=labels, signal=0.3)
    live = Classifier(refit_share=100, blend=0)  # Only a fit renews the start, which suits these made-up texts well.
    live.add_many(texts[:1050], names[:1050])
    for name, text in sorted(zip(names[1050:], texts[1050:], strict=True)):
        live.add(text, name)
    fresh = Classifier(blend=0)
    fresh.add_many(texts, names)
    probes = topic_corpus(2000, labels=labels, signal=0.3, seed=1)
    assert accuracy(live, *probes) >= accuracy(fresh, *probes) - 0.015


def test_labels_can_outgrow_the_table_one_by_one():
    texts, names = topic_corpus(500, labels=100, signal=0.8)
    live = Classifier(refit_share=100)
    live.add_many(texts[:3], names[:3])
    for text, name in zip(texts, names, strict=True):
        live.add(text, name)
    assert accuracy(live, *topic_corpus(500, labels=100, signal=0.8, seed=1)) >= 0.95


def test_five_examples_a_class_get_their_own_labels():
    texts, labels = topic_corpus(50, labels=10, signal=0.2)
    model = Classifier()
    model.add_many(texts, labels)
    assert model.classify_many(texts).best == labels


def test_a_class_of_ten_does_not_drown_beside_one_of_a_thousand():
    texts, labels = topic_corpus(2000, labels=2)
    model = Classifier()
    model.add_many(texts[::2] + texts[1:20:2], labels[::2] + labels[1:20:2])
    assert accuracy(model, texts[21::2], labels[21::2]) >= 0.9


def test_a_bad_batch_can_be_withdrawn():
    model, probes = Classifier(), topic_corpus(1000, signal=0.3, seed=1)
    model.add_many(*topic_corpus(1200, signal=0.3))
    before = accuracy(model, *probes)
    model.add_many(topic_corpus(400, signal=0.9, seed=2)[0][::4], ["topic1"] * 100, batch="bad")
    model.add_many(topic_corpus(40, signal=0.3, seed=3)[0][::4], ["topic0"] * 10, batch="good")
    model.configure(refit_share=100)
    assert accuracy(model, *probes) < before - 0.01
    model.remove_batch("bad")
    assert accuracy(model, *probes) >= before - 0.01


def test_removed_documents_take_back_what_a_fit_learned_from_them():
    (texts, labels), phrase = topic_corpus(1200), "青瓦白墙小桥流水"
    bad = [f"{phrase} {text}" for text in topic_corpus(40, signal=0, seed=2)[0]]
    model = Classifier(refit_share=100)
    ids = model.add_many(texts + bad, labels + ["topic1"] * len(bad))
    model.rebuild()

    def lead():
        scores = model.raw_scores([phrase])[0]
        return scores[1] - np.delete(scores, 1).mean()

    before = lead()
    for id in ids[len(texts) :]:
        model.remove(id)
    assert abs(lead()) < 0.1 * before


def test_a_new_label_of_five_examples_is_found_and_steals_little():
    texts, labels = topic_corpus(1500, labels=6, signal=0.25)
    probes, truth = map(np.array, topic_corpus(1200, labels=6, signal=0.25, seed=1))
    old = [row for row, label in enumerate(labels) if label != "topic0"]
    recalls = []
    for lift in (0, 40):
        model = Classifier(lift=lift)
        model.add_many([texts[row] for row in old], [labels[row] for row in old])
        before = np.array(model.classify_many(probes.tolist()).best) == truth
        for text in texts[0:30:6]:
            model.add(text, "topic0")
        after = np.array(model.classify_many(probes.tolist()).best) == truth
        assert after[truth != "topic0"].mean() >= before[truth != "topic0"].mean() - 0.02
        recalls.append(after[truth == "topic0"].mean())
    assert recalls[1] >= max(0.5, recalls[0] + 0.1)


def test_a_crowd_of_small_labels_gets_little_lift():
    alone, crowded = (gains_of(np.array([1000, *[5] * small]), Settings()) for small in (1, 500))
    assert alone[1] > 4 > 1.3 > crowded[1] > 1


def test_a_text_is_judged_more_by_its_beginning():
    (texts, labels), model = topic_corpus(800), Classifier()
    model.add_many(texts, labels)
    filler = " ".join(topic_corpus(20, signal=0, seed=3)[0])
    first, second = (" ".join(topic_corpus(12, signal=1, seed=4)[0][label::4]) for label in (0, 1))
    assert model.classify_many([f"{first} {filler} {second}", f"{second} {filler} {first}"]).best == labels[:2]


def test_corrections_stick_through_changes_a_rebuild_and_the_old_file():
    texts, labels = topic_corpus(2000)
    model = Classifier()
    ids = model.add_many(texts[:1000], labels[:1000])
    corrected = [*texts[0:40:4], "a text that was never stored"]
    for id in ids[0:40:8]:
        model.relabel(id, "topic1")
    for text in [*texts[4:40:8], corrected[-1]]:
        model.correct(text, "topic1")
    assert set(model.raw_scores(corrected).argmax(axis=1)) == {1}
    for number, (text, label) in enumerate(zip(texts[1000:], labels[1000:], strict=True)):
        model.add(text, label)
        if number % 50 == 49:
            assert set(model.raw_scores(corrected).argmax(axis=1)) == {1}
    model.add_many(texts[:1000], labels[:1000])
    model.rebuild()
    assert set(model.raw_scores(corrected).argmax(axis=1)) == {1}


def test_probabilities_are_calibrated():
    model, (texts, labels) = Classifier(), topic_corpus(5000, signal=0.1, seed=1)
    model.add_many(*topic_corpus(3000, signal=0.1))
    predictions = model.classify_many(texts)
    confidences, right = np.array(predictions.confidences), np.array(predictions.best) == np.array(labels)
    assert 0 <= predictions.probabilities.min() <= predictions.probabilities.max() <= 1
    assert np.abs(np.bincount((confidences * 10).astype(int), confidences - right)).sum() / len(texts) < 0.05


@pytest.mark.parametrize(("labels", "han"), [(2, False), (10, True), (20, False)])
def test_a_hundred_short_texts_make_a_model_under_a_megabyte(tmp_path, labels, han):
    with Classifier(tmp_path / "m") as model:
        model.add_many(*topic_corpus(100, labels=labels, han=han))
    assert sum(file.stat().st_size for file in (tmp_path / "m").iterdir()) < 1e6


@pytest.mark.parametrize(
    ("known", "other", "query"),
    [
        ("환불을 받고 싶습니다", "배송이 너무 늦어요", "환불해주세요"),
        ("a refund is due", "my parcel is late", "refunded quickly"),
        ("посылка потерялась", "верните деньги", "где посылку искать"),
        ("تأخر الشحن", "أريد المال", "الشَّحْن"),
        ("تأخر الشحن", "أريد المال", "الشـــحن"),
    ],
)
def test_another_form_of_a_known_word_is_answered(known, other, query):
    model = Classifier()
    model.add_many([known, other], ["known", "other"])
    assert model.classify_many([query, "zzqx vvkj"]).best == ["known", None]


def test_a_reopened_model_explains_as_before(tmp_path):
    texts, labels = topic_corpus(100)
    with Classifier(tmp_path / "m") as model:
        model.add_many(texts, labels)
        before = model.explain(texts[0])
        model.export(tmp_path / "x")
    with Classifier(tmp_path / "x") as export:
        assert export.explain(texts[0]).base == pytest.approx(before.base, abs=0.002)
    with Classifier(tmp_path / "m") as model:
        assert model.explain(texts[0]) == before
