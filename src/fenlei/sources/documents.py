"""Records as training documents: with their labels parsed, checked, and without the empty ones."""

import ast
import contextlib
import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any

from fenlei.document import Document, checked_document, checked_labels, lineage
from fenlei.errors import InputError
from fenlei.sources.options import ReadOptions
from fenlei.sources.records import MISSING, LabelCells, Records, cell_text
from fenlei.sources.report import ReadReport

# How data frames save a list, a tuple or an array, the last with no commas.
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+""")
_LIST = re.compile(
    rf"\[\s*(?:(?:{_ITEM.pattern})(?:[,\s]+|(?=\])))*\]|\((?:(?:{_ITEM.pattern})(?:,\s*|(?=\))))+(?<!\d)\)"
)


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
    elif isinstance(cell, LabelCells):
        labels = _agreed(cell, options)
    else:
        labels = _parsed(cell, options)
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


def _parsed(cell: Any, options: ReadOptions) -> tuple[str, ...] | None:
    return checked_labels(cell) if isinstance(cell, list | dict) else _split(cell_text(cell), options.label_separator)


def _agreed(cells: LabelCells, options: ReadOptions) -> tuple[str, ...] | None:
    """In a result that a person has edited, neither column may silently win."""
    every, best = _parsed(cells.all, options), _parsed(cells.best, options)
    if every is None or cells.best is MISSING:
        return best if every is None else every
    if best is None:
        return every or None  # An abstention does not say that no label applies.
    if not set(best) <= set(every):
        raise InputError("Its label is not among its labels. Make them agree, or choose one with --label-column.")
    ancestors = {name for label in every for name in lineage(label, options.hierarchy or "")[1:]}.difference(best)
    return tuple(label for label in every if label not in ancestors)


@functools.lru_cache(maxsize=4096)
def _split(cell: str, separator: str | None) -> tuple[str, ...] | None:
    """The labels written in a cell, or None if it is blank."""
    cell = cell.strip()
    if _LIST.fullmatch(cell):
        with contextlib.suppress(SyntaxError, ValueError):
            return checked_labels([ast.literal_eval(item) for item in _ITEM.findall(cell)])
    parts = cell.split(separator) if separator else [cell]
    return tuple(sorted(set(filter(None, map(str.strip, parts))))) or None
