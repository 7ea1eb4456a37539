"""Records as training documents: with their labels parsed, checked, and without the empty ones."""

import ast
import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from fenlei.document import Document, checked_document, checked_labels
from fenlei.errors import InputError
from fenlei.sources.options import ReadOptions
from fenlei.sources.records import MISSING, Records, cell_text
from fenlei.sources.report import ReadReport


def documents_of(records: Records, options: ReadOptions, report: ReadReport) -> Iterator[Document]:
    ids = None if options.no_ids else records.ids if records.unit else [records.path]
    if options.labels == "ignored":  # These are not for training, so a row's number may name it.
        ids = records.shown_ids()
    columns = (ids, records.labels, records.weights, records.batches)
    rows = zip(records.texts, *(column or itertools.repeat(None) for column in columns), strict=False)
    for index, (text, id, cell, weight, batch) in enumerate(rows):
        origin = records.origin(index)
        if not text or text.isspace():
            report.pass_over(origin, "empty")
            continue
        try:
            labels = _labels(cell, records, options)
            weight = 1.0 if weight is None or weight is MISSING else weight
            document = checked_document(Document(text, labels, cell_text(id) or None, weight, cell_text(batch) or None))
        except InputError as error:
            report.reject(origin, str(error))
        else:
            yield Document(*document[:-1], origin)


def _labels(cell: Any, records: Records, options: ReadOptions) -> tuple[str, ...]:
    if options.label is not None:
        cell = options.label
        labels = _split(cell, options.label_separator) if options.label_separator else (cell,)
    elif isinstance(cell, list | dict):
        labels = checked_labels(cell)
    else:
        labels = _split(str(cell).lower() if type(cell) is bool else cell_text(cell), options.label_separator)
    if labels is None and records.folder_label is not None:
        labels = (records.folder_label,)
    if labels is None and options.needs_labels:
        way_out = (
            "Give it one." if records.labels else "Give --label, use a folder for each label, or name a table .csv."
        )
        raise InputError(f"It has no label. {way_out}")
    if options.labels == "one" and len(labels or ()) != 1:
        raise InputError(
            f"It has {len(labels or ())} labels, and the model takes one. Give it one, or set multi_label=true."
        )
    return labels or ()


@functools.lru_cache(maxsize=4096)
def _split(cell: str, separator: str | None) -> tuple[str, ...] | None:
    """The labels written in a cell, or None if it is blank."""
    cell = cell.strip()
    if cell.startswith(("['", '["', "[]")) and cell.endswith("]"):  # How data frames save a list, or an array.
        with contextlib.suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            return checked_labels(ast.literal_eval(cell.replace("' '", "', '")))
    parts = cell.split(separator) if separator else [cell]
    return tuple(sorted(set(filter(None, map(str.strip, parts))))) or None
