"""`explain`."""

import itertools
import re
from typing import TYPE_CHECKING, Annotated

import typer

from fenlei.cli.inputs import NO_INPUTS, Inputs, reads_sources
from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import excerpt, json_line, print_table, printable
from fenlei.document import Document
from fenlei.errors import InputError

if TYPE_CHECKING:
    from fenlei.explaining import Explanation

_CHARACTERS_SHOWN = 1200


@reads_sources
def explain(
    model: Model,
    sources: Inputs = NO_INPUTS,
    text: Annotated[str | None, typer.Option(help="A text to explain.")] = None,
    label: Annotated[str | None, typer.Option(help="Explain this label, not the best one.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many passages to list on each side.")] = 8,
    neighbours: Annotated[int, typer.Option(min=0, help="How many training documents to list.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Show the passages that decide a text's label, and the nearest training documents."""
    if (text is None) == (not sources.paths):
        raise InputError("Give either a SOURCE or --text.")
    with open_model(model) as classifier:
        for document in sources.documents() if text is None else [Document(text)]:
            explanation = classifier.explain(document.text, label=label, neighbours=neighbours)
            if as_json:
                print(json_line({"id": document.id, **explanation.to_dict()}))
            else:
                _print(document, explanation, top)


def _print(document: Document, explanation: Explanation, top: int) -> None:
    prediction = explanation.prediction
    answer = (
        f"{prediction.label} ({prediction.confidence:.3f})" if prediction.label else f"No answer: {prediction.reason}"
    )
    print(printable(f"{document.id}: {answer}" if document.id else answer), end="\n\n")
    if explanation.label is None:
        return
    runs = (_highlighted(re.sub(r"\s+", " ", text), shade) for text, shade in explanation.shaded(_CHARACTERS_SHOWN))
    typer.echo("".join(runs) + "\n")  # It drops the colours where the output is not a terminal.
    sides = [
        [(excerpt(passage.text), f"{passage.weight:+.3f}") for passage in explanation.strongest(top, against=against)]
        for against in (False, True)
    ]
    rows = [(*one, *other) for one, other in itertools.zip_longest(*sides, fillvalue=("", ""))]
    print_table([(f"for {explanation.label}", "", "against", ""), *rows])
    print(
        f"\nscore {explanation.score:.3f} = base {explanation.base:.3f} "
        f"+ passages {explanation.score - explanation.base:.3f}\n"
    )
    if explanation.neighbours:
        near = [(one.id, ", ".join(one.labels), one.similarity, excerpt(one.text)) for one in explanation.neighbours]
        print_table([("nearest", "labels", "similarity", "text"), *near])
        print()


def _highlighted(text: str, shade: float) -> str:
    if not shade:
        return printable(text)
    return typer.style(printable(text), fg="green" if shade > 0 else "red", bold=True, reverse=abs(shade) > 0.5 or None)
