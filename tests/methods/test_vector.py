"""The methods of the vector space, against scikit-learn and against their formulas."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.preprocessing import normalize

from fenlei import Classifier
from fenlei.settings.vector import WEIGHTINGS
from tests.samples import accuracy, topic_corpus

EXACT = ["knn", "centroid", "bayes"]
METHODS = [*EXACT, "maxent", "perceptron"]
TEXTS, LABELS = topic_corpus(150, signal=0.25, length=25)
PROBES, _ = topic_corpus(40, seed=1, signal=0.25, length=25)
TF = {"binary": lambda tf: 1, "tf": lambda tf: tf, "tf-idf": lambda tf: tf, "log-tf-idf": lambda tf: 1 + math.log2(tf)}
IDF = {
    "tf-idf": lambda share: math.log(1 / share + 0.01),
    "log-tf-idf": lambda share: math.log2(1 / share),
    "smooth-tf-idf": lambda share: math.log((1 + 1 / len(TEXTS)) / share),
}


def terms_of(text):
    words = text.split()
    return Counter([*words, *zip(words, words[1:], strict=False)])  # noqa: RUF007


SPREADS = Counter(term for text in TEXTS for term in terms_of(text))


def vectors(texts, weighting, *, idf=True):
    tf = TF.get(weighting, lambda tf: 1 + math.log(tf))
    rows = np.array([[own[term] and tf(own[term]) for term in SPREADS] for own in map(terms_of, texts)], float)
    rarity = IDF.get(weighting if idf else None, lambda share: 1)
    return rows * [rarity(spread / len(TEXTS)) for spread in SPREADS.values()]


def trained(method, texts=TEXTS, labels=LABELS, weights=None, path=None, **settings):
    model = Classifier(path, method=method, refit_share=100, **settings)
    model.add_many(texts, labels, ids=range(len(texts)), weights=weights)
    return model


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("document_idf", [False, True])
@pytest.mark.parametrize("weighting", [name for name in WEIGHTINGS if name != "concentration"])
def test_centroid_is_the_cosine_with_scikit_learns_centroids(weighting, document_idf):
    centroids = NearestCentroid().fit(normalize(vectors(TEXTS, weighting, idf=document_idf)), LABELS).centroids_
    model = trained("centroid", weighting=weighting, document_idf=document_idf, square_root=False)
    np.testing.assert_allclose(
        model.raw_scores(PROBES), cosine_similarity(vectors(PROBES, weighting), centroids), atol=1e-5
    )


def test_the_default_centroid_follows_its_formula():
    documents = normalize(vectors(TEXTS, "log-tf"))
    profiles = np.array([documents[np.array(LABELS) == label].sum(0) for label in sorted(set(LABELS))])
    shares, spreads = profiles / profiles.sum(1, keepdims=True) ** 0.75, np.array(list(SPREADS.values()))
    shares = (shares / shares.sum(0) * spreads + 1 / 4) / (spreads + 1)
    queries = vectors(PROBES, "smooth-tf-idf") * np.maximum(1 + np.log((shares**2).sum(0)) / np.log(4), 0.01)
    np.testing.assert_allclose(
        trained("centroid").raw_scores(PROBES), cosine_similarity(queries, profiles**0.5), atol=1e-5
    )


def test_bayes_agrees_with_scikit_learn_on_weighted_documents():
    weights = random.Random(0).choices([0.5, 1, 3], k=len(TEXTS))
    peer = MultinomialNB().fit(vectors(TEXTS, "tf"), LABELS, sample_weight=weights)
    expected = peer.predict_joint_log_proba(vectors(PROBES, "tf"))
    model = trained("bayes", weights=weights, weighting="tf", unit_length=False, smoothing=1, prior=True)
    np.testing.assert_allclose(model.raw_scores(PROBES), expected - expected.mean(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("count", [1, 2, 7, 150])
@pytest.mark.parametrize(
    ("distance", "vote", "worth"),
    [
        ("cosine", "sum", lambda d: 1 - d),
        ("cosine", "share", lambda d: (1 - d) ** 3),
        ("euclidean", "sum", lambda d: 1 - d / 2**0.5),
    ],
)
def test_knn_agrees_with_scikit_learn(count, distance, vote, worth):
    peer = KNeighborsClassifier(count, metric=distance, weights=worth).fit(normalize(vectors(TEXTS, "tf-idf")), LABELS)
    queries = normalize(vectors(PROBES, "tf-idf"))
    totals = worth(peer.kneighbors(queries)[0]).sum(1, keepdims=True) if vote == "sum" else 1
    model = trained("knn", weighting="tf-idf", document_idf=True, neighbours=count, distance=distance, vote=vote)
    np.testing.assert_allclose(model.raw_scores(PROBES), peer.predict_proba(queries) * totals, atol=1e-5)


def test_knn_lists_the_nearest_documents_first():
    cosines = cosine_similarity(vectors(PROBES[:1], "tf-idf"), vectors(TEXTS, "tf"))[0]
    with trained("knn", weighting="tf-idf")._inspecting() as (method, fetch):
        keys, similarities = zip(*method.neighbours(PROBES[0], 5), strict=True)
        assert [int(document.id) for document in fetch(keys)] == (-cosines).argsort()[:5].tolist()
    np.testing.assert_allclose(similarities, np.sort(cosines)[::-1][:5], atol=1e-6)


def test_tied_neighbours_come_in_one_order_whichever_was_added_first():
    orders = []
    for late in (["xx aa", "xx bb"], ["xx bb", "xx aa"]):
        model = trained("knn")
        for text in late:
            model.add(text, "topic0")
        with model._inspecting() as (method, fetch):
            orders.append([one.text for one in fetch([key for key, _ in method.neighbours("xx", 2)])])
    assert orders[0] == orders[1] != []


def test_knn_is_exact_across_tiles_after_the_common_terms_have_changed():
    """The fit sees one vocabulary; the later documents make other terms common."""
    early, late = topic_corpus(600, signal=0.1), topic_corpus(300, labels=1, seed=5, signal=0.9, han=True)
    texts, labels = early[0] + [" ".join(text) for text in late[0]], early[1] + late[1]
    model = trained("knn", *early, weighting="tf", vote="sum", neighbours=1)
    model.add_many(texts[600:], labels[600:])
    probes = [f"{texts[row]} {texts[-row]}" for row in range(0, 280, 4)] + PROBES
    counts = DictVectorizer().fit(Counter(map(str, terms_of(text).elements())) for text in texts)
    rows = (counts.transform(Counter(map(str, terms_of(text).elements())) for text in own) for own in (probes, texts))
    np.testing.assert_allclose(model.raw_scores(probes).sum(1), cosine_similarity(*rows).max(1), atol=1e-5)


def test_documents_that_tie_for_the_last_seat_share_it():
    model = trained("knn", ["x a", "x b", "x c"], ["one", "two", "two"], neighbours=1)
    np.testing.assert_allclose(model.raw_scores(["x"]), [[1 / 3, 2 / 3]], atol=1e-6)


def test_maxent_comes_close_to_scikit_learns_optimum():
    peer = LogisticRegression(alpha=0.1, fit_intercept=False, tol=1e-8).fit(normalize(vectors(TEXTS, "tf-idf")), LABELS)
    scores = trained("maxent", weighting="tf-idf", cost=10).raw_scores(PROBES)
    np.testing.assert_allclose(
        softmax(scores, axis=1), peer.predict_proba(normalize(vectors(PROBES, "tf-idf"))), atol=0.01
    )


@pytest.mark.parametrize("margin", [0, 4])
def test_the_perceptron_goes_on_until_each_document_leads_by_the_margin(margin):
    scores = trained("perceptron", margin=margin).raw_scores(TEXTS)
    own = np.eye(4, dtype=bool)[[int(label[-1]) for label in LABELS]]
    assert (scores[own] - np.where(own, -np.inf, scores).max(1) > margin).all()


def test_the_perceptron_rewards_and_punishes_by_whole_vectors():
    scores = trained("perceptron", ["a", "b"], ["x", "y"], margin=0).raw_scores(["a", "b"])
    np.testing.assert_allclose(scores, [[1, -1], [-1, 1]], atol=1e-6)


FORMS = [(method, {}) for method in EXACT] + [
    (method, {"document_idf": True, "weighting": "tf-idf"}) for method in EXACT
]
FORMS += [("bayes", {"faithful": True, "selection": "none"}), ("centroid", {"square_root": False})]


@pytest.mark.parametrize(("method", "settings"), FORMS)
def test_any_history_equals_a_fresh_build_here_and_after_reopening(method, settings, tmp_path):
    chance, settings = random.Random(1), {"multi_label": True, **settings}
    model, ids = trained(method, path=tmp_path / "m", **settings), list(range(len(TEXTS)))
    # Short texts, so that many tie; and more labels than the first vector register holds.
    for text in topic_corpus(70, labels=6, seed=3, length=2)[0]:
        labels = [f"topic{number}" for number in chance.sample(range(40), chance.randrange(3))]
        ids.append(model.add(text, labels, id=f"new{len(ids)}{text}", weight=chance.choice([1, 0.3, 1e6])))
        model.remove(ids.pop(chance.choice([-1, chance.randrange(len(ids))])))
        model.classify(text)
    fresh, probes = Classifier(method=method, **settings), PROBES + topic_corpus(40, labels=6, seed=4, length=2)[0]
    fresh.add_documents(list(model.documents()))
    np.testing.assert_allclose(model.raw_scores(probes), fresh.raw_scores(probes), rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(Classifier(tmp_path / "m").raw_scores(probes), model.raw_scores(probes))


@pytest.mark.parametrize("method", EXACT)
def test_a_very_heavy_document_leaves_no_trace(method):
    model = trained(method, weighting="tf", **{"square_root": False} if method == "centroid" else {})
    before = model.raw_scores(PROBES)
    id = model.add(PROBES[0], "topic0", weight=1e6)
    model.classify("x")
    model.remove(id)
    np.testing.assert_allclose(model.raw_scores(PROBES), before, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_term_whose_last_document_is_gone_is_unknown_again(method):
    model = trained(method, [*TEXTS, "元宇宙"], [*LABELS, "topic0"])
    assert model.classify("元宇宙").label == "topic0"
    model.remove(len(TEXTS))
    assert model.classify("元宇宙").reason == "no known terms"


@pytest.mark.parametrize("faithful", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_evidence_adds_up_to_the_score_less_a_constant(method, faithful):
    model, text = trained(method, faithful=faithful), "Привет " + PROBES[0]
    score, constant = model.raw_scores([text, ""])[:, 1]
    with model._inspecting() as (inner, _):
        passages = inner.evidence(text, "topic1")
        assert inner.evidence("", "topic1") == inner.evidence("Привет", "topic1") == []
    assert sum(passage.weight for passage in passages) == pytest.approx(score - constant, abs=1e-4)
    assert {word for start, stop, _ in passages for word in text[start:stop].split()} == set(PROBES[0].split())


@pytest.mark.parametrize("method", METHODS)
def test_a_thousand_labels_take_no_dense_table(method):
    texts, labels = topic_corpus(2000, labels=1000, signal=0.9, length=30)
    model = trained(method, texts, labels)
    assert accuracy(model, *topic_corpus(300, labels=1000, seed=1, signal=0.9, length=30)) > 0.95
    with model._inspecting() as (inner, _):
        size = sum(array.nbytes for array in inner.to_arrays().values())
    assert size < len({term for text in texts for term in terms_of(text)}) * 1000 * 4 / 8


@pytest.mark.parametrize("method", METHODS)
def test_clear_texts_of_a_small_label_get_it_beside_a_large_one(method):
    rows = list(zip(*topic_corpus(2000, labels=2), strict=True))
    model = trained(method, *zip(*rows[::2], *rows[1:20:2], strict=True))
    assert accuracy(model, *topic_corpus(100, labels=2, seed=1, signal=0.9)) >= 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_correction_sticks_through_later_changes_and_a_rebuild(method):
    model = trained(method)
    model.relabel(0, "topic1")
    for text, label in zip(*topic_corpus(40, seed=2), strict=True):
        model.add(text, label)
    assert model.classify(TEXTS[0]).label == "topic1"
    model.rebuild()
    assert model.classify(TEXTS[0]).label == "topic1"


@pytest.mark.parametrize(
    ("method", "name"),
    [("knn", "index_columns"), ("knn", "label_columns"), ("bayes", "profiles_columns"), ("maxent", "handles")],
)
def test_arrays_that_point_out_of_bounds_are_refused(method, name):
    with trained(method)._inspecting() as (inner, _):
        arrays = inner.to_arrays()
    type(inner).from_arrays(arrays, inner.labels, inner.settings)
    with pytest.raises(ValueError, match=r"fit|outside"):
        type(inner).from_arrays(arrays | {name: arrays[name] + 10**6}, inner.labels, inner.settings)


@pytest.mark.parametrize("method", ["maxent", "perceptron"])
def test_streaming_one_label_after_another_does_not_collapse_the_model(method):
    rows = sorted(zip(*topic_corpus(480, labels=40, signal=0.4), strict=True), key=lambda row: row[1])
    model, probes = trained(method, *zip(*rows[:360], strict=True)), topic_corpus(800, labels=40, seed=1, signal=0.4)
    for text, label in rows[360:]:
        model.add(text, label)
    streamed = accuracy(model, *probes)
    model.rebuild()
    assert streamed >= accuracy(model, *probes) - 0.05
