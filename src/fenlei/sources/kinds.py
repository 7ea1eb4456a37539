"""Which reader a file needs: by its suffix where that is telling, else by how it begins."""

import functools
import importlib
import re
from collections import Counter
from collections.abc import Callable, Iterator

from fenlei.sources.decoding import decode
from fenlei.sources.file import File
from fenlei.sources.lines import LABEL_PREFIX, has_fasttext_labels
from fenlei.sources.markup import HTML_START
from fenlei.sources.records import Records

# Each format's module, and so its library, is imported only when the format is met.
_READERS = {
    "delimited": "delimited",
    "tabbed": "delimited",
    "json": "json_rows",
    "workbook": "workbook",
    "parquet": "parquet",
    "lines": "lines",
    "fasttext": "lines",
    "message": "mailboxes",
    "mbox": "mailboxes",
    "warc": "warc",
    **dict.fromkeys(("text", "html", "xml", "response"), "pages"),
}
_TABLES = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
_DOCUMENTS = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".shtml"), "html"),
    **dict.fromkeys((".eml", ".mht", ".mhtml"), "message"),
    **dict.fromkeys((".xml", ".rss", ".atom"), "xml"),
}
_BINARY_STARTS = (
    b"%PDF-",
    b"PK\x03\x04",
    b"\xd0\xcf\x11\xe0",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"Rar!",
    b"{\\rtf",
)
_NOT_CONTROLS = bytes(sorted({*range(32, 256), *b"\t\n\v\f\r\x1b"}))
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_HEADER_BLOCK = re.compile(rb"(?:[A-Za-z][\w .-]{0,60}:.*\n(?:[ \t].*\n)*)+")
_HEADER_NAME = re.compile(rb"^([\w-]+):", re.MULTILINE)
_MAIL_HEADERS = {b"from", b"to", b"subject", b"received", b"message-id", b"return-path", b"delivered-to"}
_HTTP_HEADERS = {b"server", b"content-type", b"content-length", b"last-modified", b"date", b"mime-version"}
_FROM_LINE = re.compile(rb"From .*\d:\d\d.*\n[!-9;-~]+:")
_STATUS_LINE = re.compile(rb"HTTP/\d(\.\d)? \d{3}")
_START = 8192


@functools.cache
def reader_of(kind: str) -> Callable[[File], Iterator[Records]]:
    return getattr(importlib.import_module(f"fenlei.sources.{_READERS[kind]}"), f"read_{kind}")


def carries_labels(kind: str) -> bool:
    return kind in ("tabbed", "fasttext", *_TABLES.values())


def kind_of(file: File) -> str | None:
    """None for a file that is not text."""
    by_suffix, start = _TABLES.get(file.suffix), file.head[:_START].removeprefix(b"\xef\xbb\xbf")
    if not start:
        return "text" if by_suffix is None and not file.options.lines else "lines"
    if by_suffix == "parquet" or (by_suffix == "workbook" and start.startswith(_BINARY_STARTS)):
        return by_suffix
    if start.startswith(b"WARC/"):
        return "warc"
    if _is_binary(file, start):
        return None
    if by_suffix:  # Many programs export CSV under the name .xls.
        return by_suffix if by_suffix != "workbook" or start.lstrip().startswith(b"<") else "delimited"
    if file.options.lines:
        return (file.options.needs_labels and _table_in_text(file)) or "lines"
    if kind := _by_headers(start) or _DOCUMENTS.get(file.suffix):
        return kind
    text = decode(start, file.options.encoding) if start.startswith(_WIDE_MARKS) else start.decode("latin-1")
    if HTML_START.match(text):
        return "html"
    return "xml" if text.startswith("<?xml") else _table_in_text(file) or "text"


def _is_binary(file: File, start: bytes) -> bool:
    if start.startswith(_BINARY_STARTS):
        return True
    controls = len(start.rstrip(b"\0").translate(None, _NOT_CONTROLS))
    return controls > max(8, len(start) // 16) and not start.startswith(_WIDE_MARKS) and not file.options.encoding


def _by_headers(start: bytes) -> str | None:
    if _FROM_LINE.match(start):
        return "mbox"
    if _STATUS_LINE.match(start):
        return "response"
    if not (block := _HEADER_BLOCK.match(start)):
        return None
    present = set(_HEADER_NAME.findall(block[0].lower()))
    if b"server" in present and present & _HTTP_HEADERS - {b"server"} and b"subject" not in present:
        return "response"
    if len(present & _MAIL_HEADERS) >= 2 or (present & _MAIL_HEADERS and present & _HTTP_HEADERS - {b"date"}):
        return "message"
    return "response" if len(present & _HTTP_HEADERS) >= 2 or b"content-type" in present else None


def _table_in_text(file: File) -> str | None:
    options = file.options
    if options.text_columns or options.label_column is not None:
        return "json" if file.sample.lstrip().startswith('{"') else "delimited"
    if not file.may_be_table:
        return None
    lines = [line for line in file.sample.split("\n", 200)[:200] if line.strip()]
    if not lines:
        return None
    if LABEL_PREFIX in file.sample and sum(map(has_fasttext_labels, lines)) > len(lines) / 2:
        return "fasttext"
    if len(lines) < 2 and not options.needs_labels:
        return None
    if all(line.startswith('{"') and line.rstrip().endswith("}") for line in lines[:2]):
        return "json"
    tabs, count = Counter(line.strip().count("\t") for line in lines).most_common(1)[0]
    if tabs and count >= (0.5 if options.needs_labels else 0.8) * len(lines):
        return "tabbed"
    from fenlei.sources.delimited import looks_delimited

    return "delimited" if looks_delimited(file, lines) else None
