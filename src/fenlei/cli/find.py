"""`find`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import counted, excerpt, json_line, print_table

if TYPE_CHECKING:
    from fenlei.evaluation.finding import Match

_DOCUMENTS_IN_A_TABLE, _POSITIONS_IN_A_ROW, _LEAD_IN = 20, 5, 10


def find(
    model: Model,
    string: Annotated[str, typer.Argument(metavar="STRING", help="Of any length. Case and width do not matter.")],
    limit: Annotated[
        int | None, typer.Option(min=0, help="List at most this many documents. By default 20, and all as JSON.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a string's count, documents and positions."""
    from fenlei.evaluation import finding

    with open_model(model) as classifier:
        found = finding.find(
            classifier, string, limit=_DOCUMENTS_IN_A_TABLE if limit is None and not as_json else limit
        )
    if as_json:
        matches = [{"id": match.id, "labels": match.labels, "spans": match.spans} for match in found.matches]
        print(json_line(found._asdict() | {"matches": matches}))
        return
    print(f"{counted(found.occurrences, 'occurrence')} in {counted(found.documents, 'document')}")
    if found.matches:
        print()
        print_table([("id", "labels", "count", "positions", "text"), *map(_row, found.matches)])
    if left_out := found.documents - len(found.matches):
        print(f"… and {left_out:,} more; raise --limit to see them.")


def _row(match: Match) -> tuple[object, ...]:
    starts = [str(start) for start, _ in match.spans[:_POSITIONS_IN_A_ROW]]
    positions = ", ".join(starts + ["…"] * (len(match.spans) > len(starts)))
    around = excerpt(match.text[max(match.spans[0][0] - _LEAD_IN, 0) :])
    return match.id, ", ".join(match.labels), len(match.spans), positions, around
