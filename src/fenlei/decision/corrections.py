"""A corrected text gets its corrected labels, even where a method cannot set one document against its neighbours."""

import json
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import xxhash

from fenlei.compute.arrays import Array
from fenlei.document import CORRECTION_WEIGHT, StoredDocument, encode_text

Labels = tuple[str, ...]


class Corrections:
    """The labels of each corrected text, by its length and hash."""

    def __init__(self) -> None:
        self._labels: defaultdict[int, defaultdict[int, list[Labels]]] = defaultdict(lambda: defaultdict(list))

    def update(self, added: Iterable[StoredDocument], removed: Iterable[StoredDocument] = ()) -> None:
        for document in _corrected(added):
            self._labels[len(document.text)][_hash(document.text)].append(document.labels)
        for document in _corrected(removed):
            self._labels[len(document.text)][_hash(document.text)].remove(document.labels)

    def among(self, texts: Iterable[str]) -> dict[int, Labels]:
        """The corrected texts' labels, by row. Corrections of one text that contradict each other count for nothing."""
        if not self._labels:
            return {}
        found = {}
        for row, text in enumerate(texts):
            by_hash = self._labels.get(len(text))
            if by_hash and (given := by_hash.get(_hash(text))) and len(set(given)) == 1:
                found[row] = given[0]
        return found

    def to_array(self) -> Array:
        rows = [(length, *item) for length, by_hash in self._labels.items() for item in by_hash.items() if item[1]]
        return np.frombuffer(json.dumps(rows).encode(), np.uint8)

    @classmethod
    def from_array(cls, array: Array) -> Corrections:
        corrections = cls()
        for length, text_hash, given in json.loads(array.tobytes()):
            corrections._labels[length][text_hash] = list(map(tuple, given))
        return corrections


def _corrected(documents: Iterable[StoredDocument]) -> Iterable[StoredDocument]:
    return (document for document in documents if document.weight >= CORRECTION_WEIGHT)


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(encode_text(text))
