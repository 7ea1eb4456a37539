"""JSON Lines, and JSON files that hold a list of objects."""

import functools
import io
import itertools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import orjson

from fenlei.errors import InputError
from fenlei.sources import limits
from fenlei.sources.file import File
from fenlei.sources.records import MISSING, Records
from fenlei.sources.tables import table_records

_RUN = 10_000
_MANY = 2000  # So many lines in a block are short, and quicker to parse in one call.
# Python's parser is slower, but takes what Python writes: NaN, lone surrogates, integers of any size.
_LENIENT = json.JSONDecoder(strict=False)
_AS_TYPED = json.JSONDecoder(strict=False, parse_float=str)


class JsonRows:
    def __init__(
        self, names: dict[str, None], numbers: Sequence[int], objects: list[Any], as_typed: Callable[[], list[Any]]
    ) -> None:
        """`names` gathers the keys met so far. `as_typed` parses the objects again, with fractions as strings."""
        if not names.keys() >= set().union(*objects):
            names.update(dict.fromkeys(itertools.chain.from_iterable(objects)))
        self.names, self.numbers = list(names), numbers
        self._objects, self._as_typed = objects, as_typed

    def values(self, name: str) -> list[Any]:
        try:
            return [row[name] for row in self._objects]
        except KeyError:
            return [row.get(name, MISSING) for row in self._objects]

    def as_typed(self, name: str) -> list[Any]:
        values = self.values(name)
        kinds = set(map(type, values))
        if list in kinds:
            kinds.update(type(item) for value in values if type(value) is list for item in value)
        return [row.get(name, MISSING) for row in self._as_typed()] if float in kinds else values


def read_json(file: File) -> Iterator[Records]:
    """Whether it has one object a line is told by its content: either suffix is used for either form."""
    lines = file.sample.lstrip().split("\n", 2)
    is_whole = lines[0].startswith("[") or lines[0].strip() == "{"
    if file.suffix == ".json" and not "".join(lines[1:]).strip():
        is_whole = bool(lines[0])
    if is_whole:
        return table_records(file, _whole(file), "record", own_format=True)
    return table_records(file, _lines(file), "line", own_format=True)


def _lines(file: File) -> Iterator[JsonRows]:
    names: dict[str, None] = {}
    first = 1
    for block in file.blocks():
        lines = io.BytesIO(block).readlines()  # Several times as fast as split.
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        try:
            objects = orjson.loads(b"[%s]" % b",".join(lines)) if len(lines) > _MANY else list(map(orjson.loads, lines))
        except orjson.JSONDecodeError:
            objects = []
        if len(objects) != len(lines) or set(map(type, objects)) != {dict}:
            numbers, lines, objects = _line_by_line(file, numbers, lines)
        yield JsonRows(names, numbers, objects, functools.partial(_reparsed, lines))


def _reparsed(lines: list[bytes]) -> list[Any]:
    return [_AS_TYPED.decode(line.decode("utf-8-sig", "replace")) for line in lines]


def _line_by_line(file: File, numbers: Sequence[int], lines: list[bytes]) -> tuple[list[int], list[bytes], list[Any]]:
    good: tuple[list[Any], list[Any], list[Any]] = [], [], []
    for number, line in zip(numbers, lines, strict=True):
        text = line.decode("utf-8-sig", "replace").rstrip("\r\n")
        if text.strip():
            with file.report.at(f"{file.place}, line {number}"):
                value = _object(_parse(_LENIENT, text, at="column {0.colno}"))
                for column, item in zip(good, (number, line, value), strict=True):
                    column.append(item)
    return good


def _whole(file: File) -> Iterator[JsonRows]:
    text = file.decode(file.content(limits.LARGEST_WHOLE_FILE, "Write it as JSON Lines."), file.encoding)
    objects = _list_in(_parse(_LENIENT, text))
    as_typed = functools.cache(lambda: _list_in(_parse(_AS_TYPED, text)))

    def retyped(numbers: Sequence[int]) -> list[Any]:
        return [_object(as_typed()[number - 1]) for number in numbers]

    names: dict[str, None] = {}
    for start in range(0, len(objects), _RUN):
        run = objects[start : start + _RUN]
        numbers: Sequence[int] = range(start + 1, start + 1 + len(run))
        if set(map(type, run)) != {dict}:
            good = {}
            for number, value in zip(numbers, run, strict=True):
                with file.report.at(f"{file.place}, record {number}"):
                    good[number] = _object(value)
            numbers, run = list(good), list(good.values())
        yield JsonRows(names, numbers, run, functools.partial(retyped, numbers))


def _list_in(value: Any) -> list[Any]:
    """The records of a list, of a wrapper such as {"data": [...]}, or of one object."""
    if type(value) is not dict:
        return value if type(value) is list else [value]
    lists = [item for item in value.values() if type(item) is list and item and type(item[0]) is dict]
    return lists[0] if len(lists) == 1 and "text" not in value else [value]


def _object(value: Any) -> dict[str, Any]:
    if type(value) is str:
        return {"text": value}
    if type(value) is not dict:
        raise InputError("It is not a JSON object. Mend or delete it.")
    return value


def _parse(decoder: json.JSONDecoder, text: str, at: str = "line {0.lineno}, column {0.colno}") -> Any:
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        cause = re.sub(r"( starting)? at$", "", error.msg)
        raise InputError(f"It is not valid JSON ({cause} at {at.format(error)}). Mend it.") from None
    except RecursionError, ValueError:
        raise InputError("Its JSON nests too deeply, or holds an endless number. Mend it.") from None
