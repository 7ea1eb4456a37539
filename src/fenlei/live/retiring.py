"""Retiring the oldest documents of a stream, by the settings `keep_last` and `max_age`."""

import contextlib
import math
import time

from fenlei.store.records import Writer

_DAY = 86_400
_IDS_SHOWN = 3


def retire(writer: Writer) -> list[str]:
    """Remove what is past a limit, and list it in `writer.retired`. Returns the labels that have no document left."""
    settings = writer.settings()
    if not settings.keep_last and not settings.max_age:
        return []
    surplus = writer.size - (settings.keep_last or writer.size)
    earliest = time.time() - settings.max_age * _DAY if settings.max_age else -math.inf
    past: list[tuple[int, str, bytes]] = []
    touched: set[str] = set()
    with contextlib.closing(writer.oldest_first()) as rows:
        for key, id, digest, labels, changed in rows:
            if len(past) >= surplus and (changed >= earliest or key >= writer.first_key):
                break
            past.append((key, id, digest))
            touched.update(labels)
    for document in past:
        writer.retire(*document)
    return sorted(label for label in touched if not writer.page(label=label, count=1))


def retirement_note(ids: list[str]) -> str:
    shown = ", ".join(ids[:_IDS_SHOWN]) + (", …" if len(ids) > _IDS_SHOWN else "")
    return f"Retired the oldest {len(ids):,} of the documents, by keep_last or max_age: {shown}"
