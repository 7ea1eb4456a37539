"""Results to standard output and notes to standard error. Users' text stays text in both."""

import json
import sys
import unicodedata
from collections.abc import Iterable

# Control characters would drive the terminal, and direction overrides would reorder the line.
_ESCAPES = {
    code: repr(chr(code))[1:-1]
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def printable(text: str) -> str:
    return text.translate(_ESCAPES)


def excerpt(text: str, length: int = 40) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 10 * length].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def json_line(value: object) -> str:
    """JSON that is one line for every reader, Python's `splitlines` included."""
    line = _encode_json(value)
    return line.translate(_LINE_BREAKS) if any(chr(code) in line for code in _LINE_BREAKS) else line


def table_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Aligned columns. Fractions are shown to three places."""
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]


def print_table(rows: Iterable[Iterable[object]]) -> None:
    print(*table_lines(rows), sep="\n")


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.category(character) == "Mn" for character in text)
