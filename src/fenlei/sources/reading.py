"""Files, folders and archives as a stream of documents."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fenlei.document import Document
from fenlei.errors import InputError
from fenlei.sources.documents import documents_of
from fenlei.sources.options import ReadOptions
from fenlei.sources.records import Records
from fenlei.sources.report import ReadReport
from fenlei.sources.walking import Walk


class Reading:
    """One pass over some sources, with a report of what it met."""

    def __init__(self, paths: Sequence[Path], **options: Any) -> None:
        known = [field.name for field in dataclasses.fields(ReadOptions)]
        for name in options.keys() - known:
            raise InputError(f"There is no reading option {name!r}. There are: {', '.join(known)}.")
        self._paths, self.options = paths, ReadOptions(**options)
        self.report = ReadReport(self.options.skip_bad)

    def records(self) -> Iterator[Records]:
        """Every record, empty ones too, in runs."""
        return Walk(self.options, self.report).sources(self._paths)

    def documents(self) -> Iterator[Document]:
        for records in self.records():
            yield from documents_of(records, self.options, self.report)


def read(path: str | os.PathLike[str], *more: str | os.PathLike[str], **options: Any) -> Iterator[Document]:
    """The documents of files, folders or archives, each with its `origin`, as the command line reads them.

    The options are the command line's: `label`, `text_column`, `label_column`, `id_column`, `no_ids`,
    `label_separator`, `sheet`, `lines`, `encoding`, `skip_bad` and `hierarchy`. What is skipped is logged at the end.
    """
    return _logged(Reading([Path(one).expanduser() for one in (path, *more)], **options))


def _logged(reading: Reading) -> Iterator[Document]:
    yield from reading.documents()
    for warning in reading.report.warnings():
        logging.getLogger("fenlei").warning(warning)
