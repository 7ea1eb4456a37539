"""`info` and `list`."""

import itertools
import sys
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import excerpt, json_line, print_table
from fenlei.errors import NotFoundError


class ListFormat(StrEnum):
    table = "table"
    jsonl = "jsonl"


def info(
    model: Model,
    terms: Annotated[bool, typer.Option("--terms", help="Also show each label's best terms.")] = False,
    rules: Annotated[bool, typer.Option("--rules", help="Also show a reduct and its decision rules.")] = False,
    top: Annotated[int, typer.Option(min=1, help="How many terms or rules for each label.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Show a model's size, settings, labels and batches."""
    asked: dict[str, Any] = {}
    with open_model(model) as classifier:
        size, settings = len(classifier), classifier.settings.in_use()
        labels, batches, thresholds = classifier.label_counts, classifier.batch_counts, classifier.thresholds
        if terms:
            from fenlei.evaluation.terms import best_terms

            asked["terms"] = best_terms(classifier, top)
        if rules:
            from fenlei.evaluation.rules import decision_rules

            asked["rules"] = decision_rules(classifier, top)
    if as_json:
        facts = {
            "documents": size,
            "settings": settings,
            "labels": labels,
            "batches": batches,
            "thresholds": thresholds,
        }
        print(json_line(facts | asked))
        return
    print_table([("documents", size), *((name, excerpt(str(value))) for name, value in settings.items())])
    if thresholds:
        _section(("label", "documents", "threshold"), [(*row, thresholds.get(row[0], "")) for row in labels.items()])
    else:
        _section(("label", "documents"), labels.items())
    _section(("batch", "documents"), batches.items())
    _section(("label", "best terms"), [(label, " | ".join(own)) for label, own in asked.get("terms", {}).items()])
    if rules:
        _print_rules(asked["rules"])


def _print_rules(found: dict[str, Any]) -> None:
    labels = found["labels"].items()
    sets = [("core", found["core"]), *(("reduct", own) for own in found["reducts"] or [found["reduct"]])]
    _section(
        ("selected", str(found["terms"]), ""), [(name, len(own), excerpt(" | ".join(own), 80)) for name, own in sets]
    )
    _section(("label", "lower", "upper"), [(label, own["lower"], own["upper"]) for label, own in labels])
    rows = [
        (label, rule["support"], " and ".join(map(_condition, rule["conditions"])) or "always")
        for label, own in labels
        for rule in own["rules"]
    ]
    _section(("label", "support", "if"), rows)


def _condition(condition: dict[str, Any]) -> str:
    sign = f">= {condition['at_least']}" if "at_least" in condition else f"< {condition['below']}"
    return f"[{condition['term']}] {sign}"


def _section(headings: Sequence[str], rows: Collection[Sequence[object]]) -> None:
    if rows:
        print()
        print_table([headings, *rows])


def list_(
    model: Model,
    label: Annotated[str | None, typer.Option(help="Only documents with this label.")] = None,
    batch: Annotated[str | None, typer.Option(help="Only documents of this batch.")] = None,
    limit: Annotated[int | None, typer.Option(min=0, help="At most this many.")] = None,
    format: Annotated[ListFormat | None, typer.Option(help="By default a table on a terminal, else jsonl.")] = None,
) -> None:
    """List the training documents. As jsonl they are whole, and `train` reads them."""
    with open_model(model) as classifier:
        if (label, batch) != (None, None) and not any(classifier.documents(label=label, batch=batch)):
            raise NotFoundError("No document has that label or batch. `fenlei info` shows those that there are.")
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
