"""The scores of `suffix`, against the paper and against plain restatements."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fenlei import Classifier
from fenlei.fitting import build
from fenlei.methods.suffix.method import Suffix
from tests.methods import ukkonen
from tests.samples import accuracy, topic_corpus

NEVER_REFIT = {"refit_share": 100}
few_letters = st.text("ab股票", max_size=90)


def model_of(texts, labels=None, path=None, **settings):
    model = Classifier(path, method="suffix", **NEVER_REFIT, **settings)
    model.add_many(texts, labels or ["x"] * len(texts), ids=range(len(texts)))
    return model


def neighbours(model, text, count=1000):
    with model._inspecting() as (method, fetch):
        return {fetch([key])[0].id: similarity for key, similarity in method.neighbours(text, count)}


def cosines(model, text):
    found = neighbours(model, text)
    return [found.get(str(id), 0) for id in range(len(model))]


def evidence(model, text, label):
    with model._inspecting() as (method, _):
        return method.evidence(text, label)


def arrays_of(model):
    with model._inspecting() as (method, _):
        return {name: array.copy() for name, array in method.to_arrays().items()}


def plain_cosines(texts, query, longest, power):
    def vector(text):
        counts = Counter(text[k : k + n] for n in range(1, longest + 1) for k in range(len(text) - n + 1))
        return {
            string: round(38 * (1 + math.log(min(count, 255)))) * len(string) ** power
            for string, count in counts.items()
        }

    documents = list(map(vector, texts))
    holders = Counter(string for document in documents for string in document)
    own = {s: w * math.log(len(texts) / holders[s] + 0.01) ** 2 for s, w in vector(query).items() if holders[s]}
    products = [sum(weight * document.get(string, 0) for string, weight in own.items()) for document in documents]
    return [
        product and product / math.hypot(*own.values()) / math.hypot(*document.values())
        for product, document in zip(products, documents, strict=True)
    ]


@pytest.mark.parametrize("p", [1, 7])
def test_it_matches_the_papers_worked_example(p):
    in_document, in_query = [3 + 2 * 2**p, 2 + 2**p, 1], [1 + 2**p, 1 + 2**p, 1]
    assert ukkonen.term_frequencies(ukkonen.SuffixTree("abcaba"), "abc", 2, p) == in_document
    model = model_of(["abcaba"], faithful=True, suffix_power=p)
    assert cosines(model, "abc") == pytest.approx([ukkonen.cosine(in_document, in_query)], rel=1e-6)


@given(few_letters, st.text("ab股票", min_size=1, max_size=4))
def test_the_reference_tree_counts_as_a_naive_search_does(text, string):
    assert ukkonen.SuffixTree(text).count(string) == sum(text.startswith(string, at) for at in range(len(text)))


@given(st.lists(few_letters, min_size=1, max_size=8), few_letters, st.integers(1, 8), st.sampled_from([0, 2.5, 7]))
def test_the_papers_form_equals_a_ukkonen_tree_for_each_document(texts, query, longest, power):
    model = model_of(texts, faithful=True, suffix_longest=longest, suffix_power=power)
    assert cosines(model, query) == pytest.approx(ukkonen.similarities(texts, query, longest, power), rel=1e-5)


def test_the_papers_vote_sums_the_cosines_of_the_k_nearest():
    texts, labels = topic_corpus(40, han=True, signal=0.3)
    model, query = model_of(texts, labels, faithful=True), topic_corpus(1, seed=1, han=True, length=40)[0][0]
    expected = ukkonen.summed_vote(ukkonen.similarities(texts, query, 2, 7), labels, 15)
    assert model.raw_scores([query])[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("longest", "power"), [(1, 0), (2, 0), (4, -1), (8, 3)])
@pytest.mark.parametrize("faithful", [False, True])
def test_cosines_follow_their_formula_through_adds_and_removes(faithful, longest, power):
    chance = random.Random(longest)
    texts = ["".join(chance.choices("ab股票cd", [9, 9, 3, 1, 1, 0.1], k=chance.randrange(60))) for _ in range(120)]
    texts[5], texts[110] = "a" * 300, texts[20]
    model = model_of(texts[:80], faithful=faithful, suffix_longest=longest, suffix_power=power)
    for id in range(80, 120):
        model.add(texts[id], "x", id=id)
    gone = chance.sample(range(120), 25)
    for id in gone:
        model.remove(id)
    kept, query = [id for id in range(120) if id not in gone], texts[30] + "未" + texts[100]
    expected = (ukkonen.similarities if faithful else plain_cosines)([texts[id] for id in kept], query, longest, power)
    assert neighbours(model, query) == pytest.approx(
        {str(id): cosine for id, cosine in zip(kept, expected, strict=True) if cosine}, rel=1e-5
    )


def test_a_labels_score_is_the_mean_cosine_of_its_own_seats():
    texts, labels = ["股票上涨", "股票下跌", "股市", "基金", "上涨了"], ["a", "a", "a", "a", "b"]
    model = Classifier(method="suffix", suffix_neighbours=3)
    model.add_many(texts, labels, weights=[1.5, 1, 1, 1, 1])
    first, second, third, _, other = plain_cosines(texts, "股票上涨吗", 2, 0)
    expected = [(1.5 * first + second + 0.5 * third) / 3, other ** (1 / 4) ** 0.03]
    assert model.raw_scores(["股票上涨吗"])[0] == pytest.approx(expected, rel=1e-5)


def test_a_small_label_is_not_outvoted_by_a_large_one():
    texts, labels = topic_corpus(1000, labels=2, han=True, signal=0.3)
    probes = topic_corpus(200, labels=2, seed=1, han=True, signal=0.3)
    model = model_of(texts[::2] + texts[1:20:2], labels[::2] + labels[1:20:2])
    balanced = accuracy(model, probes[0][1::2], probes[1][1::2])
    model.configure(suffix_vote="sum")
    assert balanced > accuracy(model, probes[0][1::2], probes[1][1::2]) + 0.1


def test_a_correction_outweighs_its_near_copies():
    texts, labels = topic_corpus(200, han=True)
    model = model_of(texts + [texts[0] + end for end in "甲乙丙丁戊己庚辛"], labels + labels[:1] * 8)
    model.relabel(0, "topic1")
    assert model.classify(texts[0]).label == "topic1"


def test_a_document_votes_for_each_of_its_labels_and_one_without_for_none():
    model = Classifier(method="suffix", multi_label=True)
    model.add_many(["股票", "足球", "天气"], [["a", "b"], ["c"], []])
    np.testing.assert_allclose(model.raw_scores(["股票", "天气"]), [[1, 1, 0], [0, 0, 0]], atol=1e-6)


@pytest.mark.parametrize("vote", ["balanced", "sum"])
def test_ties_do_not_depend_on_history(vote):
    texts, labels = topic_corpus(60, han=True)
    copies = [(f"copy{number}", f"topic{number % 3}") for number in range(7)]
    results = []
    for order in (copies, copies[::-1]):
        model = model_of(texts, labels, suffix_vote=vote, suffix_neighbours=2)
        for id, label in order:
            model.add(texts[3], label, id=id)
        results.append((model.raw_scores(texts).tolist(), list(neighbours(model, texts[3], 3).items())))
    model.rebuild()
    assert results[0] == results[1] == (model.raw_scores(texts).tolist(), list(neighbours(model, texts[3], 3).items()))


def test_documents_that_tie_share_the_last_seat():
    model = model_of(["股票"] * 4, ["a", "a", "a", "b"], faithful=True, suffix_neighbours=1)
    assert model.raw_scores(["股票"])[0] == pytest.approx([0.75, 0.25])


def test_n_and_p_change_without_a_fit(monkeypatch):
    texts, labels = topic_corpus(30)
    model = model_of(texts, labels)
    monkeypatch.setattr(build, "build", lambda *_: pytest.fail("It was fitted again."))
    model.configure(suffix_longest=3, suffix_power=2)
    assert cosines(model, texts[0][:30]) == pytest.approx(plain_cosines(texts, texts[0][:30], 3, 2), rel=1e-5)


@pytest.mark.parametrize(("query", "longest"), [("股票上涨 12", 2), ("stock prices 股", 5)])
def test_by_default_n_suits_the_script(query, longest):
    texts = ["股票上涨了", "stock price", "上涨 prices 12"]
    assert cosines(model_of(texts), query) == pytest.approx(plain_cosines(texts, query, longest, 0), rel=1e-5)


def test_evidence_is_the_longest_shared_passages_at_their_given_offsets():
    model = model_of(["the central bank cut its rates", "足球比赛今晚开始"], ["money", "sport"])
    text = "Cafe\u0301ß：足球比赛！THE  Central\nBank cut"
    for column, (label, longest) in enumerate({"money": "THE  Central\nBank cut", "sport": "足球比赛"}.items()):
        passages = evidence(model, text, label)
        start, stop, _ = max(passages, key=lambda passage: passage.weight)
        assert text[start:stop] == longest
        assert sum(passage.weight for passage in passages) == pytest.approx(model.raw_scores([text])[0, column])


def test_a_passage_that_several_neighbours_share_is_given_once():
    model = model_of(["股票上涨", "买股票", "股票基金"])
    assert evidence(model, "这股票", "x") == [(1, 3, pytest.approx(model.raw_scores(["这股票"])[0, 0]))]


@given(few_letters, few_letters)
def test_no_shared_passage_is_longer_than_the_best_in_the_evidence(document, text):
    shared = [text[passage.start : passage.stop] for passage in evidence(model_of([document]), text, "x")]
    longest = max(map(len, shared), default=0)
    assert all(passage in document for passage in shared)
    assert not any(text[at : at + longest + 1] in document for at in range(len(text) - longest))


def test_single_adds_keep_the_number_of_segments_logarithmic():
    texts, labels = topic_corpus(400)
    model = model_of(texts[:10], labels[:10])
    for text, label in zip(texts[10:], labels[10:], strict=True):
        model.add(text, label)
    assert 1 < arrays_of(model)["segments"].item() <= math.log2(400)


def test_arrays_round_trip_the_exact_state():
    texts, labels = topic_corpus(50)
    model = model_of(texts[:40], labels[:40])
    for number in range(40, 50):
        model.add(texts[number], labels[number])
        model.remove(number - 40)
    arrays = arrays_of(model)
    again = Suffix.from_arrays(arrays_of(model), sorted(set(labels)), model.settings).to_arrays()
    assert {name: array.tobytes() for name, array in again.items()} == {n: a.tobytes() for n, a in arrays.items()}


@pytest.mark.parametrize("name", ["ranks", "starts", "suffixes", "nodes", "postings", "places"])
def test_arrays_that_lead_out_of_bounds_are_refused(name):
    model = model_of(["股票上涨", "足球"])
    arrays = arrays_of(model)
    arrays[f"0/{name}"].view(np.uint8)[:] = 0x7F
    with pytest.raises(ValueError, match="does not fit"):
        Suffix.from_arrays(arrays, ["x"], model.settings)


def test_after_remove_and_rebuild_the_index_is_as_if_the_text_had_never_been():
    texts, labels = topic_corpus(30)
    model = model_of([*texts, "绝密文件"], [*labels, "topic0"])
    model.remove(30)
    model.rebuild()
    arrays, never = arrays_of(model), arrays_of(model_of(texts, labels))
    assert {name: array.tobytes() for name, array in arrays.items()} == {n: a.tobytes() for n, a in never.items()}
