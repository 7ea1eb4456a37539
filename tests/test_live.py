"""The live promise: histories, other processes, kills and damage."""

import contextlib
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from fenlei import Classifier, StoreError
from fenlei.fitting import build
from tests.samples import accuracy, topic_corpus

PROBES, _ = topic_corpus(20, seed=1)
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def path(tmp_path):
    with Classifier(tmp_path / "m") as model:
        model.add_many(*topic_corpus(200), ids=range(200))
    return tmp_path / "m"


@pytest.fixture
def builds(monkeypatch):
    """The size of every fresh build from now on."""
    sizes, real = [], build.build
    monkeypatch.setattr(
        build, "build", lambda documents, settings: sizes.append(len(documents)) or real(documents, settings)
    )
    return sizes


def fresh_scores(model):
    fresh = Classifier()
    fresh.add_documents(list(model.documents()))
    return fresh.raw_scores(PROBES)


def python(code, *arguments, **options):
    command = [sys.executable, "-c", f"import sys; from fenlei import *; {code}", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout.strip()


class History(RuleBasedStateMachine):
    """One opening changes the model; another only watches; a dict says what must be there."""

    TEXTS, LABELS = topic_corpus(100, signal=0.8)

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.model, self.watcher = Classifier(self.folder, refit_share=0.2), Classifier(self.folder)
        self.model.add_many(self.TEXTS[:40], self.LABELS[:40], ids=range(40))
        self.expected = {str(row): self.LABELS[row] for row in range(40)}

    def teardown(self):
        self.model.close()
        self.watcher.close()
        shutil.rmtree(self.folder)

    @rule(row=st.integers(0, 99))
    def add(self, row):
        self.expected[self.model.add(self.TEXTS[row], self.LABELS[row], id=row)] = self.LABELS[row]

    @precondition(lambda self: self.expected)
    @rule(data=st.data())
    def remove(self, data):
        id = data.draw(st.sampled_from(sorted(self.expected)))
        self.model.remove(id)
        del self.expected[id]

    @precondition(lambda self: self.expected)
    @rule(data=st.data(), label=st.sampled_from(["topic0", "new", "newer"]))
    def relabel(self, data, label):
        id = data.draw(st.sampled_from(sorted(self.expected)))
        self.model.relabel(id, label)
        self.expected[id] = label
        assert self.watcher.classify(self.TEXTS[int(id)]).label == label

    @rule()
    def reopen(self):
        self.model.close()
        self.model = Classifier(self.folder)

    @rule()
    def rebuild(self):
        self.model.rebuild()
        np.testing.assert_array_equal(self.watcher.raw_scores(PROBES), fresh_scores(self.model))

    @invariant()
    def agrees_with_the_documents_the_watcher_and_a_fresh_build(self):
        assert {document.id: document.labels[0] for document in self.watcher.documents()} == self.expected
        assert set(self.model.classify(PROBES[0]).probabilities) == set(self.expected.values())
        scores = self.model.raw_scores(PROBES)
        np.testing.assert_array_equal(scores, self.watcher.raw_scores(PROBES))
        # On a scale of 2 between a label's margins. A small label's lift magnifies its part of the gap.
        assert np.abs(scores - fresh_scores(self.model)).mean() < 0.15


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=12, stateful_step_count=25)


def test_another_process_sees_a_change_on_its_next_call(path):
    with Classifier(path) as model:
        assert model.classify("元宇宙").label is None
        python("Classifier(sys.argv[1]).add('\\u5143\\u5b87\\u5b99', 'new')", path)
        assert model.classify("元宇宙").label == "new"


def test_a_build_does_not_depend_on_the_hash_seed_or_the_cores(path):
    code = (
        "import os; hasattr(os, 'sched_setaffinity') and os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        "m = Classifier(sys.argv[1]); m.rebuild(); print(m.classify(sys.argv[2]).probabilities)"
    )
    with Classifier(path) as model:
        expected = str(model.classify(PROBES[0]).probabilities)
    assert python(code, path, PROBES[0], env=os.environ | {"PYTHONHASHSEED": "7"}) == expected


def test_refits_come_by_share_and_readers_never_repeat_them(path, builds):
    with Classifier(path) as writer, Classifier(path) as reader:
        for text, label in zip(*topic_corpus(50, seed=2), strict=True):
            writer.add(text, label)
            reader.classify(text)
        writer.configure(min_confidence=0.1)
        reader.classify(text)
    assert builds == [221, 244]


def test_opening_replays_a_bounded_tail(path, monkeypatch):
    from fenlei.fitting.fit import Fit

    for text, label in zip(*topic_corpus(100, seed=2), strict=True):
        with Classifier(path) as writer:
            writer.configure(refit_share=100)
            writer.add(text, label)
    updates, real = [], Fit.update
    monkeypatch.setattr(Fit, "update", lambda *arguments: updates.append(1) or real(*arguments))
    with Classifier(path) as reader:
        reader.classify("x")
    assert len(updates) < 32


@pytest.mark.parametrize("shared", [True, False])
def test_writers_and_readers_at_once_lose_nothing(path, shared):
    def work(number):
        with contextlib.nullcontext(model) if shared else Classifier(path) as own:
            for step in range(25):
                own.add(f"word{number}x{step}", f"writer{number}")
                assert own.classify(f"word{number}x{step}").label == f"writer{number}"
                own.classify_many(PROBES * 20)

    with Classifier(path) as model, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        assert len(model) == 300
        assert accuracy(model, *topic_corpus(100, seed=1)) > 0.95


