"""`rough-knn`: KNN on the terms that a rough-set reduction keeps (Gui and Meng).

The reduction is a step of selection. What is added here lets a document count at once when the kept terms cannot speak
for it: it brings in those of its terms that no document has had, which moves no other document's vector.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Keys, with_room
from fenlei.features.vectors import numbers_of
from fenlei.methods.protocol import Change
from fenlei.methods.vector.knn import Knn
from fenlei.settings import Settings
from fenlei.text.analyzers import of_kinds

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus


class RoughKnn(Knn):
    met_in_fit: Array  # The sorted stamps of all terms, kept or not.
    met_since: set[int]

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        method = super().fit(corpus, settings)
        counts = corpus.counts_by(method.space.analyzer)
        occurs = np.zeros(len(counts.keys), bool)
        occurs[counts.matrix.indices] = True
        method.met_in_fit, method.met_since = np.sort(_stamps(counts.keys[occurs])), set()
        return method

    def update(self, change: Change) -> None:
        space, scanned = self.space, []
        for document in change.added:
            keys = space.analyzer.spans(document.text).keys
            keys = keys[of_kinds(keys, space.analyzer.kinds)]
            kept = numbers_of(keys, space.vocabulary.slots) >= 0
            if not kept.any() or not self.members.columns.of.keys() >= set(document.labels):
                space.vocabulary.add(keys[~kept & self._are_new(keys)])
            scanned.append(keys)
        space.spreads = with_room(space.spreads, space.vocabulary.size + 1)
        for keys in scanned:
            self.met_since.update(_stamps(keys[self._are_new(keys)]).tolist())
        super().update(change)

    def _are_new(self, keys: Keys) -> Array:
        stamps = _stamps(keys)
        new = self.met_in_fit.searchsorted(stamps, "left") == self.met_in_fit.searchsorted(stamps, "right")
        new[new] = [stamp not in self.met_since for stamp in stamps[new].tolist()]
        return new

    def to_arrays(self) -> dict[str, Array]:
        since = np.array(sorted(self.met_since), np.uint32)
        return super().to_arrays() | {"met": np.insert(self.met_in_fit, self.met_in_fit.searchsorted(since), since)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        method = super().from_arrays(arrays, labels, settings)
        method.met_in_fit, method.met_since = arrays["met"], set()
        return method


def _stamps(keys: Keys) -> Array:
    """Half of each key. A clash only keeps a term out until the next fit."""
    return (keys >> np.uint64(32)).astype(np.uint32)
