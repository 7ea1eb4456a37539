"""Arguments that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
KeepLast = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="From now on, delete all but the newest N documents.")
]
MaxAge = Annotated[float | None, typer.Option(min=0, metavar="DAYS", help="From now on, delete older documents.")]


def limits(keep_last: int | None, max_age: float | None) -> dict[str, Any]:
    """The settings for those of the two options that were given."""
    return {name: value for name, value in (("keep_last", keep_last), ("max_age", max_age)) if value is not None}


def open_model(path: Path) -> Classifier:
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
