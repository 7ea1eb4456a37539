"""Two halves of the documents: settings are searched by the answers on one, and judged by those on the other.

Folds go by the text's hash, so copies stay together, and a document has the same fold in a sample of any size.
"""

from collections.abc import Sequence

import numpy as np

from fenlei.compute.arrays import Longs
from fenlei.document import StoredDocument

SEARCHED, JUDGED = (0, 1), (2, 3)


def split(documents: Sequence[StoredDocument], folds: Sequence[int]) -> list[tuple[Longs, Longs]]:
    """The training and testing rows of those of the folds that can be fitted and tested."""
    fold_of = np.array([document.digest[-1] % len(SEARCHED + JUDGED) for document in documents])
    labelled = np.array([bool(document.labels) for document in documents], bool)
    return [
        (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
        for fold in folds
        if (fold_of == fold).any() and labelled[fold_of != fold].any()
    ]
