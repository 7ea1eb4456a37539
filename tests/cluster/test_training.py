"""`train --cluster`."""

from pathlib import Path

import numpy as np
import pytest

from fenlei import Classifier
from fenlei.document import StoredDocument, digest_of, encode_text
from fenlei.fitting.scoring import score_batch
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import method_class
from fenlei.methods.vector.totals import merged_totals, method_of, totals_of
from fenlei.settings import Settings
from fenlei.text.batch import Batch
from tests.cluster.shards import names_here, topic_rows, write_shards
from tests.samples import accuracy, topic_corpus
from tests.serving import require

COUNTING = ["bayes", "centroid", "flp"]
QUERIES, ANSWERS = topic_corpus(4000, seed=9, signal=0.25, labels=5)


def by_label(size):
    """The worst order for a cluster: each worker sees other labels."""
    return sorted(topic_rows(size, signal=0.25, labels=5), key=lambda row: row["label"])


def both_exports(cli, address, *options):
    """Of training on the folder `shards`, here and on the cluster."""
    assert cli("train", "live", "shards", *options).status == cli("export", "live", "local").status == 0
    outcome = cli("train", "merged", "shards", *options, "--cluster", address)
    assert outcome.status == 0, outcome.err
    assert "merged is an export" in outcome.err
    return Classifier("local"), Classifier("merged")


def assert_alike(local, merged):
    assert (len(merged), merged.label_counts, merged.settings) == (len(local), local.label_counts, local.settings)
    expected = local.raw_scores(QUERIES)
    assert np.abs(merged.raw_scores(QUERIES) - expected).max() <= 1e-3 * np.abs(expected).max()
    assert [one.labels for one in merged.classify_many(QUERIES)] == [one.labels for one in local.classify_many(QUERIES)]


@pytest.mark.parametrize("changes", [{}, {"weighting": "tf"}, {"faithful": True, "document_idf": False}], ids=str)
@pytest.mark.parametrize("method", COUNTING)
def test_merged_totals_score_as_one_fit_does(method, changes):
    settings = Settings().changed({"method": method, **changes})
    documents = [
        StoredDocument(key, "", digest_of(encode_text(row["text"])), (row["label"],), 1 + key % 3, None, 0, row["text"])
        for key, row in enumerate(by_label(203))
    ]
    corpus, batch = Corpus.of(documents), Batch.of(QUERIES[:100])
    parts = [[documents[:10], documents[10:50]], [], [documents[50:]]]
    totals = merged_totals([totals_of(pages, corpus.labels, settings) for pages in parts])
    expected = score_batch(method_class(settings).fit(corpus, settings), batch)[0]
    assert score_batch(method_of(totals, corpus.labels, settings), batch)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", COUNTING)
def test_counts_give_the_local_model_and_a_repeat_counts_once(cli, cluster, method):
    rows = by_label(400)
    write_shards("shards", [*rows, *rows[:30], rows[0] | {"label": "topic3"}])
    local, merged = both_exports(cli, cluster.address, "--method", method)
    assert len(merged) == 401
    assert_alike(local, merged)


def test_counts_survive_a_killed_worker(cli, cluster):
    write_shards("shards", by_label(400))
    with cluster.losing_a_worker("fenlei.methods.vector.totals", "added", call=1):
        assert_alike(*both_exports(cli, cluster.address, "--method", "bayes"))


def assert_close(local, merged):
    assert (len(merged), merged.label_counts) == (len(local), local.label_counts)
    assert 0.5 < accuracy(local, QUERIES, ANSWERS) < 0.99
    assert accuracy(merged, QUERIES, ANSWERS) == pytest.approx(accuracy(local, QUERIES, ANSWERS), abs=0.003)


def test_linear_comes_close_to_the_local_model(cli, cluster):
    write_shards("shards", by_label(1000))
    assert_close(*both_exports(cli, cluster.address))


def test_the_rounds_tend_to_the_local_solution(cli, cluster, monkeypatch):
    monkeypatch.setattr("fenlei.cluster.rounds.TOLERANCE", 0.03)
    write_shards("shards", topic_rows(1000, signal=0.25, labels=5))
    local, merged = both_exports(cli, cluster.address)
    assert np.abs(merged.raw_scores(QUERIES) - local.raw_scores(QUERIES)).mean() < 0.01


def test_linear_survives_a_worker_killed_between_rounds(cli, cluster):
    write_shards("shards", by_label(1000))
    with cluster.losing_a_worker("fenlei.cluster.rounds", "descend", call=4):
        local, merged = both_exports(cli, cluster.address)
    assert_close(local, merged)
    cluster.fill_up()
    assert cli("train", "undisturbed", "shards", "--cluster", cluster.address).status == 0
    assert Path("undisturbed").read_bytes() == Path("merged").read_bytes()


def test_linear_takes_more_labels_than_a_group_and_a_part_that_only_repeats(cli, cluster):
    rows = topic_rows(200, labels=20, signal=0.8)
    write_shards("shards", rows + rows, 2, ["jsonl"])
    local, merged = both_exports(cli, cluster.address)
    texts = topic_corpus(200, labels=20, signal=0.8, seed=1)[0]
    assert merged.classify_many(texts).best == local.classify_many(texts).best


def test_several_labels_and_corrections_are_kept(cli, cluster):
    rows = [{"text": row["text"], "labels": [row["label"]], "weight": 1} for row in by_label(400)]
    rows[3]["labels"], rows[-1]["labels"] = [], ["topic0", "topic4"]
    rows[9] |= {"labels": ["topic2"], "weight": 10}
    write_shards("shards", rows)
    local, merged = both_exports(cli, cluster.address, "--method", "centroid")
    assert merged.settings.multi_label
    assert_alike(local, merged)
    assert list(merged.classify(rows[9]["text"]).labels) == ["topic2"]


def test_a_bad_row_is_named_and_leaves_no_model(cli, cluster):
    write_shards("shards", [*by_label(40), {"id": "last", "text": "no label"}], suffixes=["jsonl"])
    outcome = cli("train", "merged", "shards", "--method", "bayes", "--cluster", cluster.address)
    assert outcome.status == 2
    assert "part-3.jsonl" in outcome.err
    assert names_here() == ["shards"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("new", "--method", "knn"), "answers from its documents"),
        (("new", "--method", "maxent"), "one document after another"),
        (("new", "--method", "bayes", "--set", "selection=chi-square"), "must see all documents"),
        (("new", "--set", "concepts=lsa"), "cannot be exported"),
        (("new", "--batch", "monday"), "holds no documents"),
        (("new", "--keep-last", "5"), "holds no documents"),
        (("taken", "--method", "bayes"), "already exists"),
    ],
)
def test_what_a_cluster_cannot_train_is_refused_with_the_reason(cli, monkeypatch, arguments, message):
    require("distributed")
    monkeypatch.setattr("fenlei.cluster.connection.connected", lambda _: pytest.fail("Dask was started."))
    Path("taken").touch()
    outcome = cli("train", arguments[0], write_shards("shards", by_label(8)), *arguments[1:], "--cluster", "local")
    assert outcome.status == 2
    assert message in outcome.err
