"""Sources to records: through folders, archives and compression, down to each file's reader."""

import contextlib
import io
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from fenlei.errors import InputError
from fenlei.sources import archives, kinds, limits
from fenlei.sources.file import File, suffix_of
from fenlei.sources.options import ReadOptions
from fenlei.sources.records import Records
from fenlei.sources.report import PlacedError, ReadReport
from fenlei.sources.trees import Member, disk_opener, documents_among, folder_members, readable_names

_NOT_TEXT = (
    "It is not text. Save it as text, a table, HTML or mail; for UTF-16 without a BOM, give --encoding utf-16-le."
)


class Position(NamedTuple):
    """Where a file stands among the sources."""

    path: tuple[str, ...] = ()  # Gives its id.
    folders: tuple[str, ...] = ()  # Give its label.
    is_source: bool = False  # The user named this very file.
    is_stray: bool = False  # It lies beside label folders, as a README does.
    depth: int = 0  # In archives.


class Walk:
    def __init__(self, options: ReadOptions, report: ReadReport) -> None:
        self._options, self._report = options, report
        self._several = False

    def sources(self, paths: Sequence[Path]) -> Iterator[Records]:
        for path in paths:
            if not path.exists():
                raise PlacedError(f"There is no file or folder {path}. Check the path.")
        self._several = len(paths) > 1
        whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
        base = Path(os.path.commonpath([path.parent for path in whole])) if paths else Path()
        depth = len(base.parts)
        for number, (path, absolute) in enumerate(zip(paths, whole, strict=True)):
            parent, name, below = readable_names([base.name, absolute.name, "/".join(absolute.parts[depth:])])
            for records, share in self._source(path, name, parent, tuple(below.split("/"))):
                self._report.progress = (number + share) / len(paths)
                yield records

    def _source(self, path: Path, name: str, parent: str, below: tuple[str, ...]) -> Iterator[tuple[Records, float]]:
        """The records, each with the share of the source that is done."""
        if path.is_dir():
            if (path / "documents.sqlite").exists():
                raise PlacedError(
                    f"{path} is a model, not a source. `fenlei list --format jsonl` writes its documents."
                )
            members = documents_among(folder_members(path, self._report))
            yield from self._tree(members, name, Position(below if self._several else (), is_source=True))
            return
        with tempfile.TemporaryDirectory() if not path.is_file() else contextlib.nullcontext("") as spool:
            stored = path
            if spool:  # A pipe can be read only once, and telling its layout takes a second reading.
                with path.open("rb") as pipe, (stored := Path(spool, "pipe")).open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            meter = _Meter(stored)
            # Two files of one name differ by their folder.
            own = below if len(below) > 1 or self._options.labels == "ignored" else (parent, name)
            position = Position(own, is_source=True)
            for records in self._file(Member((name,), str(path), meter.open), position):
                yield records, meter.share()

    def _tree(self, members: list[Member], name: str, above: Position) -> Iterator[tuple[Records, float]]:
        is_flat = all(len(member.parts) == 1 for member in members)
        if is_flat and above.is_source and self._options.labels != "ignored":
            # A flat folder is one class. Its files get the ids, and among others the label, that its parent would give.
            named = self._several and self._options.label is None
            above = above._replace(path=above.path or (name,), folders=(name,) if named else ())
            if named and members:
                self._report.choices.append(f"{name}: a flat folder, so its name is the label of its documents.")
        for number, member in enumerate(members, 1):
            folders = above.folders + member.parts[:-1]
            position = Position(above.path + member.parts, folders, False, not is_flat and not folders, above.depth)
            for records in self._file(member, position):
                yield records, number / len(members)

    def _file(self, member: Member, position: Position) -> Iterator[Records]:
        name = member.parts[-1]
        file = File(member.place, suffix_of(name), member.opener, self._options, self._report, bool(position.folders))
        # A text file in a folder is one document, unless it alone could tell its labels.
        seeks_labels = self._options.labels != "ignored" and self._options.label is None and not file.labelled
        file.may_be_table = position.is_source or seeks_labels
        with self._report.at(file.place, is_source=position.is_source), file.library_errors(*archives.ERRORS):
            packed = file
            if file.suffix in archives.COMPRESSIONS:
                name = name[: -len(file.suffix)]
                file = archives.uncompressed(file, suffix_of(name))
            if file.suffix in (".zip", ".tar"):
                yield from self._archive(file, packed, name.removesuffix(file.suffix), position)
                return
            kind = "message" if member.is_mail else kinds.kind_of(file)
            if kind is None and position.is_source:
                raise InputError(_NOT_TEXT)
            if kind is None:
                self._report.pass_over(file.place, "not text")
            elif position.is_stray and self._options.needs_labels and not kinds.carries_labels(kind):
                self._report.pass_over(file.place, "outside any label's folder")
            else:
                yield from self._placed(kinds.reader_of(kind)(file), file, position)

    def _archive(self, file: File, packed: File, name: str, position: Position) -> Iterator[Records]:
        if position.depth >= limits.DEEPEST_ARCHIVE:
            raise InputError(f"Archives may nest {limits.DEEPEST_ARCHIVE} deep. Unpack the outer ones.")
        with packed.opener() as stream:
            size = stream.seek(0, io.SEEK_END)
        path = () if position.is_source and not self._several else position.path
        with archives.archive_members(file, name, size) as members:
            inside = position._replace(path=path, depth=position.depth + 1)
            yield from (records for records, _ in self._tree(members, name, inside))

    def _placed(self, runs: Iterator[Records], file: File, position: Position) -> Iterator[Records]:
        separator = self._options.hierarchy
        label = separator.join(position.folders if separator else position.folders[:1]) or None
        records = None
        for records in runs:
            is_alone = position.is_source and not self._several and records.unit
            records.path, records.folder_label = "" if is_alone else "/".join(filter(None, position.path)), label
            yield records
        if records is None:
            self._report.pass_over(file.place, "with no records")


class _Meter:
    """Opens a file, and tells how far the latest reading of it has come."""

    def __init__(self, path: Path) -> None:
        self._opener, self._size = disk_opener(str(path)), path.stat().st_size
        self._stream: IO[bytes] | None = None

    def open(self) -> IO[bytes]:
        self._stream = self._opener()
        return self._stream

    def share(self) -> float:
        return 1.0 if self._stream is None or self._stream.closed else self._stream.tell() / max(self._size, 1)
