"""The queries on settings, documents and the log. Each object lasts for one transaction."""

import contextlib
import functools
import json
import re
import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

from fenlei.document import StoredDocument, encode_text
from fenlei.settings import Settings
from fenlei.store.rows import (
    DOCUMENT_COLUMNS,
    document_checksum,
    dump_labels,
    parse_labels,
    retirement_mark,
    sealed,
    stored_document,
    unsealed,
)

_SELECT = f"SELECT {DOCUMENT_COLUMNS} FROM documents WHERE "
_PRESENT = _SELECT + "removed_at IS NULL "
_INSERT = f"INSERT INTO documents ({DOCUMENT_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
# The test on the text of `labels` is quick and lets too much through; the second is exact.
_UNDER = (
    "AND (?2 IS NULL OR batch = ?2) AND (?1 IS NULL OR instr(labels, ?1) "
    "AND (SELECT value FROM json_each('[' || ?1 || ']')) IN (SELECT value FROM json_each(labels)))"
)
_REMEMBERED_RETIREMENTS = 1_000_000
_LONGEST_PATTERN = 1000


class LogEntry(NamedTuple):
    """A row of the log; `schema` explains the fields."""

    position: int
    token: int
    size: int
    changes: int
    floor: int
    first_key: int
    next_key: int


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def settings(self) -> Settings:
        return _parse_settings(self._one("SELECT * FROM settings"))

    def head(self) -> LogEntry:
        return LogEntry(*unsealed(self._one("SELECT * FROM log ORDER BY position DESC LIMIT 1")))

    def entries_from(self, position: int) -> list[LogEntry]:
        return [
            LogEntry(*unsealed(row))
            for row in self._run("SELECT * FROM log WHERE position >= ? ORDER BY position", [position])
        ]

    def entry(self, position: int) -> LogEntry:
        return LogEntry(*unsealed(self._one("SELECT * FROM log WHERE position = ?", position)))

    def added_by(self, entry: LogEntry) -> list[StoredDocument]:
        return self._select(_SELECT + "key >= ? AND key < ? ORDER BY key", entry.first_key, entry.next_key)

    def removed_by(self, entry: LogEntry) -> list[StoredDocument]:
        return self._select(_SELECT + "removed_at = ? ORDER BY key", entry.position)

    def fetch(self, keys: Sequence[int]) -> list[StoredDocument]:
        """Versions by key, removed ones too, in the order asked."""
        found = self._select(_SELECT + "key IN (SELECT value FROM json_each(?))", json.dumps(keys))
        by_key = {document.key: document for document in found}
        if len(by_key) < len(set(keys)):
            raise sqlite3.DatabaseError("a document is missing")
        return [by_key[key] for key in keys]

    def texts(self, keys: Sequence[int]) -> list[str]:
        """`fetch` for texts alone, of versions that `all_documents` has checked."""
        query = "SELECT text FROM json_each(?) CROSS JOIN documents ON documents.key = value"
        texts = [text.decode("utf-8", "surrogatepass") for (text,) in self._run(query, [json.dumps(keys)])]
        if len(texts) < len(keys):
            raise sqlite3.DatabaseError("a document is missing")
        return texts

    def with_id(self, id: str) -> StoredDocument | None:
        return next(iter(self._select(_PRESENT + "AND id = ?", id)), None)

    def with_digest(self, digest: bytes) -> list[StoredDocument]:
        return self._select(_PRESENT + "AND digest = ? ORDER BY key", digest)

    def page(
        self, *, after: int = 0, count: int = -1, label: str | None = None, batch: str | None = None
    ) -> list[StoredDocument]:
        """Documents by rising key, of one label or batch if those are given."""
        return self._select(
            _PRESENT + f"AND key > ?3 {_UNDER} ORDER BY key LIMIT ?4", *_under(label, batch), after, count
        )

    def search(self, words: str, label: str | None, batch: str | None, skip: int, count: int) -> list[StoredDocument]:
        """Documents by falling key that have this id, or these words in their text in either case of A to Z."""
        # LIKE is quick and ignores case, but stops at a NUL; instr reads all bytes.
        is_plain = words.isprintable() and len(words) < _LONGEST_PATTERN
        pattern = (
            "%" + re.sub(r"([%_\\])", r"\\\1", words) + "%" if is_plain and words.lower() != words.upper() else None
        )
        return self._select(
            _PRESENT + f"{_UNDER} AND (instr(text, ?3) OR CAST(id AS BLOB) = ?3 "
            "OR CAST(text AS TEXT) LIKE ?4 ESCAPE '\\') ORDER BY key DESC LIMIT ?5 OFFSET ?6",
            *_under(label, batch),
            encode_text(words),
            pattern,
            count,
            skip,
        )

    def sample(self, count: int) -> list[StoredDocument]:
        """Documents that are as good as random, and the same each time."""
        return self._select(_PRESENT + "ORDER BY digest LIMIT ?", count)

    def holds(self, digest: bytes) -> bool:
        return bool(self._run("SELECT 1 FROM documents WHERE digest = ? AND removed_at IS NULL", [digest]).fetchone())

    def all_documents(self) -> Iterator[StoredDocument]:
        count = 0
        for row in self._run(_PRESENT):
            count += 1
            yield stored_document(row)
        self.check_size(count)

    def check_size(self, found: int) -> None:
        if found != (size := self.head().size):
            raise sqlite3.DatabaseError(f"it holds {found:,} documents, not {size:,}")

    def digests(self) -> Iterator[bytes]:
        """Of every version that a process may still replay. The query runs only if they are read."""
        for (digest,) in self._run("SELECT digest FROM documents"):
            yield digest

    def label_set_counts(self) -> dict[tuple[str, ...], int]:
        counts = dict(self._run("SELECT min(key), count(*) FROM documents WHERE removed_at IS NULL GROUP BY labels"))
        return {document.labels: counts[document.key] for document in self.fetch(list(counts))}

    def label_counts(self) -> dict[str, int]:
        counts = Counter[str]()
        for labels, count in self.label_set_counts().items():
            counts.update(dict.fromkeys(labels, count))
        return dict(sorted(counts.items()))

    def batch_counts(self) -> dict[str, int]:
        return dict(
            self._run("SELECT batch, count(*) FROM documents WHERE removed_at IS NULL AND batch NOT NULL GROUP BY 1")
        )

    def _select(self, query: str, *values: object) -> list[StoredDocument]:
        return [stored_document(row) for row in self._run(query, values)]

    def _one(self, query: str, *values: object) -> Any:
        row = self._run(query, values).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("its log or its settings are missing")
        return row


