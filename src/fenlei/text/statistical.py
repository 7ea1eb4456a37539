"""The `statistical` analyzer: words cut by how often neighbouring characters occur together, with no dictionary.

Two Han characters are bound if the training texts have them side by side often, and more often than chance would.
A text is cut between those that are not, and wherever a bond is weaker than the bonds on both its sides.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import regex

from fenlei.compute.arrays import Array
from fenlei.text.analyzers import HAN_BLOCKS, Analyzer
from fenlei.text.batch import Batch
from fenlei.text.words import Words

_BOND = np.dtype([("pair", "<U2"), ("strength", "<f4")])
_LEAST_COUNT, _LEAST_LIFT = 3, 3
_CHUNK_CHARACTERS = 4_000_000
_CODES = HAN_BLOCKS[-1].stop


@dataclass(frozen=True)
class Statistical(Words):
    bonds: bytes = field(default=b"", repr=False)  # An array of `_BOND`, in a form that compares and hashes.

    def fitted(self, texts: Sequence[str]) -> Self:
        """A bond's strength is n(ab)² / (n(a·)·n(·b)). Plain mutual information would favour rare characters."""
        pairs, counts = _pair_counts(Analyzer.rewrite(self, Batch.of(texts)))
        firsts, seconds = np.divmod(pairs, _CODES)
        products = np.bincount(firsts, counts)[firsts] * np.bincount(seconds, counts)[seconds]
        bound = (counts >= _LEAST_COUNT) & (counts * counts.sum() >= _LEAST_LIFT * products)
        bonds = np.empty(bound.sum(), _BOND)
        bonds["pair"] = np.column_stack([firsts, seconds])[bound].astype("<u4").view("<U2")[:, 0]
        bonds["strength"] = (counts**2 / products)[bound]
        return dataclasses.replace(self, bonds=bonds.tobytes())

    def restored(self, arrays: Mapping[str, Array]) -> Self:
        return dataclasses.replace(self, bonds=arrays["analyzer_bonds"].view(_BOND).tobytes())

    def segment(self, run: str) -> Iterable[tuple[str, str]]:
        words: list[str] = []
        for han, other in self._stretches.findall(run):
            words += self._cut_han(han) if han else [other]
        return zip(words, itertools.repeat(""))

    def libraries(self) -> list[str]:
        return [name for name in super().libraries() if name != "rjieba"]

    def to_arrays(self) -> dict[str, Array]:
        return super().to_arrays() | {"analyzer_bonds": np.frombuffer(self.bonds, np.uint8)}

    def _cut_han(self, run: str) -> list[str]:
        strengths = [
            0.0,
            *map(self._strengths.get, map(str.__add__, run, run[1:], strict=False), itertools.repeat(0.0)),
            0.0,
        ]
        cuts = [
            at for at in range(1, len(run)) if not (own := strengths[at]) or strengths[at - 1] > own < strengths[at + 1]
        ]
        return [run[start:stop] for start, stop in itertools.pairwise([0, *cuts, len(run)])]

    @functools.cached_property
    def _strengths(self) -> dict[str, float]:
        bonds: Array = np.frombuffer(self.bonds, _BOND)
        return dict(bonds.tolist())

    @functools.cached_property
    def _stretches(self) -> regex.Pattern[str]:
        """Han to be cut, or else a word: one of the user's, or a stretch of another script."""
        own = [word for word in self._own_words if not word.isascii()]
        if not own:
            return regex.compile(r"(\p{Han}+)|(\P{Han}+)")
        return regex.compile(r"((?:(?!\L<own>)\p{Han})+)|(\L<own>|\P{Han}+)", own=own)


def _pair_counts(batch: Batch) -> tuple[Array, Array]:
    """The pairs of neighbouring Han characters, as numbers, and how often each occurs."""
    is_han = np.zeros(_CODES + 1, bool)
    for block in HAN_BLOCKS:
        is_han[block.start : block.stop] = True
    found = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    for chunk in batch.chunks(_CHUNK_CHARACTERS):
        codes = Batch.of(["\n".join(batch.texts[chunk])]).code_points().astype(np.int64)
        han = is_han.take(codes, mode="clip")
        found.append(np.unique((codes[:-1] * _CODES + codes[1:])[han[:-1] & han[1:]], return_counts=True))
    pairs, counts = map(np.concatenate, zip(*found, strict=True))
    distinct, which = np.unique(pairs, return_inverse=True)
    return distinct, np.bincount(which, counts)
