"""A model with a concept space on a cluster."""

from tests.cluster.shards import read_shards, topic_rows, write_shards


def test_its_answers_are_the_local_ones(cli, cluster):
    assert cli("train", "model", write_shards("training", topic_rows(200)), "--set", "concepts=lsa").status == 0
    write_shards("texts", topic_rows(80, seed=1, signal=0.2), 2)
    job = "classify", "model", "texts", "--format", "jsonl"
    assert cli(*job, "--output", "answers", "--cluster", cluster.address).status == 0
    assert [row["label"] for row in read_shards("answers")] == [row["label"] for row in cli(*job).rows]
