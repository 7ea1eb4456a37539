"""A file or a folder as a stream of documents."""

import os
from collections.abc import Iterator
from pathlib import Path

import orjson
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

from fenlei.document import Document
from fenlei.errors import InputError


def read(path: str | os.PathLike[str], *, label: str | None = None) -> Iterator[Document]:
    """The documents of a JSON Lines file, a folder with a folder for each label, or a text file."""
    path = Path(path)
    if path.is_dir():
        documents = _folder(path)
    elif path.suffix.lower() == ".jsonl":
        documents = _json_lines(path)
    else:
        documents = iter([Document(_text(path), id=path.name, origin=str(path))])
    return documents if label is None else (document._replace(labels=(label,)) for document in documents)


def _text(path: Path) -> str:
    content = path.read_bytes()
    return str(bytes_to_str(content, detect_encoding(content, max_len=0), errors="replace", fallback_encodings=()))


def _folder(folder: Path) -> Iterator[Document]:
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith(".") for part in parts):
            yield Document(_text(path), parts[:-1][:1], "/".join(parts), origin=str(path))


def _json_lines(path: Path) -> Iterator[Document]:
    for number, line in enumerate(_text(path).split("\n"), 1):
        if line.strip():
            origin = f"{path}, line {number}"
            try:
                row = orjson.loads(line)
                labels = row.get("labels", row.get("label", ()))
                yield Document(row["text"], labels, row.get("id"), row.get("weight", 1.0), row.get("batch"), origin)
            except (ValueError, KeyError, AttributeError):
                raise InputError(
                    f'{origin}: This is not a JSON object with a "text". Mend or delete the line.'
                ) from None
