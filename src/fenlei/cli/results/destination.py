"""The output file: written whole or not at all, and never over an input or a model."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from fenlei.errors import ConflictError
from fenlei.files import written_whole


@contextlib.contextmanager
def destination(path: Path | None, inputs: Sequence[Path]) -> Iterator[IO[bytes]]:
    if path is None:
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():  # A device or a pipe, which a rename would replace.
        with path.open("wb") as stream:
            yield stream
        return
    if path.exists():
        _check_is_no_input(path, inputs)
    with written_whole(path) as stream:
        yield stream


def _check_is_no_input(path: Path, inputs: Sequence[Path]) -> None:
    target = path.resolve()
    for source in (Path("/dev/stdin") if str(one) == "-" else one for one in inputs):
        if source.exists() and any(map(source.samefile, (target, *target.parents, *path.absolute().parents))):
            raise ConflictError(f"{path} is also read as input. Choose another name for the output.")
