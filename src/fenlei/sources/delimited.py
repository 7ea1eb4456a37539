"""CSV and its relatives, with whatever separator and quoting they have."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fenlei.document import LONGEST_TEXT
from fenlei.sources.columns import SAMPLE_ROWS
from fenlei.sources.file import File
from fenlei.sources.grid import Run, grid_rows, header_score
from fenlei.sources.records import Records
from fenlei.sources.tables import table_records

_PUNCTUATION = ",;|"
_SEPARATORS = f"\t{_PUNCTUATION}"
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)  # Excel's way to name it.
_PADDED_QUOTE = re.compile(' +"')
_TRIAL_ROWS, _TITLE_LINES = 200, 10
_MOST = 0.9


class Dialect(NamedTuple):
    separator: str
    quoted: bool
    padded: bool = False  # A blank may stand before an opening quotation mark.
    label_at: int | None = None  # 0 or -1, if all the rest of a line is one text, with separators of its own.

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        rows = csv.reader(lines, delimiter=self.separator, quoting=quoting, skipinitialspace=self.padded, strict=True)  # type: ignore[arg-type]
        return rows if self.label_at is None else map(self._paired, rows)

    def _paired(self, row: list[str]) -> list[str]:
        if len(row) <= 2:
            return row
        return (
            [row[0], self.separator.join(row[1:])] if self.label_at == 0 else [self.separator.join(row[:-1]), row[-1]]
        )


def looks_delimited(file: File, lines: list[str]) -> bool:
    """For a text file's first lines: whether they have a header, perhaps below a title, or labels at one end."""
    for number, line in enumerate(lines[:_TITLE_LINES]):
        if header_score(file, re.split(f"[{_SEPARATORS}]", line)) > 1:
            return number == 0 or any(_mostly_hold(lines[number:], separator) for separator in _SEPARATORS)
    return _labelled_lines(lines) is not None


def _mostly_hold(lines: list[str], separator: str) -> bool:
    return sum(separator in line for line in lines) >= _MOST * len(lines)


def _labelled_lines(lines: list[str]) -> Dialect | None:
    """How to cut the lines, if a few short names keep coming back at one end of them, as in no prose."""
    cuts = []
    for separator in (one for one in _PUNCTUATION if _mostly_hold(lines, one)):
        for end in (0, -1):
            ends = Counter(line.split(separator)[end].strip() for line in lines if separator in line)
            recurring = [count for name, count in ends.items() if count > 1 and 0 < len(name) < 40]
            if len(recurring) > 1 and sum(recurring) >= 0.8 * len(lines):
                cuts.append((len(ends), separator, end))
    if not cuts:
        return None
    _, separator, end = min(cuts)
    return Dialect(separator, not _trial(Dialect(separator, True), lines, whole_file=False)[1], label_at=end)


def read_delimited(file: File, separators: str = _SEPARATORS) -> Iterator[Records]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    named = _SEPARATOR_LINE.match(file.sample)
    dialect = Dialect(named[1], True, True) if named else _dialect(file, separators)
    hint = f"Put quotes around a text that holds {dialect.separator!r}."
    runs = _runs(file, dialect, skip=bool(named))
    return table_records(file, grid_rows(file, runs, ragged_hint=hint), "row")


def read_tabbed(file: File) -> Iterator[Records]:
    return read_delimited(file, "\t")


