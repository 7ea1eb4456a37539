"""Which columns of a table hold the text, the labels and the ids: by the options, by name, or else by shape."""

import functools
import re
from dataclasses import dataclass

from fenlei.sources import names
from fenlei.sources.file import File
from fenlei.sources.records import UNNAMED, Rows, cell_text
from fenlei.sources.report import PlacedError

SAMPLE_ROWS = 2000
NUMBER_OR_DATE = re.compile(r"[-+\d\s.,:/年月日TZ%]*")
_DATE = re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}")
_NOT_PROSE = re.compile(rf"{NUMBER_OR_DATE.pattern}|\w+://\S+")
_CLEARLY_LONGER = 1.5


@dataclass(frozen=True)
class Layout:
    text: list[str]
    label: list[str]  # One column, or `labels` and `label`.
    id: str | None

    def __str__(self) -> str:
        roles = {"text": self.text, "labels": self.label[:1], "ids": [self.id] if self.id else []}
        return ", ".join(f"{role} from {' and '.join(map(repr, chosen))}" for role, chosen in roles.items() if chosen)


class Columns:
    def __init__(self, file: File, rows: Rows) -> None:
        self._file, self._rows, self._options = file, rows, file.options
        self._cells = functools.cache(self._sample)

    def layout(self) -> Layout:
        options = self._options
        text = [self._given(name) for name in options.text_columns]
        label = [] if options.label_column is None else [self._given(str(options.label_column))]
        id = None if options.id_column is None else self._given(str(options.id_column))
        free = [name for name in self._rows.names if name not in (*text, *label, id)]
        id = id or next(iter(names.named(names.ID, free)), None)
        named_labels = names.named(names.LABEL, free)
        free = [name for name in free if name != id]
        text = text or self._text([name for name in free if name not in named_labels])
        if options.labels == "ignored" or options.label is not None:
            return Layout(text, [], id)
        return Layout(text, label or self._label(named_labels, [name for name in free if name not in text]), id)

    def _given(self, wanted: str) -> str:
        present = self._rows.names
        if wanted in present:
            return wanted
        if alike := [name for name in present if names.plain(name) == names.plain(wanted)]:
            return alike[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(present):
            return present[int(wanted) - 1]
        raise self._error(f"has no column {wanted!r}", "Give one of these, or its number.")

    def _text(self, free: list[str]) -> list[str]:
        bodies = names.named(names.TEXT, free)
        titles = names.named(names.TITLE, free)
        if not bodies:
            wordy = [name for name in free if not all(map(_NOT_PROSE.fullmatch, self._cells(name)))]
            wordy = [name for name in wordy if not self._is_category(name)] or wordy
            longest = max(map(self._length, wordy), default=0)
            bodies = [name for name in wordy if self._length(name) * _CLEARLY_LONGER > longest]
            if set(titles) & set(bodies):  # Nothing is clearly longer than the title, so there is no body.
                bodies = []
            if len(bodies) > 1:
                bodies = [name for name in bodies if not self._repeats(name)] or bodies
        if len(bodies) > 1:
            raise self._error(f"may have its text in {' or '.join(bodies)}", "Choose with --text-column.")
        if not bodies and not titles:
            raise self._error("has no text column", "Name one with --text-column.")
        # A "subject" that keeps coming back is a kind of label, not a title.
        return [name for name in titles if not bodies or not self._is_category(name)][:1] + bodies

    def _label(self, named: list[str], free: list[str]) -> list[str]:
        if sorted(named) == ["label", "labels"]:
            return ["labels", "label"]
        if not named and self._file.labelled:
            return []
        found = named
        if not found:
            free = [name for name in free if name not in ("weight", "batch") and self._cells(name)]
            free = [name for name in free if not all(map(_DATE.match, self._cells(name)))]
            found = [name for name in free if self._repeats(name)]
            # In a few rows of two columns, no label need come twice.
            if not found and len(self._rows.names) == 2 and len(self._rows.numbers) < 20:
                found = [name for name in free if name.startswith(UNNAMED)]
            # A named column with one value throughout is more likely a source or a remark.
            found = [name for name in found if name.startswith(UNNAMED) or len(set(self._cells(name))) > 1]
        if len(found) > 1:
            raise self._error(f"may have its labels in {' or '.join(found)}", "Choose with --label-column.")
        if not found and self._options.needs_labels:
            raise self._error("has no label column", "Name one with --label-column, or give --label.")
        return found

    def _sample(self, name: str) -> list[str]:
        """The first filled cells."""
        return list(filter(str.strip, map(cell_text, self._rows.values(name)[:SAMPLE_ROWS])))

    def _length(self, name: str) -> float:
        return sum(len(cell.encode(errors="replace")) for cell in self._cells(name)) / len(self._cells(name))

    def _repeats(self, name: str) -> bool:
        cells = self._cells(name)
        return len(set(cells)) < 0.9 * len(cells)

    def _is_category(self, name: str) -> bool:
        cells = self._cells(name)
        return len(cells) >= 10 and len(set(cells)) <= len(cells) / 5 and self._length(name) < 40

    def _error(self, problem: str, way_out: str) -> PlacedError:
        listed = ", ".join(name[:40] for name in self._rows.names[:40])
        return PlacedError(f"{self._file.place} {problem} (it has: {listed}). {way_out}")
