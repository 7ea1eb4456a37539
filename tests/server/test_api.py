"""The routes."""

import csv
import io
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from fenlei import Classifier
from tests.serving import NEWS, in_thread, require


def labels_of(client, *texts):
    return [row["label"] for row in client.post("/v1/classify", json={"texts": texts}).json()["predictions"]]


def found(client, **query):
    return [document["text"] for document in client.get("/v1/documents", params=query).json()["documents"]]


@pytest.mark.parametrize("settings", [{}, {"multi_label": True}, {"hierarchy": "/"}, {"min_confidence": 0.999}])
def test_rows_are_the_librarys_answers(tmp_path, settings):
    few = ["股市大涨", "", "zzz", "球队\n夺冠\x00\ud800"]
    with Classifier(tmp_path / "m", **settings) as model, in_thread(model) as client:
        assert labels_of(client, "股市") == [None]
        model.add_many(NEWS["财经"] + NEWS["体育"], ['a/"财经"'] * 5 + ["b/体育"] * 5)
        for top, texts in itertools.product((None, 1), (few, few * 10)):
            rows = client.post("/v1/classify", content=json.dumps({"texts": texts, "top": top})).json()["predictions"]
            assert rows == [{"id": str(n), **one.to_dict(top)} for n, one in enumerate(model.classify_many(texts), 1)]
        assert labels_of(client) == []


def test_requests_at_once_each_get_their_own_answers(client):
    def check(number):
        label = list(NEWS)[number % 2]
        texts = NEWS[label][: number % 5] * (200 if number % 20 == 3 else 1)
        assert labels_of(client, *texts) == [label] * len(texts)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(100)))


@pytest.mark.parametrize("id", ["a/b/../c", "100%2F", "a\n", "猫 ?#+&", "\x00", "x.json"])
def test_any_id_can_be_read_relabelled_and_removed(client, model, id):
    model.add("bystander", "体育", id="a")
    text, path = "元宇宙\x00\ud800", f"/v1/documents/{quote(id, safe='')}"
    body = json.dumps({"documents": [{"id": id, "text": text, "labels": ["科技"]}]})
    assert client.post("/v1/documents", content=body).json()["ids"] == [id]
    assert (client.get(path).json()["text"], labels_of(client, "元宇宙")) == (text, ["科技"])
    assert client.patch(path, json={"labels": ["游戏"]}).status_code == 200
    assert labels_of(client, "元宇宙") == ["游戏"]
    assert client.delete(path).json() == {"removed": 1}
    assert client.delete(path).status_code == 404
    assert model.get("a").labels == ("体育",)


def test_the_ids_that_a_path_cannot_hold_go_in_the_query(client, model):
    model.add("dots", "体育", id="..")
    client.patch("/v1/documents", params={"id": ".."}, json={"label": 7})
    assert model.get("..").labels == ("7",)
    assert client.delete("/v1/documents", params={"id": ".."}).json() == {"removed": 1}


def test_a_bad_document_is_named_and_nothing_is_added(client, model):
    response = client.post(
        "/v1/documents", json={"documents": [{"text": "a", "label": "x"}, {"text": "b", "label": " "}]}
    )
    assert (response.status_code, response.json()) == (422, {"error": "documents[1]: The label is blank."})
    taken = next(model.documents()).id
    assert (
        client.post("/v1/documents", json={"documents": [{"id": taken, "text": "a", "label": "x"}]}).status_code == 409
    )
    assert client.delete("/v1/documents").status_code == 422
    assert len(model) == 10


def test_documents_are_searched_paged_and_withdrawn_by_batch(client, model):
    texts = ["Fifty 50% off", "fifty 50 x off", "nul\x00猫"]
    client.post("/v1/documents", json={"documents": [{"text": text, "label": "x"} for text in texts], "batch": "a/b"})
    assert found(client, q="FIFTY") == [texts[1], texts[0]]
    assert found(client, q="y 50% o") == [texts[0]]
    assert found(client, q="猫") == found(client, q=model.copies(texts[2])[0].id) == [texts[2]]
    assert found(client, q="冠军", label="体育", skip=1) == ["球队夺得冠军"]
    assert [client.get("/v1/documents", params={"batch": "a/b", "count": n}).json()["more"] for n in (2, 3)] == [1, 0]
    assert client.get("/v1/batches").json() == {"batches": [{"name": "a/b", "documents": 3}]}
    assert client.delete("/v1/documents", params={"batch": "a/b"}).json() == {"removed": 3}
    assert client.get("/v1/labels").json() == {"labels": [{"name": name, "documents": 5} for name in sorted(NEWS)]}


def test_explain_points_into_the_text_as_given(client):
    text = "😀\ud800 今天股市大涨"
    answer = client.post("/v1/explain", content=json.dumps({"text": text, "neighbours": 1})).json()
    assert (answer["label"], answer["neighbours"][0]["text"]) == ("财经", "股市午后大涨")
    assert all(text[passage["start"] : passage["end"]] == passage["text"] for passage in answer["passages"])
    assert "".join(run for run, _ in answer["shaded"]) == text


def test_a_file_comes_back_sorted_whatever_its_name(client):
    table = "编号,正文\n007,股市大涨\n008,球队夺冠\n".encode("gb18030")
    query = {"name": "../../-稿件.csv", "encoding": "gb18030"}
    content = client.post("/v1/files/classify", params=query, content=table).content.decode("utf-8-sig")
    assert [(row["编号"], row["label"]) for row in csv.DictReader(io.StringIO(content))] == [
        ("007", "财经"),
        ("008", "体育"),
    ]
    refusal = client.post("/v1/files/classify", params={**query, "text_column": "--help"}, content=table)
    assert refusal.status_code == 422
    assert "正文" in refusal.json()["error"]


def test_metrics_count_texts_and_name_no_document(client):
    labels_of(client, "a", "b")
    client.get("/v1/documents/SECRET")
    metrics = client.get("/metrics").text
    assert "fenlei_texts_total 2.0" in metrics
    assert 'fenlei_request_seconds_count{route="get",status="404"} 1.0' in metrics
    assert "SECRET" not in metrics


def test_the_api_keeps_to_its_spec(model, monkeypatch, tmp_path):
    require("schemathesis")
    import schemathesis
    from hypothesis import given, settings
    from schemathesis.specs.openapi import checks

    from fenlei.server import jobs

    async def refuse(*_):  # Each job takes a second to start. Other tests run them.
        raise jobs.InputError("No jobs here.")

    monkeypatch.setattr(jobs, "_run", refuse)
    monkeypatch.chdir(tmp_path)
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    with in_thread(model, token="secret") as client:
        headers = {"Authorization": "Bearer secret"}
        spec = schemathesis.openapi.from_dict(client.get("/openapi.json", headers=headers).json())
        operations = [result.ok() for result in spec.get_all_operations()]
        assert len(operations) > 15
        for operation in operations:
            for mode in schemathesis.GenerationMode:
                if mode.is_negative and not (operation.body or operation.query):
                    continue

                @settings(max_examples=6)
                @given(operation.as_strategy(generation_mode=mode))
                def conforms(case):
                    case.call_and_validate(base_url=str(client.base_url), headers=headers, checks=wanted)

                conforms()
