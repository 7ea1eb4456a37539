"""The rows of any table as records."""

from collections.abc import Iterable, Iterator
from typing import Any

from fenlei.errors import InputError
from fenlei.sources.columns import Columns, Layout
from fenlei.sources.file import File
from fenlei.sources.records import MISSING, LabelCells, Records, Rows, cell_text


class SomeRows:
    """The rows that are left when bad ones are skipped."""

    def __init__(self, rows: Rows, kept: list[int]) -> None:
        self._rows, self._kept = rows, kept
        self.names, self.numbers = rows.names, self._pick(rows.numbers)

    def values(self, name: str) -> list[Any]:
        return self._pick(self._rows.values(name))

    def as_typed(self, name: str) -> list[Any]:
        return self._pick(self._rows.as_typed(name))

    def _pick(self, column: Any) -> list[Any]:
        return [column[index] for index in self._kept]


def table_records(file: File, runs: Iterable[Rows], unit: str, *, own_format: bool = False) -> Iterator[Records]:
    """With `own_format`, the columns `weight` and `batch` mean what they mean in `fenlei list`."""
    layout: Layout | None = None
    seen = None
    for rows in runs:
        if not rows.numbers:
            continue
        if layout is None or rows.names != seen:  # JSON objects may bring new keys at any time.
            seen, before, layout = rows.names, layout, Columns(file, rows).layout()
            if layout != before:
                file.report.choices.append(f"{file.place}: {layout}.")
        rows, texts = _texts(file, rows, layout, unit)
        records = Records(file.place, texts, unit, rows.numbers, rows=rows)
        records.ids = None if layout.id is None else rows.as_typed(layout.id)
        if layout.label:
            cells = [rows.as_typed(name) for name in layout.label]
            records.labels = cells[0] if len(cells) == 1 else list(map(LabelCells, *cells, strict=True))
        if own_format and file.options.labels != "ignored":
            records.weights, records.batches = (
                rows.values(name) if name in rows.names else None for name in ("weight", "batch")
            )
        yield records


def _texts(file: File, rows: Rows, layout: Layout, unit: str) -> tuple[Rows, list[str]]:
    columns = [rows.values(name) for name in layout.text]
    if len(columns) == 1 and set(map(type, columns[0])) == {str}:
        return rows, columns[0]
    kept, texts = [], []
    for index, cells in enumerate(zip(*columns, strict=True)):
        try:
            texts.append(_joined(cells, layout))
            kept.append(index)
        except InputError as error:
            file.report.reject(f"{file.place}, {unit} {rows.numbers[index]}", str(error))
    return rows if len(kept) == len(rows.numbers) else SomeRows(rows, kept), texts


def _joined(cells: tuple[Any, ...], layout: Layout) -> str:
    if all(cell is MISSING for cell in cells):
        raise InputError(f"It has no {layout.text[-1]!r}. Add one.")
    if any(isinstance(cell, list | dict) for cell in cells):
        raise InputError("Its text is a list or an object. Make it a string.")
    return "\n".join(filter(None, map(cell_text, cells)))
