"""Where vectors that were computed before can be found.

A vector depends on the encoder and the text alone. So every open model lends its vectors to the whole process, and the
folds, audits and trials that copy its documents encode nothing again.
"""

import threading
import weakref
from collections.abc import Sequence
from typing import Protocol

# Under it stands the vector of a fixed text, which tells whether a name still stands for the same encoder.
PROBE_KEY = b""


class Shelf(Protocol):
    name: str  # For messages.

    def get(self, encoder: str, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """The vectors that it has of these texts."""


_shelves = weakref.WeakSet[Shelf]()
_listing = threading.Lock()


def lend(shelf: Shelf) -> None:
    with _listing:
        _shelves.add(shelf)


def shelves() -> list[Shelf]:
    with _listing:
        return list(_shelves)
