"""The SOURCE arguments of any command and the options for reading them, declared once."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from fenlei.document import Document

Sources = Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Files or folders.", show_default=False)]

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 10_000, 4_000_000


def _option(name: str, kind: Any, help: str, metavar: str | None = None) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", help=help, metavar=metavar)
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


_OPTIONS = [
    _option("label", str | None, "Give every document this label.", "LABEL"),
    _option("text_column", list[str] | None, "The column of the text; repeat it for title and body.", "COLUMN"),
    _option("label_column", str | None, "The column of the labels.", "COLUMN"),
    _option("id_column", str | None, "The column of the ids.", "COLUMN"),
    _option("label_separator", str | None, "What stands between several labels in one cell.", "SEP"),
    _option("sheet", str | None, "The sheet of a workbook.", "NAME"),
    _option("lines", bool, "Each line of a text file is a document."),
    _option("encoding", str | None, "The files' encoding, if it is not to be detected.", "NAME"),
    _option("skip_bad", bool, "Go on after a bad row or file, and list it."),
]


@dataclass(frozen=True)
class Inputs:
    """A command's sources, with the options that the user gave for reading them."""

    paths: Sequence[Path] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def documents(self, *, hierarchy: str = "") -> Iterator[Document]:
        """The labelled documents. With a `hierarchy` separator, nested folders give a label path."""
        return read_sources(self.paths, label=self.options.get("label"))


NO_INPUTS = Inputs()


def reads_sources(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameter `sources: Inputs` into SOURCE... and the reading options.

    With the default `NO_INPUTS`, the sources may be left out. A parameter of the command hides an option of its name.
    """
    own = dict(inspect.signature(command).parameters)
    options = [option for option in _OPTIONS if option.name not in own]
    if own["sources"].default is NO_INPUTS:
        argument = typer.Argument(metavar="[SOURCE...]", help="Files or folders.", show_default=False)
        own["sources"] = own["sources"].replace(annotation=Annotated[list[Path] | None, argument], default=None)
    else:
        own["sources"] = own["sources"].replace(annotation=Sources)

    @functools.wraps(command)
    def with_inputs(sources: list[Path] | None, **arguments: Any) -> None:
        given = {option.name: value for option in options if (value := arguments.pop(option.name)) is not None}
        command(sources=Inputs(sources or (), given), **arguments)

    parameters = [*own.values(), *options]
    with_inputs.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_inputs.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_inputs


def read_sources(sources: Iterable[Path], *, label: str | None = None) -> Iterator[Document]:
    from fenlei.sources.reading import read

    for source in sources:
        yield from read(source, label=label)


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
