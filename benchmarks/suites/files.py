"""`fenlei classify` on a large file against `classify_many` on the same texts, and the reading speed of each format.

FENLEI_MEGABYTES sets the large file's size.
"""

import csv
import functools
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import xlsxwriter

from benchmarks.corpora import Corpora, Corpus
from benchmarks.measuring import print_header, print_row, race, timed
from fenlei import Classifier
from fenlei.sources.reading import Reading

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
        print_header("corpus", "format", "records/s", "million characters/s")
        for corpus in corpora.each("fudan_small", "webkb", "spamassassin"):
            _reading(corpus.name, corpus.folder / "raw")
        for corpus in corpora.each("fudan_small", "wisesight_th"):
            for path in _in_every_format(corpus, Path(scratch, corpus.name)):
                _reading(corpus.name, path)


def _classifying(corpus: Corpus, scratch: Path) -> None:
    model, texts = scratch / f"{corpus.name}.fenlei", corpus.test.texts
    rows = list(zip(corpus.test.ids, texts, strict=True))
    with Classifier(model) as classifier:
        classifier.add_many(corpus.train.texts, corpus.train.labels)
        for name, header, body in (("big.jsonl", b"", _json_lines(rows)), ("big.csv", b"id,text\n", _csv(rows))):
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


def _reading(name: str, path: Path) -> None:
    def texts() -> list[str]:
        return [text for records in Reading([path], labels="ignored").records() for text in records.texts]

    [seconds], found = race(texts, turns=1, seconds=0.5), texts()
    print_row(name, path.name, f"{len(found) / seconds:,.0f}", sum(map(len, found)) / seconds / 1e6)


def _in_every_format(corpus: Corpus, folder: Path) -> list[Path]:
    rows = list(zip(corpus.train.ids, corpus.train.texts, strict=True))
    flat = [
        (label, " ".join(text.split())) for label, text in zip(corpus.train.labels, corpus.train.texts, strict=True)
    ]
    contents = {
        "rows.jsonl": _json_lines(rows),
        "rows.jsonl.gz": gzip.compress(_json_lines(rows), 1),
        "rows.json": json.dumps([{"id": id, "text": text} for id, text in rows], ensure_ascii=False).encode(),
        "rows.csv": b"id,text\n" + _csv(rows),
        "gb18030.csv": b"id,text\n" + _csv(rows).decode().encode("gb18030"),
        "tabbed.txt": "".join(f"{label}\t{text}\n" for label, text in flat).encode(),
        "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in flat).encode(),
    }
    folder.mkdir()
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    pyarrow.parquet.write_table(pyarrow.table({"text": corpus.train.texts}), folder / "rows.parquet")
    with xlsxwriter.Workbook(folder / "rows.xlsx") as book:
        write = functools.partial(book.add_worksheet().write_string, col=0)
        for number, text in enumerate(["text", *corpus.train.texts]):
            write(row=number, string=text)
    if (corpus.folder / "raw").exists():
        for form in ("zip", "tar"):
            shutil.make_archive(str(folder / "raw"), form, corpus.folder / "raw")
    return sorted(folder.iterdir())


def _json_lines(rows: list[tuple[str, str]]) -> bytes:
    return "".join(json.dumps({"id": id, "text": text}, ensure_ascii=False) + "\n" for id, text in rows).encode()


def _csv(rows: list[tuple[str, str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
