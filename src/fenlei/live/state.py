"""A fit together with the log entry that it reflects, and its snapshot."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fenlei.fitting.fit import Fit
from fenlei.settings import Settings
from fenlei.store.records import LogEntry, Reader
from fenlei.store.snapshot import peek_snapshot, read_snapshot, write_snapshot
from fenlei.text.ngrams import FEATURE_VERSION

# Raise the number when the arrays or facts of any fit change their meaning.
_VERSION = f"9/{FEATURE_VERSION}"
_UNREADABLE = (OSError, ValueError, LookupError, TypeError)

log = logging.getLogger("fenlei")


class Stamp(NamedTuple):
    fitted_at: int
    entry: LogEntry


@dataclass
class State:
    fit: Fit
    fitted_at: int
    entry: LogEntry

    def follow(self, reader: Reader, goal: LogEntry) -> bool:
        """Replay the log up to this entry. False if this state is obsolete there, or from another history."""
        entries = [entry for entry in reader.entries_from(self.entry.position) if entry.position <= goal.position]
        if entries[:1] != [self.entry] or entries[-1].floor > self.fitted_at:
            return False
        self.fit.configure(reader.settings())
        for entry in entries[1:]:
            if entry.changes != self.entry.changes:
                added, removed = reader.added_by(entry), reader.removed_by(entry)
                if not self.fit.update(added, removed, entry.position, reader.fetch):
                    return False
            self.entry = entry
        return True

    def save(self, path: Path) -> None:
        """A snapshot is only a cache, so failing to write one is no error."""
        facts, arrays = self.fit.to_state()
        try:
            write_snapshot(
                path, {"version": _VERSION, "fitted_at": self.fitted_at, "entry": self.entry, **facts}, arrays
            )
        except OSError as error:
            log.warning("Cannot write %s (%s). Nothing is lost, but the model will open slowly.", path, error.strerror)

    @classmethod
    def load(cls, path: Path, settings: Settings) -> State | None:
        try:
            facts, arrays = read_snapshot(path)
            return cls(Fit.from_state(facts, arrays, settings), *_stamp(facts))
        except _UNREADABLE as error:
            log.info("%s is damaged or outdated, and will be made anew (%s).", path, error)
            return None


def saved_stamp(path: Path | None, floor: int) -> Stamp | None:
    """What the snapshot claims to reflect, unless there is none or it was fitted before `floor`."""
    if path is None:
        return None
    try:
        stamp = _stamp(peek_snapshot(path))
        return stamp if stamp.fitted_at >= floor else None
    except _UNREADABLE:
        return None


def _stamp(facts: dict[str, Any]) -> Stamp:
    if facts["version"] != _VERSION:
        raise ValueError("Another version of fenlei or of Python wrote it.")
    return Stamp(facts["fitted_at"], LogEntry(*facts["entry"]))