def _dialect(file: File, separators: str) -> Dialect:
    """The one that shows the most of a header, and then the one that gives the most even rows."""
    lines = list(itertools.islice(io.StringIO(file.sample), 100 * _TRIAL_ROWS))
    expected = "," if file.suffix == ".csv" else "\t"
    # Tab-separated corpora are mostly written with no quoting, so a text may begin with a quotation mark.
    trials = [_quoted(separator, lines) for separator in separators if separator in file.sample]
    if "\t" in file.sample:
        has_quoted_cell = '"' in file.sample and re.search(r'[\n\t] *"', f"\n{file.sample}")
        trials.insert(len(trials) if has_quoted_cell else 0, Dialect("\t", False))
    merits = {dialect: _merit(file, dialect, lines) for dialect in trials}
    best = max(trials, key=lambda one: (*merits[one][:2], one.separator == expected, merits[one][2]), default=None)
    one_column = header_score(file, [file.sample.strip().partition("\n")[0]])
    if best is not None and merits[best][0] > one_column:
        return best
    # A text file follows no standard that would have its texts quoted.
    if not one_column and file.suffix not in (".csv", ".tsv", ".tab") and (best is None or best.separator != "\t"):
        filled = [line for line in lines[:_TRIAL_ROWS] if line.strip()]
        if cut := _labelled_lines(filled):
            columns = _quoted(cut.separator, lines)
            is_punctuation = _merit(file, columns, lines)[1] < _MOST or _mostly_hold(filled, f"{cut.separator} ")
            return cut if is_punctuation and not columns.padded else columns
    if best is not None and not one_column and merits[best][1] >= 0.6:
        return best
    # In a list of texts, commas need no quotes.
    whole = Dialect(_NO_SEPARATOR, True)
    return whole if _trial(whole, lines, whole_file=file.is_small)[1] == 0 else Dialect(_NO_SEPARATOR, False)


def _quoted(separator: str, lines: list[str]) -> Dialect:
    rows, _ = _trial(Dialect(separator, True), lines, whole_file=False)
    return Dialect(separator, True, any(_PADDED_QUOTE.match(cell) for row in rows for cell in row))


def _trial(dialect: Dialect, lines: list[str], *, whole_file: bool) -> tuple[list[list[str]], int]:
    """The first rows that hold something, and how many could not be parsed."""
    reader, rows, failures = dialect.reader(lines), list[list[str]](), 0
    while len(rows) + failures < _TRIAL_ROWS:
        try:
            row = next(reader)
            rows += [row] if any(map(str.strip, row)) else []
        except StopIteration:
            break
        except csv.Error as error:
            failures += whole_file or "end of data" not in str(error)
    return rows, failures


def _merit(file: File, dialect: Dialect, lines: list[str]) -> tuple[int, float, int]:
    rows, failures = _trial(dialect, lines, whole_file=file.is_small)
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0, 0.0, 0
    even = Counter(map(len, split)).most_common(1)[0][1]
    named = max(header_score(file, row) for row in split[:30])
    return named, even / (len(rows) + failures), even


def _runs(file: File, dialect: Dialect, *, skip: bool) -> Iterator[Run]:
    number, remaining, blocks_read = 1, file.blocks(), 0
    if not file.is_small and not dialect.padded and dialect.label_at is None:
        from fenlei.sources.regular_csv import regular_runs

        rows, _ = _trial(dialect, file.sample.splitlines(keepends=True)[:10_000], whole_file=False)
        width = len(rows[0]) if rows else 1
        number, remaining = yield from regular_runs(remaining, dialect.separator, width, quoted=dialect.quoted)

    def blocks() -> Iterator[io.StringIO]:
        nonlocal blocks_read
        for block in remaining:
            blocks_read += 1
            yield io.StringIO(block.decode(errors="replace"), newline=None)

    reader = dialect.reader(itertools.islice(itertools.chain.from_iterable(blocks()), skip, None))
    ended = False
    while not ended:
        rows = []
        start = blocks_read
        while not ended and (blocks_read - start < 2 or (number == 1 and len(rows) < SAMPLE_ROWS // 10)):
            before = len(rows)
            try:
                rows.extend(itertools.islice(reader, 64))
                ended = len(rows) == before
            except csv.Error as error:
                message = f"Its quotation marks do not pair up ({error}). Double those inside a quoted text."
                file.report.reject(f"{file.place}, row {number + len(rows)}", message)
                rows.append([])
        yield Run(range(number, number + len(rows)), rows)
        number += len(rows)
