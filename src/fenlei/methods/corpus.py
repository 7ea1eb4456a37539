"""The read-only view of a training set that methods are fitted on."""

import threading
from collections.abc import Iterable, Sequence

import numpy as np

from fenlei.compute.arrays import Longs
from fenlei.document import StoredDocument
from fenlei.features.counts import TermCounts, count_terms, sparse_rows
from fenlei.text.analyzers import Analyzer, of_kinds
from fenlei.text.batch import Batch


class Corpus:
    """Documents in an order that their content alone decides, so that no fit depends on how they came."""

    def __init__(self, documents: Sequence[StoredDocument], whole: "tuple[Corpus, Longs] | None" = None) -> None:
        self.documents = documents
        self.texts = [document.text for document in documents]
        self.keys = np.array([document.key for document in documents], np.int64)
        self.weights = np.array([document.weight for document in documents], np.float32)
        self.labels = sorted({label for document in documents for label in document.labels})
        column_of = {label: column for column, label in enumerate(self.labels)}
        columns = np.array([column_of[label] for document in documents for label in document.labels], np.int32)
        sizes = np.array([len(document.labels) for document in documents], np.int64)
        self.memberships = sparse_rows(sizes, columns, np.ones(len(columns), np.float32), len(self.labels))
        self._whole = whole
        self._counts: dict[Analyzer, TermCounts] = {}
        self._counting = threading.Lock()

    @classmethod
    def of(cls, documents: Iterable[StoredDocument]) -> "Corpus":
        return cls(sorted(documents, key=lambda document: (document.digest, document.labels, document.weight)))

    def __len__(self) -> int:
        return len(self.documents)

    def subset(self, rows: Longs) -> "Corpus":
        """Some of the documents, by rising row. Their texts are not scanned again."""
        return Corpus([self.documents[row] for row in rows.tolist()], (self, rows))

    @property
    def counts(self) -> TermCounts:
        """Of the scanner's own terms."""
        return self.counts_by(Analyzer())

    def counts_by(self, analyzer: Analyzer) -> TermCounts:
        """In a subset, some terms occur in no document; a method must treat those as unseen."""
        if self._whole is not None:
            whole, rows = self._whole
            return whole.counts_by(analyzer).of_texts(rows)
        with self._counting:
            if analyzer not in self._counts:
                counts = count_terms(analyzer.rewrite(Batch.of(self.texts)).texts)
                self._counts[analyzer] = counts.of_terms(np.flatnonzero(of_kinds(counts.keys, analyzer.kinds)))
            return self._counts[analyzer]
