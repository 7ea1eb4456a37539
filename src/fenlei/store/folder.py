"""A model's files, opened or created. Without a path, the same in memory."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from fenlei.errors import ConflictError, NotFoundError, StoreError
from fenlei.settings import Settings
from fenlei.store.beacon import acknowledge, acknowledged, open_beacon
from fenlei.store.database import Database
from fenlei.store.records import LogEntry, Reader, Writer
from fenlei.store.schema import SCHEMA
from fenlei.store.vectors import VectorFile

DATABASE = "documents.sqlite"
_UNFINISHED_DATABASE = "documents.partial"
_LOCK = "fit.lock"


class Store:
    def __init__(self, folder: Path | None, new_settings: Mapping[str, object] | None) -> None:
        """Open the model. If there is none, create it with `new_settings`, or fail if those are None."""
        self.folder = folder
        self._database = Database(None)
        self._fitting = threading.Lock()
        self.vectors = VectorFile(folder)
        if folder is None:
            with self._database.connection() as connection:
                _initialise(connection, Settings().changed(new_settings or {}))
            self.beacon = open_beacon(None, writable=True)
            return
        try:
            if not (folder / DATABASE).exists():
                self._create(folder, None if new_settings is None else Settings().changed(new_settings))
            self._database = Database(folder / DATABASE)
            self.beacon = open_beacon(folder / "beacon", writable=self.writable)
        except OSError as error:
            way_out = "Check the path, your access and the disk's free space."
            raise StoreError(f"Cannot open the model {folder}: {error.strerror}. {way_out}") from error
        self._check_nothing_is_lost(folder)

    @property
    def writable(self) -> bool:
        return self._database.writable

    @property
    def snapshot_path(self) -> Path | None:
        return self.folder and self.folder / "snapshot.bin"

    @contextlib.contextmanager
    def reading(self) -> Iterator[Reader]:
        with self._database.transaction() as connection:
            yield Reader(connection)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Writer]:
        """All or nothing, and durable when the block ends."""
        with self._database.transaction(write=True) as connection:
            writer = Writer(connection)
            yield writer
            head = writer.append_to_log() or writer.previous
            self.beacon[0] = head.token
        acknowledge(self.beacon, head.position)

    @contextlib.contextmanager
    def fitting(self, *, wait: bool = True) -> Iterator[bool]:
        """The right to fit and to write the snapshot, against threads and processes. Gives whether it was had."""
        with contextlib.ExitStack() as held:
            if had := self._fitting.acquire(blocking=wait):
                held.callback(self._fitting.release)
                if self.folder is not None and self.writable:
                    had = _lock_file(held, self.folder / _LOCK, wait=wait)
            yield had

    def erase_deleted(self) -> None:
        self._database.erase_deleted()

    def close(self) -> None:
        self._database.close()
        self.vectors.close()
        self.beacon = open_beacon(None, writable=True)

    def _check_nothing_is_lost(self, folder: Path) -> None:
        committed = acknowledged(self.beacon)
        with self.reading() as reader:
            missing = committed - reader.head().position
        if missing > 0:
            self.close()
            raise StoreError(
                f"{folder} is damaged: its latest changes ({missing:,}) are missing. {DATABASE}-wal was harmed, or "
                f"{DATABASE} was put back. Restore the whole folder, or delete {folder / 'beacon'} to do without them."
            )

    def _create(self, folder: Path, settings: Settings | None) -> None:
        """The database appears whole, by rename, so one that is empty is known to be damaged."""
        if settings is None:
            raise NotFoundError(f"There is no model at {folder}. Check the path, or create one with `fenlei train`.")
        if folder.exists() and (not folder.is_dir() or _holds_other_files(folder)):
            raise ConflictError(f"{folder} exists and is not a model: it holds no {DATABASE}. Choose another path.")
        folder.mkdir(parents=True, exist_ok=True)
        with self.fitting():
            if (folder / DATABASE).exists():
                return
            unfinished = folder / _UNFINISHED_DATABASE
            for leftover in folder.glob(f"{_UNFINISHED_DATABASE}*"):
                leftover.unlink()
            try:
                with contextlib.closing(sqlite3.connect(unfinished, isolation_level=None)) as connection:
                    _initialise(connection, settings)
                    connection.execute("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:
                raise OSError(0, str(error)) from error
            unfinished.rename(folder / DATABASE)


def _holds_other_files(folder: Path) -> bool:
    names = [path for path in folder.iterdir() if not path.name.startswith((".", _LOCK, _UNFINISHED_DATABASE))]
    return bool(names) and not (folder / DATABASE).exists()  # Another process may just have created it.


def _initialise(connection: sqlite3.Connection, settings: Settings) -> None:
    connection.executescript(f"BEGIN; {SCHEMA}")
    writer = Writer(connection, LogEntry(position=0, token=0, size=0, changes=0, floor=0, first_key=1, next_key=1))
    writer.set_settings(settings)
    writer.require_fit()
    writer.append_to_log()
    connection.commit()


def _lock_file(held: contextlib.ExitStack, path: Path, *, wait: bool) -> bool:
    import filelock  # Slow to import, and answering does without.

    try:
        held.enter_context(filelock.FileLock(path).acquire(blocking=wait, poll_interval=0.01))
    except filelock.Timeout:
        return False
    except OSError as error:
        raise StoreError(f"Cannot lock {path}: {error.strerror}. Check your access to it.") from error
    return True
