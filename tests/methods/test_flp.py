"""`flp`, against its formulas."""

import random

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from fenlei import Classifier
from tests.methods.test_vector import LABELS, PROBES, TEXTS, trained, vectors
from tests.samples import topic_corpus

PAPERS_FORMULA = {"faithful": True, "analyzer": "ngrams"}
RATIOS = {"inverse": lambda m: 1 / m, "log": lambda m: np.log(4.1 / m), "shifted-log": lambda m: np.log(1 + 4 / m)}


def libraries_of(documents):
    return np.array([documents[np.array(LABELS) == label].sum(0) for label in sorted(set(LABELS))])


@pytest.mark.parametrize("ratio", RATIOS)
def test_the_default_is_the_cosine_with_the_whole_library(ratio):
    libraries = libraries_of(normalize(vectors(TEXTS, "log-tf")))
    queries = vectors(PROBES, "log-tf") * RATIOS[ratio]((libraries > 0).sum(0))
    expected = cosine_similarity(queries, libraries)
    np.testing.assert_allclose(trained("flp", ratio=ratio).raw_scores(PROBES), expected, atol=1e-5)


@pytest.mark.parametrize("ratio", RATIOS)
def test_the_papers_form_is_the_cosine_with_the_projection(ratio):
    libraries = libraries_of(vectors(TEXTS, "tf"))
    weights = libraries * RATIOS[ratio]((libraries > 0).sum(0))
    expected = [cosine_similarity([query], weights * (query > 0))[0] for query in vectors(PROBES, "tf")]
    np.testing.assert_allclose(trained("flp", ratio=ratio, **PAPERS_FORMULA).raw_scores(PROBES), expected, atol=1e-5)


def test_a_worked_example_in_words():
    """On (股票, 上涨) the query is (2, 1), and the projections are (3/1, 1/2), (0, 1/2) and empty."""
    model = trained("flp", ["股票的股票上涨", "股票", "球队上涨", "天气"], ["a", "a", "b", "c"], faithful=True)
    expected = [6.5 / (5 * 9.25) ** 0.5, 1 / 5**0.5, 0]
    np.testing.assert_allclose(model.raw_scores(["股票，股票上涨了"])[0], expected, atol=1e-6)


@pytest.mark.parametrize("settings", [{}, PAPERS_FORMULA], ids=str)
def test_any_history_equals_a_fresh_build_whatever_the_weights(settings, tmp_path):
    chance = random.Random(1)
    model, ids = trained("flp", path=tmp_path / "m", **settings), list(range(len(TEXTS)))
    for text in topic_corpus(60, labels=6, seed=3)[0]:
        ids.append(model.add(text, f"topic{chance.randrange(20)}", weight=chance.choice([1, 0.3, 1e6])))
        model.remove(ids.pop(chance.choice([-1, chance.randrange(len(ids))])))
    fresh = Classifier(method="flp", **settings)
    fresh.add_documents(list(model.documents()))
    for other in (fresh, Classifier(tmp_path / "m")):
        np.testing.assert_allclose(model.raw_scores(PROBES), other.raw_scores(PROBES), atol=1e-5)


def test_a_library_lets_go_of_a_term_that_the_heaviest_and_lightest_documents_shared():
    model = trained("flp", ["cat dog", "fish"], ["a", "b"])
    before = model.raw_scores(["cat dog fish"])
    ids = [model.add(text, "b", weight=weight) for text, weight in (("cat x", 1e6), ("dog cat", 1e-6), ("dog", 1e6))]
    for id in ids:
        model.remove(id)
    np.testing.assert_allclose(model.raw_scores(["cat dog fish"]), before, atol=1e-4)


@pytest.mark.parametrize("faithful", [False, True])
def test_evidence_adds_up_to_the_score(faithful):
    model = trained("flp", faithful=faithful)
    with model._inspecting() as (inner, _):
        weights = [passage.weight for passage in inner.evidence(PROBES[0], "topic1")]
        assert inner.evidence("", "topic1") == []
    assert sum(weights) == pytest.approx(model.raw_scores(PROBES[:1])[0, 1], abs=1e-5)
