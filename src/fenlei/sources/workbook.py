"""Excel and OpenDocument workbooks."""

import functools
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any, Self

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fenlei.sources import limits
from fenlei.sources.file import File
from fenlei.sources.grid import Run, grid_rows, header_score
from fenlei.sources.records import Records, cell_text
from fenlei.sources.report import PlacedError
from fenlei.sources.tables import table_records

_RUN = 10_000
_PADDED_FORMAT = re.compile(r"(0+)(?:\.(0+))?(?:_.| )*")
_HAS_PADDED_FORMAT = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="2"|formatCode="0[0.]')


class PaddedNumber(float):
    """A number that its cell shows as 007 or 1.10."""

    number_format: str
    _shown: str

    @classmethod
    def of(cls, value: float, number_format: re.Match[str]) -> Self:
        number, whole, places = cls(value), len(number_format[1]), len(number_format[2] or "")
        number.number_format, number._shown = number_format[0], f"{value:0{whole + places + bool(places)}.{places}f}"
        return number

    def __str__(self) -> str:
        return self._shown


def read_workbook(file: File) -> Iterator[Records]:
    content = file.content(limits.LARGEST_WHOLE_FILE, "Save it as CSV.")
    with file.library_errors(CalamineError, zipfile.BadZipFile):
        has_padding = content.startswith(b"PK") and _inspect(content)
        sheet = _chosen_sheet(file, CalamineWorkbook.from_filelike(io.BytesIO(content)))
        if sheet is None or sheet.start is None:
            return
        top, left = sheet.start
        cells: list[list[Any]] = sheet.to_python()
    if has_padding:
        _pad_numbers(content, sheet.name, cells, top, left)
    if file.suffix != ".ods":
        _fill_merged(sheet, cells, top, left)
    numbers = range(top + 1, top + 1 + len(cells))
    runs = (Run(numbers[start : start + _RUN], cells[start : start + _RUN]) for start in range(0, len(cells), _RUN))
    yield from table_records(file, grid_rows(file, runs), "row")


def _fill_merged(sheet: CalamineSheet, cells: list[list[Any]], top: int, left: int) -> None:
    """A label that is merged down over several rows belongs to each of them."""
    for (first, column), (last, last_column) in sheet.merged_cell_ranges:
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for row in cells[first - top + 1 : last - top + 1]:
                row[column - left] = cells[first - top][column - left]


def _inspect(content: bytes) -> bool:
    """Checks the size inside, and tells whether any cell may show its number with added zeros."""
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        limits.check_expansion(len(content), sum(member.file_size for member in package.infolist()))
        return "xl/styles.xml" in package.namelist() and bool(_HAS_PADDED_FORMAT.search(package.read("xl/styles.xml")))


def _pad_numbers(content: bytes, sheet: str, cells: list[list[Any]], top: int, left: int) -> None:
    # Far slower than calamine, which gives no number formats.
    import openpyxl  # type: ignore[import-untyped]

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    rows = book[sheet].iter_rows(top + 1, top + len(cells), left + 1, left + len(cells[0]))
    for values, row in zip(cells, rows, strict=False):
        for position, (value, cell) in enumerate(zip(values, row, strict=False)):
            if type(value) in (int, float) and (padded := _PADDED_FORMAT.fullmatch(cell.number_format or "")):
                values[position] = PaddedNumber.of(value, padded)


def _chosen_sheet(file: File, book: CalamineWorkbook) -> CalamineSheet | None:
    wanted, listed = file.options.sheet, ", ".join(book.sheet_names)
    load = functools.partial(book.get_sheet_by_name, load_merged_cells=file.suffix != ".ods")
    if wanted is not None:
        alike = [name for name in book.sheet_names if name.strip().casefold() == wanted.strip().casefold()]
        if not alike:
            raise PlacedError(f"{file.place} has no sheet {wanted!r} (it has: {listed}). Give one of these.")
        return load(alike[0])
    shown = (
        load(entry.name)
        for entry in book.sheets_metadata
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
    )
    filled = [sheet for sheet in shown if sheet.height]
    if len(filled) <= 1:
        return next(iter(filled), None)
    tables = [sheet for sheet in filled if _has_header(file, sheet)] or [sheet for sheet in filled if sheet.width > 1]
    if len(tables) != 1:
        raise PlacedError(f"{file.place} has several sheets that may hold the data ({listed}). Choose with --sheet.")
    file.report.choices.append(f"{file.place}: read the sheet {tables[0].name!r} alone (it has: {listed}).")
    return tables[0]


def _has_header(file: File, sheet: CalamineSheet) -> bool:
    return any(header_score(file, list(map(cell_text, row))) for row in sheet.to_python(nrows=30))
