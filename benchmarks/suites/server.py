"""The server beside fastText behind the same framework, and its latency while it changes and refits. Needs `wrk`."""

import contextlib
import http.client
import itertools
import json
import multiprocessing
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import orjson
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import print_header, print_row, trained
from benchmarks.peers import FastText
from fenlei import Classifier
from fenlei.server import running
from fenlei.store.snapshot import peek_snapshot

_CONNECTIONS, _TURNS, _CHANGES_A_SECOND, _BUSY_SECONDS = 16, 3, 20, 8

_SCRIPT = """
local requests, turn = {}, 0
init = function(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
request = function() turn = turn % #requests + 1; return requests[turn] end
done = function(all, latency)
  local errors = all.errors
  print(string.format("[%f, %f, %f, %d]", all.requests / all.duration * 1e6, latency:percentile(99) / 1e3,
    latency.max / 1e3, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


class Load(NamedTuple):
    requests_a_second: float
    p99: float  # In milliseconds.
    longest: float
    errors: int


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("thucnews_titles"):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            trained(corpus.train, folder / "model").close()
            (folder / "load.lua").write_text(_SCRIPT)
            for size in (1, 100):
                batches = (corpus.test.texts[start : start + size] for start in range(0, 5000, size))
                (folder / f"{size}.jsonl").write_bytes(b"\n".join(orjson.dumps({"texts": one}) for one in batches))
            with _peer(corpus) as peer, served(folder / "model") as own:
                _print_throughput(folder, own, peer)
                _print_latency(folder, own, corpus.test)


@contextlib.contextmanager
def served(model: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "fenlei", "serve", str(model), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[1] for line in process.stderr if (found := re.search(r"http://([\d.:]+)", line)))
        finally:
            process.terminate()


def _print_throughput(folder: Path, own: str, peer: str) -> None:
    urls = [f"{own}/v1/classify", *(f"{peer}/{route}" for route in ("usual", "lean", "bare"))]
    print_header("texts a request", "connections", "fenlei texts/s", "× usual", "× lean", "× bare")
    for size, connections in ((1, _CONNECTIONS), (1, 1), (100, _CONNECTIONS)):
        turns = [[_load(folder, url, size, connections, 1) for url in urls] for _ in range(_TURNS)]
        assert not any(load.errors for turn in turns for load in turn)
        rate, *others = (
            statistics.median(load.requests_a_second for load in side) for side in zip(*turns, strict=True)
        )
        print_row(size, connections, f"{rate * size:,.0f}", *(rate / other for other in others))


def _print_latency(folder: Path, own: str, changes: Split) -> None:
    print_header("meanwhile", "requests/s", "p99 ms", "× quiet", "longest ms", "errors", "changes/s", "refits")
    documents = ({"text": text, "labels": labels} for text, labels in zip(*changes[1:], strict=True))
    snapshot, url = folder / "model" / "snapshot.bin", f"{own}/v1/classify"
    quiet = _load(folder, url, 1, _CONNECTIONS, 4)
    print_row("nothing", f"{quiet.requests_a_second:,.0f}", quiet.p99, 1.0, quiet.longest, quiet.errors, 0, 0)
    with Classifier(folder / "model") as model:
        model.configure(refit_share=0.0005)  # So that one refit follows another.
    stop, statuses, fits = threading.Event(), [], set()

    def change() -> None:
        connection, start = http.client.HTTPConnection(own), time.perf_counter()
        for number in itertools.count(1):
            connection.request("POST", "/v1/documents", json.dumps({"documents": [next(documents)]}))
            with connection.getresponse() as response:
                statuses.append((response.read(), response.status)[1])
            fits.add(peek_snapshot(snapshot)["fitted_at"])
            if stop.wait(start + number / _CHANGES_A_SECOND - time.perf_counter()):
                return

    changer = ThreadPoolExecutor(1).submit(change)
    time.sleep(1.5)  # Until the first refit is under way.
    before, busy = len(statuses), _load(folder, url, 1, _CONNECTIONS, _BUSY_SECONDS)
    stop.set()
    changer.result()
    errors, rate = busy.errors + sum(status != 200 for status in statuses), (len(statuses) - before) / _BUSY_SECONDS
    figures = busy.p99, busy.p99 / quiet.p99, busy.longest, errors, rate, len(fits) - 1
    print_row("changes and refits", f"{busy.requests_a_second:,.0f}", *figures)


def _load(folder: Path, url: str, size: int, connections: int, seconds: int) -> Load:
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-sload.lua", f"http://{url}", "--", f"{size}.jsonl"]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    return Load(*json.loads(output.splitlines()[-1]))


class _Texts(BaseModel):
    texts: list[str]


@contextlib.contextmanager
def _peer(corpus: Corpus) -> Iterator[str]:
    """fastText's answers as rows like ours, by three routes.

    `usual` is in FastAPI's own style, `lean` parses and writes with orjson, and `bare` skips the routing as we do.
    """
    peer, app = FastText(corpus), FastAPI(strict_content_type=False)

    def rows(texts: list[str]) -> dict[str, list[dict]]:
        predictions = []
        for number, (codes, chances) in enumerate(zip(*peer._model.predict(peer.prepare(texts), -1), strict=True), 1):
            labels = [peer._label_of[code] for code in codes]
            ranked = dict(zip(labels, chances.tolist(), strict=True))
            predictions.append(
                {"id": str(number), "label": labels[0], "labels": labels[:1], "probabilities": ranked, "reason": None}
            )
        return {"predictions": predictions}

    @app.post("/usual")
    async def usual(asked: _Texts) -> dict[str, list[dict]]:
        return rows(asked.texts)

    async def lean(request: Request) -> Response:
        return Response(orjson.dumps(rows(orjson.loads(await request.body())["texts"])), media_type="application/json")

    app.add_route("/lean", lean, ["POST"])

    async def with_shortcut(scope: dict, receive: Callable, send: Callable) -> None:
        await (await lean(Request(scope, receive)) if scope["path"] == "/bare" else app)(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("fork").Process(target=running.run, args=(with_shortcut, listener))
        process.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
