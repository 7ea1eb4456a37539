"""Parquet files."""

from collections.abc import Iterator
from typing import Any

import pyarrow
import pyarrow.parquet

from fenlei.sources.file import BLOCK, File
from fenlei.sources.records import Records, cell_text
from fenlei.sources.tables import table_records

_LONGEST_RUN = 20_000


class ArrowRows:
    def __init__(self, batch: pyarrow.RecordBatch, first: int) -> None:
        self._batch = batch
        self.names: list[str] = batch.schema.names
        self.types = {field.name: field.type for field in batch.schema}
        self.numbers = range(first, first + len(batch))

    def values(self, name: str) -> list[Any]:
        return self._batch.column(name).to_pylist()

    def as_typed(self, name: str) -> list[Any]:
        """Integers become floats in a data frame with gaps; 3.0 is the label 3."""
        return [value if value is None or type(value) is list else cell_text(value) for value in self.values(name)]


def read_parquet(file: File) -> Iterator[Records]:
    return table_records(file, _runs(file), "row")


def _runs(file: File) -> Iterator[ArrowRows]:
    with file.open() as stream, file.library_errors(pyarrow.ArrowException):
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=BLOCK, pre_buffer=False)
        size = sum(table.metadata.row_group(group).total_byte_size for group in range(table.num_row_groups))
        rows = min(_LONGEST_RUN, 200 + 2 * BLOCK * table.metadata.num_rows // max(size, 1))
        first = 1
        for batch in table.iter_batches(rows, use_threads=False):
            yield ArrowRows(batch, first)
            first += len(batch)
