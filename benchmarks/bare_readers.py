"""For each format, the least that gives its texts with the library that fenlei wraps."""

import csv
import email
import gzip
import json
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import orjson
import pyarrow.csv
import pyarrow.parquet
from fastwarc.warc import ArchiveIterator
from python_calamine import CalamineWorkbook
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding


def _decoded(content: bytes) -> str:
    return bytes_to_str(content, detect_encoding(content, max_len=0), errors="replace", fallback_encodings=())


def _page(content: bytes) -> str:
    return extract_plain_text(_decoded(content))


def _message(content: bytes) -> str:
    parts = (part for part in email.message_from_bytes(content).walk() if part.get_content_maintype() == "text")
    read = {"html": _page}
    return "\n".join(read.get(part.get_content_subtype(), _decoded)(part.get_payload(decode=True)) for part in parts)


def _folder(text: Callable[[bytes], str]) -> Callable[[Path], list[str]]:
    return lambda path: [text((folder / name).read_bytes()) for folder, _, names in path.walk() for name in names]


def _json_lines(path: Path) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [orjson.loads(line)["text"] for line in lines]


def _arrow_csv(path: Path, *names: str, **dialect: object) -> Iterable[list[str]]:
    options = pyarrow.csv.ReadOptions(use_threads=False, column_names=names), pyarrow.csv.ParseOptions(**dialect)
    return pyarrow.csv.read_csv(path, *options).to_pydict().values()


def _csv_in_any_encoding(path: Path) -> list[list[str]]:
    with path.open(encoding=detect_encoding(path.read_bytes()), errors="replace", newline="") as lines:
        return list(csv.reader(lines))


def _fasttext(path: Path) -> list[tuple[str, str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [line.partition(" ") for line in lines]


def _zip(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        return [_decoded(archive.read(entry)) for entry in archive.infolist()]


def _tar(path: Path) -> list[str]:
    with tarfile.open(path) as archive:
        return [_decoded(archive.extractfile(entry).read()) for entry in archive if entry.isfile()]


def _warc(path: Path) -> list[str]:
    with path.open("rb") as stream:
        return [_page(record.reader.read()) for record in ArchiveIterator(stream)]


FOLDERS = {
    "fudan_small": ("Resiliparse", _folder(_decoded)),
    "webkb": ("Resiliparse", _folder(_page)),
    "spamassassin": ("email", _folder(_message)),
}
FILES = {
    "rows.jsonl": ("orjson", _json_lines),
    "rows.jsonl.gz": ("orjson", _json_lines),
    "rows.json": ("json", lambda path: [row["text"] for row in json.loads(path.read_bytes())]),
    "rows.csv": ("Arrow", lambda path: _arrow_csv(path, newlines_in_values=True)),
    "gb18030.csv": ("csv", _csv_in_any_encoding),
    "tabbed.txt": ("Arrow", lambda path: _arrow_csv(path, "label", "text", delimiter="\t", quote_char=False)),
    "fasttext.txt": ("str.partition", _fasttext),
    "rows.parquet": ("Arrow", lambda path: pyarrow.parquet.read_table(path, use_threads=False).to_pydict()),
    "rows.xlsx": ("calamine", lambda path: CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()),
    "raw.zip": ("zipfile", _zip),
    "raw.tar": ("tarfile", _tar),
    "pages.warc": ("FastWARC", _warc),
}
