"""Who may ask, and how much."""

import http.client
import re

import pytest

from tests.serving import in_thread, require

NEW = {"documents": [{"text": "元宇宙", "label": "科技"}]}


def routes(spec):
    return [(method, re.sub("{.*}", "x", path)) for path, methods in spec["paths"].items() for method in methods]


def test_with_a_token_every_route_but_health_needs_it(model):
    with in_thread(model, token="secret") as client:
        spec = client.get("/openapi.json", headers={"Authorization": "Bearer secret", "Host": "my.lan"}).json()
        for method, path in [*routes(spec), ("get", "/"), ("get", "/openapi.json")]:
            for headers in ({}, {"Authorization": "Bearer secre"}, {"Authorization": "Bearer"}):
                assert client.request(method, path, headers=headers).status_code == (200 if path == "/healthz" else 401)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(client, model, headers):
    assert client.get("/v1/documents", headers=headers).status_code == 403
    assert client.post("/v1/documents", json=NEW, headers=headers).status_code == 403
    assert len(model) == 10


def test_its_own_page_may_ask_under_any_loopback_name(client):
    for host in ("localhost:9000", "[::1]:9000", "127.0.0.1"):
        assert client.get("/v1/labels", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_read_only_refuses_every_change(model):
    id, before = next(model.documents()).id, list(model.documents())
    with in_thread(model, read_only=True) as client:
        responses = [
            client.post("/v1/documents", json=NEW),
            client.post("/v1/corrections", json=NEW["documents"][0]),
            client.patch(f"/v1/documents/{id}", json={"label": "x"}),
            client.patch(f"/v1/documents?id={id}", json={"label": "x"}),
            client.delete(f"/v1/documents/{id}"),
            client.delete("/v1/documents?label=体育"),
        ]
        assert {response.status_code for response in responses} == {403}
        assert client.post("/v1/classify", json={"texts": ["股市"]}).status_code == 200
    assert list(model.documents()) == before


def test_what_is_past_a_limit_is_refused(client):
    assert "10000" in client.post("/v1/classify", json={"texts": [""] * 10_001}).json()["error"]
    assert client.post("/v1/classify", content=b"[" * 100_000).status_code == 422
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=5)
    connection.request("POST", "/v1/classify", headers={"Content-Length": "64000001"})  # The body never comes.
    assert b"64 MB" in connection.getresponse().read()
    connection.close()
    assert client.post("/v1/classify", content=(b" " * 1_000_000 for _ in range(65))).status_code == 413


def test_a_fault_is_logged_without_the_text(client, model, monkeypatch, caplog):
    monkeypatch.setattr(model, "classify_many", lambda texts, threads: {}[texts[0]])
    response = client.post("/v1/classify", json={"texts": ["SECRET"]})
    client.get("/healthz")
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert "SECRET" not in caplog.text + response.text


def test_an_address_beyond_loopback_needs_a_token(cli, model, monkeypatch):
    require("fastapi")
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It tried to listen."))
    monkeypatch.setenv("FENLEI_TOKEN", "")
    outcome = cli("serve", model.path, "--host", "0.0.0.0")
    assert (outcome.status, "needs a token" in outcome.err) == (2, True)


def test_a_taken_port_and_a_missing_extra_are_one_line_each(cli, client, model, monkeypatch):
    assert re.fullmatch(r".*already in use\. Choose .*\n", cli("serve", model.path, "--port", client.base_url.port).err)
    monkeypatch.setattr("fenlei.cli.serve.find_spec", lambda _: None)
    assert re.fullmatch(r".*\[server\].*\n", cli("serve", model.path).err)
