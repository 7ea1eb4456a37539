"""The settings of the concept space."""

import functools
import os
from dataclasses import dataclass, replace
from typing import Self

from fenlei.settings.fields import setting

LSA = "lsa"

_setting = functools.partial(setting, methods=("linear",))


def _located(name: str) -> str:
    """A folder by its absolute path, so that the model finds it from anywhere."""
    if name.lower() in ("", "none"):
        return ""
    if name.lower() == LSA:
        return LSA
    path = os.path.expanduser(name)  # noqa: PTH111 (Path's can raise.)
    return os.path.abspath(path) if name.startswith((".", "~")) or os.path.isdir(path) else name  # noqa: PTH100, PTH112


@dataclass(frozen=True)
class ConceptSettings:
    concepts: str = _setting(
        "", "Join the n-grams with a concept space: lsa, or a sentence encoder's hub name or folder.", tidy=_located
    )
    concept_weight: float = _setting(
        0.0, "Concepts: their share of a score. With 0, held-out documents decide.", between=(0, 1)
    )
    cascade: bool = _setting(False, "Concepts: use them only for the texts that the n-grams are least sure of.")
    cascade_share: float = _setting(0.3, "Cascade: at most about what share of the texts that is.", between=(0.01, 1))

    @property
    def encoder(self) -> str:
        """The sentence encoder's name, if the concept space is one's."""
        return "" if self.concepts == LSA else self.concepts

    def without_concepts(self) -> Self:
        return replace(self, concepts="")
