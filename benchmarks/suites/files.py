"""`fenlei classify` on a large file against `classify_many` on the same texts.

FENLEI_MEGABYTES sets the large file's size.
"""

import csv
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import Corpora, Corpus
from benchmarks.measuring import print_header, print_row, race, timed
from fenlei import Classifier

MEGABYTES = int(os.environ.get("FENLEI_MEGABYTES", "1000"))
# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "fenlei", *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def run(corpora: Corpora) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print_header("corpus", "file", "MB", "seconds", "of classify_many", "peak MB", "peak MB at a tenth")
        for corpus in corpora.each("fudan", "20news", "thucnews_titles"):
            _classifying(corpus, Path(scratch))


def _classifying(corpus: Corpus, scratch: Path) -> None:
    model, texts = scratch / f"{corpus.name}.fenlei", corpus.test.texts
    rows = list(zip(corpus.test.ids, texts, strict=True))
    with Classifier(model) as classifier:
        classifier.add_many(corpus.train.texts, corpus.train.labels)
        for name, header, body in (("big.jsonl", b"", as_json_lines(rows)), ("big.csv", b"id,text\n", as_csv(rows))):
            copies = max(1, round(MEGABYTES * 1e6 / len(body)))
            _, small_peak = _command(model, scratch / name, header, body, max(1, copies // 10))
            seconds, peak = _command(model, scratch / name, header, body, copies)
            [library] = race(lambda: classifier.classify_many(texts), seconds=1)
            size = round(copies * len(body) / 1e6)
            print_row(corpus.name, name, size, seconds, library * copies / seconds, peak, small_peak)


def _command(model: Path, path: Path, header: bytes, body: bytes, copies: int) -> tuple[float, int]:
    """The whole command's time, from its start, and its peak memory."""
    with path.open("wb") as file:
        file.writelines([header, *[body] * copies])
    command = [sys.executable, "-c", _LAUNCHER, "classify", model, path]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, check=True))
    path.unlink()
    return seconds, int(done.stdout)


def as_json_lines(rows: list[tuple[str, str]]) -> bytes:
    return "".join(json.dumps({"id": id, "text": text}, ensure_ascii=False) + "\n" for id, text in rows).encode()


def as_csv(rows: list[tuple[str, str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
