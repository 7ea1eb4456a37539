"""Answers as aligned columns, for reading."""

from typing import IO

from fenlei.cli.output import excerpt, table_lines
from fenlei.decision.predictions import Prediction, Predictions
from fenlei.sources.records import Records


class Terminal:
    def __init__(self, stream: IO[bytes], top: int | None) -> None:
        self._stream, self._top = stream, top

    def render(self, batch: list[Records], answers: Predictions) -> bytes:
        records = (pair for records in batch for pair in zip(records.shown_ids(), records.texts, strict=True))
        rows = ((id, *self._cells(answer), excerpt(text)) for (id, text), answer in zip(records, answers, strict=True))
        return "".join(f"{line}\n" for line in table_lines(rows)).encode(errors="backslashreplace")

    def _cells(self, answer: Prediction) -> list[object]:
        cells: list[object] = [", ".join(answer.labels) or f"({answer.reason or 'none'})", answer.confidence or ""]
        if self._top:
            cells.append(", ".join(f"{label} {chance:.3f}" for label, chance in answer.top(self._top).items()))
        return cells

    def write(self, rendered: bytes) -> None:
        self._stream.write(rendered)
        self._stream.flush()

    def finish(self) -> None:
        pass
