"""Text with a document on each line: bare, or with fastText's labels."""

import functools
import re
from collections.abc import Iterable, Iterator

from fenlei.sources.file import File
from fenlei.sources.records import Records

LABEL_PREFIX = "__label__"
# Labels lead or end the line. In between, the prefix is text.
_LEADING = re.compile(rf"\s*((?:{LABEL_PREFIX}\S+(?:\s+,(?=\s))?\s*)+)")
_TRAILING = re.compile(rf"\s((?:{LABEL_PREFIX}\S+\s*){{1,200}})$")
_LABEL = re.compile(rf"{LABEL_PREFIX}(\S+)")


def line_records(place: str, blocks: Iterable[bytes]) -> Iterator[Records]:
    first = 1
    for block in blocks:
        text = block.decode(errors="replace")
        texts = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")[:-1]
        yield Records(place, texts, "line", range(first, first + len(texts)))
        first += len(texts)


def read_lines(file: File) -> Iterator[Records]:
    return line_records(file.place, file.blocks())


def has_fasttext_labels(line: str) -> bool:
    return LABEL_PREFIX in line and bool(_LEADING.match(line) or _TRAILING.search(line))


def _sole_label(word: str) -> list[str] | None:
    return [found[1]] if (found := _LABEL.fullmatch(word)) else None


def read_fasttext(file: File) -> Iterator[Records]:
    for records in read_lines(file):
        sole_label = functools.cache(_sole_label)
        records.labels = [None] * len(records.texts)
        for index, line in enumerate(records.texts):
            first, _, rest = line.partition(" ")
            if (label := sole_label(first)) and rest[:1].isalnum():  # The usual line, at a third of the cost.
                records.texts[index], records.labels[index] = rest, label
            elif found := _LEADING.match(line) or _TRAILING.search(line):
                records.texts[index] = line[: found.start()] + line[found.end() :]
                records.labels[index] = _LABEL.findall(found[1])
        yield records
