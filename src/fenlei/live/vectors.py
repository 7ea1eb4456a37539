"""Encoding a change's texts before it is committed, so that no refit and no other process need do it again."""

import logging
import time
from typing import TYPE_CHECKING

from fenlei.features.concepts.shelves import PROBE_KEY
from fenlei.store.records import Writer
from fenlei.store.vectors import VectorFile

if TYPE_CHECKING:
    from fenlei.features.concepts.encoder import Encoder

_PAGE = 512
_SECONDS_A_NOTE = 15


def encode_new(writer: Writer, file: VectorFile, name: str) -> None:
    """Each page is kept as it is done, so an import that was interrupted goes on where it stopped."""
    if writer.added or writer.floor == writer.position:
        from fenlei.features.concepts.encoder import encoder_named  # It loads NumPy.

        is_started = bool(file.get(name, [PROBE_KEY]))
        if not is_started:
            file.put(name, {PROBE_KEY: encoder_named(name).probe()})
        only_new = is_started and writer.floor != writer.position
        _encode(writer, file, encoder_named(name), after=writer.first_key - 1 if only_new else 0)


def renew(writer: Writer, file: VectorFile) -> None:
    """Leave exactly the vectors that today's encoder gives for today's documents."""
    if not (name := writer.settings().encoder):
        file.keep_only("", ())
        return
    from fenlei.features.concepts.encoder import encoder_named

    encoder = encoder_named(name)
    encoder.forget()
    digests = [PROBE_KEY, *(document.digest for document in writer.all_documents())] if encoder.made(file) else []
    file.keep_only(name, digests)
    file.put(name, {PROBE_KEY: encoder.probe()})
    _encode(writer, file, encoder, after=0)


def _encode(writer: Writer, file: VectorFile, encoder: Encoder, *, after: int) -> None:
    done, noted = 0, time.monotonic()
    while page := writer.page(after=after, count=_PAGE):
        known = file.get(encoder.name, [document.digest for document in page])
        if missing := {document.digest: document.text for document in page if document.digest not in known}:
            file.put(encoder.name, encoder.stored_forms(missing))
        done, after = done + len(page), page[-1].key
        if time.monotonic() - noted > _SECONDS_A_NOTE:
            logging.getLogger("fenlei").info("%s documents encoded.", f"{done:,}")
            noted = time.monotonic()
