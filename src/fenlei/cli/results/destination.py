"""The output file: written whole or not at all, and never over an input or a model."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from fenlei.errors import ConflictError, InputError


@contextlib.contextmanager
def destination(path: Path | None, inputs: Sequence[Path]) -> Iterator[IO[bytes]]:
    if path is None:
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():  # A device or a pipe, which a rename would replace.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    _check(path, target, inputs)
    partial = target.with_name(f".{os.getpid()}.partial{target.suffix}")
    try:
        stream = partial.open("xb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check its folder and your access.") from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _check(path: Path, target: Path, inputs: Sequence[Path]) -> None:
    if (target.parent / "documents.sqlite").exists():
        raise ConflictError(f"{path} lies in a model's folder. Choose another place for the output.")
    if not target.exists():
        return
    if not os.access(target, os.W_OK):
        raise ConflictError(f"{path} is read-only. Choose another name for the output.")
    for source in (Path("/dev/stdin") if str(one) == "-" else one for one in inputs):
        if source.exists() and any(map(source.samefile, (target, *target.parents, *path.absolute().parents))):
            raise ConflictError(f"{path} is also read as input. Choose another name for the output.")
