"""`classify`."""

import contextlib
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fenlei.cli.inputs import in_batches, read_sources
from fenlei.cli.options import Model, open_model
from fenlei.cli.output import excerpt, json_line, table_lines
from fenlei.document import Document
from fenlei.errors import InputError


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def classify(
    model: Model,
    sources: Annotated[
        list[Path] | None, typer.Argument(metavar="[SOURCE... | -]", help="Files or folders; - reads one text a line.")
    ] = None,
    texts: Annotated[list[str] | None, typer.Option("--text", help="A text to classify.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Show the probabilities of this many labels.")] = None,
    format: Annotated[Format | None, typer.Option(help="By default a table on a terminal, else jsonl.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write to this file.")] = None,
) -> None:
    """Give each text its label."""
    if not sources and not texts:
        raise InputError("Nothing to classify. Give a SOURCE, --text, or - for standard input.")
    with contextlib.ExitStack() as stack:
        classifier = stack.enter_context(open_model(model))
        file = sys.stdout if output is None else stack.enter_context(output.open("w", encoding="utf-8"))
        for batch in _batches(sources or [], texts or []):
            answers = zip(batch, classifier.classify_many([document.text for document in batch]), strict=True)
            if format is Format.table or (format is None and file.isatty()):
                lines = table_lines(
                    (one.id, answer.label or f"({answer.reason})", answer.confidence or "", excerpt(one.text))
                    for one, answer in answers
                )
            else:
                lines = [json_line({"id": one.id, **answer.to_dict(top)}) for one, answer in answers]
            print(*lines, sep="\n", file=file, flush=True)


def _batches(sources: list[Path], texts: list[str]) -> Iterator[list[Document]]:
    if texts:
        yield [Document(text, id=str(number)) for number, text in enumerate(texts, 1)]
    for source in sources:
        if str(source) == "-":
            for number, line in enumerate(sys.stdin.buffer, 1):
                yield [Document(line.decode("utf-8", "replace").rstrip("\r\n"), id=str(number))]
        else:
            yield from in_batches(read_sources([source]))
