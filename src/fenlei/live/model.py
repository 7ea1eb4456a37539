"""A store with its follower: where changes are committed, and refits and checkpoints set off."""

import contextlib
import functools
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from fenlei.document import StoredDocument
from fenlei.errors import StoreError
from fenlei.live import vectors
from fenlei.live.retiring import retire, retirement_note
from fenlei.store.folder import Store
from fenlei.store.records import Writer

if TYPE_CHECKING:
    from fenlei.live.follower import Follower

log = logging.getLogger("fenlei")


class LiveModel:
    def __init__(self, folder: Path | None, new_settings: Mapping[str, object] | None) -> None:
        self._store = self._changed_store = Store(folder, new_settings)
        self.reading = self._store.reading

    @functools.cached_property
    def follower(self) -> Follower:
        from fenlei.live.follower import Follower  # It loads Numba, which listing and counting do without.

        return Follower(self._store)

    @contextlib.contextmanager
    def in_background(self) -> Iterator[None]:
        """During the block, answering, reading and writing each have a connection, and a child process refits."""
        from fenlei.live.background import BackgroundFollower

        folder = self._store.folder
        if folder is None:
            raise StoreError("A model in memory cannot be refitted in the background. Give it a path.")
        with contextlib.closing(Store(folder, None)) as store, contextlib.closing(BackgroundFollower(folder)) as own:
            self._changed_store, self.follower = store, own
            try:
                yield
            finally:
                self._changed_store = self._store
                self.__dict__.pop("follower", None)

    @contextlib.contextmanager
    def changing(self) -> Iterator[Writer]:
        """One durable change. The fit follows it when it is next used, unless a refit or a checkpoint is due."""
        with self._changed_store.writing() as writer:
            yield writer
            lost_labels = retire(writer)
            settings, before = writer.settings(), writer.previous
            share = settings.refit_share
            # Past this much, one change is quicker to refit than to replay. And an empty fit cannot be updated.
            if writer.changes > min(share, 1) * before.size or 0 < writer.removed == before.size:
                writer.require_fit()
            if settings.encoder:
                vectors.encode_new(writer, self._store.vectors, settings.encoder)
            fitted = writer.entry(before.floor)
        if writer.retired:
            log.info(retirement_note(writer.retired))
        if lost_labels:
            log.warning("Labels that lost their last document to keep_last or max_age: %s.", ", ".join(lost_labels))
        changes = before.changes + writer.changes
        try:
            if writer.floor != before.floor:
                self.follower.refit(writer.floor)
                return
            self.follower.settle(writer.floor)
            if changes - fitted.changes > share * fitted.size:
                self.follower.refit(writer.floor + 1, wait=False)
            elif writer.changes:
                self.follower.checkpoint(changes, writer.floor)
        except KeyboardInterrupt:
            log.warning("Stopped while refitting. The change is stored, and the next use of the model refits.")
            raise
        except (StoreError, MemoryError) as error:
            # The change itself is committed, and an error would tell the caller that it is not.
            log.warning("The change is stored, but refitting failed. %s", str(error) or "Memory ran out.")

    def size(self) -> int:
        with self.reading() as reader:
            return reader.head().size

    def label_counts(self) -> dict[str, int]:
        with self.reading() as reader:
            return reader.label_counts()

    def pages(self, size: int, *, label: str | None = None, batch: str | None = None) -> Iterator[list[StoredDocument]]:
        """The documents that are there now, by rising key. No lock is held between pages."""
        with self.reading() as reader:
            head = reader.head()
        after, stop, found = 0, head.next_key, 0
        while after < stop:
            with self.reading() as reader:
                page = reader.page(after=after, count=size, label=label, batch=batch)
                found += len(page)
                is_last = not page or page[-1].key + 1 >= stop
                if is_last and label is None and batch is None and reader.head() == head:
                    reader.check_size(found)
            after = page[-1].key if page else stop
            yield [document for document in page if document.key < stop]

    def rebuild(self) -> None:
        with self._store.writing() as writer:
            writer.logged = True  # A position of its own, which every earlier fit is before.
            vectors.renew(writer, self._store.vectors)
        self.follower.refit(writer.position)
        self._store.erase_deleted()

    def close(self) -> None:
        self._store.close()
        self.__dict__.pop("follower", None)
