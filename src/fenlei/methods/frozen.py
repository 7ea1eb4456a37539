"""The base of the methods that are read from an export, and can only score."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn

from fenlei.compute.arrays import Array
from fenlei.errors import FrozenError
from fenlei.methods.protocol import Change, Method, Neighbour
from fenlei.settings import Settings

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus


class FrozenMethod(Method):
    def neighbours(self, text: str, count: int) -> list[Neighbour]:
        return []

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> NoReturn:
        raise FrozenError("An export's method cannot be fitted.")

    def update(self, change: Change) -> NoReturn:
        raise FrozenError("An export's method cannot be changed.")

    def to_arrays(self) -> NoReturn:
        raise FrozenError("An export's method has no snapshot.")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> NoReturn:
        raise FrozenError("An export's method has no snapshot.")
