"""Rows of cells, as CSV files and sheets have them: perhaps a title, perhaps a header, then the data."""

import itertools
import operator
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fenlei.sources import names
from fenlei.sources.columns import NUMBER_OR_DATE, SAMPLE_ROWS
from fenlei.sources.file import File
from fenlei.sources.records import UNNAMED, cell_text

_ROWS_ABOVE_HEADER = 30
_HEADERLESS = (".txt", ".tsv", "")  # As corpora come.


class Run(NamedTuple):
    numbers: Sequence[int]
    cells: Sequence[Sequence[Any]]


class ByColumn(Sequence[Sequence[Any]]):
    """Rows that were read as columns, and mostly are never needed as rows."""

    def __init__(self, columns: list[list[str]]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: Any) -> Any:
        cells: list[Any] = [column[index] for column in self.columns]
        return ByColumn(cells) if isinstance(index, slice) else cells


def _column(cells: Sequence[Sequence[Any]], position: int) -> list[Any]:
    return cells.columns[position] if isinstance(cells, ByColumn) else list(map(operator.itemgetter(position), cells))


class GridRows:
    def __init__(self, positions: dict[str, int], run: Run) -> None:
        self._positions, self._cells = positions, run.cells
        self.names, self.numbers = list(positions), run.numbers

    def values(self, name: str) -> list[Any]:
        return _column(self._cells, self._positions[name])

    def as_typed(self, name: str) -> list[Any]:
        values = self.values(name)
        is_text = isinstance(self._cells, ByColumn) or set(map(type, values)) == {str}
        return list(map(str.strip, values if is_text else map(cell_text, values)))


def grid_rows(file: File, runs: Iterator[Run], *, ragged_hint: str = "") -> Iterator[GridRows]:
    first = next(runs, Run((), []))
    sample = [[cell_text(cell).strip() for cell in row] for row in first.cells[:SAMPLE_ROWS]]
    if not any(map(any, sample)):
        return
    top, has_header = _find_top(file, sample)
    if above := [str(first.numbers[index]) for index in range(top) if any(sample[index])]:
        file.report.pass_over(f"{file.place}, row {', '.join(above)}", "title above a table")
    header = sample[top] if has_header else [""] * len(sample[top])
    positions: dict[str, int] = {}
    for position, name in enumerate(header):
        if name or any(any(row[position : position + 1]) for row in sample[top:]):
            name = name or f"{UNNAMED}{position + 1}"
            positions[f"{name} ({position + 1})" if name in positions else name] = position
    start = top + has_header
    for run in itertools.chain([Run(first.numbers[start:], first.cells[start:])], runs):
        yield GridRows(positions, _squared(file, run, header, list(positions.values()), ragged_hint))


def header_score(file: File, row: list[str]) -> int:
    """How many different things the cells name: columns that the user gave, and the usual roles."""
    options = file.options
    given = {names.plain(str(name)) for name in (*options.text_columns, options.label_column, options.id_column)}
    given = {name for name in given - {"none", ""} if not name.isdecimal()}
    mentioned = given.intersection(names.plain(cell) for cell in row if len(cell) < 200) if given else ()
    return 2 * len(mentioned) + len(set(map(names.role_of, row)) - {None})


def _find_top(file: File, sample: list[list[str]]) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    filled = [sum(map(bool, row)) for row in sample]
    usual = Counter(filter(None, reversed(filled))).most_common(1)[0][0]
    top = next(index for index, count in enumerate(filled) if count >= min(usual, 2))
    scores = [header_score(file, row) for row in sample[: top + _ROWS_ABOVE_HEADER]]
    best = max(range(len(scores)), key=lambda index: (scores[index], filled[index] >= usual))
    # Below a full row, one usual name alone may well be a label that happens to be "content".
    stands_first = best >= top and max(filled[:best], default=0) < max(usual, filled[best])
    if scores[best] > 1 or (scores[best] and stands_first and not _recurs(sample[best], sample[best + 1 :])):
        return best, True
    top = next((index for index in range(top, len(scores)) if filled[index] >= usual), top) if usual > 2 else top
    if usual > 1 and _unlike_data(sample[top], sample[top + 1 :], expected=file.suffix not in _HEADERLESS):
        file.report.pass_over(f"{file.place}, {', '.join(sample[top])}", "row taken for a header by its look")
        return top, True
    # With no header to mark the start, a short first row is data unless it lacks the separators too, or stands apart.
    if top and not filled[top - 1]:
        return top, False
    return next(index for index, row in enumerate(sample) if filled[index] and len(row) >= len(sample[top])), False


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    return any(a and a == b for other in below if other != row for a, b in zip(row, other, strict=False))


def _unlike_data(row: list[str], below: list[list[str]], *, expected: bool) -> bool:
    """Whether a row of unknown words is a header: none comes again, and one differs in kind from its column."""
    if _recurs(row, below) or any(len(cell) > 40 or (cell and NUMBER_OR_DATE.fullmatch(cell)) for cell in row):
        return False
    # Where no label comes twice, it tells nothing that the first does not.
    if not expected and not any(_recurs(other, below) for other in below[:20]):
        return False
    for position, name in enumerate(row):
        cells = [other[position] for other in below if any(other[position : position + 1])]
        if name and len(cells) > 1:
            is_short = len(name.split()) <= 2 and len(name) < statistics.median(map(len, cells)) / 2
            all_recur = len(cells) >= 10 and min(Counter(cells).values()) > 2 and len(set(cells)) > 1
            if is_short or (all_recur and max(map(len, row)) <= 12) or all(map(NUMBER_OR_DATE.fullmatch, cells)):
                return True
    return False


def _squared(file: File, run: Run, header: list[str], used: list[int], hint: str) -> Run:
    """The rows at one width, without empty ones and without the header where joined files repeat it."""
    width, first = len(header), used[0]
    widths = set(map(len, run.cells[:1] if isinstance(run.cells, ByColumn) else run.cells))
    if widths == {width}:
        marks = {"", " ", None, header[first], f"\ufeff{header[first]}"}
        if marks.isdisjoint(_column(run.cells, first)):
            return run
    numbers, rows = [], []
    for number, row in zip(run.numbers, run.cells, strict=True):
        texts = [cell_text(cell).strip().removeprefix("\ufeff") for cell in row]
        if (texts == header and any(header) and len(used) > 1) or (not any(texts) and len(used) > 1):
            continue
        if any(texts[width:]):
            file.report.reject(f"{file.place}, row {number}", f"It has {len(row)} cells, not {width}. {hint}")
            continue
        numbers.append(number)
        rows.append([*row, *[""] * (width - len(row))])
    return Run(numbers, rows)
