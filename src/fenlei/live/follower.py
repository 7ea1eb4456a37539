"""The fit that answers in this process, kept at the head of the log.

Locks are taken in this order: the store's right to fit, the state's mutex, the database.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from fenlei.decision.predictions import Prediction, Predictions
from fenlei.errors import StoreError
from fenlei.fitting.fit import Fit
from fenlei.live.state import State, saved_stamp
from fenlei.store.folder import Store
from fenlei.store.records import LogEntry, Reader
from fenlei.text.batch import Batch

# Replaying one change takes about as long as reading this much of a snapshot.
_BYTES_A_CHANGE = 2_000_000
_SHORTEST_TAIL = 32


class Follower:
    def __init__(self, store: Store) -> None:
        self._store = self._upkeep = store
        self._state: State | None = None
        self._mutex = threading.Lock()
        self._users: list[None] = []  # One for each running call; a list's append and pop are atomic.
        self._checkpoint_due = self._settled = 0

    def predict(self, texts: Sequence[str], threads: int | None) -> Predictions:
        state = self._acquire()
        try:
            return state.fit.predict(Batch.of(texts), threads)
        finally:
            self._users.pop()

    def predict_one(self, text: str) -> Prediction:
        state = self._acquire()
        try:
            return state.fit.predict_one(text)
        finally:
            self._users.pop()

    @contextlib.contextmanager
    def fit(self) -> Iterator[Fit]:
        """The current fit, which no update touches during the block. The block must not call the model."""
        state = self._acquire()
        try:
            yield state.fit
        finally:
            self._users.pop()

    def refit(self, since: int, *, wait: bool = True) -> None:
        """Make every process answer from a fit made at this log position or later."""
        with self._upkeep.fitting(wait=wait) as permitted:
            if permitted:
                fitted_at = self.fit_since(since)
                with self._upkeep.writing() as writer:
                    writer.forget_before(fitted_at)
                    self._upkeep.vectors.prune(writer.digests())

    def fit_since(self, since: int) -> int:
        """The position of the saved fit, made afresh if it is before this one. The caller has the right to fit."""
        saved = saved_stamp(self._store.snapshot_path, since)
        with self._upkeep.reading() as reader:
            done = saved is not None and saved.entry in reader.entries_from(saved.entry.position)[:1]
        return saved.fitted_at if saved is not None and done else self._fit_afresh()

    def settle(self, floor: int) -> None:
        """Wait for the fit that an earlier change requires. A server answers from the old one until it is saved."""
        if floor > self._settled:
            saved = saved_stamp(self._store.snapshot_path, 0)
            if saved is not None and saved.fitted_at < floor:
                self.refit(floor)
            self._settled = floor

    def checkpoint(self, changes: int, floor: int) -> None:
        """Bring the snapshot up to date if it is so far behind that opening would be slow."""
        if self._store.snapshot_path is not None and self._checkpoint_is_due(changes, floor):
            with self._store.fitting(wait=False) as permitted:
                if permitted:
                    self.save()

    def save(self) -> None:
        """Write the snapshot at the head of the log, unless that takes a fit. The caller has the right to fit."""
        path = self._store.snapshot_path
        if path is not None and (state := self._try_acquire()) is not None:
            try:
                state.save(path)
            finally:
                self._users.pop()

    def _checkpoint_is_due(self, changes: int, floor: int) -> bool:
        if changes >= self._checkpoint_due:
            saved = saved_stamp(self._store.snapshot_path, floor)
            self._checkpoint_due = 0 if saved is None else saved.entry.changes + self._longest_tail()
        return changes >= self._checkpoint_due

    def _acquire(self) -> State:
        state = self._try_acquire()
        while state is None:
            with self._store.fitting():
                state = self._try_acquire()
                if state is None:
                    self._fit_afresh()
        return state

    def _try_acquire(self) -> State | None:
        """The state at the head of the log, counted as in use; or None if it takes a fit to get there."""
        with self._mutex:
            state = self._state
            if state is None or state.entry.token != self._store.beacon[0]:
                state = self._catch_up()
                if state is None:
                    return None
            self._users.append(None)
            return state

    def _catch_up(self) -> State | None:
        with self._store.reading() as reader:
            if self._state is not None and self._state.entry == self._answerable(reader):
                return self._state
        while self._users:
            time.sleep(0.0001)
        with self._store.reading() as reader:
            goal = self._answerable(reader)
            # An update that is interrupted leaves the state half changed, so it is put back only at the end.
            state, self._state = self._state, None
            if state is None or self._snapshot_is_nearer(state, reader.head()) or not state.follow(reader, goal):
                state = self._from_snapshot(reader)
        self._state = state
        return state

    def _answerable(self, reader: Reader) -> LogEntry:
        """The entry that answers must reflect."""
        return reader.head()

    def _snapshot_is_nearer(self, state: State, head: LogEntry) -> bool:
        if head.changes - state.entry.changes <= _SHORTEST_TAIL:
            return False
        saved = saved_stamp(self._store.snapshot_path, head.floor)
        return saved is not None and saved.entry.changes - state.entry.changes > self._longest_tail()

    def _from_snapshot(self, reader: Reader) -> State | None:
        path = self._store.snapshot_path
        if path is None or saved_stamp(path, reader.head().floor) is None:
            return None
        state = State.load(path, reader.settings())
        return state if state is not None and state.follow(reader, reader.head()) else None

    def _longest_tail(self) -> int:
        path = self._store.snapshot_path
        with contextlib.suppress(OSError):
            if path is not None:
                return max(_SHORTEST_TAIL, path.stat().st_size // _BYTES_A_CHANGE)
        return _SHORTEST_TAIL

    def _fit_afresh(self) -> int:
        """Return the position fitted. The caller has the right to fit; other threads go on answering meanwhile."""
        from fenlei.fitting.build import build  # SciPy is slow to import, and answering does without.
        from fenlei.methods.corpus import Corpus, Source

        source = Source(self._by_key(Reader.fetch), self._by_key(Reader.texts))
        with self._upkeep.reading() as reader:
            head, settings, corpus = reader.head(), reader.settings(), Corpus.of(reader.all_documents(), source)
        try:
            state = State(build(corpus, settings), head.position, head)
        except StoreError:
            # Without write access there is no lock against the owner, whose own fit deletes removed documents.
            with self._upkeep.reading() as reader:
                if self._store.writable or reader.head().floor == head.floor:
                    raise
            return self._fit_afresh()
        del corpus
        path = self._store.snapshot_path
        if path is not None and self._store.writable:
            state.save(path)
        with self._mutex:
            self._state = state
        return head.position

    def _by_key[Found](self, query: Callable[[Reader, Sequence[int]], Found]) -> Callable[[Sequence[int]], Found]:
        """Each call is a transaction of its own: a version stays until someone with the right to fit deletes it."""

        def ask(keys: Sequence[int]) -> Found:
            with self._upkeep.reading() as reader:
                return query(reader, keys)

        return ask
