"""Putting our header into a message, whose every other byte stays as it is."""

import re
from email.header import Header

# The header goes after an mbox's separator, and after stray lines that would otherwise continue it.
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:From (?![ \t]*:)[^\n]*\n)?(?:[ \t][^\n]*\n)*")
_SUPPLIED = re.compile(rb"^x-fenlei[ \t]*:[^\n]*(?:\n[ \t][^\n]*)*\n?", re.I | re.M)
_PLAIN = re.compile(r"[\w./+-]{1,200}", re.ASCII)


def without_header(message: bytes) -> bytes:
    """The message without any X-Fenlei header."""
    start, line_end = _first_header(message)
    # Among Unix line ends, procmail does not take a line of one carriage return for the end of the headers.
    blank = re.compile(rb"^\n" if line_end == "\n" else rb"^\r?\n", re.M).search(message, start)
    stop = blank.start() if blank else len(message)
    return b"".join([message[:start], _SUPPLIED.sub(b"", message[start:stop]), message[stop:]])


def with_header(message: bytes, verdict: str, *, probability: float | None = None, label: str | None = None) -> bytes:
    """The message with an X-Fenlei header before the others."""
    start, line_end = _first_header(message)
    header = f"X-Fenlei: {verdict}"
    if probability is not None:
        header += f"; probability={probability:.6f}"
    if label is not None:
        header += f"; label={label}" if _PLAIN.fullmatch(label) else f"; label= {_encoded(label, line_end)}"
    return b"".join([message[:start], (header + line_end).encode("ascii"), message[start:]])


def _first_header(message: bytes) -> tuple[int, str]:
    """Where it starts, and how its line ends."""
    preamble = _PREAMBLE.match(message)
    start = preamble.end() if preamble else 0
    return start, "\r\n" if message[start : message.find(b"\n", start) + 1].endswith(b"\r\n") else "\n"


def _encoded(label: str, line_end: str) -> str:
    """As RFC 2047 has it, in which nothing can end the header or pass for a verdict."""
    return Header(" ".join(label.splitlines()), "utf-8").encode(linesep=line_end)
