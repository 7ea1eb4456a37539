"""`audit`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from fenlei.cli.inputs import NO_INPUTS, Inputs, in_batches, reads_sources
from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import excerpt, json_line, print_table

_TITLES = {
    "suspects": "Labels that are likely wrong (mend one with `fenlei relabel`)",
    "duplicates": "Copies and near-copies with different labels",
    "small_labels": "Labels with too few documents to learn well",
    "confusions": "Labels often taken for another",
    "worth_labelling": "Texts most worth labelling",
}


@reads_sources
def audit(
    model: Model,
    sources: Inputs = NO_INPUTS,
    top: Annotated[int, typer.Option(min=1, help="How many rows each list has at most.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Find likely wrong labels in a model. Given unlabelled sources, pick the texts most worth labelling."""
    from fenlei.evaluation import auditing

    with open_model(model) as classifier:
        if sources.paths:
            picks = auditing.worth_labelling(classifier, in_batches(sources.documents()), top)
            sections = {"worth_labelling": [pick._asdict() for pick in picks]}
        else:
            found = auditing.audit(classifier)
            sections = {
                "suspects": [suspect._asdict() for suspect in found.suspects],
                "duplicates": [clash._asdict() for clash in found.duplicates],
                "small_labels": [{"label": label, "documents": size} for label, size in found.small_labels.items()],
                "confusions": [confusion._asdict() for confusion in found.confusions],
            }
    if as_json:
        print(json_line({name: rows[:top] for name, rows in sections.items()}))
        return
    for name, rows in sections.items():
        print(f"{_TITLES[name]}: {f'{top} of ' if len(rows) > top else ''}{len(rows) or 'none'}")
        if rows:
            print_table([rows[0].keys(), *([_cell(*item) for item in row.items()] for row in rows[:top])])
        print()


def _cell(name: str, value: Any) -> object:
    if name == "text":
        return excerpt(value)
    if isinstance(value, Sequence) and not isinstance(value, str):
        return " | ".join(part if isinstance(part, str) else ", ".join(part) for part in value)
    return "" if value is None else value
