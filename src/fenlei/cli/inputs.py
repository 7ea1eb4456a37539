"""The SOURCE arguments of any command, as documents."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from fenlei.document import Document

Sources = Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Files or folders.", show_default=False)]

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 10_000, 4_000_000


def read_sources(sources: Iterable[Path], *, label: str | None = None) -> Iterator[Document]:
    from fenlei.sources.reading import read

    for source in sources:
        yield from read(source, label=label)


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Lists large enough to classify quickly, and small enough to keep memory flat."""
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) >= _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
