"""CSV and Parquet, written by Arrow."""

import codecs
import contextlib
from typing import IO, Any

import pyarrow
import pyarrow.compute
import pyarrow.csv

from fenlei.cli.results.columns import Part, Table
from fenlei.errors import InputError
from fenlei.sources.records import cell_text

_TEXT = pyarrow.string()
_FORMULA_START, _NUMBER = r"^(\s*[-+=@]|[\t\r])", r"^[-+]?[\d.,]+([eE][-+]?\d+)?%?$"
_MISFIT = (pyarrow.ArrowException, OverflowError, UnicodeError, TypeError)


class Csv:
    def __init__(self, stream: IO[bytes], table: Table, *, separator: str, for_excel: bool) -> None:
        self._stream, self._table, self.render = stream, table, table.part
        self._separator, self._started = separator, False
        if for_excel:  # Without the mark, Excel reads the file in the system's code page.
            stream.write(codecs.BOM_UTF8)

    def write(self, rendered: Part) -> None:
        columns = self._table.columns(rendered)
        arrays = [_for_csv(values) for values in columns.values()]
        table = pyarrow.table(arrays, names=_inert(_as_text(list(columns))).to_pylist())
        options = pyarrow.csv.WriteOptions(include_header=not self._started, delimiter=self._separator)
        text = pyarrow.BufferOutputStream()
        pyarrow.csv.write_csv(table, text, options)
        self._stream.write(text.getvalue())
        self._stream.flush()
        self._started = True

    def finish(self) -> None:
        pass


class Parquet:
    def __init__(self, stream: IO[bytes], table: Table, held: contextlib.ExitStack) -> None:
        self._held = held
        self._stream, self._table, self.render = stream, table, table.part
        self._writer: Any = None

    def write(self, rendered: Part) -> None:
        import pyarrow.parquet

        columns = self._table.columns(rendered)
        if self._writer is None:
            ours = zip(list(columns)[len(rendered.own) :], rendered.answers, strict=True)
            types = rendered.types | {name: _answer_type(role) for name, role in ours}
            fields = [(name, types.get(name) or _inferred(values)) for name, values in columns.items()]
            self._writer = self._held.enter_context(pyarrow.parquet.ParquetWriter(self._stream, pyarrow.schema(fields)))
        schema = self._writer.schema
        self._writer.write(pyarrow.table([_typed(columns[one.name], one, rendered) for one in schema], schema=schema))

    def finish(self) -> None:
        self._writer.close()


def _as_text(values: list[Any]) -> pyarrow.Array:
    try:
        return pyarrow.array(values, _TEXT)
    except _MISFIT:
        texts = (None if value is None else cell_text(value).encode(errors="replace") for value in values)
        return pyarrow.array(texts, _TEXT)


def _for_csv(values: list[Any]) -> pyarrow.Array:
    if values and type(values[0]) is not str and set(map(type, values)) <= {float, type(None)}:
        return pyarrow.array(values, pyarrow.float64())
    return _inert(_as_text(values))


def _inert(texts: pyarrow.Array) -> pyarrow.Array:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    compute = pyarrow.compute
    risky = compute.match_substring_regex(texts, _FORMULA_START)
    if not risky.true_count:
        return texts
    risky = compute.and_not(risky, compute.match_substring_regex(texts, _NUMBER))
    return compute.if_else(risky, compute.binary_join_element_wise("'", texts, ""), texts)


def _answer_type(role: str) -> pyarrow.DataType:
    return pyarrow.list_(_TEXT) if role == "labels" else _TEXT if role.startswith("label") else pyarrow.float64()


def _inferred(values: list[Any]) -> pyarrow.DataType:
    """Text for a column of mixed kinds, and for one of objects, whose keys may change further down."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        found = pyarrow.array(values).type if kinds and kinds.isdisjoint((str, dict)) else _TEXT
    except _MISFIT:
        return _TEXT
    return _TEXT if any(kind.__module__.startswith("fenlei") for kind in kinds) else found


def _typed(values: list[Any], field: pyarrow.Field, part: Part) -> pyarrow.Array:
    if field.type == _TEXT:
        return _as_text(values)
    try:
        if pyarrow.types.is_integer(field.type) and float in set(map(type, values)):
            return pyarrow.array(values).cast(field.type)  # Given the type, it would cut fractions off.
        return pyarrow.array(values, field.type)
    except _MISFIT:
        raise InputError(
            f"{part.place}: The column {field.name!r} begins as {field.type} and goes on with other values, "
            "which Parquet cannot hold. Write CSV."
        ) from None
