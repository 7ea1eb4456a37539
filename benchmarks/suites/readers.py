"""The reader of each format against the library that it wraps."""

import functools
import gzip
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import pyarrow
import pyarrow.parquet
import xlsxwriter

from benchmarks.bare_readers import FILES, FOLDERS
from benchmarks.corpora import Corpora, Corpus
from benchmarks.measuring import print_header, print_row, race
from benchmarks.suites.files import as_csv, as_json_lines
from fenlei.sources.reading import Reading

_TABLE_BYTES = 20e6


def run(corpora: Corpora) -> None:
    print_header("corpus", "format", "records/s", "million characters/s", "library", "time against it")
    for corpus in corpora.each(*FOLDERS):
        _reading(corpus.name, corpus.folder / "raw", *FOLDERS[corpus.name])
    for corpus in corpora.each("webkb", "fudan_small", "thucnews_titles"):
        with tempfile.TemporaryDirectory() as scratch:
            (_write_crawl if corpus.name == "webkb" else _write_tables)(corpus, Path(scratch))
            for path in sorted(Path(scratch).iterdir()):
                _reading(corpus.name, path, *FILES[path.name])


def _reading(name: str, path: Path, library: str, bare: Callable[[Path], object]) -> None:
    def texts() -> list[str]:
        return [text for records in Reading([path], labels="ignored").records() for text in records.texts]

    (seconds, least), found = race(texts, lambda: bare(path), seconds=0.5), texts()
    speeds = f"{len(found) / seconds:,.0f}", round(sum(map(len, found)) / seconds / 1e6)
    print_row(name, path.name, *speeds, library, seconds / least)


def _write_crawl(corpus: Corpus, folder: Path) -> None:
    head = b"WARC/1.0\r\nWARC-Type: response\r\nContent-Type: application/http; msgtype=response\r\n"
    responses = (f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{page}".encode() for page in corpus.test.texts)
    records = (b"%sContent-Length: %d\r\n\r\n%s\r\n\r\n" % (head, len(one), one) for one in responses)
    (folder / "pages.warc").write_bytes(b"".join(records))


def _write_tables(corpus: Corpus, folder: Path) -> None:
    copies = max(1, round(_TABLE_BYTES / len("".join(corpus.train.texts).encode())))
    texts, labels = corpus.train.texts * copies, corpus.train.labels * copies
    rows = [(f"n{number}", text) for number, text in enumerate(texts)]
    flat = [(label, " ".join(text.split())) for label, text in zip(labels, texts, strict=True)]
    contents = {
        "rows.jsonl": as_json_lines(rows),
        "rows.jsonl.gz": gzip.compress(as_json_lines(rows), 1),
        "rows.json": json.dumps([{"id": id, "text": text} for id, text in rows], ensure_ascii=False).encode(),
        "rows.csv": b"id,text\n" + as_csv(rows),
        "gb18030.csv": b"id,text\n" + as_csv(rows).decode().encode("gb18030"),
        "tabbed.txt": "".join(f"{label}\t{text}\n" for label, text in flat).encode(),
        "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in flat).encode(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), folder / "rows.parquet")
    with xlsxwriter.Workbook(folder / "rows.xlsx") as book:
        write = functools.partial(book.add_worksheet().write_string, col=0)
        for number, text in enumerate(["text", *texts]):
            write(row=number, string=text)
    if (corpus.folder / "raw").exists():
        for form in ("zip", "tar"):
            shutil.make_archive(str(folder / "raw"), form, corpus.folder / "raw")
