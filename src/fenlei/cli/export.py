"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import counted, json_line, note, printable


def export(
    model: Model,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.", show_default=False)],
    max_size: Annotated[str | None, typer.Option(metavar="SIZE", help="Keep what fits, such as in 2MB.")] = None,
    measure: Annotated[bool, typer.Option(help="Measure what pruning costs, which takes one more fit.")] = True,
    as_json: AsJson = False,
) -> None:
    """Write a model as one small read-only file, without its training texts."""
    with open_model(model) as classifier:
        report = classifier.export(file, max_size=max_size, measure=measure)
    loss = report.loss
    if as_json:
        print(json_line({**report._asdict(), "loss": loss and loss._asdict()}))
        return
    size = f"{report.size / 1e6:.2f} MB" if report.size >= 1e6 else counted(report.size, "byte")
    note(f"Wrote {printable(str(file))}: {size}, with {report.kept_terms:,} of {counted(report.terms, 'term')}.")
    if loss is not None:
        note(
            f"A trial model, pruned alike, on {loss.documents:,} documents that it had not seen: "
            f"{loss.right_before:.2%} right before, {loss.right_after:.2%} after; {loss.changed:.2%} changed."
        )
    elif report.kept_terms < report.terms:
        note("What the pruning costs was not measured. Run `fenlei evaluate` on the model and on the export.")
