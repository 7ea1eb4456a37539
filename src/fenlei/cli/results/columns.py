"""Answers as a table: the user's own columns, then ours."""

from typing import Any, NamedTuple

import numpy as np

from fenlei.decision.predictions import Predictions
from fenlei.errors import InputError
from fenlei.sources.records import MISSING, Records

Columns = dict[str, list[Any]]


class Part(NamedTuple):
    """Some rows of the table."""

    own: Columns
    answers: Columns
    place: str
    types: dict[str, Any]  # Arrow's, where the source has them.


class Table:
    def __init__(self, top: int | None, *, several_labels: bool) -> None:
        self._top, self._several_labels = top or 1, several_labels
        self._own_names: list[str] | None = None

    def part(self, batch: list[Records], answers: Predictions) -> Part:
        own: Columns = {}
        done = 0
        for records in batch:
            for name, values in _own_columns(records).items():
                column = own.setdefault(name, [])
                column += [None] * (done - len(column))
                column += values
            done += len(records.texts)
        for column in own.values():
            column += [None] * (done - len(column))
        return Part(own, self._answers(answers), batch[-1].place, getattr(batch[0].rows, "types", {}))

    def columns(self, part: Part) -> Columns:
        """The first part settles the columns for all."""
        if self._own_names is None:
            self._own_names = list(part.own)
        for name in part.own.keys() - self._own_names:
            raise InputError(
                f"{part.place} brings the column {name!r} after the table has begun without it. "
                "Classify such files one by one, or write jsonl."
            )
        columns = {name: part.own.get(name) or [None] * len(part.answers["label"]) for name in self._own_names}
        taken = {name.casefold() for name in columns}
        for name, values in part.answers.items():
            prefix = ""
            while prefix + name in taken:
                prefix += "predicted_"
            columns[prefix + name] = values
        return columns

    def _answers(self, answers: Predictions) -> Columns:
        columns: Columns = {"label": answers.best, "confidence": answers.confidences}
        if self._several_labels:
            columns["labels"] = answers.accepted
        if self._top > 1:
            # In a hierarchy the answer need not be the likeliest node.
            is_answer = np.array(answers.best, object)[:, None] == np.array(answers.label_names, object)
            order = np.where(is_answer, -np.inf, -answers.probabilities).argsort(axis=1, kind="stable")[
                :, 1 : self._top
            ]
            for rank, picks in enumerate(order.T, 2):
                chances = answers.probabilities[range(len(picks)), picks].tolist()
                runners = list(zip(answers.best, picks.tolist(), chances, strict=True))
                columns[f"label_{rank}"] = [best and answers.label_names[pick] for best, pick, _ in runners]
                columns[f"confidence_{rank}"] = [best and chance for best, _, chance in runners]
        return columns


def _own_columns(records: Records) -> Columns:
    if records.rows is None:
        ids = {"id": list(records.shown_ids())}
        return {**ids, "text": records.texts} if records.unit == "line" else ids
    columns = {name: records.rows.values(name) for name in records.rows.names}
    return {
        name: [None if value is MISSING else value for value in values] if MISSING in values else values
        for name, values in columns.items()
    }
