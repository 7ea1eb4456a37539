"""`classify --cluster`."""

import gzip
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.cluster.shards import names_here, read_shards, topic_rows, write_shards
from tests.serving import require


@pytest.fixture
def job(cli):
    """A model and eight shards. Gives the command line that lacks only the cluster's address."""
    assert cli("train", "model", write_shards("training", topic_rows(200))).status == 0
    rows = topic_rows(800, seed=1, signal=0.2)
    rows[5]["text"], rows[6]["text"] = "", rows[7]["text"]
    write_shards("texts", rows, 8)
    return "classify", "model", "texts", "--format", "jsonl", "--output", "answers", "--cluster"


@pytest.mark.parametrize("exported", [False, True])
def test_the_answers_are_the_local_ones(cli, cluster, job, exported):
    model = "export" if exported else "model"
    cli("export", "model", "export")
    local = cli("classify", model, "texts").rows
    outcome = cli("classify", model, *job[2:], cluster.address)
    assert (outcome.status, outcome.out) == (0, "")
    assert "Wrote 8 shards" in outcome.err
    assert [row["id"] for row in local] == [f"d{number}" for number in range(800)]
    assert read_shards("answers") == local


def test_a_worker_killed_while_it_writes_loses_and_repeats_no_record(cli, cluster, job):
    local = cli("classify", "model", "texts").rows
    with cluster.losing_a_worker("os", "fsync", call=2):
        assert cli(*job, cluster.address).status == 0
    assert read_shards("answers") == local
    assert names_here() == ["answers", "model", "texts", "training"]


def test_each_worker_loads_the_model_once_and_lets_it_go(cli, cluster, job):
    counting = (
        "import fenlei.cluster.classifying as module\n"
        "module.LOADS, real = [], module.opened\n"
        "module.opened = lambda *arguments: (module.LOADS.append(1), real(*arguments))[1]"
    )
    cluster.client.run(exec, counting, {})
    cli("export", "model", "export")
    assert cli("classify", "export", *job[2:], cluster.address).status == 0
    loads = cluster.client.run(eval, "len(__import__('sys').modules['fenlei.cluster.classifying'].LOADS)", {})
    assert list(loads.values()) == [1, 1]
    plugins = cluster.client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not [name for names in plugins.values() for name in names if name.startswith("fenlei")]


def test_a_shard_keeps_its_name_and_form_and_rows_without_ids_are_told_apart(cli, cluster, job):
    write_shards("nested/day=1", [{"text": "one"}, {"text": "two"}], 2)
    write_shards("nested/day=2", [], 1)
    Path("nested/day=2/more.jsonl.gz").write_bytes(gzip.compress(b'{"text": "three"}\n'))
    Path("nested/_SUCCESS").touch()
    assert cli("classify", "model", "nested", "--output", "answers", "--cluster", cluster.address).status == 0
    names = sorted(path.as_posix() for path in Path("answers").glob("*/*"))
    shards = ("day=1/part-0.jsonl", "day=1/part-1.parquet", "day=2/more.jsonl", "day=2/part-0.jsonl")
    assert names == [f"answers/{name}" for name in shards]
    assert pq.read_table("answers/day=1/part-1.parquet")["text"].to_pylist() == ["two"]
    assert [row["id"] for row in read_shards("answers/day=2")] == ["day=2/more.jsonl.gz:1"]


def test_a_bad_row_is_named_and_leaves_no_output(cli, cluster, job):
    with Path("texts/part-2.jsonl").open("a") as file:
        file.write("{broken\n")
    outcome = cli(*job, cluster.address)
    assert outcome.status == 2
    assert "part-2.jsonl" in outcome.err
    assert "101" in outcome.err
    assert names_here() == ["model", "texts", "training"]
    outcome = cli(*job, cluster.address, "--skip-bad")
    assert "Skipped 1 bad" in outcome.err
    assert len(read_shards("answers")) == 800


def test_a_local_cluster_stays_on_loopback(cli, job, guard):
    local = cli("classify", "model", "texts").rows
    command = [sys.executable, "-m", "fenlei", *job, "local"]
    done = subprocess.run(command, env=guard.environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, "Wrote 8 shards to answers.")
    assert "Traceback" not in done.stderr
    assert read_shards("answers") == local
    guard.check(processes=2)


def test_a_cluster_that_does_not_answer_is_a_clear_error(cli, job):
    require("distributed")
    import dask

    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        silent.bind(("127.0.0.1", 0))
        outcome = cli(*job, f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert outcome.status == 2
    assert "Cannot reach the cluster" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("texts", "--output", "answers", "--cluster", ":8786"), "tcp://HOST:PORT"),
        (("texts", "--output", "answers", "--cluster", "inproc://a/1/1"), "tcp://HOST:PORT"),
        (("texts", "--cluster", "local"), "a new folder as --output"),
        (("texts", "--output", "training", "--cluster", "local"), "already exists"),
        (("texts", "--output", "model/answers", "--cluster", "local"), "model's folder"),
        (("absent", "--output", "answers", "--cluster", "local"), "no file or folder"),
        (("model/documents.sqlite", "--output", "answers", "--cluster", "local"), "only .parquet and .jsonl"),
    ],
)
def test_a_wrong_job_is_refused_before_dask_starts(cli, job, monkeypatch, arguments, message):
    require("distributed")
    for name in ("Client", "LocalCluster"):
        monkeypatch.setattr(f"fenlei.cluster.connection.{name}", lambda *_, **__: pytest.fail("Dask was started."))
    outcome = cli("classify", "model", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
