"""All that `bayes`, `centroid` and `flp` need of some documents. The totals of two sets add up to those of both."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Ints, Keys
from fenlei.document import StoredDocument
from fenlei.features.space import Space
from fenlei.features.vectors import Vectors, weighted
from fenlei.features.vocabulary import Vocabulary
from fenlei.methods.plain import runs
from fenlei.methods.protocol import method_class
from fenlei.methods.vector.members import Members
from fenlei.methods.vector.postings import PLAIN, Sums, added, packed, padded
from fenlei.methods.vector.profiles import Profiles
from fenlei.settings import Settings
from fenlei.text.analyzers import fit_analyzer


class Totals(NamedTuple):
    keys: Keys
    spreads: Ints  # By term.
    sums: csr_array  # Of the documents' vectors, labels by terms.
    label_weights: Array
    documents: int


def totals_of(pages: Iterable[Sequence[StoredDocument]], labels: list[str], settings: Settings) -> Totals:
    """It adds page after page as a live model would, and keeps nothing of a single document."""
    space = Space(fit_analyzer([], settings), Vocabulary(), np.zeros(1, np.int32), 0, 0, selected=False)
    label_weights, summing = np.zeros(len(labels)), Sums(PLAIN, 0.0, np.zeros((padded(len(labels)), 2)))
    none = Vectors(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))
    index = packed(none, Members.of([], labels).by_label(np.arange(0), 1.0), 0, len(labels), summing=True)
    for page in pages:
        counts = space.add([document.text for document in page])
        vectors = weighted(counts, settings.weighting, None, unit_length=settings.unit_length)
        shares = Members.of(page, labels).by_label(np.arange(len(page)), 1.0)
        index = added(index, vectors, shares, space.vocabulary.size, summing)
        label_weights += np.bincount(shares.columns, shares.scales, len(labels))
    lists = index.lists[: space.vocabulary.size]
    entries, offsets = runs(lists["start"], lists["size"]), np.append(0, lists["size"].cumsum())
    sums = csr_array((index.totals[entries], index.columns[entries], offsets), (len(lists), len(labels))).T.tocsr()
    return Totals(space.vocabulary.keys(), space.spreads[: len(lists)], sums, label_weights, space.documents)


def merged_totals(parts: Sequence[Totals]) -> Totals:
    vocabulary = Vocabulary()
    numbers = [vocabulary.add(part.keys) for part in parts]
    spreads, sums = np.zeros(vocabulary.size, np.int32), csr_array((len(parts[0].label_weights), vocabulary.size))
    for part, terms in zip(parts, numbers, strict=True):
        spreads[terms] += part.spreads
        sums += csr_array((part.sums.data, terms[part.sums.indices], part.sums.indptr), sums.shape)
    label_weights = np.sum([part.label_weights for part in parts], axis=0)
    return Totals(vocabulary.keys(), spreads, sums, label_weights, sum(part.documents for part in parts))


def method_of(totals: Totals, labels: list[str], settings: Settings) -> Profiles:
    """It scores as a fit of the documents does, but cannot be updated: each label's sum stands as one document."""
    kind, vocabulary, sums = method_class(settings), Vocabulary(len(totals.keys)), totals.sums
    assert issubclass(kind, Profiles)
    vocabulary.add(totals.keys)
    spreads = np.append(totals.spreads, np.int32(0))
    space = Space(fit_analyzer([], settings), vocabulary, spreads, totals.documents, len(totals.keys), selected=False)
    stand_ins = [StoredDocument(key, "", b"", (label,), 1.0, None, 0.0, "") for key, label in enumerate(labels)]
    method = kind(settings, labels, space, Members.of(stand_ins, labels))
    vectors = Vectors(sums.indptr.astype(np.int64), sums.indices.astype(np.int32), sums.data.astype(np.float32))
    method.sum_vectors(vectors, np.arange(len(labels)))
    method.members.weights[: len(labels)] = totals.label_weights  # For the priors.
    return method
