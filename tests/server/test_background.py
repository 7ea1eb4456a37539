"""The live promise while refits run elsewhere, and the server as a process."""

import contextlib
import itertools
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fenlei import Classifier
from fenlei.fitting import build
from fenlei.live import background
from tests.samples import topic_corpus
from tests.serving import in_process

PROBES, _ = topic_corpus(20, seed=1)


@pytest.fixture
def path(tmp_path):
    with Classifier(tmp_path / "m") as model:
        model.add_many(*topic_corpus(200), ids=range(200))
    return tmp_path / "m"


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


def test_a_child_refits_by_share_and_every_opening_then_agrees(path, monkeypatch):
    monkeypatch.setattr(build, "build", lambda *_: pytest.fail("This process fitted."))
    with Classifier(path) as served, Classifier(path) as other, served.in_background():
        for number in range(21):
            served.add(f"word{number}", f"new{number}")
            assert served.classify(f"word{number}").label == f"new{number}"
        before = other.raw_scores(PROBES)
        wait_for(lambda: not np.array_equal(other.raw_scores(PROBES), before))
        np.testing.assert_array_equal(served.raw_scores(PROBES), other.raw_scores(PROBES))
        served.add_many(["元宇宙"] * 50, ["科技"] * 50, ids=range(1000, 1050))
        assert served.classify("元宇宙").label == other.classify("元宇宙").label == "科技"


@pytest.mark.parametrize("change", ["import", "settings"])
def test_answers_go_on_during_anothers_refit_and_nothing_acknowledged_is_missing(path, monkeypatch, change):
    started, may_finish, real = threading.Event(), threading.Event(), build.build
    monkeypatch.setattr(build, "build", lambda *given: (started.set(), may_finish.wait(20), real(*given))[-1])
    monkeypatch.setattr(background._Child, "work", lambda *_: None)
    with (
        Classifier(path) as served,
        Classifier(path) as one,
        Classifier(path) as two,
        served.in_background(),
        ThreadPoolExecutor(2) as pool,
    ):
        one.add("before", "early")
        if change == "import":
            large = pool.submit(one.add_many, ["元宇宙"] * 50, ["科技"] * 50, ids=range(1000, 1050))
        else:
            served.classify("before")
            large = pool.submit(one.configure, multi_label=True)
        started.wait(20)
        small = pool.submit(two.add, "during", "late")
        wait_for(lambda: "late" in served.label_counts)
        assert served.classify("before").label == "early"
        time.sleep(0.1)
        assert not large.done()
        assert not small.done()
        may_finish.set()
        small.result()
        assert served.classify("during").label == "late"
        large.result()
        np.testing.assert_array_equal(served.raw_scores(PROBES), one.raw_scores(PROBES))


def test_a_refit_that_its_writer_and_the_child_leave_undone_is_made_up_for(path, monkeypatch):
    monkeypatch.setattr(background._Child, "work", lambda *_: None)
    with Classifier(path) as served, Classifier(path) as dying, served.in_background():
        monkeypatch.setattr(dying._live.follower, "refit", lambda _: None)
        dying.add_many(["元宇宙"] * 50, ["科技"] * 50, ids=range(1000, 1050))
        wait_for(lambda: served.classify("元宇宙").label == "科技")


def test_the_server_sees_the_command_line_logs_no_text_and_stops_on_sigterm(path, cli):
    with in_process(path) as (process, client):
        assert cli("relabel", path, "0", "SECRET").status == 0
        answer = client.post("/v1/classify", json={"texts": topic_corpus(1)[0]}).json()
        assert answer["predictions"][0]["label"] == "SECRET"
        client.get("/v1/documents/SECRET?q=SECRET")
        process.send_signal(signal.SIGTERM)
        assert (process.wait(20), process.stdout.read()) == (0, "")


def test_a_server_killed_under_load_loses_no_acknowledged_change(path):
    acknowledged, numbers = {}, itertools.count(1000)

    def change(client):
        import httpx

        with contextlib.suppress(httpx.TransportError):
            for id in map(str, itertools.islice(numbers, 2000)):
                document = {"id": id, "text": f"word{id}", "label": "added"}
                client.post("/v1/documents", json={"documents": [document]}).raise_for_status()
                client.post("/v1/classify", json={"texts": PROBES}).raise_for_status()
                acknowledged[id] = {"added", "changed"}
                client.patch(f"/v1/documents/{id}", json={"label": "changed"}).raise_for_status()
                acknowledged[id] = {"changed"}

    for goal in (30, 150):
        with ThreadPoolExecutor(4) as pool, in_process(path) as (process, client):
            writers = [pool.submit(change, client) for _ in range(4)]
            wait_for(lambda goal=goal: len(acknowledged) >= goal)
            process.kill()
            for writer in writers:
                writer.result()
        with Classifier(path) as model:
            assert all(model.get(id).labels[0] in labels for id, labels in acknowledged.items())
            assert model.classify("word1000").label == "changed"
