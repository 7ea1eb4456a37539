"""Rows to and from the database. SQLite would not notice an altered value, so each row carries a CRC-32."""

import functools
import json
import sqlite3
import struct
import zlib
from typing import Any

from fenlei.document import StoredDocument, digest_of

DOCUMENT_COLUMNS = "key, id, digest, labels, weight, batch, time, text, checksum"
_NUMBERS = struct.Struct("<qdd")


def document_checksum(
    key: int, id: str, digest: bytes, labels: str, weight: float, batch: str | None, time: float, text: bytes
) -> int:
    names = f"{id}\0{labels}\0{batch or ''}\0".encode()
    return zlib.crc32(text, zlib.crc32(_NUMBERS.pack(key, weight, time) + digest + names))


def stored_document(row: Any) -> StoredDocument:
    key, id, digest, labels, weight, batch, time, text, checksum = row
    try:
        if checksum == document_checksum(key, id, digest, labels, weight, batch, time, text):
            text = text.decode("utf-8", "surrogatepass")
            return StoredDocument(key, id, digest, parse_labels(labels), weight, batch, time, text)
    except TypeError, struct.error:
        pass
    raise sqlite3.DatabaseError(f"document {id!r} is not what was stored")


def retirement_mark(id: str, digest: bytes) -> int:
    return int.from_bytes(digest_of(digest + id.encode())[:8], signed=True)


def sealed(*values: int | str) -> tuple[int | str, ...]:
    """A row of the settings or the log."""
    return (*values, zlib.crc32(" ".join(map(str, values)).encode()))


def unsealed(row: tuple[Any, ...]) -> tuple[Any, ...]:
    if sealed(*row[:-1]) != row:
        raise sqlite3.DatabaseError("its log or its settings are not what was stored")
    return row[:-1]


@functools.lru_cache(4096)
def dump_labels(labels: str | tuple[str, ...]) -> str:
    return json.dumps(labels, ensure_ascii=False)


@functools.lru_cache(4096)
def parse_labels(stored: str) -> tuple[str, ...]:
    try:
        return tuple(json.loads(stored))
    except ValueError, TypeError:
        raise sqlite3.DatabaseError(f"cannot read the labels {stored!r}") from None
