"""One file, on disk or in an archive, as bytes, text or lines."""

import codecs
import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from fenlei.errors import InputError
from fenlei.sources import limits
from fenlei.sources.decoding import decode, stream_encoding
from fenlei.sources.options import ReadOptions
from fenlei.sources.report import ReadReport

BLOCK = 1 << 20
_SHORT = 1 << 16


@dataclass
class File:
    place: str  # For messages.
    suffix: str  # In lower case.
    opener: Callable[[], IO[bytes]]
    options: ReadOptions
    report: ReadReport
    labelled: bool = False  # Whether it lies in a label's folder.
    may_be_table: bool = True  # Whether its suffix says so or not.

    @functools.cached_property
    def head(self) -> bytes:
        """The first block. Most files end within it, and are read only once."""
        with self.opener() as stream:
            return read_up_to(BLOCK, stream.read)

    @property
    def is_small(self) -> bool:
        return len(self.head) < BLOCK

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.head) if self.is_small else self.opener()

    def content(self, limit: int = limits.LARGEST_DOCUMENT, way_out: str = "Split it, or try --lines.") -> bytes:
        if self.is_small:
            return self.head
        with self.opener() as stream:
            content = stream.read(limit + 1)
        limits.check_size(len(content), "The file", way_out, limit)
        return content

    def decode(self, content: bytes, charset: str | None = None, *, html: bool = False) -> str:
        return decode(content, self.options.encoding or charset, self.report.encodings, html=html)

    @functools.cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        with self.open() as stream:
            return stream_encoding(stream)

    @functools.cached_property
    def sample(self) -> str:
        """The first whole lines, from which to tell the layout."""
        text = decode(self.head, self.encoding).removeprefix("\ufeff")
        return text if self.is_small else text[: text.rfind("\n") + 1] or text

    def blocks(self) -> Iterator[bytes]:
        self.report.encodings[self.encoding] += 1
        with self.open() as stream:
            yield from line_blocks(iter(lambda: stream.read(BLOCK), b""), self.encoding)

    @contextlib.contextmanager
    def library_errors(self, *errors: type[BaseException]) -> Iterator[None]:
        """Around a library's reading of the file: what it cannot read is the file's fault."""
        try:
            yield
        except InputError:
            raise
        except errors as error:
            cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
            raise InputError(f"It cannot be read ({cause}). Check it, or save it again.") from None


def read_up_to(size: int, read: Callable[[int], bytes]) -> bytes:
    """Setting aside room for all that may come takes longer than reading a short document."""
    start = read(_SHORT)
    return start if len(start) < _SHORT else start + read(size - _SHORT)


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122


def _as_utf8(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        yield from (text.encode(errors="replace") for text in codecs.iterdecode(pieces, encoding, "replace"))
    except UnicodeError as error:
        raise InputError(f"It is not {encoding} ({error}). Give another --encoding, such as utf-16-le.") from None


def line_blocks(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """Runs of whole lines as they arrive, in UTF-8 without a BOM. Every line ends in LF or CRLF."""
    if codecs.lookup(encoding).name not in ("utf-8", "ascii"):
        pieces = _as_utf8(pieces, encoding)
    pending: list[bytes] = []
    mark, line_end = codecs.BOM_UTF8, None
    for piece in pieces:
        line_end = line_end or (b"\n" if b"\n" in piece else b"\r" if b"\r" in piece[:-1] else None)
        piece = piece.replace(b"\r", b"\n") if line_end == b"\r" else piece
        if cut := piece.rfind(b"\n") + 1:
            yield b"".join([*pending, memoryview(piece)[:cut]]).removeprefix(mark)
            pending, mark = [], b""
        pending.append(piece[cut:])
        limits.check_size(sum(map(len, pending)), "A line", "Split it.")
    if rest := b"".join(pending).removeprefix(mark):
        yield rest + b"\n"
