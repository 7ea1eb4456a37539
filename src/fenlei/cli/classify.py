"""`classify`."""

import collections
import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from fenlei.cli.cluster import Cluster, classify_on
from fenlei.cli.inputs import NO_INPUTS, Inputs, reads_texts
from fenlei.cli.options import Model, open_model
from fenlei.cli.results import Writer
from fenlei.document import LONGEST_TEXT, Document, checked_document
from fenlei.errors import InputError
from fenlei.settings import Settings

if TYPE_CHECKING:
    from fenlei.fitting.fit import Fit
    from fenlei.sources.records import Records

_STANDARD_INPUT = Path("-")
_BATCH_SIZE, _RECORD_SIZE = 1_500_000, 150  # In characters.


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


_FORMS = {f".{form}": form for form in ("xlsx", "csv", "tsv", "parquet", "jsonl")}


@reads_texts
def classify(
    model: Model,
    sources: Inputs = NO_INPUTS,
    texts: Annotated[list[str] | None, typer.Option("--text", metavar="TEXT", help="A text to classify.")] = None,
    top: Annotated[int | None, typer.Option(min=1, help="Show the probabilities of this many labels.")] = None,
    format: Annotated[Format | None, typer.Option(help="By default a table on a terminal, else jsonl.")] = None,
    output: Annotated[Path | None, typer.Option(help=f"Write to this file: {', '.join(_FORMS)}.")] = None,
    cluster: Cluster = None,
) -> None:
    """Give each text its label. The source - is standard input, with one text a line."""
    from fenlei.cli.results.destination import destination
    from fenlei.sources.records import Records

    if not sources.paths and not texts:
        raise InputError("Nothing to classify. Give a SOURCE, --text, or - for standard input.")
    is_piped = _STANDARD_INPUT in sources.paths
    if is_piped and len(sources.paths) > 1:
        raise InputError("Give - or other sources, not both.")
    if cluster is not None:
        if texts or is_piped or output is None or format == Format.table:
            raise InputError(
                "With --cluster, give shards as SOURCE and a new folder as --output; --format is jsonl or csv."
            )
        classify_on(cluster, model, sources, format, output, functools.partial(_write_shard, top=top))
        return
    if missing := [path for path in sources.paths if not is_piped and not path.suffix and not path.exists()]:
        raise InputError(f"There is no file or folder {missing[0]}. Check the path, or give a text with --text.")
    form = _form(format, output)
    with contextlib.ExitStack() as held:
        classifier = held.enter_context(open_model(model))
        stream = held.enter_context(destination(output, [model, *sources.paths]))
        writer = _writer(form, stream, held, top, classifier.settings)

        def answer(batch: list[Records], threads: int | None = 1) -> Any:
            return writer.render(batch, classifier.classify_many(_texts_of(batch), threads=threads))

        if texts:
            writer.write(answer([Records("--text", texts, "line", range(1, len(texts) + 1))]))
        if is_piped:  # The next line may wait for this answer, so nothing is read ahead.
            pieces: Iterator[Any] = (answer([run], None) for run in sources.piped_records())
        else:
            pieces = _side_by_side(answer, _batches(sources.records(show_progress=not stream.isatty())))
        is_empty = not texts
        for piece in pieces:
            writer.write(piece)
            is_empty = False
        if is_empty:  # A table still gets its header.
            writer.write(answer([Records("", [], "line", [])]))
        writer.finish()


def _write_shard(fit: Fit, runs: Iterable[Records], stream: IO[bytes], form: str, top: int | None) -> None:
    """On one thread of a cluster's worker."""
    from fenlei.sources.records import Records
    from fenlei.text.batch import Batch

    with contextlib.ExitStack() as held:
        writer, batches = _writer(form, stream, held, top, fit.settings), _batches(runs)
        for batch in itertools.chain([next(batches, [Records("", [], "line", [])])], batches):
            writer.write(writer.render(batch, fit.predict(Batch.of(_texts_of(batch)), 1)))
        writer.finish()


def _texts_of(batch: list[Records]) -> list[str]:
    return batch[0].texts if len(batch) == 1 else [text for run in batch for text in run.texts]


def _form(format: Format | None, output: Path | None) -> str:
    if output is None:
        return format or ("table" if sys.stdout.isatty() else "jsonl")
    by_suffix = _FORMS.get(output.suffix.lower())
    if by_suffix and format and format != by_suffix:
        raise InputError(f"{output} would not hold what its name says. Leave --format out, or change the name.")
    if not by_suffix and not format and output.suffix:
        raise InputError(f"The name {output} tells no format. End it in one of {', '.join(_FORMS)}, or give --format.")
    return by_suffix or format or "jsonl"


def _writer(form: str, stream: IO[bytes], held: contextlib.ExitStack, top: int | None, settings: Settings) -> Writer:
    several_labels = bool(settings.multi_label or settings.hierarchy)
    if form == "jsonl":
        from fenlei.cli.results.json_lines import JsonLines

        return JsonLines(stream, top, several_labels=several_labels)
    if form == "table":
        from fenlei.cli.results.terminal import Terminal

        return Terminal(stream, top)
    from fenlei.cli.results.columns import Table

    table = Table(top, several_labels=several_labels)
    if form == "xlsx":
        from fenlei.cli.results.workbook import Workbook

        return Workbook(stream, table, held)
    from fenlei.cli.results.arrow import Csv, Parquet

    if form == "parquet":
        return Parquet(stream, table, held)
    return Csv(stream, table, separator="," if form == "csv" else "\t", for_excel=stream is not sys.stdout.buffer)


def _batches(runs: Iterable[Records]) -> Iterator[list[Records]]:
    """Small runs, such as the files of a folder, joined until they are worth a call."""
    batch, size = [], 0
    for run in runs:
        batch.append(run)
        size += len(run.texts) * _RECORD_SIZE + sum(map(len, run.texts))
        size += 0 if run.rows is None else _BATCH_SIZE // 16  # A table's other columns take memory too.
        if size > LONGEST_TEXT:  # Here a text that is too long can still be named by its place.
            for index, text in enumerate(run.texts):
                checked_document(Document(text, origin=run.origin(index)))
        if size >= _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _side_by_side(work: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
    """The results in order. While threads score, this one reads a little ahead."""
    from concurrent.futures import Future, ThreadPoolExecutor

    from fenlei.compute.threads import available_cores

    threads = available_cores()
    with ThreadPoolExecutor(threads) as pool:
        pending = collections.deque[Future[Any]]()
        for batch in batches:
            pending.append(pool.submit(work, batch))
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
