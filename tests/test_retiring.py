"""`keep_last` and `max_age`."""

import time
from pathlib import Path

import numpy as np
import pytest

from fenlei import Classifier, Document
from tests.samples import topic_corpus
from tests.serving import in_thread

DAY = 86_400


def ids(model):
    return [document.id for document in model.documents()]


@pytest.fixture
def wait(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda days: now.insert(0, now[0] + days * DAY)


def test_a_stream_scores_as_a_fresh_build_of_its_last_documents(tmp_path):
    texts, labels = topic_corpus(150)
    with Classifier(tmp_path, method="bayes", keep_last=50) as model, Classifier(tmp_path) as other:
        model.add_many(texts[:70], ["early"] * 70, ids=range(70))
        for number in range(70, 150):
            (model, other)[number % 2].add(texts[number], labels[number], id=number)
            assert len(model) == 50
        fresh = Classifier(method="bayes")
        fresh.add_many(texts[100:], labels[100:])
        assert ids(model) == list(map(str, range(100, 150)))
        np.testing.assert_allclose(other.raw_scores(texts), fresh.raw_scores(texts), atol=1e-4)


def test_age_counts_from_the_last_change_and_only_a_change_retires(wait):
    model = Classifier(max_age=2)
    model.add_many(["股市上涨", "球队夺冠"], ["财经", "财经"], ids=["a", "b"])
    wait(1.5)
    model.relabel("b", "体育")
    wait(1.5)
    assert model.classify("股市").label == "财经"
    assert model.add_documents([Document("新款手机", "科技", "c")]).retired == ["a"]
    assert set(model.classify("股市").probabilities) == {"体育", "科技"}
    wait(3)
    model.configure(max_age=2)
    assert (len(model), model.classify("手机").label) == (0, None)


def test_nothing_retires_by_default_or_once_the_limit_is_lifted(wait):
    model = Classifier()
    model.add("one", "x", id="a")
    wait(10_000)
    model.configure(keep_last=1)
    model.configure(keep_last=0)
    model.add("two", "y", id="b")
    assert ids(model) == ["a", "b"]


def test_the_commands_say_what_went_and_a_failed_import_sets_no_limit(cli):
    for name, rows in {"old": "a,one,x\nb,two,y\nc,three,x\n", "new": "d,four,y\n", "bad": "e,five,\n"}.items():
        Path(f"{name}.csv").write_text(f"id,text,label\n{rows}")
    told = cli("train", "m", "old.csv", "--keep-last", 2).err
    assert "max_age: a\n" in told and "3 documents added, 1 retired. The model has 2 documents." in told
    assert cli("add", "m", "bad.csv", "--keep-last", 1).status == 2
    assert cli("serve", "m", "--read-only", "--keep-last", 1).status == 2
    assert "retired" not in cli("add", "m", "new.csv", "--keep-last", 3, "--max-age", 30).err
    assert "max_age: b, c\n" in cli("configure", "m", "keep_last=1").err
    assert [row["id"] for row in cli("list", "m").rows] == ["d"]


def test_the_server_names_what_it_retired(tmp_path):
    with Classifier(tmp_path / "m", keep_last=1) as model, in_thread(model) as client:
        for id, retired in (("a", []), ("b", ["a"])):
            answer = client.post("/v1/documents", json={"documents": [{"id": id, "text": id, "labels": id}]})
            assert answer.json()["retired"] == retired
        assert client.get("/v1/labels").json() == {"labels": [{"name": "b", "documents": 1}]}


@pytest.mark.parametrize("named", [False, True])
def test_an_old_file_imported_again_displaces_nothing(named):
    texts, labels = topic_corpus(12)
    documents = [Document(text, (label,), text if named else None) for text, label in zip(texts, labels, strict=True)]
    model = Classifier(keep_last=8)
    model.relabel(model.add_documents(documents).ids[7], "corrected")
    model.add("a newer one", "topic0")
    before = list(model.documents())
    for _ in range(3):
        report = model.add_documents(documents)
        assert (report.added, report.outdated, report.retired) == (0, 5, [])
    assert list(model.documents()) == before
    assert model.add_documents(documents[:1], replace=True).added == 1


def test_a_label_that_loses_its_last_document_is_named(caplog):
    Classifier(keep_last=2).add_many(["股市", "球队", "比赛", "手机"], ["财经", "体育", "体育", "科技"])
    assert "last document to keep_last or max_age: 财经." in caplog.text
