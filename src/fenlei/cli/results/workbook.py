"""Excel workbooks, in which every string is written as text."""

import contextlib
import datetime
import math
import re
import tempfile
from typing import IO, Any

import xlsxwriter  # type: ignore[import-untyped]

from fenlei.cli.results.columns import Part, Table
from fenlei.errors import InputError
from fenlei.sources.records import cell_text

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _LARGEST_EXACT = 1_048_576, 16_384, 32_767, 10**15
_DATE_FORMATS = {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss"}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Workbook:
    def __init__(self, stream: IO[bytes], table: Table, held: contextlib.ExitStack) -> None:
        self._table, self.render = table, table.part
        scratch = held.enter_context(tempfile.TemporaryDirectory())
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch, "remove_timezone": True}
        self._book = xlsxwriter.Workbook(stream, options)
        self._sheet = self._book.add_worksheet()
        self._formats: dict[str, Any] = {}
        self._rows = 0

    def write(self, rendered: Part) -> None:
        columns = self._table.columns(rendered)
        rows = list(zip(*columns.values(), strict=True))
        if not self._rows:
            rows.insert(0, tuple(columns))
            self._sheet.freeze_panes(1, 0)
        if self._rows + len(rows) > _MOST_ROWS or len(columns) > _MOST_COLUMNS:
            raise InputError(f"A sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} cells. Write CSV or Parquet.")
        for row in rows:
            for column, value in enumerate(row):
                if value is not None and value != "":
                    self._write_cell(column, value, rendered.place)
            self._rows += 1

    def _write_cell(self, column: int, value: Any, place: str) -> None:
        sheet, row = self._sheet, self._rows
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif (isinstance(value, float) and math.isfinite(value)) or (
            type(value) is int and abs(value) < _LARGEST_EXACT
        ):
            sheet.write_number(row, column, value, self._format(getattr(value, "number_format", None)))
        elif type(value) in _DATE_FORMATS:
            sheet.write_datetime(row, column, value, self._format(_DATE_FORMATS[type(value)]))
        elif len(text := _SURROGATE.sub("\ufffd", cell_text(value))) > _LONGEST_CELL:
            raise InputError(
                f"{place}: A text of {len(text):,} characters is over the {_LONGEST_CELL:,} that an Excel cell holds. "
                "Write CSV or Parquet."
            )
        elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)

    def _format(self, number_format: str | None) -> Any:
        if number_format and number_format not in self._formats:
            self._formats[number_format] = self._book.add_format({"num_format": number_format})
        return self._formats.get(number_format or "")

    def finish(self) -> None:
        self._book.close()
