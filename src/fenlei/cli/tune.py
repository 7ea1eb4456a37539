"""`tune`."""

import dataclasses
import re
import time
from typing import TYPE_CHECKING, Annotated

import typer

from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import counted, json_line, print_table
from fenlei.errors import InputError
from fenlei.settings import Settings

if TYPE_CHECKING:
    from fenlei.evaluation.tuning import Tuning

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def tune(
    model: Model,
    duration: Annotated[str, typer.Option("--time", metavar="TIME", help="Such as 90s, 10m or 1h.")] = "60s",
    metric: Annotated[
        str, typer.Option(help="accuracy, micro_f1 or macro_f1; precision and recall alike.")
    ] = "accuracy",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the result, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Search for better settings by cross-validation, and apply them if they prove better."""
    start, seconds = time.monotonic(), _seconds(duration)
    from fenlei.evaluation import tuning

    with open_model(model) as classifier:
        settings, size = classifier.settings, len(classifier)
        left = max(seconds - (time.monotonic() - start), seconds / 2)
        result = tuning.tune(classifier, left, metric=metric, dry_run=dry_run)
    if as_json:
        print(json_line(dataclasses.asdict(result)))
    else:
        _print(result, settings, size)


def _seconds(duration: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", duration.strip().lower())
    if found is None or found[2] not in _SECONDS_IN or not float(found[1]):
        raise InputError(f"Cannot read the time {duration!r}. Write one above 0, such as 90s, 10m or 1h.")
    return float(found[1]) * _SECONDS_IN[found[2]]


def _print(result: Tuning, settings: Settings, size: int) -> None:
    if not result.tried:
        print("The time was too short to try any setting, so nothing was changed. Give more with --time.")
        return
    sample = f", on {result.documents:,} of the {size:,} documents" if result.documents < size else ""
    more = "" if result.finished else " More time would try more."
    print(f"Tried {counted(result.tried, 'setting')} in {result.seconds:.0f} s{sample}.{more}")
    if not result.changes:
        print(f"None beat the model's own, whose {result.metric} is {result.before:.3f}. Nothing was changed.")
        return
    rows = [(name, str(getattr(settings, name)), str(value)) for name, value in result.changes.items()]
    print()
    print_table([("", "before", "after"), *rows, (result.metric, result.before, result.after)])
    print(
        f"\nThat is {100 * (result.after - result.before):+.2f} ± {100 * result.standard_error:.2f} points, "
        f"on {counted(result.judged_on, 'document')} that the search did not score."
    )
    if result.applied:
        print("The new settings were applied.")
    elif result.better:
        assignments = " ".join(f"{name}={value}" for name, value in result.changes.items())
        print(f"Nothing was changed. To apply it: fenlei configure MODEL {assignments}")
    else:
        print("It is not clearly better, so nothing was changed.")
