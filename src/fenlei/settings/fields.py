"""Declaring a setting, and checking a value against its declaration."""

import dataclasses
import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fenlei.errors import SettingsError

BOTH = (True, False)
_SWITCH_WORDS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


class MethodEntry(NamedTuple):
    """A method, known without importing it or loading its kernels."""

    location: str  # Of its class, as "module:name".
    defaults: Mapping[str, object] = {}  # Where they differ from the settings' own.
    faithful: Mapping[str, object] | None = None  # The paper's form, over the defaults.


def setting(
    default: Any,
    help: str,
    *,
    refits: bool = True,
    choices: tuple[str, ...] = (),
    between: tuple[float, float] | None = None,
    methods: tuple[str, ...] = (),
    tries: tuple[object, ...] = (),
    tried_if: Callable[[Any], object] = lambda _: True,
    tidy: Callable[[str], str] = str,
) -> Any:
    """`refits` is false where neither fitting nor updating reads the setting. No `methods` means all.

    `tune` searches the values in `tries`, the most promising first, whenever `tried_if` holds for the settings.
    `tidy` gives a string the form in which it is stored.
    """
    checks = {"choices": choices, "between": between, "methods": methods, "tidy": tidy}
    return dataclasses.field(
        default=default, metadata={"help": help, "refits": refits, "tries": tries, "tried_if": tried_if, **checks}
    )


def checked_value(field: dataclasses.Field[Any], value: object) -> Any:
    choices, between = field.metadata["choices"], field.metadata["between"]
    if value is None and field.default is None:
        return None
    if field.type in (bool, bool | None):
        wanted, checked = "true or false", _SWITCH_WORDS.get(str(value).lower())
    elif field.type in (int, float):
        wanted = f"a {'whole ' if field.type is int else ''}number from {between[0]:g} to {between[1]:g}"
        checked = _number(value, field.type, *between)
    else:
        wanted = f"one of {', '.join(choices)}" if choices else "a string"
        checked = (
            field.metadata["tidy"](value) if isinstance(value, str) and (not choices or value in choices) else None
        )
    if checked is None:
        raise SettingsError(f"The setting {field.name} must be {wanted}, not {value!r}.")
    return checked


def _number(value: Any, kind: Any, lowest: float, highest: float) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        return None
    try:
        number = float(value)
    except ValueError:
        return None
    return kind(number) if lowest <= number <= highest and kind(number) == number else None
