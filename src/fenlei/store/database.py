"""The connection to a model's database, and its transactions."""

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from fenlei.errors import StoreError
from fenlei.store.schema import APPLICATION_ID, FORMAT_VERSION

_WAIT_FOR_WRITERS = 600  # Seconds; another process may be amid a long import.
_WAIT_FOR_READERS = 2


class Database:
    """One connection, which threads take turns on."""

    def __init__(self, path: Path | None) -> None:
        self._connection: sqlite3.Connection | None = None
        self.path = path
        self.writable = path is None or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        self._turn = threading.RLock()
        self._closed = False
        self._opened = self._identity()

    @contextlib.contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The connection, outside any transaction. SQLite's errors become ours."""
        with self._turn:
            if self._closed:
                raise StoreError("The model is closed. Open it again.")
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except sqlite3.ProgrammingError:
                raise
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error
            finally:
                if not self.writable:
                    self._disconnect()  # An immutable connection would never see what the model's owner writes.

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        if write and not self.writable:
            raise StoreError(f"{self.path} is read-only. To change the model, copy it or get write access.")
        with self.connection() as connection:
            if write and self._identity() != self._opened:
                raise StoreError(f"{self.path} was deleted or replaced while it was open. Open the model again.")
            if connection.in_transaction:
                raise StoreError("The model cannot be used while it reads an import. Collect the documents first.")
            try:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.commit()
            finally:
                connection.rollback()

    def erase_deleted(self) -> None:
        """Rewrite the file without what was deleted, and empty the write-ahead log."""
        with self.connection() as connection:
            connection.execute("REINDEX")  # Indexes have no checksums, and VACUUM would copy their damage.
            connection.execute("VACUUM")
            connection.execute(f"PRAGMA busy_timeout = {1000 * _WAIT_FOR_READERS}")
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            connection.execute(f"PRAGMA busy_timeout = {1000 * _WAIT_FOR_WRITERS}")
        if busy:
            raise StoreError(
                f"The model was rebuilt, but removed texts may remain in {self.path}, "
                "because another process is reading it. Rebuild again when that has finished."
            )

    def damaged(self, cause: object) -> StoreError:
        return StoreError(f"{self.path} is damaged ({cause}). Restore it from a backup, or train a new model.")

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._disconnect()

    def __del__(self) -> None:
        self._disconnect()  # A model in memory is rarely closed, and newer Pythons warn of that.

    def _identity(self) -> int | None:
        try:
            return None if self.path is None else self.path.stat().st_ino
        except OSError:
            return None

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self.path is None:
            return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        # A folder without write access has no room for SQLite's index of the log, but `immutable` would ignore a log.
        has_log = Path(f"{self.path}-wal").exists()
        mode = "mode=rw" if self.writable else "mode=ro" if has_log else "immutable=1"
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?{mode}",
            timeout=_WAIT_FOR_WRITERS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        with contextlib.ExitStack() as on_error:
            on_error.callback(connection.close)
            self._check_format(connection)
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216;"
                "PRAGMA cache_size = -32768; PRAGMA secure_delete = OFF;"
            )
            on_error.pop_all()
        return connection

    def _check_format(self, connection: sqlite3.Connection) -> None:
        try:
            owner, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes.
            raise self.damaged("its schema cannot be read") from None
        if owner != APPLICATION_ID:
            raise self.damaged("it is not a fenlei database")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format {version}, and this fenlei reads up to {FORMAT_VERSION}. Upgrade fenlei."
            )

    def _explained(self, error: sqlite3.DatabaseError) -> StoreError:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            return StoreError(f"Another process has kept {self.path} locked for too long. Try again when it is done.")
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            return StoreError(f"Cannot use {self.path} ({error}). Check the disk's free space and your access to it.")
        return self.damaged(error)
