"""The sentence vectors of a model's texts: a cache, by encoder and digest, in a database of its own."""

import contextlib
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fenlei.errors import StoreError
from fenlei.features.concepts.shelves import PROBE_KEY, lend

_SCHEMA = """CREATE TABLE IF NOT EXISTS vectors (
    encoder TEXT NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (encoder, digest))"""
_WAIT = 60  # Seconds.
_KEYS_AT_ONCE = 500


class VectorFile:
    """Only the holder of the model's write transaction may change it."""

    def __init__(self, folder: Path | None) -> None:
        self.name = "a model in memory" if folder is None else str(folder)
        self._path = folder and folder / "vectors.sqlite"
        self._memory: dict[tuple[str, bytes], bytes] = {}
        self._open = True
        lend(self)

    def get(self, encoder: str, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """What cannot be read counts as missing."""
        if self._path is None or not (self._open and digests and self._path.exists()):
            return {digest: vector for digest in digests if (vector := self._memory.get((encoder, digest)))}
        found: dict[bytes, bytes] = {}
        with contextlib.suppress(sqlite3.DatabaseError), self._connected("rw") as connection:
            for start in range(0, len(digests), _KEYS_AT_ONCE):
                some = digests[start : start + _KEYS_AT_ONCE]
                query = (
                    f"SELECT digest, vector FROM vectors WHERE encoder = ? AND digest IN ({','.join('?' * len(some))})"
                )
                found.update(connection.execute(query, [encoder, *some]))
        return found

    def put(self, encoder: str, vectors: Mapping[bytes, bytes]) -> None:
        if self._path is None:
            self._memory |= {(encoder, digest): vector for digest, vector in vectors.items()}
            return
        try:
            with self._connected("rwc") as connection, connection:
                connection.execute(_SCHEMA)
                connection.executemany(
                    "REPLACE INTO vectors VALUES (?, ?, ?)", [(encoder, *row) for row in vectors.items()]
                )
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"Cannot write {self._path} ({error}). Check the disk's free space, or rebuild the model."
            ) from error

    def prune(self, digests: Iterable[bytes]) -> None:
        """Drop the vectors of all other texts, so that the file of a stream does not grow for ever."""
        if self._memory or (self._path is not None and self._path.exists()):
            kept = {PROBE_KEY, *digests}
            with contextlib.suppress(sqlite3.DatabaseError):  # The next `put` reports a damaged file.
                self._filter(lambda _, digest: digest in kept)

    def keep_only(self, encoder: str, digests: Iterable[bytes]) -> None:
        """No byte of any other vector is left, and a damaged file is removed."""
        kept = set(digests)
        try:
            self._filter(lambda name, digest: name == encoder and digest in kept, "VACUUM")
        except sqlite3.DatabaseError as error:
            logging.getLogger("fenlei").warning("%s is discarded (%s).", self._path, error)
            kept.clear()
        if self._path is not None and not kept:
            for path in self._path.parent.glob(f"{self._path.name}*"):
                path.unlink()

    def close(self) -> None:
        self._open, self._memory = False, {}

    def _filter(self, keeps: Callable[[str, bytes], bool], afterwards: str = "") -> None:
        self._memory = {key: vector for key, vector in self._memory.items() if keeps(*key)}
        if self._path is not None and self._path.exists():
            with self._connected("rw") as connection:
                connection.create_function("keeps", 2, keeps)
                connection.executescript(f"DELETE FROM vectors WHERE NOT keeps(encoder, digest); {afterwards}")

    @contextlib.contextmanager
    def _connected(self, mode: str) -> Iterator[sqlite3.Connection]:
        """A connection for each use serves any thread, and follows a file that was made anew."""
        assert self._path is not None
        uri = f"{self._path.absolute().as_uri()}?mode={mode}"
        with contextlib.closing(sqlite3.connect(uri, timeout=_WAIT, uri=True)) as connection:
            yield connection
