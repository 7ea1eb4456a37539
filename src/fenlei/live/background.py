"""A follower for servers: a child process refits and checkpoints, and answering waits for neither.

A change so large that it needs a new fit is acknowledged only once that fit is saved, and so is every change after
it (see `Follower.settle`). Until then the old fit still holds all that was acknowledged, and goes on answering.
"""

import contextlib
import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

from fenlei.errors import FenleiError
from fenlei.live.follower import Follower
from fenlei.live.state import saved_stamp
from fenlei.store.folder import Store
from fenlei.store.records import LogEntry, Reader

_POLL = 0.2  # Seconds.
_NICENESS = 10

log = logging.getLogger("fenlei")


class BackgroundFollower(Follower):
    def __init__(self, folder: Path) -> None:
        super().__init__(Store(folder, None))
        self._upkeep = Store(folder, None)  # So that nothing slow holds the connection that answering needs.
        self._child = _Child(folder)
        self._working, self._stopped = threading.Lock(), threading.Event()
        with self.fit():
            pass  # With no fit yet, there is nothing to answer from meanwhile.
        self._watcher = threading.Thread(target=self._watch, name="fenlei-upkeep", daemon=True)
        self._watcher.start()

    def refit(self, since: int, *, wait: bool = True) -> None:
        """A refit that need not be waited for is left to the watcher."""
        if not wait:
            return
        with self._working:
            if self._upkeep.writable:
                self._child.work(since)
            if self._stopped.is_set():
                return
            self._adopt_snapshot(since)
            if self._upkeep.writable:
                super().refit(since)  # It fits in this thread only if the child could not.
            elif self._fitted_at() < since:
                self._fit_afresh()

    def checkpoint(self, changes: int, floor: int) -> None:
        """Left to the watcher."""

    def close(self) -> None:
        self._stopped.set()
        self._child.stop()
        self._watcher.join(timeout=2)
        self._store.close()
        self._upkeep.close()

    def _answerable(self, reader: Reader) -> LogEntry:
        head, state = reader.head(), self._state
        if state is None or head.floor <= state.fitted_at:
            return head
        saved = saved_stamp(self._store.snapshot_path, 0)
        if saved is None or saved.fitted_at >= head.floor:
            return head
        settled = [entry for entry in reader.entries_from(state.entry.position) if entry.floor <= saved.fitted_at]
        if settled[:1] != [state.entry] or settled[-1].floor > state.fitted_at:
            return head
        # Only the newest settings are stored, and the old fit cannot replay under those of another fit.
        is_replayable = len(settled) == 1 or reader.settings().fitted_part() == state.fit.settings.fitted_part()
        return settled[-1] if is_replayable else head

    def _watch(self) -> None:
        seen = None
        while not self._stopped.wait(_POLL):
            if seen != (seen := self._store.beacon[0]) or self._lags():
                try:
                    self._tend()
                except Exception as error:  # Such as a lack of memory, which must not end all refitting.
                    if not self._stopped.is_set():
                        log.warning(
                            "Refitting failed. %s", error if isinstance(error, FenleiError) else type(error).__name__
                        )
                        self._stopped.wait(50 * _POLL)

    def _lags(self) -> bool:
        """Also true while a change that the beacon has announced is not committed."""
        state = self._state
        return state is not None and state.entry.token != self._store.beacon[0]

    def _tend(self) -> None:
        with self.fit():
            pass  # So that no request finds a long tail to replay.
        with self._upkeep.reading() as reader:
            head, share = reader.head(), reader.settings().refit_share
            fitted = reader.entry(head.floor)
        if self._fitted_at() < head.floor:
            self.refit(head.floor)
        elif not self._upkeep.writable:
            return
        elif head.changes - fitted.changes > share * fitted.size:
            self.refit(head.floor + 1)
        elif self._checkpoint_is_due(head.changes, head.floor):
            with self._working:
                self._child.work(head.floor)

    def _fitted_at(self) -> int:
        with self._mutex:
            return -1 if self._state is None else self._state.fitted_at

    def _adopt_snapshot(self, since: int) -> None:
        """Load a newer fit and replay its tail while the old one answers."""
        saved = saved_stamp(self._store.snapshot_path, since)
        if saved is None or saved.fitted_at <= self._fitted_at():
            return
        with self._upkeep.reading() as reader:
            state = self._from_snapshot(reader)
        with self._mutex:
            if state is not None and (self._state is None or state.fitted_at > self._state.fitted_at):
                self._state = state


class _Child:
    """Started on first use. It ends when its standard input does, so it cannot outlive a killed server for long."""

    def __init__(self, folder: Path) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, str(folder)]
        self._process: subprocess.Popen[bytes] | None = None
        self._starting, self._stopped = threading.Lock(), False

    def work(self, since: int) -> None:
        """Have a fit from this position or later saved, with a short tail. The caller checks whether it was."""
        with contextlib.suppress(OSError, ValueError):
            with self._starting:
                if self._stopped:
                    return
                if self._process is None or self._process.poll() is not None:
                    self._end_process()
                    # In a group of its own, it gets no Ctrl-C from the terminal.
                    self._process = subprocess.Popen(
                        self._command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
                    )
                    yield_to_others(self._process.pid)
                process = self._process
            assert process.stdin is not None and process.stdout is not None
            process.stdin.write(b"%d\n" % since)
            process.stdout.readline()

    def stop(self) -> None:
        with self._starting:
            self._stopped = True
            self._end_process()

    def _end_process(self) -> None:
        if self._process is not None:
            with self._process:
                self._process.kill()  # It writes nothing but the snapshot, which is swapped in whole.
            self._process = None


def yield_to_others(pid: int) -> None:
    """Let a child process have only the processor time that answering leaves over."""
    with contextlib.suppress(OSError):
        if hasattr(os, "setpriority"):
            os.setpriority(os.PRIO_PROCESS, pid, _NICENESS)
        # However nice, a busy thread keeps its core for some milliseconds, so one core is kept clear.
        if hasattr(os, "sched_setaffinity") and (others := sorted(os.sched_getaffinity(0))[1:]):
            os.sched_setaffinity(pid, others)


def _save_fit(folder: Path, since: int) -> None:
    with contextlib.closing(Store(folder, None)) as store, store.fitting():
        follower = Follower(store)
        follower.fit_since(since)
        # What came during the fit is replayed here, since in the server it would compete with answering.
        saved = saved_stamp(store.snapshot_path, since)
        if saved is not None and saved.entry.token != store.beacon[0]:
            follower.save()


if __name__ == "__main__":
    for line in sys.stdin:
        with contextlib.suppress(FenleiError):  # The parent meets the same error, and reports it.
            _save_fit(Path(sys.argv[1]), int(line))
        with contextlib.suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), b"\n")
