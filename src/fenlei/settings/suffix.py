"""The suffix method and its settings."""

from dataclasses import dataclass

from fenlei.settings.fields import MethodEntry

METHODS: dict[str, MethodEntry] = {}


@dataclass(frozen=True)
class SuffixSettings:
    pass
