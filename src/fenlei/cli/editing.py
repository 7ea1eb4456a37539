"""`remove`, `relabel`, `configure` and `rebuild`."""

from typing import Annotated

import typer

from fenlei.cli.options import Assignments, Model, open_model, parse_assignments
from fenlei.cli.output import counted, note, print_table
from fenlei.errors import InputError
from fenlei.settings import help_for


def remove(
    model: Model,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", show_default=False)] = None,
    batch: Annotated[str | None, typer.Option(help="Remove the documents that this batch inserted.")] = None,
    label: Annotated[str | None, typer.Option(help="Strip this label, and remove documents left with none.")] = None,
) -> None:
    """Remove documents by id, batch or label."""
    if bool(ids) + (batch is not None) + (label is not None) != 1:
        raise InputError("Say what to remove in one way: ids, --batch or --label.")
    with open_model(model) as classifier:
        if label is not None:
            note(f"The label was taken from {counted(classifier.remove_label(label), 'document')}.")
        else:
            count = classifier.remove(*ids or ()) if batch is None else classifier.remove_batch(batch)
            note(f"{counted(count, 'document')} removed.")


def relabel(
    model: Model,
    id: Annotated[str, typer.Argument(metavar="ID")],
    labels: Annotated[list[str], typer.Argument(metavar="LABEL...", help="[] is none, in a multi-label model.")],
) -> None:
    """Correct a stored document's label."""
    with open_model(model) as classifier:
        classifier.relabel(id, [] if labels == ["[]"] else labels)
    note("1 document relabelled.")


def configure(
    model: Model,
    changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", show_default=False)] = None,
    assignments: Assignments = None,
) -> None:
    """Change a model's settings, or list them."""
    wanted = parse_assignments([*(changes or ()), *(assignments or ())])
    with open_model(model) as classifier:
        if wanted:
            classifier.configure(**wanted)
        settings = classifier.settings.in_use()
    print_table((f"{name}={value}", help_for(name)) for name, value in settings.items() if name in wanted or not wanted)


def rebuild(model: Model) -> None:
    """Fit today's documents afresh, and erase removed texts."""
    with open_model(model) as classifier:
        classifier.rebuild()
        note(f"Rebuilt from {counted(len(classifier), 'document')}.")
