"""Every feature through Python, the command line and HTTP, on one text, a small corpus and a large one."""

import functools
import json
import shutil
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import Corpora, Split
from benchmarks.measuring import print_header, print_row, process, timed
from benchmarks.suites.server import served
from fenlei import Classifier
from fenlei.evaluation.auditing import audit
from fenlei.evaluation.comparing import compare
from fenlei.server.limits import LARGEST_BATCH
from fenlei.settings import METHODS

FORMS = {name: {"method": name} for name in METHODS} | {name: {"analyzer": name} for name in ("words", "statistical")}
_SMALL, _FOLDS, _COMPARED = 300, 3, ("linear", "bayes")
_FENLEI = (sys.executable, "-m", "fenlei")


class Size(NamedTuple):
    name: str
    split: Split
    file: Path


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("csl_hier", "20news"):
        with tempfile.TemporaryDirectory() as name:
            survey(corpus.name, corpus.train, corpus.test, Path(name), FORMS)


def survey(name: str, train: Split, test: Split, folder: Path, forms: dict[str, dict[str, str]]) -> None:
    training = [_size("small", train, _SMALL, folder), _size("large", train, len(train.ids), folder)]
    asking = [_size(*size, folder) for size in (("one", test, 1), ("few", test, _SMALL), ("all", test, LARGEST_BATCH))]
    print_header(name, "task", "documents", "Python, ms", "command, ms", "HTTP, ms")
    for form, settings in forms.items():
        for size in training:
            model = _train(form, settings, size, folder)
            if form == "linear":
                _use_tools(model, size, folder)
        _answer(form, model, asking)


def _size(name: str, split: Split, count: int, folder: Path) -> Size:
    part = split.take([row * len(split.ids) // count for row in range(count)]) if count < len(split.ids) else split
    rows = (json.dumps({"id": id, "text": text, "labels": labels}) for id, text, labels in zip(*part, strict=True))
    (folder / f"{name}.jsonl").write_text("\n".join(rows))
    return Size(name, part, folder / f"{name}.jsonl")


def _train(form: str, settings: dict[str, str], size: Size, folder: Path) -> Path:
    path = folder / "model"

    def in_python() -> None:
        shutil.rmtree(path, ignore_errors=True)
        with Classifier(path, **settings) as model:
            model.add_many(size.split.texts, size.split.labels, ids=size.split.ids)

    def by_command() -> None:
        shutil.rmtree(path)
        process(*_FENLEI, "train", path, size.file, *(f"--set={name}={value}" for name, value in settings.items()))()

    _print_times(form, "train", size, in_python, by_command, None)
    return path


def _answer(form: str, path: Path, sizes: list[Size]) -> None:
    with Classifier(path) as model, served(path) as address:
        for size in sizes:
            _print_times(
                form,
                "classify",
                size,
                functools.partial(model.classify_many, size.split.texts),
                process(*_FENLEI, "classify", path, size.file, "--top=1"),
                _request(address, "classify", {"texts": size.split.texts, "top": 1}),
            )
        (text,) = sizes[0].split.texts
        command, request = (
            process(*_FENLEI, "explain", path, f"--text={text}"),
            _request(address, "explain", {"text": text}),
        )
        _print_times(form, "explain", sizes[0], functools.partial(model.explain, text), command, request)


def _use_tools(path: Path, size: Size, folder: Path) -> None:
    with Classifier(path) as model, served(path) as address:
        command, request = process(*_FENLEI, "audit", path, "--json"), _request(address, "audit")
        _print_times("linear", "audit", size, functools.partial(audit, model), command, request)
        command = process(*_FENLEI, "export", path, folder / "export")
        _print_times("linear", "export", size, functools.partial(model.export, folder / "export"), command, None)
        _print_times(
            ", ".join(_COMPARED),
            f"compare, {_FOLDS} folds",
            size,
            functools.partial(compare, list(model.documents()), _COMPARED, folds=_FOLDS),
            process(*_FENLEI, "compare", size.file, f"--methods={','.join(_COMPARED)}", f"--folds={_FOLDS}"),
            None,
        )


def _request(address: str, route: str, content: object = None) -> Callable[[], bytes]:
    body = None if content is None else json.dumps(content, ensure_ascii=False).encode()
    request = urllib.request.Request(f"http://{address}/v1/{route}", body, {"Content-Type": "application/json"})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask() -> bytes:
        with opener.open(request) as response:
            return response.read()

    return ask


def _print_times(form: str, task: str, size: Size, *ways: Callable[[], object] | None) -> None:
    """Small sizes come first, and warm up for the large one."""
    turns = 1 if size.name == "large" else 2
    times = ["" if way is None else 1e3 * min(timed(way)[0] for _ in range(turns)) for way in ways]
    print_row(form, task, len(size.split.ids), *times)
