"""Training and import in bounded memory, with the budgets set so low that small corpora pass them."""

import errno
import random
import tempfile
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from fenlei import Classifier, Document, FenleiError
from fenlei.compute import shelf, threads
from fenlei.features import pages
from fenlei.features.lexicon import Census, most_widespread
from fenlei.live.importing import Import
from fenlei.store.folder import Store
from tests.samples import accuracy, topic_corpus

PROBES = topic_corpus(500, seed=1)


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(pages, "_PAGE_CHARACTERS", 10_000)


def trained(texts, labels, **settings):
    model = Classifier(**settings)
    model.add_many(texts, labels)
    return model


def test_spilling_changes_no_score(small_pages, monkeypatch):
    in_memory = trained(*topic_corpus(1000)).raw_scores(PROBES[0])
    files, real = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: files.append(real()) or files[-1])
    monkeypatch.setattr(shelf, "MEMORY_BUDGET", 50_000)
    np.testing.assert_array_equal(trained(*topic_corpus(1000)).raw_scores(PROBES[0]), in_memory)
    assert files
    assert all(file.closed for file in files)


@pytest.mark.parametrize(("method", "tolerance"), [("linear", 0.1), ("bayes", 1e-5)])
def test_many_pages_give_the_model_that_one_gives(method, tolerance, request):
    whole = trained(*topic_corpus(1000), method=method).raw_scores(PROBES[0])
    request.getfixturevalue("small_pages")
    paged = trained(*topic_corpus(1000), method=method).raw_scores(PROBES[0])
    np.testing.assert_allclose(paged, whole, atol=tolerance)


def test_a_pruned_model_is_small_and_depends_on_neither_order_nor_threads(small_pages, monkeypatch):
    texts, labels = topic_corpus(1000)
    model = trained(texts, labels, vocabulary=400, subwords=False)
    monkeypatch.setattr(threads, "available_cores", lambda: 1)
    other = trained(texts[::-1], labels[::-1], vocabulary=400, subwords=False)
    np.testing.assert_array_equal(model.raw_scores(PROBES[0]), other.raw_scores(PROBES[0]))
    with model._inspecting() as (method, _):
        assert method.slots_used <= 400
    assert accuracy(model, *PROBES) >= 0.99
    model.add("元宇宙", "new")
    assert model.classify("元宇宙").label == "new"


@pytest.mark.parametrize(("budget", "exact"), [(5000, 5000), (1500, 1500), (200, 20)])
def test_pruning_keeps_the_most_widespread_terms(budget, exact):
    chance = random.Random(0)
    keys = [chance.getrandbits(64) | 1 for _ in range(3000)]
    parts = [Counter(chance.choices(keys, [1 / rank for rank in range(1, 3001)], k=1000)) for _ in range(30)]
    found = most_widespread(
        (Census(np.array(list(part), np.uint64), np.array(list(part.values()))) for part in parts), budget
    )
    expected = sorted(sum(parts, Counter()).items(), key=lambda item: (-item[1], item[0] % 2**32))[:budget]
    assert len(found.keys) == len(expected)
    assert list(zip(found.keys.tolist(), found.spreads.tolist(), strict=True))[:exact] == expected[:exact]


def test_the_terms_kept_among_equals_spread_over_a_table():
    keys = np.random.default_rng(0).integers(1, 2**64, 10_000, np.uint64)
    kept = most_widespread([Census(keys, np.ones(len(keys)))], 1000).keys
    homes = np.bincount((kept >> np.uint64(62)).astype(int), minlength=4)
    assert homes.min() > 200


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_fit_holds_neither_all_texts_nor_all_vectors(small_pages, monkeypatch):
    monkeypatch.setattr(shelf, "MEMORY_BUDGET", 0)
    monkeypatch.setattr(threads, "available_cores", lambda: 1)
    few, many = (trained(*topic_corpus(size, length=600), vocabulary=1000) for size in (100, 1000))
    added_characters = 900 * 600 * 7
    assert peak_bytes(many.rebuild) - peak_bytes(few.rebuild) < added_characters / 3


@pytest.mark.parametrize("known", [False, True])
def test_an_import_holds_only_an_id_for_each_document(known):
    store = Store(None, {})

    def run():
        with store.writing() as writer:
            report = Import(writer).run(Document(f"text {number} " * 100, ("a",)) for number in range(5000))
        assert report.added + report.repeated == 5000

    if known:
        run()
    assert peak_bytes(run) < 300 * 5000


def test_a_full_disk_is_a_clear_error_and_loses_nothing(monkeypatch):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    model = trained(*topic_corpus(100))
    with monkeypatch.context() as patch:
        patch.setattr(shelf, "MEMORY_BUDGET", 0)
        patch.setattr(tempfile, "TemporaryFile", fail)
        with pytest.raises(FenleiError, match=r"No space left.*TMPDIR"):
            model.rebuild()
    assert accuracy(model, *PROBES) > 0.9
