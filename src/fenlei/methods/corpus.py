"""The read-only view of a training set that methods are fitted on."""

import functools
import threading
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.compute.threads import thread_map
from fenlei.document import StoredDocument
from fenlei.features.counts import TermCounts, joined_pages
from fenlei.features.pages import Page, count_page, page_slices
from fenlei.features.sparse import sparse_rows
from fenlei.text.analyzers import Analyzer
from fenlei.text.batch import Batch


class Source(NamedTuple):
    """Each gives what belongs to some keys, in the order asked, and on any thread."""

    documents: Callable[[Sequence[int]], list[StoredDocument]]
    texts: Callable[[Sequence[int]], list[str]]


@dataclass(eq=False)
class Corpus:
    """Documents in an order that their content alone decides, so that no fit depends on how they came.

    It holds a few numbers for each document, and fetches texts when they are asked for.
    """

    source: Source
    keys: Longs
    weights: Floats
    lengths: Longs  # In characters.
    hashes: Array  # Of the texts, and unrelated to the order.
    labels: list[str]
    memberships: csr_array  # Documents by labels.
    whole: tuple[Corpus, Longs] | None = None  # Of a subset, with its rows there.
    _made: dict[Hashable, Any] = field(default_factory=dict)
    _making: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(cls, documents: Iterable[StoredDocument], source: Source | None = None) -> Corpus:
        """It goes through the documents once, and keeps them only if there is no source to get them from again."""
        if source is None:
            held = {document.key: document for document in documents}
            source = Source(lambda keys: [held[key] for key in keys], lambda keys: [held[key].text for key in keys])
            documents = held.values()
        numbers, weights, digests = array("q"), array("d"), bytearray()
        label_sets: dict[tuple[str, ...], int] = {}
        for key, _, digest, labels, weight, _, _, text in documents:
            numbers.extend((key, len(text), label_sets.setdefault(labels, len(label_sets))))
            weights.append(weight)
            digests += digest
        keys, lengths, sets = np.array(numbers, np.int64).reshape(-1, 3).T
        high, low = np.frombuffer(digests, ">u8").astype(np.uint64).reshape(-1, 2).T
        sorted_sets = sorted(label_sets)
        ranks = np.argsort([label_sets[labels] for labels in sorted_sets])[sets]
        order = np.lexsort((np.array(weights), ranks, low, high))

        names = sorted({label for labels in sorted_sets for label in labels})
        memberships = memberships_of(sorted_sets, names)[ranks[order]]
        narrow_weights, hashes = np.array(weights, np.float32)[order], low[order].astype(np.uint32)
        return cls(source, keys[order], narrow_weights, lengths[order], hashes, names, memberships)

    def __len__(self) -> int:
        return len(self.keys)

    def subset(self, rows: Longs) -> Corpus:
        """Some of the documents, by rising row. Their texts are not scanned again."""
        chosen = self.memberships[rows]
        used, columns = np.unique(chosen.indices, return_inverse=True)
        memberships = sparse_rows(np.diff(chosen.indptr), columns.astype(np.int32), chosen.data, len(used))
        numbers = (column[rows] for column in (self.keys, self.weights, self.lengths, self.hashes))
        labels = [self.labels[column] for column in used.tolist()]
        return Corpus(self.source, *numbers, labels, memberships, (self, rows))  # type: ignore[call-arg, arg-type]

    @functools.cached_property
    def documents(self) -> list[StoredDocument]:
        """All of them in memory, for the methods that keep as much anyway."""
        if self.whole is not None:
            whole, rows = self.whole
            return [whole.documents[row] for row in rows.tolist()]
        return [document for page in self.pages() for document in self.source.documents(self.keys[page].tolist())]

    @property
    def texts(self) -> Sequence[str]:
        """Fetched anew at each use."""
        return _Texts(self)

    def pages(self) -> list[slice]:
        """Runs of rows whose texts are few enough to hold."""
        return page_slices(self.lengths)

    def count_page(self, rows: slice, analyzer: Analyzer) -> Page:
        return count_page(analyzer.rewrite(Batch.of(self.texts[rows])), analyzer.kinds)

    def once[Result](self, name: Hashable, make: Callable[[], Result]) -> Result:
        """What `make` gives, made once for all the fits that ask by this name."""
        with self._making:
            if name not in self._made:
                self._made[name] = make()
            return self._made[name]

    @property
    def counts(self) -> TermCounts:
        """Of the scanner's own terms."""
        return self.counts_by(Analyzer())

    def counts_by(self, analyzer: Analyzer) -> TermCounts:
        """All in memory. In a subset, some terms occur in no document; a method must treat those as unseen."""
        if self.whole is not None:
            whole, rows = self.whole
            return whole.counts_by(analyzer).of_texts(rows)
        count = functools.partial(self.count_page, analyzer=analyzer)
        return self.once(analyzer, lambda: joined_pages(thread_map(count, self.pages())))


def memberships_of(label_sets: Sequence[tuple[str, ...]], labels: list[str]) -> csr_array:
    column_of = {label: column for column, label in enumerate(labels)}
    columns = np.array([column_of[label] for own in label_sets for label in own], np.int32)
    sizes = np.array([len(own) for own in label_sets], np.int64)
    return sparse_rows(sizes, columns, np.ones(len(columns), np.float32), len(labels))


class _Texts(Sequence[str]):
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def __len__(self) -> int:
        return len(self._corpus)

    def __getitem__(self, rows: Any) -> Any:
        texts = self._corpus.source.texts(np.atleast_1d(self._corpus.keys[rows]).tolist())
        return texts if isinstance(rows, slice) else texts[0]

    def __iter__(self) -> Iterator[str]:
        return (text for page in self._corpus.pages() for text in self[page])
