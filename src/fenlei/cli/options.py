"""Arguments that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fenlei.errors import SettingsError

if TYPE_CHECKING:
    from fenlei.classifier import Classifier

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="The model's folder, or an export.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting; `fenlei configure MODEL` lists them."),
]


def open_model(path: Path) -> "Classifier":
    """An existing model. Only `train` creates one."""
    from fenlei.classifier import Classifier

    return Classifier(path, create=False)


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SettingsError(f"Write a setting as NAME=VALUE, not {assignment!r}.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings
