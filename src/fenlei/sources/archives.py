"""Zip and tar archives as folders, and compressed files as what they hold. Nothing is unpacked to disk."""

import contextlib
import dataclasses
import functools
import importlib
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from fenlei.errors import InputError
from fenlei.sources import limits
from fenlei.sources.file import File
from fenlei.sources.trees import Member, documents_among, readable_names

COMPRESSIONS = {".gz": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
# Damage may also show as a name that cannot be decoded or an offset below zero, which are ValueErrors.
ERRORS = (
    OSError,
    EOFError,
    ValueError,
    NotImplementedError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)

_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


class _Unpacked(io.RawIOBase):
    """A compressed stream that stops as soon as it has grown out of proportion."""

    def __init__(self, opener: Callable[[], IO[bytes]], module: str) -> None:
        self._packed = opener()
        self._stream = importlib.import_module(module).open(self._packed)

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(memoryview(buffer)[: 1 << 24])
        limits.check_expansion(self._packed.tell(), self._stream.tell())
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._packed.close()
        super().close()


def uncompressed(file: File, inner_suffix: str) -> File:
    def opener() -> IO[bytes]:
        return io.BufferedReader(_Unpacked(file.opener, COMPRESSIONS[file.suffix]))

    return dataclasses.replace(file, suffix=".tar" if file.suffix == ".tgz" else inner_suffix, opener=opener)


@contextlib.contextmanager
def archive_members(file: File, own_name: str, packed_size: int) -> Iterator[list[Member]]:
    with file.open() as stream, contextlib.ExitStack() as stack:
        if file.suffix == ".zip":
            entries = _zip_entries(stack.enter_context(zipfile.ZipFile(stream)))
        else:
            entries = _tar_entries(file, stack.enter_context(tarfile.TarFile(fileobj=stream, encoding="utf-8")))
        names, openers, size = [], [], 0
        for name, member_size, opener in entries:
            size += member_size
            limits.check_expansion(packed_size, size)
            names.append(name)
            openers.append(opener)
        members = [
            Member(parts, f"{file.place}/{name}", opener)
            for name, opener in zip(readable_names(names), openers, strict=True)
            if (parts := tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")))
        ]
        yield _unwrapped(file, own_name, documents_among(members))


def _unwrapped(file: File, own_name: str, members: list[Member]) -> list[Member]:
    """Packing a folder of label folders puts its name before every path."""
    nested = [member.parts for member in members if len(member.parts) > 1]
    if len({parts[0] for parts in nested}) == 1 and (max(map(len, nested)) > 2 or nested[0][0] == own_name):
        file.report.choices.append(f"{file.place}: read as its one folder, {nested[0][0]}.")
        return [member._replace(parts=member.parts[1:] or member.parts) for member in members]
    return members


Entry = tuple[str, int, Callable[[], IO[bytes]]]


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        if entry.flag_bits & _ENCRYPTED:
            raise InputError("It is protected by a password. Unpack it first.")
        name = entry.filename
        if not entry.flag_bits & _UTF8_NAME:
            name = entry.orig_filename.encode("cp437").decode(errors="surrogateescape")
        if not entry.is_dir():
            yield name, entry.file_size, functools.partial(archive.open, entry)


def _tar_entries(file: File, archive: tarfile.TarFile) -> Iterator[Entry]:
    # Going back in a compressed stream unpacks it from its start, so the last member is kept.
    @functools.lru_cache(maxsize=1)
    def content(entry: tarfile.TarInfo) -> bytes:
        return archive.fileobject(archive, entry).read()

    def opener(entry: tarfile.TarInfo) -> IO[bytes]:
        is_small = entry.size <= limits.LARGEST_DOCUMENT
        return io.BytesIO(content(entry)) if is_small else archive.fileobject(archive, entry)

    for entry in archive:
        if entry.isfile():
            yield entry.name, entry.size, functools.partial(opener, entry)
        elif not entry.isdir():
            file.report.pass_over(f"{file.place}/{entry.name}", "link or device")