def _write_until_killed(path, first, acknowledgements):
    with Classifier(path) as model:
        for number in range(first, first + 1000):
            model.add(f"word{number}", f"label{number % 3}", id=f"n{number}")
            os.write(acknowledgements, f"+{number}\n".encode())
            if number % 3 == 0:
                os.write(acknowledgements, f"?{number}\n".encode())
                model.remove(f"n{number}")
                os.write(acknowledgements, f"-{number}\n".encode())
            if number % 13 == 0:
                model.rebuild()


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_writer_killed_200_times_loses_no_acknowledged_change(path):
    chance, last_signs = random.Random(0), {}
    with Classifier(path) as model:  # Compiled here, so that no child is killed before it has begun.
        model.classify(model.add("warm up", "topic0"))
    for turn in range(200):
        reading, writing = os.pipe()
        writer = multiprocessing.get_context("fork").Process(
            target=_write_until_killed, args=(path, turn * 1000, writing)
        )
        writer.start()
        os.close(writing)
        with os.fdopen(reading) as pipe:
            # The writer sets the pace. With a fixed wait, a slow machine would kill each in the same overdue refit.
            start, signs = time.perf_counter(), [pipe.readline() for _ in range(chance.randint(1, 3))]
            time.sleep(chance.random() ** 2 * min(time.perf_counter() - start, 0.1))
            writer.kill()
            writer.join()
            last_signs |= {f"n{sign[1:-1]}": sign[0] for sign in [*signs, *pipe]}
        assert writer.exitcode == -signal.SIGKILL
        with Classifier(path) as model:
            ids = {document.id for document in model.documents()}
            assert all(sign == "?" or (id in ids) == (sign == "+") for id, sign in last_signs.items())
            assert set(model.classify(PROBES[0]).probabilities) == set(model.label_counts)
    assert len(last_signs) >= 200


def test_no_byte_of_a_removed_text_is_left_after_a_rebuild(path):
    def content():
        return b"".join(file.read_bytes() for file in path.iterdir())

    with Classifier(path) as model, Classifier(path) as other:
        model.add("SECRET-4711 " * 2000, "PRIVATE", id="WHO", batch="WHEN")
        model.rebuild()
        other.classify("SECRET")
        model.relabel("WHO", "PRIVATE2")
        model.remove("WHO")
        assert b"SECRET" in content()
        model.rebuild()
        assert not any(word in content() for word in (b"SECRET", b"PRIVATE", b"WHEN"))


def test_rebuild_says_when_a_reader_keeps_removed_text_alive(path):
    with Classifier(path) as model, contextlib.closing(sqlite3.connect(path / "documents.sqlite")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM documents").fetchone()
        model.remove(0)
        with pytest.raises(StoreError, match="another process is reading"):
            model.rebuild()


DAMAGES = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "overwritten": lambda file: file.write_bytes(random.Random(0).randbytes(file.stat().st_size)),
    "altered": lambda file: file.write_bytes(
        file.read_bytes().replace(b"topic1", b"topic9").replace(b"\x80\xbf", b"\x80\x3f")
    ),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["snapshot.bin", "beacon"])
def test_a_damaged_cache_is_rebuilt(path, name, damage):
    DAMAGES[damage](path / name)
    with Classifier(path) as model:
        np.testing.assert_array_equal(model.raw_scores(PROBES), fresh_scores(model))
        model.add("元宇宙", "new")
        assert model.classify("元宇宙").label == "new"


@pytest.mark.parametrize("damage", ["emptied", "truncated", "overwritten"])
def test_a_damaged_store_is_a_clear_error(path, damage):
    DAMAGES[damage](path / "documents.sqlite")
    with pytest.raises(StoreError, match="is damaged"), Classifier(path) as model:
        model.rebuild()


def test_an_altered_text_is_not_trained_on(path):
    file, text = path / "documents.sqlite", topic_corpus(1)[0][0].encode()
    file.write_bytes(file.read_bytes().replace(text, text.upper()))
    with pytest.raises(StoreError, match="document '0' is not what was stored"), Classifier(path) as model:
        model.rebuild()


def test_a_snapshot_from_another_history_is_not_used(path, tmp_path):
    shutil.copytree(path, tmp_path / "copy")
    for folder, label in ((path, "here"), (tmp_path / "copy", "there")):
        with Classifier(folder) as model:
            model.add("元宇宙", label)
            model.rebuild()
    shutil.copy(tmp_path / "copy" / "snapshot.bin", path)
    with Classifier(path) as model:
        assert model.classify("元宇宙").label == "here"


def test_a_write_to_a_model_that_was_replaced_is_refused(path):
    with Classifier(path) as old:
        shutil.rmtree(path)
        Classifier(path).close()
        with pytest.raises(StoreError, match="deleted or replaced"):
            old.add("x", "y")


def test_a_newer_format_is_refused(path):
    with contextlib.closing(sqlite3.connect(path / "documents.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="Upgrade fenlei"):
        Classifier(path)


def _use_without_write_access(path):
    if os.geteuid() == 0:
        os.setuid(65534)
    with Classifier(path) as model:
        assert model.classify("元宇宙").label == "new"
        with pytest.raises(StoreError, match="read-only"):
            model.add("x", "y")


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("snapshot", [True, False])
def test_a_read_only_model_classifies(snapshot):
    with tempfile.TemporaryDirectory() as name:  # pytest's folders are closed to other users.
        folder = Path(name)
        with Classifier(folder) as model:
            model.add_many(*topic_corpus(200))
            model.classify(model.add("元宇宙", "new"))
        with Classifier(folder) as model:
            model.classify("Loads every kernel while this process can still read them.")
        if not snapshot:
            (folder / "snapshot.bin").unlink()
        for file in (*folder.iterdir(), folder):
            file.chmod(0o555)
        user = multiprocessing.get_context("fork").Process(target=_use_without_write_access, args=(folder,))
        user.start()
        user.join()
        folder.chmod(0o755)
        assert user.exitcode == 0
