"""The SOURCE arguments of any command and the options for reading them, declared once."""

import functools
import inspect
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from fenlei.cli.output import note, printable
from fenlei.cli.progress import with_progress
from fenlei.document import Document

if TYPE_CHECKING:
    from fenlei.sources.reading import Reading
    from fenlei.sources.records import Records

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 10_000, 4_000_000


def _argument(kind: Any, metavar: str) -> Any:
    return Annotated[kind, typer.Argument(metavar=metavar, help="Files, folders or archives.", show_default=False)]


def _option(name: str, kind: Any, help: str, metavar: str | None = None) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", help=help, metavar=metavar)
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


_TEXT_OPTIONS = [
    _option("text_column", list[str] | None, "The text's column, by name or number; repeat it for several.", "COLUMN"),
    _option("id_column", str | None, "The column of the ids.", "COLUMN"),
    _option("sheet", str | None, "The sheet of a workbook.", "NAME"),
    _option("lines", bool, "Each line of a text file is a document."),
    _option("encoding", str | None, "The files' encoding, if it is not to be detected.", "NAME"),
    _option("skip_bad", bool, "Go on after a bad row or file, and list it."),
]
_LABEL_OPTIONS = [
    _option("label", str | None, "Give every document this label.", "LABEL"),
    _option("label_column", str | None, "The column of the labels.", "COLUMN"),
    _option("label_separator", str | None, "What stands between several labels in one cell.", "SEP"),
    _option("no_ids", bool, "Take no ids from paths or columns: know each document by its text."),
]


@dataclass(frozen=True)
class Inputs:
    """A command's sources, with the options that the user gave for reading them."""

    paths: Sequence[Path] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def documents(self, *, hierarchy: str | None = None, multi_label: bool | None = None) -> Iterator[Document]:
        """The documents, and then notes on what was met.

        A command that needs labels passes the model's `hierarchy`, "" if it has none, and a document without a label
        is then a bad row. So is one with several if `multi_label` is false. Other commands get no labels.
        """
        from fenlei.sources.documents import documents_of

        labels = "ignored" if hierarchy is None else "one" if multi_label is False else "required"
        reading = self._reading(hierarchy=hierarchy or "", labels=labels)
        for records in with_progress(reading.records(), "Reading", lambda: reading.report.progress):
            yield from documents_of(records, reading.options, reading.report)
        _tell(reading.report.notes())

    def records(self, *, show_progress: bool = False) -> Iterator[Records]:
        """Every record, empty ones too, with no regard to labels."""
        reading = self._reading(labels="ignored")
        runs = reading.records()
        yield from with_progress(runs, "Classifying", lambda: reading.report.progress) if show_progress else runs
        _tell(reading.report.notes())

    def piped_records(self) -> Iterator[Records]:
        """The lines of standard input, as many at a time as have come."""
        from fenlei.sources.file import BLOCK, line_blocks
        from fenlei.sources.lines import line_records

        encoding = self._reading().options.encoding or "utf-8"
        pieces = iter(functools.partial(cast(io.BufferedReader, sys.stdin.buffer).read1, BLOCK), b"")
        warned = False
        for records in line_records("standard input", line_blocks(pieces, encoding)):
            if not warned and (warned := "\ufffd" in "".join(records.texts)):
                note(f"Standard input has bytes that are not {encoding}. If it is another encoding, give --encoding.")
            yield records

    def _reading(self, **purpose: Any) -> Reading:
        from fenlei.sources.reading import Reading

        return Reading(self.paths, **self.options, **purpose)


def _tell(notes: list[str]) -> None:
    for line in notes:
        note(printable(line))


NO_INPUTS = Inputs()


def reads_sources(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameter `sources: Inputs` into SOURCE... and the reading options.

    With the default `NO_INPUTS`, the sources may be left out. A parameter of the command hides an option of its name.
    """
    return _with_options(command, _LABEL_OPTIONS + _TEXT_OPTIONS)


def reads_texts(command: Callable[..., None]) -> Callable[..., None]:
    """`reads_sources` for a command that has no use for labels."""
    return _with_options(command, _TEXT_OPTIONS)


def _with_options(command: Callable[..., None], offered: list[inspect.Parameter]) -> Callable[..., None]:
    own = dict(inspect.signature(command).parameters)
    options = [option for option in offered if option.name not in own]
    if own["sources"].default is NO_INPUTS:
        own["sources"] = own["sources"].replace(annotation=_argument(list[Path] | None, "[SOURCE...]"), default=None)
    else:
        own["sources"] = own["sources"].replace(annotation=_argument(list[Path], "SOURCE..."))

    @functools.wraps(command)
    def with_inputs(sources: list[Path] | None, **arguments: Any) -> None:
        given = {option.name: value for option in options if (value := arguments.pop(option.name)) is not None}
        command(sources=Inputs(sources or (), given), **arguments)

    parameters = [*own.values(), *options]
    with_inputs.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_inputs.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_inputs


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Lists large enough to classify quickly, and small enough to keep memory flat."""
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) >= _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
