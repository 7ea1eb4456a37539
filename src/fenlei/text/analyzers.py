"""Analyzers decide what a term is. Each is a step from text to text that comes before the one scanner."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fenlei.compute.arrays import Array, Flags, Keys
from fenlei.settings import Settings
from fenlei.text.batch import Batch
from fenlei.text.folding import ROLE_MASK
from fenlei.text.ngrams import EDGE
from fenlei.text.spans import TermSpans, term_spans

HAN_BLOCKS = [range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x32400)]


@dataclass(frozen=True)
class Analyzer:
    """`ngrams`, which takes all that the scanner finds but the edges. Equal analyzers give equal terms."""

    kinds: ClassVar[int] = 0xFF ^ 1 << EDGE  # A bit for each kind of the scanner's terms that counts.

    fold_traditional: bool = False

    def fitted(self, texts: Sequence[str]) -> Self:
        """With what it learns from training texts, which it keeps in `to_arrays`."""
        return self

    def restored(self, arrays: Mapping[str, Array]) -> Self:
        """With what `to_arrays` kept."""
        return self

    def with_edges(self, settings: Settings) -> Analyzer:
        """One for which it also counts how a text begins and ends, unless its terms are words or selected."""
        return _WithEdges(self.fold_traditional) if type(self) is Analyzer and settings.selection == "none" else self

    def rewrite(self, batch: Batch) -> Batch:
        """The texts that the scanner is to read."""
        return Batch(list(map(self.folded, batch.texts)), batch.lengths) if self.fold_traditional else batch

    def rewritten(self, text: str) -> str:
        return self.folded(text)

    def spans(self, text: str) -> TermSpans:
        """The scanner's terms for the rewritten text, with offsets into the text as given."""
        return term_spans(self.folded(text))

    def spelling(self, passage: str) -> str:
        """A term as people read it, given a passage that `spans` found it in."""
        return " ".join(self.folded(passage).split()).lower()

    def folded(self, text: str) -> str:
        return text.translate(_simplified()) if self.fold_traditional else text

    def libraries(self) -> list[str]:
        """Those whose data decide the terms."""
        return ["opencc"] if self.fold_traditional else []

    def to_arrays(self) -> dict[str, Array]:
        return {"analyzer_versions": np.frombuffer(_versions(*self.libraries()), np.uint8)}


class _WithEdges(Analyzer):
    kinds = 0xFF


def of_kinds(keys: Keys, kinds: int) -> Flags:
    """Which keys are of a kind that has its bit set."""
    return np.uint64(kinds) >> (keys & ROLE_MASK) & np.uint64(1) == 1


def fit_analyzer(texts: Sequence[str], settings: Settings) -> Analyzer:
    return _analyzer(settings).fitted(texts)


def load_analyzer(arrays: Mapping[str, Array], settings: Settings) -> Analyzer:
    analyzer = _analyzer(settings)
    if arrays["analyzer_versions"].tobytes() != _versions(*analyzer.libraries()):
        raise ValueError("Its terms come from other versions of the analyzer's libraries.")
    return analyzer.restored(arrays)


def _analyzer(settings: Settings) -> Analyzer:
    if settings.analyzer == "ngrams":
        return Analyzer(settings.fold_traditional)
    from fenlei.text.statistical import Statistical  # Their libraries are slow to load.
    from fenlei.text.words import Words

    return (Words if settings.analyzer == "words" else Statistical).of(settings)


@functools.cache
def _versions(*libraries: str) -> bytes:
    if not libraries:
        return b""
    from importlib.metadata import version

    return " ".join(map(version, libraries)).encode()


@functools.cache
def _simplified() -> list[int]:
    """Each code point's simplified form. Going by single characters keeps offsets, and ignores a text's context."""
    from opencc import OpenCC

    table, convert = list(range(HAN_BLOCKS[-1].stop)), OpenCC("t2s").convert
    codes = [code for block in HAN_BLOCKS for code in block]
    # A second pass settles the few forms that are themselves the traditional form of another.
    for code, simple in zip(codes, convert(convert("\n".join(map(chr, codes)))).split("\n"), strict=True):
        table[code] = ord(simple)
    return table
