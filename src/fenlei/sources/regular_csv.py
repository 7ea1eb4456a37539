"""Large CSV files through Arrow, which frees the GIL, for as long as they keep to RFC 4180.

Arrow cannot take uneven rows and reads past a misplaced quotation mark in silence, so such rows go to `csv`.
"""

import itertools
from collections.abc import Generator, Iterator

import numpy as np
import pyarrow
import pyarrow.csv

from fenlei.sources.grid import ByColumn, Run

_QUOTE = ord('"')


def regular_runs(
    blocks: Iterator[bytes], separator: str, width: int, *, quoted: bool
) -> Generator[Run, None, tuple[int, Iterator[bytes]]]:
    """Yields rows; returns the number of the first row that it has not read, and the blocks from there."""
    names = list(map(str, range(width)))
    options = (
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 30),
        pyarrow.csv.ParseOptions(
            delimiter=separator, quote_char=quoted and '"', newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string()), check_utf8=False),
    )
    number, rest = 1, b""
    for block in blocks:
        rest += block
        end = _end_of_rows(rest, separator) if quoted else len(rest)
        try:
            table = pyarrow.csv.read_csv(pyarrow.py_buffer(memoryview(rest)[:end]), *options)
            columns = list(map(_texts, table.columns))
        except pyarrow.ArrowException, UnicodeDecodeError:  # Also when there is nothing to read.
            break
        yield Run(range(number, number + len(table)), ByColumn(columns))
        number, rest = number + len(table), rest[end:]
    return number, itertools.chain([rest], blocks)


def _end_of_rows(block: bytes, separator: str) -> int:
    """Where the last whole row ends, or 0 if some quotation mark neither opens nor closes a cell."""
    codes = np.frombuffer(block, np.uint8)
    marks = np.flatnonzero(codes == _QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{separator}"\r\n'.encode())] = True
    # The block ends in a line feed, which index -1 also finds before its first byte.
    if not (is_edge[codes[marks[::2] - 1]].all() and is_edge[codes[marks[1::2] + 1]].all()):
        return 0
    end = len(block)
    while (before := marks.searchsorted(end)) % 2:
        end = block.rfind(b"\n", 0, marks[before - 1]) + 1
    return end


def _texts(column: pyarrow.ChunkedArray) -> list[str]:
    texts = column.to_pylist()
    if any(b"\r" in chunk.buffers()[2].to_pybytes() for chunk in column.chunks):
        return [text.replace("\r\n", "\n").replace("\r", "\n") for text in texts]
    return texts
