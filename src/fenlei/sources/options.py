"""How sources are to be read."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fenlei.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    label: str | None = None
    """Every document gets this label."""
    text_column: str | int | Sequence[str | int] = ()
    """Columns are given by name, or by number from 1. Several text columns are joined."""
    label_column: str | int | None = None
    id_column: str | int | None = None
    no_ids: bool = False
    label_separator: str | None = None
    sheet: str | None = None
    lines: bool = False
    encoding: str | None = None
    skip_bad: bool = False
    hierarchy: str = ""
    """If set, nested folders give a label path with this between the levels."""
    labels: Literal["optional", "ignored", "required", "one"] = "optional"
    """What the reader of the documents needs. An empty list of labels will do for "required"."""

    def __post_init__(self) -> None:
        if self.label is not None and self.label_column is not None:
            raise InputError("Give --label or --label-column, not both.")
        if self.label_separator == "":
            raise InputError("The label separator is empty. Give one such as ';', or leave it out.")
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}. Try utf-8, gb18030, big5 or cp1252.") from None

    @property
    def text_columns(self) -> list[str]:
        given = self.text_column
        return [str(given)] if isinstance(given, str | int) else list(map(str, given))

    @property
    def needs_labels(self) -> bool:
        return self.labels in ("required", "one") and self.label is None