class Writer(Reader):
    def __init__(self, connection: sqlite3.Connection, previous: LogEntry | None = None) -> None:
        super().__init__(connection)
        self.previous = previous or self.head()
        self.position = self.previous.position + 1
        self.first_key = self.next_key = self.previous.next_key
        self.added = self.removed = 0
        self.floor = self.previous.floor
        self.logged = False  # Whether it gets a log entry even if no document changes.
        self.retired: list[str] = []  # Ids.
        self._has_notes = False
        self._time = time.time()

    def insert(
        self,
        id: str,
        digest: bytes,
        labels: tuple[str, ...],
        weight: float,
        batch: str | None,
        text: bytes,
        *,
        is_revision: bool = False,
    ) -> None:
        # A revision is a moment older, by which `met` and `count_conflicting` tell it from an insertion.
        row = (self.next_key, id, digest, dump_labels(labels), weight, batch, self._time - is_revision / 1000, text)
        self._run(_INSERT, (*row, document_checksum(*row)))
        self.next_key += 1
        self.added += 1

    def remove(self, key: int) -> None:
        if key >= self.first_key:  # No other process has seen it.
            self.added -= self._run("DELETE FROM documents WHERE key = ?", [key]).rowcount
        else:
            self._run("UPDATE documents SET removed_at = ? WHERE key = ?", [self.position, key])
            self.removed += 1

    def oldest_first(self) -> Generator[tuple[int, str, bytes, tuple[str, ...], float]]:
        """Each document's key, id, digest, labels and time."""
        # The index passes over the removed rows that gather at the old end. Only streams pay for it.
        self._run("CREATE INDEX IF NOT EXISTS by_age ON documents (key) WHERE removed_at IS NULL")
        columns = "key, id, digest, labels, time"
        rows = self._run(f"SELECT {columns} FROM documents INDEXED BY by_age WHERE removed_at IS NULL ORDER BY key")
        with contextlib.closing(rows):
            yield from ((key, id, digest, parse_labels(labels), time) for key, id, digest, labels, time in rows)

    def retire(self, key: int, id: str, digest: bytes) -> None:
        self.remove(key)
        self.retired.append(id)
        position = self._run("REPLACE INTO retired (mark) VALUES (?)", [retirement_mark(id, digest)]).lastrowid or 0
        self._run("DELETE FROM retired WHERE position <= ?", [position - _REMEMBERED_RETIREMENTS])

    def has_retired(self, id: str, digest: bytes) -> bool:
        return bool(self._run("SELECT 1 FROM retired WHERE mark = ?", [retirement_mark(id, digest)]).fetchone())

    def revise(self, document: StoredDocument, labels: tuple[str, ...], weight: float) -> None:
        """Give a document other labels or another weight."""
        if (labels, weight) != (document.labels, document.weight):
            self.remove(document.key)
            self.insert(
                document.id,
                document.digest,
                labels,
                weight,
                document.batch,
                encode_text(document.text),
                is_revision=True,
            )

    def met(self, id: str) -> tuple[bytes, tuple[str, ...], str] | None:
        """The digest, labels and stored id of what this transaction has noted or inserted under an id."""
        row = self._has_notes and self._run("SELECT digest, labels, stored_id FROM met WHERE id = ?", [id]).fetchone()
        query = "SELECT digest, labels, id FROM documents WHERE id = ? AND removed_at IS NULL AND key >= ? AND time = ?"
        row = row or self._run(query, (id, self.first_key, self._time)).fetchone()
        return (row[0], parse_labels(row[1]), row[2]) if row else None

    def note_met(self, id: str, digest: bytes, labels: tuple[str, ...], stored_id: str) -> None:
        """For a document that was there already. SQLite keeps a temporary table in a file once it grows."""
        if not self._has_notes:
            self._run("CREATE TEMP TABLE IF NOT EXISTS met (id TEXT PRIMARY KEY, digest, labels, stored_id)")
            self._run("DELETE FROM met")
            self._has_notes = True
        self._run("INSERT INTO met VALUES (?, ?, ?, ?)", (id, digest, dump_labels(labels), stored_id))

    def count_conflicting(self) -> int:
        """How many documents inserted now have other labels than the first such with their text."""
        return self._one(
            "SELECT count(*) FROM documents later WHERE key > ?1 AND time = ?2 AND labels != ("
            "SELECT labels FROM documents WHERE digest = later.digest AND removed_at IS NULL "
            "AND key >= ?1 AND key < later.key AND time = ?2 ORDER BY key LIMIT 1)",
            self.first_key,
            self._time,
        )[0]

    def set_settings(self, settings: Settings) -> None:
        self._run(
            "REPLACE INTO settings (rowid, json, checksum) VALUES (1, ?, ?)", sealed(json.dumps(settings.in_use()))
        )
        self.logged = True

    def require_fit(self) -> None:
        """Make every fit so far obsolete."""
        self.floor = self.position

    def forget_before(self, position: int) -> None:
        """Make fits before this position obsolete, and delete what only those could replay."""
        if position >= self.floor:
            self.floor = position
            self._run("DELETE FROM documents WHERE removed_at <= ?", [position])
            self._run("DELETE FROM log WHERE position < ?", [position])

    @property
    def size(self) -> int:
        return self.previous.size + self.added - self.removed

    @property
    def changes(self) -> int:
        return max(self.added, self.removed)

    def append_to_log(self) -> LogEntry | None:
        """The entry for this transaction, or None if it changed nothing that matters to a fit."""
        before = self.previous
        if not (self.changes or self.logged or self.floor != before.floor):
            return None
        token, changes = secrets.randbits(63), before.changes + self.changes
        entry = LogEntry(self.position, token, self.size, changes, self.floor, self.first_key, self.next_key)
        self._run("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sealed(*entry))
        return entry


def _under(label: str | None, batch: str | None) -> tuple[str | None, str | None]:
    return None if label is None else dump_labels(label), batch


@functools.lru_cache(16)
def _parse_settings(row: tuple[Any, ...]) -> Settings:
    return Settings().changed(json.loads(*unsealed(row)))
