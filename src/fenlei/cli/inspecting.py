"""`info` and `list`."""

import itertools
import sys
from enum import StrEnum
from typing import Annotated

import typer

from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import excerpt, json_line, print_table


class ListFormat(StrEnum):
    table = "table"
    jsonl = "jsonl"


def info(model: Model, as_json: AsJson = False) -> None:
    """Show a model's size, settings, labels and batches."""
    with open_model(model) as classifier:
        size, settings = len(classifier), classifier.settings.in_use()
        labels, batches = classifier.label_counts, classifier.batch_counts
    if as_json:
        print(json_line({"documents": size, "settings": settings, "labels": labels, "batches": batches}))
        return
    print_table([("documents", size), *((name, str(value)) for name, value in settings.items())])
    for heading, counts in (("label", labels), ("batch", batches)):
        if counts:
            print()
            print_table([(heading, "documents"), *counts.items()])


def list_(
    model: Model,
    label: Annotated[str | None, typer.Option(help="Only documents with this label.")] = None,
    batch: Annotated[str | None, typer.Option(help="Only documents of this batch.")] = None,
    limit: Annotated[int | None, typer.Option(min=0, help="At most this many.")] = None,
    format: Annotated[ListFormat | None, typer.Option(help="By default a table on a terminal, else jsonl.")] = None,
) -> None:
    """List the training documents. As jsonl they are whole, and `train` reads them."""
    with open_model(model) as classifier:
        documents = itertools.islice(classifier.documents(label=label, batch=batch), limit)
        if format is ListFormat.table or (format is None and sys.stdout.isatty()):
            rows = ((one.id, ", ".join(one.labels), one.batch or "", excerpt(one.text)) for one in documents)
            print_table([("id", "labels", "batch", "text"), *rows])
            return
        for one in documents:
            print(
                json_line(
                    {"id": one.id, "text": one.text, "labels": one.labels, "weight": one.weight, "batch": one.batch}
                )
            )
