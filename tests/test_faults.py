"""Each fault ends in the right result or a clear error, with nothing acknowledged lost."""

import contextlib
import json
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from fenlei import Classifier, NotFoundError, StoreError
from fenlei.cli.main import run
from fenlei.fitting import build
from fenlei.store import snapshot
from tests.samples import accuracy, topic_corpus

resource = pytest.importorskip("resource", reason="needs Unix")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
PROBES = topic_corpus(40, seed=1)
FENLEI = [sys.executable, "-m", "fenlei"]


@pytest.fixture
def path(tmp_path):
    """A model of 200 documents. Making it loads the kernels, which forked processes then have."""
    with Classifier(tmp_path / "m") as model:
        model.add_many(*topic_corpus(200), ids=range(200), batch="first")
        model.remove(model.add("warm up", "topic0"))
        model.classify_many(PROBES[0])
    return tmp_path / "m"


@pytest.fixture
def more(tmp_path):
    rows = (json.dumps({"text": text, "label": label}) for text, label in zip(*topic_corpus(300, seed=2), strict=True))
    (tmp_path / "more.jsonl").write_text("\n".join(rows))
    return tmp_path / "more.jsonl"


def started(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


def status_of(process):
    process.join(120)
    process.kill()
    return process.exitcode


def check(path, size):
    with Classifier(path, create=False) as model:
        assert len(model) == len(list(model.documents())) == size
        assert accuracy(model, *PROBES) > 0.9


def _run_with_room(room, *arguments):
    """A limit on the size of files stands in for a full disk, which only root could make."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    os._exit(run(list(map(str, arguments))))


@pytest.mark.parametrize("command", ["train", "add", "rebuild", "export", "classify"])
def test_a_full_disk_does_all_or_nothing(path, more, tmp_path, command):
    statuses = set()
    for room in (0, 20, 33_000, 130_000, 10**8):
        folder = tmp_path / str(room)
        model, made = shutil.copytree(path, folder / "m"), folder / "new"
        arguments = {
            "train": [made, more],
            "add": [model, more],
            "rebuild": [model],
            "export": [model, made],
            "classify": [model, more, "--output", made],
        }[command]
        status = status_of(started(_run_with_room, room, command, *arguments))
        statuses.add(status)
        check(model, 500 if (command, status) == ("add", 0) else 200)
        assert set(folder.iterdir()) == ({model, made} if status == 0 and made in arguments else {model})
        if made.exists() and command == "classify":
            assert len(made.read_text().splitlines()) == 300
        elif made.exists():
            assert accuracy(Classifier(made), *PROBES) > 0.9
    assert statuses == {0, 2}


def _add_until(module, name, sent, path, more):
    """The signal comes when this function is called."""
    setattr(module, name, lambda *_: (os.kill(os.getpid(), sent), time.sleep(60)))
    os._exit(run(["add", str(path), str(more)]))


@pytest.mark.parametrize("moment", [(build, "build"), (snapshot.xxhash, "xxh3_64"), (Path, "replace")])
def test_a_kill_during_a_refit_keeps_the_change_and_leaves_no_litter(path, more, moment):
    assert status_of(started(_add_until, *moment, signal.SIGKILL, path, more)) == -signal.SIGKILL
    check(path, 500)
    assert not list(path.glob("*.partial"))


def test_ctrl_c_during_a_refit_says_that_the_change_is_stored(path, more, capfd):
    assert status_of(started(_add_until, build, "build", signal.SIGINT, path, more)) == 130
    assert "The change is stored" in capfd.readouterr().err
    check(path, 500)


def test_a_refit_without_memory_is_no_failed_change(path, more, cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(build, "build", lambda *_: bytes(2**60))
        outcome = cli("add", path, more)
    assert outcome.status == 0 and "The change is stored" in outcome.err
    check(path, 500)


@pytest.mark.parametrize("command", ["train", "add"])
def test_ctrl_c_during_an_import_changes_nothing(path, tmp_path, command):
    rows = (f'{{"text": "word{number}", "label": "new"}}\n' for number in range(300_000))
    (tmp_path / "big.jsonl").write_text("".join(rows))
    model = path if command == "add" else tmp_path / "new"
    with subprocess.Popen([*FENLEI, command, model, tmp_path / "big.jsonl"], stderr=subprocess.PIPE) as process:
        locked = False
        while not locked and process.poll() is None:
            time.sleep(0.02)
            locked = is_being_written(model)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, (tmp_path / "new").exists()) == (130, False)
    check(path, 200)


def is_being_written(model):
    if not (model / "documents.sqlite-wal").exists():
        return False
    with contextlib.closing(sqlite3.connect(model / "documents.sqlite", timeout=0)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


@pytest.mark.parametrize("command", [["list"], ["info"], ["classify", "--text", "x", "--format", "csv"]])
def test_a_closed_pipe_ends_a_command_quietly(path, command):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*FENLEI, command[0], path, *command[1:]], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert [line for line in done.stderr.splitlines() if not line.startswith(b"Compiling")] == []
    assert done.returncode == 1


def _write(path, number):
    with Classifier(path) as model:
        for step in range(30):
            model.add(f"word{number}x{step}", f"writer{number}", id=f"{number}/{step}")
            if step % 3 == 2:
                model.remove(f"{number}/{step - 1}")
        model.add_many([f"more{number}x{step}" for step in range(40)], [f"writer{number}"] * 40)


def _read(path):
    with Classifier(path) as model:
        while len(model) < 440:
            labels = set(model.label_counts)
            assert labels <= set(model.classify(PROBES[0][0]).probabilities)
            assert accuracy(model, *PROBES) > 0.9
            assert len(list(model.documents(batch="first"))) == 200


def test_four_writers_and_four_readers_each_in_a_process(path):
    processes = [started(_write, path, number) for number in range(4)] + [started(_read, path) for _ in range(4)]
    assert list(map(status_of, processes)) == [0] * 8
    check(path, 440)


def seen_in(path):
    with Classifier(path, create=False) as model:
        seen = [list(model.documents()), model.settings, len(model), model.label_counts]
        scores = model.raw_scores(PROBES[0])
        model.rebuild()
        return seen, scores


def damaged_forms(content, count):
    chance = random.Random(0)
    filled = [at for at, byte in enumerate(content) if byte]
    yield from (content[:at] for at in (0, 1, len(content) // 2, len(content) - 1))
    for at in chance.sample(filled, min(count, len(filled))):
        yield content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]


def _add_and_die(path):
    model = Classifier(path)
    for number in range(3):
        model.add(f"late{number}", "topic0")
    os._exit(0)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("documents.sqlite", 40),
        ("documents.sqlite-wal", 10),
        ("documents.sqlite-shm", 5),
        ("snapshot.bin", 5),
        ("beacon", 8),
    ],
)
def test_no_damage_to_any_file_goes_unnoticed(path, tmp_path, name, count):
    assert status_of(started(_add_and_die, path)) == 0
    expected, scores = seen_in(shutil.copytree(path, tmp_path / "whole"))
    for content in damaged_forms((path / name).read_bytes(), count):
        copy = shutil.copytree(path, tmp_path / "copy")
        (copy / name).write_bytes(content)
        try:
            seen, own_scores = seen_in(copy)
        except StoreError as error:
            assert name in ("documents.sqlite", "documents.sqlite-wal") and str(copy) in str(error)
        else:
            assert seen == expected
            assert np.abs(own_scores - scores).mean() < 0.05  # A lost snapshot is fitted afresh.
        shutil.rmtree(copy)


def test_an_altered_stamp_on_the_snapshot_does_not_reach_the_database(path):
    file = path / "snapshot.bin"
    file.write_bytes(file.read_bytes().replace(b'"fitted_at": ', b'"fitted_at":9', 1))
    with Classifier(path) as model:
        for number in range(25):  # Past a refit.
            model.add(f"word{number}", "topic0")
    check(path, 225)


def test_a_damaged_schema_is_a_clear_error(path):
    file = path / "documents.sqlite"
    file.write_bytes(file.read_bytes().replace(b"CREATE TABLE log", b"CREATE T\xe5BLE log"))
    with pytest.raises(StoreError, match="is damaged"):
        Classifier(path)


def test_a_rebuild_mends_a_damaged_index(tmp_path):
    with Classifier(tmp_path) as model:
        model.add("text", "label", id="the id")
    file = tmp_path / "documents.sqlite"
    file.write_bytes(b"the ID".join(file.read_bytes().rsplit(b"the id", 1)))
    with Classifier(tmp_path) as model:
        with pytest.raises(NotFoundError):
            model.get("the id")
        model.rebuild()
        assert model.get("the id").text == "text"


def test_lost_changes_are_an_error_until_the_loss_is_accepted(path):
    assert status_of(started(_add_and_die, path)) == 0
    (path / "documents.sqlite-wal").unlink()
    for _ in range(2):
        with pytest.raises(StoreError, match=r"latest changes \(3\) are missing"):
            Classifier(path)
    (path / "beacon").unlink()
    check(path, 200)
