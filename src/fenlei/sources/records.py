"""What readers give: runs of records, held as columns so that a large table costs little for each row."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

MISSING: Any = object()  # In place of a key that a JSON object lacks.
UNNAMED = "column "  # With its number, the name of a column that has none.


class Rows(Protocol):
    """A run of a table's rows."""

    @property
    def names(self) -> list[str]: ...

    @property
    def numbers(self) -> Sequence[int]:
        """Where each row stands in its file, from 1."""

    def values(self, name: str) -> list[Any]:
        """One column, in the types that the file has."""

    def as_typed(self, name: str) -> list[Any]:
        """One column of labels or ids, in which 007 and 1.10 must stay so."""


@dataclass
class Records:
    place: str
    texts: list[str]
    unit: str = ""  # What `numbers` counts: "row", "line". Empty if the file is one document.
    numbers: Sequence[int] = (1,)
    ids: list[Any] | None = None
    labels: list[Any] | None = None
    weights: list[Any] | None = None
    batches: list[Any] | None = None
    rows: Rows | None = None  # The user's own columns.
    # Set by the folder or the command that holds the file:
    path: str = ""
    folder_label: str | None = None

    def origin(self, index: int) -> str:
        return f"{self.place}, {self.unit} {self.numbers[index]}" if self.unit else self.place

    def shown_ids(self) -> list[str]:
        """What identifies each record in a list of results: its id, else its file, its number or both."""
        if not self.unit:
            return [self.path or self.place]
        if self.ids is not None and set(map(type, self.ids)) == {str} and all(self.ids):
            return self.ids
        numbers = [f"{self.path}:{number}" for number in self.numbers] if self.path else list(map(str, self.numbers))
        if self.ids is None:
            return numbers
        return [cell_text(id) or number for id, number in zip(self.ids, numbers, strict=True)]


class LabelCells(NamedTuple):
    """A row of a table that has both `labels` and `label`, as fenlei's own results do."""

    all: Any
    best: Any


def cell_text(value: object) -> str:
    """A cell of any type, as a spreadsheet would show it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if type(value) is float:
            return "" if value != value else repr(value).removesuffix(".0")
        case datetime.date() | datetime.time():
            return value.isoformat().replace("T", " ")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case bytes():
            return value.decode(errors="replace")
    return "" if value is MISSING else str(value)
