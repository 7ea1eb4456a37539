"""Making SciPy's sparse matrices without a copy."""

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array


def sparse_rows(sizes: Array, columns: Array, values: Array, width: int) -> csr_array:
    """The matrix whose rows take these many entries each."""
    offsets = np.zeros(len(sizes) + 1, np.int32 if len(columns) < 2**31 else np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return csr_array((values, columns, offsets), shape=(len(sizes), width))
