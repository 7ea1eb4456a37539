"""Writing a file whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fenlei.errors import ConflictError, InputError


def check_outside_models(path: Path) -> None:
    if (path.resolve().parent / "documents.sqlite").exists():
        raise ConflictError(f"{path} lies in a model's folder. Choose another place for the output.")


@contextlib.contextmanager
def written_whole(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes take the file's place, durably, if the block ends well."""
    target = path.resolve()
    check_outside_models(path)
    if target.exists() and not os.access(target, os.W_OK):
        raise ConflictError(f"{path} is read-only. Choose another name for the output.")
    partial = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")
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
