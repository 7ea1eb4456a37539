"""A model's settings. Their help text and their checks come from the one dataclass."""

import dataclasses
import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fenlei.errors import SettingsError
from fenlei.settings import suffix, vector
from fenlei.settings.concepts import ConceptSettings
from fenlei.settings.decision import DecisionSettings
from fenlei.settings.fields import checked_value, setting
from fenlei.settings.rough import RoughSettings

METHODS = vector.METHODS | suffix.METHODS


@dataclass(frozen=True)
class _GeneralSettings:
    method: str = setting("linear", "How texts are scored.", choices=tuple(METHODS))
    faithful: bool = setting(False, "Preset the other settings to the form that the method has in its paper.")
    refit_share: float = setting(
        0.1,
        "Refit when the changes since the last fit pass this share of its documents.",
        refits=False,
        between=(0, 100),
    )
    keep_last: int = setting(
        0, "Delete the oldest documents beyond this many. 0 keeps all.", refits=False, between=(0, 1e12)
    )
    max_age: float = setting(
        0.0, "Delete documents this many days after their last change. 0 keeps all.", refits=False, between=(0, 1e6)
    )


@dataclass(frozen=True)
class Settings(ConceptSettings, suffix.SuffixSettings, RoughSettings, DecisionSettings, _GeneralSettings):
    def changed(self, changes: Mapping[str, object]) -> Settings:
        """These settings with some replaced. Values may be given as typed on a command line.

        Another `method` or `faithful` brings its own presets, but leaves what was set to something else.
        """
        values = checked_values(changes)
        changed = dataclasses.replace(self, **values)
        before, after = self._preset(), changed._preset()
        kept = {name: getattr(self, name) for name in changed.in_use() if getattr(self, name) != getattr(before, name)}
        changed = dataclasses.replace(after, **kept | values)
        for name in values.keys() - changed.in_use().keys():
            if values[name] != getattr(after, name):
                methods = ", ".join(_FIELDS[name].metadata["methods"])
                raise SettingsError(f"The method {changed.method} has no setting {name}. It is for {methods}.")
        changed.check_decision()
        changed.check_reduct()
        return changed

    def in_use(self) -> dict[str, Any]:
        """The settings that apply to this method."""
        return {
            name: getattr(self, name)
            for name, field in _FIELDS.items()
            if self.method in (field.metadata["methods"] or METHODS)
        }

    def fitted_part(self) -> dict[str, Any]:
        """The settings that a fit depends on."""
        return {name: value for name, value in self.in_use().items() if _FIELDS[name].metadata["refits"]}

    def worth_trying(self) -> dict[str, list[Any]]:
        """For each setting that now has an effect, the other values that may do better."""
        return {
            name: [other for other in _FIELDS[name].metadata["tries"] if other != value]
            for name, value in self.in_use().items()
            if _FIELDS[name].metadata["tried_if"](self)
        }

    def _preset(self) -> Settings:
        entry = METHODS[self.method]
        if self.faithful and entry.faithful is None:
            raise SettingsError(f"No paper defines {self.method}, so it has no faithful form. Set faithful=false.")
        values: dict[str, Any] = {**entry.defaults, **(entry.faithful or {} if self.faithful else {})}
        return Settings(method=self.method, faithful=self.faithful, **values)


_FIELDS = {field.name: field for field in dataclasses.fields(Settings)}


def help_for(name: str) -> str:
    return str(_FIELDS[name].metadata["help"])


def checked_values(values: Mapping[str, object]) -> dict[str, Any]:
    """Each value in its setting's own type."""
    for name in values.keys() - _FIELDS.keys():
        close = difflib.get_close_matches(name, _FIELDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(_FIELDS)}."
        raise SettingsError(f"There is no setting {name!r}. {hint}")
    return {name: checked_value(_FIELDS[name], value) for name, value in values.items()}
